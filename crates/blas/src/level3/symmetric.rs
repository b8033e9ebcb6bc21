//! Products with a symmetric or Hermitian matrix, of which one triangle is stored.

use tephrite_core::internal::*;
use tephrite_core::{DeviceMatrix, MatMut, MatRef, Queue, Result, Scalar, Side, Triangle, ensure_shape};

use super::{Job, ensure_beside};
use crate::Symmetry::{self, Hermitian, Symmetric};
use crate::{Engine, Product};

/// The matrix is written out in full, this much at a time.
const WORKSPACE_BYTES: usize = 256 << 20;

/// `C = alpha A B + beta C` on the left side, or `C = alpha B A + beta C` on the right, for a symmetric `A`.
///
/// Only `triangle` of `A` is read. The workspace is the size of `A`, but at most 256 MiB.
#[expect(clippy::too_many_arguments, reason = "BLAS's own")]
pub fn symm<'a, T: Scalar>(
    queue: &Queue,
    side: Side,
    triangle: Triangle,
    alpha: T,
    a: impl Into<MatRef<'a, T>>,
    b: impl Into<MatRef<'a, T>>,
    beta: T,
    c: impl Into<MatMut<'a, T>>,
) -> Result<()> {
    multiply(queue, side, (Symmetric, triangle), (alpha, a.into(), b.into()), (beta, c.into()))
}

/// [`symm`] for a Hermitian `A`, the imaginary parts of whose diagonal are taken as zero.
#[expect(clippy::too_many_arguments, reason = "BLAS's own")]
pub fn hemm<'a, T: Scalar>(
    queue: &Queue,
    side: Side,
    triangle: Triangle,
    alpha: T,
    a: impl Into<MatRef<'a, T>>,
    b: impl Into<MatRef<'a, T>>,
    beta: T,
    c: impl Into<MatMut<'a, T>>,
) -> Result<()> {
    multiply(queue, side, (Hermitian, triangle), (alpha, a.into(), b.into()), (beta, c.into()))
}

fn multiply<'a, T: Scalar>(
    queue: &Queue,
    side: Side,
    (symmetry, triangle): (Symmetry, Triangle),
    (alpha, a, b): (T, MatRef<'a, T>, MatRef<'a, T>),
    (beta, c): (T, MatMut<'a, T>),
) -> Result<()> {
    ensure_shape!(b.shape() == c.shape(), "B and C must have one shape, but are {b:?} and {c:?}");
    ensure_beside(side, a, b)?;
    Job::mirrored(symmetry, (side, triangle), (alpha, a, b), (beta, c)).run(queue)
}

impl Engine<'_> {
    /// `C = alpha A B + beta C`, from the lower triangle of `A`.
    pub(super) fn multiply_mirrored<T: Scalar>(
        self,
        symmetry: Symmetry,
        (alpha, lower, b): (T, MatRef<T>, MatRef<T>),
        (beta, mut c): (T, MatMut<T>),
    ) -> Result<()> {
        let (queue, order, upper) = (self.queue, lower.rows(), symmetry.mirror(lower));
        let most_rows =
            WORKSPACE_BYTES.min(self.gpu.most_optional_bytes()) / size_of::<T>() / order.next_multiple_of(32);
        let height = order.min(1 << most_rows.max(1).ilog2());
        let mut workspace = DeviceMatrix::aligned_scratch(queue, height, order, c.is_row_major())?;
        for top in (0..order).step_by(height) {
            let rows = top..order.min(top + height);
            let mut full = workspace.view_mut().part(..rows.len(), ..);
            queue.copy(lower.part(rows.clone(), ..top), full.part_mut(.., ..top))?;
            queue.copy_triangle(
                Triangle::Lower,
                lower.part(rows.clone(), rows.clone()),
                full.part_mut(.., rows.clone()),
            )?;
            queue.copy_triangle(
                Triangle::Upper,
                upper.part(rows.clone(), top..),
                full.part_mut(.., top..),
            )?;
            if symmetry == Hermitian {
                self.make_diagonal_real(full.part_mut(.., top..))?;
            }
            self.multiply(Product::new(alpha, full.view(), b, beta, c.part_mut(rows, ..)))?;
        }
        Ok(())
    }
}
