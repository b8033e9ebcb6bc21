//! LU of a narrow panel on the device, with partial pivoting.

use std::ops::Range;

use tephrite_core::internal::*;
use tephrite_core::{
    DeviceMatrix, Diagonal, Kernel, Launch, MatMut, Matrix, Queue, Result, Scalar, Triangle,
};
use tephrite_kernels::{LU_MEETING, LU_PORTABLE, LU_RESIDENT};

use crate::Engine;

/// The polls, of about half a microsecond, after which a work-group stops waiting for the others.
const PATIENCE: u32 = 1 << 16;
/// `NO_ROW` in `mailbox.cl`.
const RESIDENT_ROW_LIMIT: usize = (1 << 18) - 1;
/// The local memory that `lu_resident.cl` needs beside its finished columns.
const RESIDENT_SCRATCH_BYTES: usize = 24 << 10;
/// The words of a work-group's two slots, in the kernel that needs most.
const SLOT_WORDS: usize = 2 * (8 + 128);

/// A few columns of a wide, row-major panel, which are next to be factored.
pub struct NarrowPanel<'a, T> {
    /// All rows of the wide panel. Every column of it takes the row swaps.
    pub wide: MatMut<'a, T>,
    /// The row of the first pivot.
    pub top: usize,
    /// The columns to factor.
    pub cols: Range<usize>,
    /// The columns between those and this one get their rows of U.
    pub solved_end: usize,
    /// Takes a pivot for each column, as a row of `wide`.
    pub pivots: MatMut<'a, u32>,
}

impl<T: Scalar> NarrowPanel<'_, T> {
    /// The panel itself, from its diagonal down.
    pub fn columns(&mut self) -> MatMut<'_, T> {
        self.wide.part_mut(self.top.., self.cols.clone())
    }

    fn swap_and_solve_beside(mut self, engine: &Engine) -> Result<()> {
        engine.swap_rows(self.wide.part_mut(.., ..self.cols.start), self.pivots.view(), self.top)?;
        engine.swap_rows(self.wide.part_mut(.., self.cols.end..), self.pivots.view(), self.top)?;
        self.solve_beside(engine)
    }

    /// Forms the rows of U beside the factored panel, whose swaps have been applied.
    pub fn solve_beside(self, engine: &Engine) -> Result<()> {
        let rows = self.wide.part(self.top..self.top + self.cols.len(), self.cols.start..self.solved_end);
        let (l11, a12) = rows.split_cols(self.cols.len());
        engine.solve(Triangle::Lower, Diagonal::Unit, l11.view(), a12)
    }
}

/// Which kernel keeps a panel in registers.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Form {
    /// NVIDIA's, with the finished columns in local memory.
    Warps,
    /// The same within 48 KB, with those in global memory.
    SpillingWarps,
    /// Any GPU's, which leaves the columns beside the panel to other kernels.
    Meeting,
}

/// Such a kernel, and the rows that one work-group holds.
#[derive(Clone)]
struct Resident {
    form: Form,
    kernel: Kernel,
    threads: usize,
    group_rows: usize,
}

/// Factors the narrow panels of one matrix, from left to right.
pub struct NarrowLu<T> {
    resident: Option<Resident>,
    /// The rows and their numbers that `lu_step.cl` passes between steps.
    nominees: (DeviceMatrix<T>, DeviceMatrix<u32>),
    mailbox: DeviceMatrix<u32>,
    /// A column for each work-group that spills.
    spills: Option<DeviceMatrix<T>>,
    patience: u32,
}

impl<T: Scalar> NarrowLu<T> {
    /// The most columns in a narrow panel.
    pub const WIDTH: usize = if size_of::<T>() == 16 { 16 } else { 32 };

    /// Allocates what the kernels need for panels of up to so many rows.
    pub fn new(engine: &Engine, rows: usize) -> Result<Self> {
        let forced_time_out = tephrite_core::device::test_switch("PANEL_TIMEOUT").is_some();
        Self::with(engine, Self::checked_resident(engine), rows, if forced_time_out { 0 } else { PATIENCE })
    }

    /// Whether the device factors a whole panel in one launch, even beside an update.
    pub fn is_fast_on(engine: &Engine) -> bool {
        engine.gpu.profile().limits.leaves_units_free && Self::checked_resident(engine).is_some()
    }

    /// The multiprocessors that a panel of this height must have at once.
    pub fn units_needed(&self, rows: usize) -> usize {
        self.resident.as_ref().map_or(1, |resident| rows.div_ceil(resident.group_rows))
    }

