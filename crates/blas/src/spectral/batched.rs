//! The eigenvalues or singular values of many small matrices in one launch.

use tephrite_core::device::part_code;
use tephrite_core::internal::*;
use tephrite_core::{BatchMut, Launch, MatMut, Result, Scalar, Triangle};
use tephrite_kernels::{BATCHED_EIGEN, BATCHED_SVD};

use crate::Engine;

impl Engine<'_> {
    /// The most rows that [`batched_eigen`](Self::batched_eigen) and [`batched_svd`](Self::batched_svd) take.
    pub fn batched_spectral_order<T: Scalar>(&self) -> usize {
        let row_bytes = 4 * size_of::<T>() + 2 * size_of::<T::Real>();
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
        assert!(order <= self.batched_spectral_order::<T>() && values.shape() == (order, count));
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

    /// The same for matrices that are not wide, which it destroys. Each is `U S W^T`, with the `[U, W]` that are given.
    pub fn batched_svd<T: Scalar>(
        &self,
        a: BatchMut<T>,
        sides: [Option<BatchMut<T>>; 2],
        values: MatMut<T::Real>,
        status: MatMut<u32>,
    ) -> Result<()> {
        let ((rows, cols), count) = (a.shape(), a.len());
        assert!((1..=rows).contains(&cols) && rows <= self.batched_spectral_order::<T>());
        assert!(values.shape() == (cols, count) && status.shape() == (count, 1));
        let threads = self.row_threads(rows, false);
        let kernel = self.gpu.kernel::<T>(&BATCHED_SVD, &[("THREADS", threads)])?;
        let mut launch = Launch::new(&kernel).writes_batch(a);
        for (side, height) in sides.into_iter().zip([rows, cols]) {
            launch = match side {
                None => launch.no_matrix().value(0u64),
                Some(side) => {
                    let (shape, len) = (side.shape(), side.len());
                    assert!(len == count && shape.0 == height && (cols..=height).contains(&shape.1));
                    launch.writes_batch(side)
                }
            };
        }
        // SAFETY: these are the kernel's arguments, their shapes were checked, and each row has a thread.
        unsafe { launch.writes(values).writes(status).run(self.queue, count, threads) }
    }
}
