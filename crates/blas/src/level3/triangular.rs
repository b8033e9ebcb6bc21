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

impl<T: Scalar> Job<'_, T> {
    pub(super) fn multiply_triangular(self, engine: Engine) -> Result<()> {
        let order = self.a.rows().min(engine.gpu.profile().blocks.multiplied_triangle);
        let scratch = |cols| DeviceMatrix::aligned_scratch(engine.queue, order, cols, self.c.is_row_major());
        let (mut block, mut rows) = (scratch(order)?, scratch(self.c.cols())?);
        // Nothing writes to the other triangle after this.
        engine.scale(None, T::ZERO, block.view_mut())?;
        self.multiply_in_blocks(engine, &mut block, &mut rows)
    }

    /// The workspace is for a diagonal block with its zeros, and for the rows that it multiplies.
    fn multiply_in_blocks(
        mut self,
        engine: Engine,
        block: &mut DeviceMatrix<T>,
        rows: &mut DeviceMatrix<T>,
    ) -> Result<()> {
        let Form::Multiply(triangle, diagonal) = self.form else { return self.enqueue(engine) };
        let ((order, cols), queue) = (self.c.shape(), engine.queue);
        if order > block.rows() {
            return self.split_by(block.rows(), &mut |part| part.multiply_in_blocks(engine, block, rows));
        }
        let (mut block, mut rows) =
            (block.view_mut().part(..order, ..order), rows.view_mut().part(..order, ..));
        queue.copy_triangle(triangle, self.a, &mut block)?;
        if diagonal == Diagonal::Unit {
            laset(queue, None, T::ONE, T::ONE, block.view_mut().diagonal().into_column())?;
        }
        queue.copy(&self.c, &mut rows)?;
        engine.multiply(Product::new(self.alpha, block.view(), rows.view(), T::ZERO, &mut self.c))?;
        let kernel = engine.gpu.kernel::<T>(&MEND_TRIANGULAR, &[])?;
        let launch = Launch::new(&kernel).value(self.alpha).reads(&block).reads(&rows).writes(self.c);
        // SAFETY: these are the arguments of `mend_triangular`, which has a thread for each column.
        unsafe { engine.for_each_entry(launch.value(part_code(Some(triangle))), (1, cols)) }
    }
}
