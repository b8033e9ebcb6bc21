//! Products with a triangular matrix, in place.

use tephrite_core::internal::*;
use tephrite_core::{DeviceMatrix, Diagonal, MatMut, MatRef, Queue, Result, Scalar, Side, Triangle};

use super::from_the_left;
use crate::matcopy::laset;
use crate::{Engine, Product};

/// `B = alpha A B` on the left side, or `B = alpha B A` on the right, for a triangular `A`.
///
/// Only `triangle` of `A` is read, and with `alpha = 0` nothing is. The workspace is 256 rows or columns of `B`.
/// Diagonal blocks are multiplied as full matrices, so an infinity or NaN in `B` can spread to entries of the result
/// that it has no part in.
pub fn trmm<'a, T: Scalar>(
    queue: &Queue,
    side: Side,
    triangle: Triangle,
    diagonal: Diagonal,
    alpha: T,
    a: impl Into<MatRef<'a, T>>,
    b: impl Into<MatMut<'a, T>>,
) -> Result<()> {
    let (triangle, a, b) = from_the_left(side, triangle, a.into(), b.into())?;
    let engine = Engine::holding(queue, &[a, b.view()])?;
    if alpha == T::ZERO || b.is_empty() {
        return engine.scale(None, T::ZERO, b);
    }
    let order = a.rows().min(engine.gpu.profile().blocks.multiplied_triangle);
    let mut block = DeviceMatrix::aligned_scratch(queue, order, order, b.is_row_major())?;
    let rows = DeviceMatrix::aligned_scratch(queue, order, b.cols(), b.is_row_major())?;
    // Nothing writes to the other triangle after this.
    engine.scale(None, T::ZERO, block.view_mut())?;
    Multiplication { engine, triangle, diagonal, alpha, block, rows }.apply(a, b)
}

struct Multiplication<'q, T> {
    engine: Engine<'q>,
    triangle: Triangle,
    diagonal: Diagonal,
    alpha: T,
    /// A diagonal block with its zeros, and the rows of `B` that it multiplies.
    block: DeviceMatrix<T>,
    rows: DeviceMatrix<T>,
}

impl<T: Scalar> Multiplication<'_, T> {
    /// Halves the triangle, and starts with the rows that the others do not depend on.
    fn apply(&mut self, a: MatRef<T>, mut b: MatMut<T>) -> Result<()> {
        let (order, queue) = (a.rows(), self.engine.queue);
        if order <= self.block.rows() {
            let (mut block, mut rows) =
                (self.block.view_mut().part(..order, ..order), self.rows.view_mut().part(..order, ..));
            queue.copy_triangle(self.triangle, a, &mut block)?;
            if self.diagonal == Diagonal::Unit {
                laset(queue, None, T::ONE, T::ONE, block.view_mut().diagonal().into_column())?;
            }
            queue.copy(&b, &mut rows)?;
            return self.engine.multiply(Product::new(
                self.alpha,
                block.view(),
                rows.view(),
                T::ZERO,
                &mut b,
            ));
        }
        let half = order.div_ceil(2).next_multiple_of(self.block.rows());
        let (top, bottom) = b.split_rows(half);
        let ((early, mut sum), (late, source)) = match self.triangle {
            Triangle::Lower => ((half..order, bottom), (0..half, top)),
            Triangle::Upper => ((0..half, top), (half..order, bottom)),
        };
        self.apply(a.part(early.clone(), early.clone()), sum.view_mut())?;
        self.engine.multiply(Product::new(
            self.alpha,
            a.part(early, late.clone()),
            source.view(),
            T::ONE,
            sum,
        ))?;
        self.apply(a.part(late.clone(), late), source)
    }
}
