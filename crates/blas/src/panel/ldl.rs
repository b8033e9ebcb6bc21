//! LDL of a lower triangle on the device, a panel at a time, with the panels on the device or on the CPU.

use tephrite_core::internal::*;
use tephrite_core::{
    DeviceMatrix, Kernel, Launch, MatMut, MatRef, Matrix, Result, Scalar, Symmetry, Triangle,
};
use tephrite_host::{LdlPanel, Pivot, PivotKind, Pivoting};
use tephrite_kernels::{LDL_ARRANGE, LDL_CHAINED, LDL_PORTABLE, LDL_STORE};

use crate::{Engine, Multiplier, Product};

/// The columns that the state in `ldl_step.cl` has room for.
const WIDEST: usize = 256;
/// `ABSENT` in `ldl_pivots.cl`.
const ABSENT: u32 = 3;

/// Who finds the pivots.
enum Search<T> {
    /// One launch for a panel.
    Chained(Kernel),
    /// One launch for each step, with room for the state between them.
    Portable(Kernel, DeviceMatrix<u32>),
    /// The CPU, with a copy of the panel's own columns, and the pivots so far.
    Cpu(Box<LdlPanel<T>>, Matrix<T>, Vec<Pivot>),
}

/// One factorization, with all the memory that it needs beside the matrix.
pub struct DeviceLdl<T: Scalar> {
    pivoting: Pivoting,
    search: Search<T>,
    threads: usize,
    /// The columns that a panel has brought up to date, with their rows unswapped.
    w: DeviceMatrix<T>,
    /// The two factors of an update.
    arranged: [DeviceMatrix<T>; 2],
    updates: Multiplier<T>,
    log: DeviceMatrix<u32>,
    plan: DeviceMatrix<u32>,
    sources: DeviceMatrix<u32>,
    pivots: DeviceMatrix<u32>,
}

impl<T: Scalar> DeviceLdl<T> {
    /// What a panel's width should fall short of an update's depth: it may take one more column, and must end aligned.
    pub const SPARE: usize = 4;
    /// The most columns in a panel.
    pub const WIDEST: usize = WIDEST - Self::SPARE;

    /// For a matrix of this order, in panels of up to this width.
    pub fn new(
        engine: &Engine,
        pivoting: Pivoting,
        (order, width): (usize, usize),
        on_cpu: bool,
    ) -> Result<Self> {
        let search = if on_cpu {
            Search::Cpu(
                Box::new(LdlPanel::new(pivoting, order, width)?),
                Matrix::zeros(order, width)?,
                Vec::new(),
            )
        } else if Self::can_chain(engine) {
            Self::chained(engine)?
        } else {
            let defines = [("THREADS", threads_of(engine)), ("WIDEST", WIDEST), ("CHAINED", 0)];
            let saved = DeviceMatrix::scratch(engine.queue, 4 * WIDEST + 8, 2)?;
            Search::Portable(engine.gpu.kernel::<T>(&LDL_PORTABLE, &defines)?, saved)
        };
        Self::with(engine, pivoting, (order, width), search)
    }

    fn chained(engine: &Engine) -> Result<Search<T>> {
        let defines = [("THREADS", threads_of(engine)), ("WIDEST", WIDEST), ("CHAINED", 1)];
        engine.gpu.kernel::<T>(&LDL_CHAINED, &defines).map(Search::Chained)
    }

    fn with(
        engine: &Engine,
        pivoting: Pivoting,
        (order, width): (usize, usize),
        search: Search<T>,
    ) -> Result<Self> {
        // A claim has 22 bits for its row, which no memory allows a square matrix to exceed.
        assert!((1..=Self::WIDEST).contains(&width) && order < 1 << 21, "no panel is {order} x {width}");
        let (queue, threads) = (engine.queue, threads_of(engine));
        let columns = |count| DeviceMatrix::aligned_scratch(queue, order, count, false);
        let most_chunks = engine.units.max(order.div_ceil(threads));
        Ok(Self {
            pivoting,
            search,
            threads,
            w: columns(2 * width)?,
            arranged: [columns(width + 1)?, columns(width + 1)?],
            updates: Multiplier::new(engine, (order, order), width + 1)?,
            log: DeviceMatrix::cleared(queue, (3 * most_chunks + 2).next_multiple_of(32), 2 * width)?,
            plan: DeviceMatrix::scratch(queue, width + 2, 3)?,
            sources: engine.upload((0..order as u32).collect::<Vec<_>>().as_slice())?,
            pivots: DeviceMatrix::scratch(queue, order, 1)?,
        })
    }

