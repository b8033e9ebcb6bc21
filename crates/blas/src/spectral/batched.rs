//! The eigenvalues of many small matrices in one launch.

use tephrite_core::device::part_code;
use tephrite_core::{BatchMut, Launch, MatMut, Result, Scalar, Triangle};
use tephrite_kernels::BATCHED_EIGEN;

use crate::Engine;

impl Engine<'_> {
    /// The largest order that [`batched_eigen`](Self::batched_eigen) takes.
    pub fn batched_eigen_order<T: Scalar>(&self) -> usize {
        let row_bytes = 3 * size_of::<T>() + 2 * size_of::<T::Real>();
        self.batched_order().min(1 << ((self.gpu.device().local_memory() - 1024) / row_bytes).ilog2())
    }

    /// Gives each member a column of `values` and an entry of `status`, and leaves its vectors in it if they are wanted.
    pub fn batched_eigen<T: Scalar>(
        &self,
        (triangle, a): (Triangle, BatchMut<T>),
        wants_vectors: bool,
        values: MatMut<T::Real>,
        status: MatMut<u32>,
    ) -> Result<()> {
        let (order, count) = (self.checked_order(a.view(), status.view()), a.len());
        assert!(order <= self.batched_eigen_order::<T>() && values.shape() == (order, count));
        let threads = self.row_threads(order, false);
        let kernel = self.gpu.kernel::<T>(&BATCHED_EIGEN, &[("THREADS", threads)])?;
        let launch = Launch::new(&kernel).writes_batch(a).writes(values).writes(status);
        // SAFETY: these are the kernel's arguments, their shapes were checked, and each row has a thread.
        unsafe {
            launch
                .value(part_code(Some(triangle)))
                .value(u32::from(wants_vectors))
                .run(self.queue, count, threads)
        }
    }
}
