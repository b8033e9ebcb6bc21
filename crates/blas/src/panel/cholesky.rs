//! Cholesky of a diagonal block by one work-group.

use tephrite_core::{Launch, MatMut, Result, Scalar};
use tephrite_kernels::POTRF;

use crate::Engine;

impl Engine<'_> {
    /// The largest order that [`cholesky_block`](Self::cholesky_block) takes.
    pub fn cholesky_order<T: Scalar>(&self) -> usize {
        self.solve_order::<T>().min(self.cholesky_side().pow(2) / 2)
    }

    fn cholesky_side(&self) -> usize {
        (if self.gpu.is_serial() { 8 } else { 16 }).min(1 << (self.gpu.group_size(256).ilog2() / 2))
    }

    /// Factors a lower triangle. On a bad pivot, a `status` of zero becomes `origin` + its column + 1.
    pub fn cholesky_block<T: Scalar>(&self, a: MatMut<T>, status: MatMut<u32>, origin: usize) -> Result<()> {
        let (side, order) = (self.cholesky_side(), self.cholesky_order::<T>());
        assert!(
            a.rows() == a.cols() && a.rows() <= order && !status.is_empty(),
            "{a:?} is no diagonal block"
        );
        let slab = if size_of::<T>() == 16 || self.gpu.is_serial() { 4 } else { side.min(8) };
        let kernel =
            self.gpu.kernel::<T>(&POTRF, &[("SIDE", side), ("PER", order / side), ("SLAB", slab)])?;
        // SAFETY: these are the kernel's arguments, and their shapes were just checked.
        unsafe {
            Launch::new(&kernel).writes(a).writes(status).value(origin as u32).run(self.queue, 1, side * side)
        }
    }
}