    /// Factors the panel, swaps the rows of the wide one, and forms the rows of U beside it.
    pub fn factor(&mut self, engine: &Engine, panel: NarrowPanel<T>) -> Result<()> {
        let NarrowPanel { wide, top, cols, solved_end, pivots } = &panel;
        let fits = cols.end <= *solved_end && *solved_end <= wide.cols() && top + cols.len() <= wide.rows();
        let is_narrow = (1..=Self::WIDTH).contains(&cols.len()) && pivots.shape() == (cols.len(), 1);
        let on_grid = cols.start.is_multiple_of(Self::WIDTH)
            && (solved_end.is_multiple_of(Self::WIDTH) || *solved_end == wide.cols());
        assert!(
            fits && is_narrow && on_grid && wide.is_row_major() && wide.view().is_aligned(),
            "{cols:?} is no narrow panel of {wide:?}"
        );
        let rows = wide.rows() - top;
        match self.resident.clone() {
            Some(resident)
                if self.units_needed(rows) <= engine.units.min(resident.threads)
                    && rows < RESIDENT_ROW_LIMIT =>
            {
                self.factor_resident(engine, &resident, panel)
            }
            _ => self.factor_portably(engine, panel),
        }
    }

    /// Logs how many panels timed out, if debug messages are wanted.
    pub fn log_recoveries(&self, queue: &Queue) -> Result<()> {
        if tracing::enabled!(tracing::Level::DEBUG)
            && let Some(count @ 1..) = self.mailbox.to_host(queue)?.as_slice().last()
        {
            tracing::debug!("{count} panels timed out, and one work-group finished each");
        }
        Ok(())
    }

    fn with(engine: &Engine, resident: Option<Resident>, rows: usize, patience: u32) -> Result<Self> {
        let (queue, most_groups) = (engine.queue, engine.gpu.profile().units.max(4));
        let seats = 2 * (most_groups + 1);
        // A last word counts the time-outs.
        let mailbox = DeviceMatrix::cleared(queue, most_groups * SLOT_WORDS + 1, 1)?;
        let entries = DeviceMatrix::aligned_scratch(queue, seats, Self::WIDTH, true)?;
        let spill = |&Resident { group_rows, .. }: &Resident| {
            DeviceMatrix::scratch(queue, group_rows * Self::WIDTH, rows.div_ceil(group_rows).min(most_groups))
        };
        let spills =
            resident.as_ref().filter(|kernel| kernel.form == Form::SpillingWarps).map(spill).transpose()?;
        Ok(Self {
            resident,
            nominees: (entries, DeviceMatrix::scratch(queue, seats, 1)?),
            mailbox,
            spills,
            patience,
        })
    }

    fn factor_resident(&mut self, engine: &Engine, resident: &Resident, panel: NarrowPanel<T>) -> Result<()> {
        if resident.form == Form::Meeting {
            return self.factor_meeting(engine, resident, panel);
        }
        let NarrowPanel { wide, top, cols, solved_end, pivots } = panel;
        let (groups, verdict) = (self.units_needed(wide.rows() - top), engine.queue.counters(1)?);
        let launch =
            Launch::new(&resident.kernel).writes(wide.part(top.., ..)).writes(pivots).value(top as u32);
        let launch = launch.writes(&mut self.nominees.0).writes(&mut self.nominees.1);
        let launch = launch.value(cols.start as u32).value(solved_end as u32).writes(&mut self.mailbox);
        let launch = launch.counters(Some(&verdict)).value(self.patience);
        let launch = match &mut self.spills {
            Some(spills) => launch.writes(spills.view_mut().part(.., ..groups)),
            None => launch.no_matrix(),
        };
        // SAFETY: these are the kernel's arguments, `factor` checked the shapes, and each work-group has its slots.
        unsafe { launch.run(engine.queue, groups, resident.threads) }
    }

    fn factor_meeting(
        &mut self,
        engine: &Engine,
        resident: &Resident,
        mut panel: NarrowPanel<T>,
    ) -> Result<()> {
        let NarrowPanel { wide, top, cols, pivots, .. } = &mut panel;
        let (groups, verdict) = (self.units_needed(wide.rows() - *top), engine.queue.counters(1)?);
        let launch = Launch::new(&resident.kernel)
            .writes(wide.part_mut(*top.., cols.clone()))
            .writes(pivots.view_mut());
        let launch = launch.value(*top as u32).writes(&mut self.nominees.0).writes(&mut self.nominees.1);
        let launch = launch.writes(&mut self.mailbox).counters(Some(&verdict)).value(self.patience);
        // SAFETY: as in `factor_resident`.
        unsafe { launch.run(engine.queue, groups, resident.threads) }?;
        panel.swap_and_solve_beside(engine)
    }