    /// Enqueues a panel of `width` columns from `origin`, and its update. It returns where the next one starts.
    ///
    /// A pair is never split. The device's panel takes the next one's first column for it, so the host need not wait.
    pub fn advance(&mut self, engine: &Engine, a: MatMut<T>, origin: usize, width: usize) -> Result<usize> {
        assert!(a.shape() == (self.pivots.rows(), self.pivots.rows()) && origin + width <= a.rows());
        assert!(width > 0 && 2 * width <= self.w.cols(), "there is no room for {width} columns");
        let mut a = a.part(origin.., origin..);
        let (rows, depth) = (a.rows(), a.rows().min(width + 1));
        let width = match self.search {
            Search::Cpu(..) => self.search_on_cpu(engine, a.view(), origin, width)?,
            _ => self.search_on_device(engine, a.view(), origin, width).map(|()| width)?,
        };
        let [mut l, mut mirrored] =
            self.arranged.each_mut().map(|factor| factor.view_mut().part(..rows, ..depth));
        let (arrange, store) =
            (engine.gpu.kernel::<T>(&LDL_ARRANGE, &[])?, engine.gpu.kernel::<T>(&LDL_STORE, &[])?);

        let launch =
            Launch::new(&arrange).writes(&mut a).reads(&self.w).reads(&self.plan).reads(&self.sources);
        let launch = launch.writes(&mut l).writes(&mut mirrored).value(width as u32);
        // SAFETY: these are the kernel's arguments, and the panel has filled the plan with slots and rows that exist.
        unsafe {
            engine.for_each_entry(launch.value(hermitian_flag(self.pivoting.symmetry)), (rows, depth))
        }?;
        let (left, right) = (l.view().part(width.., ..), mirrored.view().part(width.., ..).t());
        self.updates
            .multiply(engine, Product::subtracting(left, right, a.part_mut(width.., width..)).lower())?;
        let launch = Launch::new(&store).reads(&l).reads(&self.plan).writes(a).writes(&mut self.sources);
        // SAFETY: these are the kernel's arguments, and the log has no padding.
        unsafe { engine.for_each_entry(launch.writes(&mut self.log), (rows, depth)) }?;
        Ok(origin + width)
    }

    /// Waits for all panels, and returns the pivots.
    pub fn finish(self, engine: &Engine) -> Result<Vec<Pivot>> {
        if let Search::Cpu(_, _, pivots) = self.search {
            return engine.queue.finish().map(|()| pivots);
        }
        let kinds = [PivotKind::Single, PivotKind::First, PivotKind::Second];
        let decoded = |&code: &u32| Pivot { row: code / 4, kind: kinds[code as usize % 4 % 3] };
        Ok(self.pivots.to_host(engine.queue)?.as_slice().iter().map(decoded).collect())
    }

    fn search_on_device(&mut self, engine: &Engine, a: MatRef<T>, origin: usize, width: usize) -> Result<()> {
        let (queue, threads) = (engine.queue, self.threads);
        // Each multiprocessor gets a chunk, and threads beyond its height share out the columns.
        let height = a.rows().div_ceil(engine.units).next_multiple_of(16).max(32).min(threads);
        let chunks = a.rows().div_ceil(height);
        let (kernel, saved) = match &mut self.search {
            Search::Chained(kernel) => (kernel, None),
            Search::Portable(kernel, saved) => (kernel, Some(saved)),
            Search::Cpu(..) => unreachable!("the CPU has a search of its own"),
        };
        let launch =
            Launch::new(kernel).reads(a).writes(&mut self.w).writes(&mut self.log).writes(&mut self.plan);
        let launch = launch.writes(&mut self.sources).writes(&mut self.pivots);
        let launch =
            [origin, width, height].into_iter().fold(launch, |launch, size| launch.value(size as u32));
        let launch =
            launch.value(hermitian_flag(self.pivoting.symmetry)).value(u32::from(self.pivoting.prefers_last));
        let Some(saved) = saved else {
            let tickets = queue.counters(1)?;
            // SAFETY: these are the kernel's arguments. W and the log, which is zeros, have room for each step's chunks.
            return unsafe { launch.counters(Some(&tickets)).run(queue, chunks.min(engine.units), threads) };
        };
        let (launch, steps) = (launch.writes(saved), 2 * width as u32 + 1);
        let groups = if engine.gpu.is_serial() { 1 } else { chunks };
        let per_launch = if groups == 1 { steps } else { 1 };
        (0..steps).step_by(per_launch as usize).try_for_each(|begin| {
            // SAFETY: as above, with room for the state.
            unsafe { launch.clone().value(begin).value(begin + per_launch).run(queue, groups, threads) }
        })
    }

