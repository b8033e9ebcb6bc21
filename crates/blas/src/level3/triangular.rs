//! Products with a triangular matrix, in place.

use tephrite_core::device::part_code;
use tephrite_core::internal::*;
use tephrite_core::{DeviceMatrix, Diagonal, Launch, MatMut, MatRef, Queue, Result, Scalar, Side, Triangle};
use tephrite_kernels::MEND_TRIANGULAR;

use super::{Form, Job, ensure_beside};
use crate::matcopy::laset;
use crate::{Engine, Product};

/// `B = alpha A B` on the left side, or `B = alpha B A` on the right, for a triangular `A`.
///
/// Only `triangle` of `A` is read, and with `alpha = 0` nothing is. The workspace is 256 rows or columns of `B`.
pub fn trmm<'a, T: Scalar>(
    queue: &Queue,
    side: Side,
    triangle: Triangle,
    diagonal: Diagonal,
    alpha: T,
    a: impl Into<MatRef<'a, T>>,
    b: impl Into<MatMut<'a, T>>,
) -> Result<()> {
    let (a, b) = (a.into(), b.into());
    ensure_beside(side, a, b.view())?;
    Job::triangular(Form::Multiply, (side, triangle, diagonal), (alpha, a), b).run(queue)
}

impl Engine<'_> {
    /// `B = alpha A B`.
    pub(super) fn multiply_triangular<T: Scalar>(
        self,
        (triangle, diagonal): (Triangle, Diagonal),
        alpha: T,
        a: MatRef<T>,
        b: MatMut<T>,
    ) -> Result<()> {
        let order = a.rows().min(self.gpu.profile().blocks.multiplied_triangle);
        let mut block = DeviceMatrix::aligned_scratch(self.queue, order, order, b.is_row_major())?;
        let rows = DeviceMatrix::aligned_scratch(self.queue, order, b.cols(), b.is_row_major())?;
        // Nothing writes to the other triangle after this.
        self.scale(None, T::ZERO, block.view_mut())?;
        Multiplication { engine: self, triangle, diagonal, alpha, block, rows }.apply(a, b)
    }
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
            self.engine.multiply(Product::new(self.alpha, block.view(), rows.view(), T::ZERO, &mut b))?;
            let (kernel, cols) = (self.engine.gpu.kernel::<T>(&MEND_TRIANGULAR, &[])?, b.cols());
            let launch = Launch::new(&kernel).value(self.alpha).reads(&block).reads(&rows).writes(b);
            // SAFETY: these are the arguments of `mend_triangular`, which has a thread for each column.
            return unsafe {
                self.engine.for_each_entry(launch.value(part_code(Some(self.triangle))), (1, cols))
            };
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