    fn factor_portably(&mut self, engine: &Engine, mut panel: NarrowPanel<T>) -> Result<()> {
        let threads = engine.gpu.group_size(engine.gpu.profile().blocks.panel_threads);
        let kernel = engine.gpu.kernel::<T>(&LU_PORTABLE, &[("THREADS", threads), ("WIDTH", Self::WIDTH)])?;
        let NarrowPanel { wide, top, cols, pivots, .. } = &mut panel;
        let groups = (wide.rows() - *top).div_ceil(2 * threads).min(self.nominees.1.rows() / 2 - 1);
        let launch =
            Launch::new(&kernel).writes(wide.part_mut(*top.., cols.clone())).writes(pivots.view_mut());
        let launch = launch.value(*top as u32).writes(&mut self.nominees.0).writes(&mut self.nominees.1);
        let steps = cols.len() as u32 + 1;
        let per_launch = if groups == 1 { steps } else { 1 };
        for begin in (0..steps).step_by(per_launch as usize) {
            // SAFETY: these are the kernel's arguments, `factor` checked the shapes, and each work-group has its seats.
            unsafe {
                launch.clone().value(begin).value(begin + per_launch).run(engine.queue, groups, threads)
            }?;
        }
        panel.swap_and_solve_beside(engine)
    }

    fn checked_resident(engine: &Engine) -> Option<Resident> {
        let (profile, gpu) = (engine.gpu.profile(), engine.gpu);
        let (threads, rows) = (gpu.group_size(profile.blocks.panel_threads), profile.blocks.panel_rows);
        let finished_bytes = threads * rows * (Self::WIDTH * size_of::<T>() + 16);
        let has_room = finished_bytes + RESIDENT_SCRATCH_BYTES <= gpu.device().static_local_memory();
        let build = |form| {
            let mut defines = vec![("THREADS", threads), ("ROWS", rows), ("WIDTH", Self::WIDTH)];
            defines.extend((form != Form::Meeting).then_some(("SPILLS", (form != Form::Warps).into())));
            let kernel =
                gpu.kernel::<T>(if form == Form::Meeting { &LU_MEETING } else { &LU_RESIDENT }, &defines)?;
            Ok(Resident { form, kernel, threads, group_rows: threads * rows })
        };
        let passes = |&form: &Form| {
            let check = |engine: Engine| Self::agrees_with_host(&engine, &build(form)?);
            engine.passes_self_check(&format!("the resident LU panel ({form:?})"), T::PRECISION, check)
        };
        let candidates = [
            (if has_room { Form::Warps } else { Form::SpillingWarps }, profile.instructions.warp),
            (Form::Meeting, !gpu.is_serial() && threads >= 64),
        ];
        let chosen = candidates.into_iter().filter_map(|(form, exists)| exists.then_some(form)).find(passes);
        build(chosen?).ok()
    }

    /// Factors a panel that takes two work-groups if they can meet, with a few columns beside it, and compares with the CPU.
    fn agrees_with_host(engine: &Engine, resident: &Resident) -> Result<bool> {
        let rows = resident.group_rows + if engine.gpu.profile().units > 1 { 50 } else { 0 };
        let (cols, apart) = (Self::WIDTH + 3, (rows / (Self::WIDTH + 3)).min(7));
        // Rows far apart hold one large entry each, so rounding cannot change the pivots.
        let entry = |i: usize, j: usize| {
            ((i * i * (j + 3) + j) % 19) as f64 - 9.0 + if i == rows - 1 - apart * j { 900.0 } else { 0.0 }
        };
        let mut a = Matrix::from_fn(rows, cols, |i, j| T::from_f64(entry(i, j), 1.0))?;
        let mut wide = DeviceMatrix::aligned_scratch(engine.queue, rows, cols, true)?;
        let mut pivots = DeviceMatrix::scratch(engine.queue, Self::WIDTH, 1)?;
        engine.queue.copy(&a, &mut wide)?;
        let panel = NarrowPanel {
            wide: wide.view_mut(),
            top: 0,
            cols: 0..Self::WIDTH,
            solved_end: cols,
            pivots: pivots.view_mut(),
        };
        Self::with(engine, Some(resident.clone()), rows, PATIENCE)?
            .factor_resident(engine, resident, panel)?;
        let (found, found_pivots) = (wide.to_host(engine.queue)?, pivots.to_host(engine.queue)?);
        let mut expected = vec![0; cols];
        tephrite_host::getrf(
            a.view_mut(),
            &mut expected,
            tephrite_host::PanelBackend::Native,
            tephrite_host::UNWATCHED,
        );
        // The CPU's later steps leave these rows alone.
        let is_close = |(row, col)| {
            (found[(row, col)] - a[(row, col)]).abs().into() <= 0.01 * (1.0 + a[(row, col)].abs().into())
        };
        let mut top = (0..Self::WIDTH).flat_map(|row| (0..cols).map(move |col| (row, col)));
        Ok(found_pivots.as_slice() == &expected[..Self::WIDTH] && top.all(is_close))
    }
}
