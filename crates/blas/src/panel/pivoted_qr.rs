//! QR with column pivoting on the device, a column at a time. The host only enqueues.

use tephrite_core::internal::*;
use tephrite_core::{DeviceMatrix, Kernel, Launch, MatMut, Result, Scalar};
use tephrite_kernels::{FINISH_ROW, TAKE_PIVOT};

use crate::Engine;
use crate::level2::gemv;

/// The columns of a work-group of `finish_row`. All of its threads help to compute their norms anew.
const COLUMNS: usize = 16;
/// The product starts at a multiple of so many rows, which keeps its loads aligned.
const ALIGNMENT: usize = 32;

/// The device's form of [`tephrite_host::pivoted_column`], for one matrix.
pub struct PivotedColumns<T> {
    kernels: [Kernel; 2],
    threads: usize,
    x: DeviceMatrix<T>,
    products: DeviceMatrix<T>,
    /// The column that has taken the place of each.
    pub pivots: DeviceMatrix<u32>,
    /// The factors of the reflectors.
    pub tau: DeviceMatrix<T>,
}

impl<T: Scalar> PivotedColumns<T> {
    /// Builds the kernels, and allocates what they need.
    pub fn new(engine: &Engine, (rows, cols): (usize, usize)) -> Result<Self> {
        let (queue, threads) =
            (engine.queue, engine.gpu.group_size(engine.gpu.profile().blocks.panel_threads));
        let defines = [("THREADS", threads), ("COLUMNS", COLUMNS.min(threads))];
        let kernel = |source| engine.gpu.kernel::<T>(source, &defines);
        Ok(Self {
            kernels: [kernel(&TAKE_PIVOT)?, kernel(&FINISH_ROW)?],
            threads,
            x: DeviceMatrix::aligned_scratch(queue, rows + 2, 1, false)?,
            products: DeviceMatrix::scratch(queue, cols, 1)?,
            pivots: DeviceMatrix::scratch(queue, rows.min(cols), 1)?,
            tau: DeviceMatrix::scratch(queue, rows.min(cols), 1)?,
        })
    }

    /// Enqueues column `k`, in a panel that starts at column `start`.
    pub fn factor(
        &mut self,
        engine: &Engine,
        (mut a, notes): (MatMut<T>, MatMut<T>),
        start: usize,
        k: usize,
    ) -> Result<()> {
        let (Self { kernels: [take_pivot, finish_row], threads, x, products, pivots, tau }, (rows, cols)) =
            (self, a.shape());
        assert!(rows + 2 == x.rows() && cols == products.rows() && (start..tau.rows()).contains(&k));
        assert!(notes.rows() == cols && notes.cols() > 2 + k - start);

        let launch =
            Launch::new(take_pivot).writes(&mut a).reads(notes.view()).writes(&mut *x).writes(&mut *pivots);
        // SAFETY: these are the kernel's arguments, their shapes were checked, and each row has a thread.
        unsafe {
            launch.value(start as u32).value(k as u32).run(engine.queue, rows.div_ceil(*threads), *threads)
        }?;

        let top = k / ALIGNMENT * ALIGNMENT;
        let (unfinished, below) = (a.view().part(top.., start..), x.view().col(0).part(top..rows));
        gemv(
            engine.queue,
            T::ONE,
            unfinished.adjoint(),
            below,
            T::ZERO,
            products.view_mut().col(0).part(start..),
        )?;

        let for_rows = (rows - k).div_ceil(8 * *threads).min(engine.units);
        let groups = (cols - k - 1).div_ceil(COLUMNS.min(*threads)).max(for_rows);
        let launch = Launch::new(finish_row).writes(a).writes(notes).reads(&*x).reads(&*pivots);
        let launch = launch.value(start as u32).value(k as u32).reads(&*products).writes(tau);
        // SAFETY: these are the kernel's arguments, their shapes were checked, and the pivot is a column.
        unsafe { launch.run(engine.queue, groups, *threads) }
    }
}
