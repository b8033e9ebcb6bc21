//! Launching the kernels that give each small matrix of a batch one work-group, with a thread for each row.

use tephrite_core::internal::*;
use tephrite_core::{
    BatchMut, BatchRef, DeviceMatrix, Diagonal, Kernel, Launch, MatMut, MatRef, Matrix, Op, Result, Scalar,
    Triangle,
};
use tephrite_kernels::{BATCHED_CHOLESKY, BATCHED_LU, BATCHED_SOLVE};

use crate::Engine;

/// The factors with which a batch is solved.
#[derive(Clone, Copy)]
pub enum Sweeps<'a, T> {
    /// Those of `getrf` with their pivots, for the system `op(A)`.
    Lu(Op, BatchRef<'a, T>, MatRef<'a, u32>),
    /// The lower triangle `L` of `L L'`.
    Cholesky(BatchRef<'a, T>),
    /// One triangle.
    Triangle(Triangle, Diagonal, BatchRef<'a, T>),
}

impl Engine<'_> {
    /// The largest order that the batched kernels take.
    pub fn batched_order(&self) -> usize {
        self.gpu.group_size(self.gpu.profile().blocks.batched_order)
    }

    /// LU of each member, with a column of `pivots` and an entry of `status`, which is LAPACK's `info`.
    pub fn batched_lu<T: Scalar>(
        &self,
        a: BatchMut<T>,
        pivots: MatMut<u32>,
        status: MatMut<u32>,
    ) -> Result<()> {
        let order = self.checked_order(a.view(), status.view());
        assert_eq!(pivots.shape(), (order, a.len()));
        let variant = (T::PRECISION, self.row_threads(order, true), self.held_columns::<T>(order));
        let check = |engine: Engine| engine.warps_find_pivots::<T>(order);
        let in_warps =
            self.gpu.profile().instructions.warp && self.passes_self_check("the batched LU", variant, check);
        self.launch_lu(in_warps, a, pivots, status)
    }

    /// Cholesky of each member's lower triangle, with an entry of `status`, which is LAPACK's `info`.
    pub fn batched_cholesky<T: Scalar>(&self, a: BatchMut<T>, status: MatMut<u32>) -> Result<()> {
        let (order, count) = (self.checked_order(a.view(), status.view()), a.len());
        let threads = self.row_threads(order, true);
        let defines = [("THREADS", threads), ("WIDTH", self.held_columns::<T>(order))];
        let kernel = self.gpu.kernel::<T>(&BATCHED_CHOLESKY, &defines)?;
        // SAFETY: these are the kernel's arguments, their shapes were checked, and each row has a thread.
        unsafe { Launch::new(&kernel).writes_batch(a).writes(status).run(self.queue, count, threads) }
    }

    /// Solves for each member of `b`, unless its entry of `status` becomes the column of a bad diagonal entry, counted
    /// from 1, or `u32::MAX` for a pivot outside the matrix. It is one less than that after a solution that is not finite.
    pub fn batched_solve<T: Scalar>(
        &self,
        sweeps: Sweeps<T>,
        b: BatchMut<T>,
        mut status: MatMut<u32>,
    ) -> Result<()> {
        let (down, up) = (1u32, 2u32);
        let (kind, lower, upper, pivots, units) = match sweeps {
            Sweeps::Lu(Op::None, a, pivots) => (0u32, a, a, Some(pivots), down),
            Sweeps::Lu(Op::Transpose, a, pivots) => (1, a.t(), a.t(), Some(pivots), up),
            Sweeps::Lu(Op::Adjoint, a, pivots) => (1, a.adjoint(), a.adjoint(), Some(pivots), up),
            Sweeps::Cholesky(l) => (2, l, l.adjoint(), None, 0),
            Sweeps::Triangle(_, diagonal, a) => {
                (2, a, a, None, if diagonal == Diagonal::Unit { down | up } else { 0 })
            }
        };
        let taken = match sweeps {
            Sweeps::Triangle(Triangle::Lower, ..) => down,
            Sweeps::Triangle(Triangle::Upper, ..) => up,
            _ => down | up,
        };
        let (order, count, cols) = (self.checked_order(lower, status.view()), lower.len(), b.shape().1);
        assert!(
            b.len() == count && b.shape().0 == order && pivots.is_none_or(|p| p.shape() == (order, count))
        );
        let set = if cols == 1 && !self.gpu.is_serial() { 1 } else { 4 };
        let (threads, sets) = (self.row_threads(order, false), cols.div_ceil(set).max(1));
        let kernel = self.gpu.kernel::<T>(&BATCHED_SOLVE, &[("THREADS", threads), ("SET", set)])?;
        if sets > 1 {
            self.queue.copy(&DeviceMatrix::cleared(self.queue, count, 1)?, status.view_mut())?;
        }
        let launch = Launch::new(&kernel).reads_batch(lower).reads_batch(upper).value(kind);
        let launch = match pivots {
            Some(pivots) => launch.reads(pivots),
            None => launch.no_matrix(),
        };
        let launch =
            launch.writes_batch(b).writes(status).value(sets as u32).value(taken).value(units & taken);
        // SAFETY: these are the kernel's arguments, their shapes were checked, and it checks the pivots' values.
        unsafe { launch.run(self.queue, count * sets, threads) }
    }

    pub(crate) fn checked_order<T: Scalar>(&self, a: BatchRef<T>, status: MatRef<u32>) -> usize {
        let (order, cols) = a.shape();
        let is_small = (1..=self.batched_order()).contains(&order);
        assert!(
            is_small && order == cols && status.shape() == (a.len(), 1),
            "{a:?} is no batch of small matrices"
        );
        order
    }

    /// Each count of threads is another build, which only idle warps of a GPU are worth.
    pub(crate) fn row_threads(&self, order: usize, in_warps: bool) -> usize {
        if in_warps && !self.gpu.is_serial() {
            order.next_multiple_of(32)
        } else {
            order.next_power_of_two().max(32)
        }
    }

    /// The columns that a thread holds: 256 bytes, if its work-group leaves it that many registers.
    fn held_columns<T: Scalar>(&self, order: usize) -> usize {
        let most = (if order > 512 { 128 } else { 256 } / size_of::<T>()).min(32);
        if self.gpu.is_serial() { 8 } else { order.next_power_of_two().clamp(8, most) }
    }

    fn lu_kernel<T: Scalar>(&self, order: usize, ptx: bool) -> Result<(Kernel, usize)> {
        let (threads, width) = (self.row_threads(order, ptx), self.held_columns::<T>(order));
        let mut defines = vec![("THREADS", threads), ("WIDTH", width), ("PHASE", 8), ("PTX", ptx.into())];
        // A multiprocessor needs 16 warps to hide their waits, and deals out registers to four at a time.
        defines.extend(
            ptx.then_some(("NVIDIA_REGISTERS", 65536 / threads.next_multiple_of(128).max(512) / 8 * 8)),
        );
        Ok((self.gpu.kernel::<T>(&BATCHED_LU, &defines)?, threads))
    }

    fn launch_lu<T: Scalar>(
        &self,
        ptx: bool,
        a: BatchMut<T>,
        pivots: MatMut<u32>,
        status: MatMut<u32>,
    ) -> Result<()> {
        let ((kernel, threads), count) = (self.lu_kernel::<T>(a.shape().0, ptx)?, a.len());
        // SAFETY: these are the kernel's arguments, the callers checked their shapes, and each row has a thread.
        unsafe {
            Launch::new(&kernel).writes_batch(a).writes(pivots).writes(status).run(self.queue, count, threads)
        }
    }

    /// Factors a matrix with one dominant entry in each row and column, so that rounding cannot change the pivots.
    fn warps_find_pivots<T: Scalar>(&self, order: usize) -> Result<bool> {
        let entry = |i: usize, j: usize| {
            ((i * i * (j + 3) + j) % 19) as f64 - 9.0
                + if (i + j + 3).is_multiple_of(order) { 1e5 } else { 0.0 }
        };
        let mut a = Matrix::from_fn(order, order, |i, j| T::from_f64(entry(i, j), 1.0))?;
        let (mut found, mut results) = (self.upload(&a)?, DeviceMatrix::scratch(self.queue, order + 1, 1)?);
        let (pivots, status) = results.view_mut().split_rows(order);
        self.launch_lu(true, found.view_mut().into(), pivots, status)?;
        let mut expected = vec![0; order + 1];
        tephrite_host::getrf(a.view_mut(), &mut expected, Default::default(), tephrite_host::UNWATCHED);
        let is_close = |(&x, &y): (&T, &T)| (x - y).abs().into() <= 1e-3 * (1.0 + y.abs().into());
        Ok(results.to_host(self.queue)?.as_slice() == expected
            && found.to_host(self.queue)?.as_slice().iter().zip(a.as_slice()).all(is_close))
    }
}