    /// The CPU fetches the panel's columns at once, and each candidate when it comes to it. It returns the columns done.
    fn search_on_cpu(&mut self, engine: &Engine, a: MatRef<T>, origin: usize, width: usize) -> Result<usize> {
        let (queue, rows, symmetry) = (engine.queue, a.rows(), self.pivoting.symmetry);
        let Search::Cpu(panel, own, pivots) = &mut self.search else {
            unreachable!("the device has its own search")
        };
        let mut own = own.view_mut().part(..rows, ..width);
        queue.copy_triangle(Triangle::Lower, a.part(.., ..width), &mut own)?;
        panel.factor(rows, width, &mut |col, to| {
            let (from, (above, below)) = (if col < width { own.view() } else { a }, to.split_at_mut(col));
            queue.copy(from.part(col..=col, ..col).under(symmetry.op()), above)?;
            queue.copy(from.part(col.., col..=col), below)
        })?;

        let end = panel.pivots().len();
        let mut plan = Matrix::from_fn(self.plan.rows(), 3, |col, field| match field {
            0 | 1 => col as u32,
            _ => panel.pivots().get(col).map_or(ABSENT, |pivot| pivot.kind as u32),
        })?;
        for (place, &source) in (0..).zip(panel.sources()).filter(|&(_, &source)| (source as usize) < end) {
            plan[(source as usize, 1)] = place;
        }
        pivots.extend(panel.pivots().iter().map(|&pivot| Pivot { row: pivot.row + origin as u32, ..pivot }));
        queue.copy(&plan, &mut self.plan)?;
        queue.copy(panel.sources(), self.sources.view_mut().part(..rows, ..))?;
        queue.copy(panel.unswapped(), self.w.view_mut().part(..rows, ..end)).map(|()| end)
    }

    fn can_chain(engine: &Engine) -> bool {
        engine.gpu.profile().instructions.warp
            && engine.passes_self_check("the chained LDL panel", T::PRECISION, Self::chain_agrees_with_host)
    }

    /// Factors one panel of several chunks, and compares with the CPU.
    fn chain_agrees_with_host(engine: Engine) -> Result<bool> {
        let (order, width) = (300, 16);
        // Rows far apart hold one large entry each, so rounding cannot change the pivots.
        let mut a = Matrix::from_fn(order, order, |i, j| {
            let is_large = j < width && i == if j % 3 == 0 { j } else { order - 1 - 17 * j };
            T::from_f64(((i * i * (j + 3) + j) % 19) as f64 - 9.0 + if is_large { 900.0 } else { 0.0 }, 1.0)
        })?;
        let pivoting = Pivoting { symmetry: Symmetry::Hermitian, prefers_last: false };
        let mut there = engine.upload(&a)?;
        let mut ldl = Self::with(&engine, pivoting, (order, width), Self::chained(&engine)?)?;
        ldl.advance(&engine, there.view_mut(), 0, width)?;
        let (found, pivots) = (there.to_host(engine.queue)?, ldl.finish(&engine)?);
        let mut panel = LdlPanel::new(pivoting, order, width)?;
        panel.advance(a.view_mut(), width, Matrix::zeros(order, width + 1)?.view_mut())?;
        let is_close = |at| (found[at] - a[at]).abs().into() <= 0.01 * (1.0 + a[at].abs().into());
        let mut factors = (0..width).flat_map(|col| (col..order).map(move |row| (row, col)));
        Ok(pivots.starts_with(panel.pivots()) && factors.all(is_close))
    }
}

fn threads_of(engine: &Engine) -> usize {
    engine.gpu.group_size(engine.gpu.profile().blocks.ldl_threads)
}

pub(crate) fn hermitian_flag(symmetry: Symmetry) -> u32 {
    (symmetry == Symmetry::Hermitian).into()
}
