//! LU of a wide panel: itself a blocked LU, whose narrow panels the device or the CPU factors.

use std::ops::Range;

use tephrite_blas::{Engine, NarrowLu, NarrowPanel, Product};
use tephrite_core::internal::*;
use tephrite_core::{Diagonal, MatMut, PinnedMatrix, Result, Scalar, Triangle};
use tephrite_host::{PanelBackend, PanelTeam};

const MOST_PINNED_BYTES: usize = 256 << 20;

/// Who factors narrow panels.
pub(super) enum Panels<T> {
    Device(Box<NarrowLu<T>>),
    Cpu(Box<CpuPanels<T>>),
}

pub(super) struct CpuPanels<T> {
    team: PanelTeam,
    entries: PinnedMatrix<T>,
    pivots: PinnedMatrix<u32>,
}

impl<T: Scalar> Panels<T> {
    pub fn on_cpu(engine: &Engine, (rows, widest): (usize, usize), backend: PanelBackend) -> Result<Self> {
        let width = engine.gpu.profile().blocks.cpu_panel;
        let width = widest.min(width).min(MOST_PINNED_BYTES / size_of::<T>() / rows).max(1);
        let (entries, pivots) = (
            PinnedMatrix::scratch(engine.queue, rows, width)?,
            PinnedMatrix::scratch(engine.queue, width, 1)?,
        );
        Ok(Self::Cpu(Box::new(CpuPanels { team: PanelTeam::new(backend), entries, pivots })))
    }

    /// The multiprocessors without which a panel of this height cannot start.
    pub fn units_needed(&self, rows: usize) -> usize {
        match self {
            Self::Device(narrow) => narrow.units_needed(rows),
            Self::Cpu(_) => 1,
        }
    }

    /// Factors the rows of `wide` from `top` on. Pivots count from the first row of `wide`.
    pub fn factor(
        &mut self,
        engine: &Engine,
        wide: MatMut<T>,
        top: usize,
        pivots: MatMut<u32>,
    ) -> Result<()> {
        let narrow = match self {
            Self::Device(_) => NarrowLu::<T>::WIDTH,
            Self::Cpu(cpu) => cpu.entries.cols(),
        };
        let cols = 0..wide.cols();
        WidePanel { engine, panels: self, narrow, wide, top, pivots }.factor(cols)
    }
}

impl<T: Scalar> CpuPanels<T> {
    fn factor(&mut self, engine: &Engine, mut panel: NarrowPanel<T>) -> Result<()> {
        let (queue, (rows, width)) = (engine.queue, panel.columns().shape());
        let (mut entries, mut pivots) =
            (self.entries.reshaped(rows, width)?, self.pivots.reshaped(width, 1)?);
        queue.copy(panel.columns().view(), &mut entries)?;
        let (ready, mut found) = (entries.view_mut().on_host()?, pivots.view_mut().on_host()?);
        queue.traced("panel", || self.team.getrf(ready, found.column_slice_mut(0)));
        found.column_slice_mut(0).iter_mut().for_each(|pivot| *pivot += panel.top as u32);
        queue.copy(&pivots, &mut panel.pivots)?;
        // One launch swaps the columns on both sides; those in between are overwritten next.
        engine.swap_rows(panel.wide.view_mut(), panel.pivots.view(), panel.top)?;
        queue.copy(&entries, panel.columns())?;
        panel.solve_beside(engine)
    }
}

struct WidePanel<'a, T> {
    engine: &'a Engine<'a>,
    panels: &'a mut Panels<T>,
    narrow: usize,
    wide: MatMut<'a, T>,
    top: usize,
    pivots: MatMut<'a, u32>,
}

impl<T: Scalar> WidePanel<'_, T> {
    /// Halves the columns while that makes deep products, and then goes from left to right.
    fn factor(&mut self, cols: Range<usize>) -> Result<()> {
        let run = self.narrow * 4;
        if cols.len() <= run {
            for start in cols.clone().step_by(self.narrow) {
                let end = cols.end.min(start + self.narrow);
                self.factor_narrow(start..end, cols.end)?;
                self.update(start..end, cols.end)?;
            }
            return Ok(());
        }
        let middle = cols.start + cols.len().div_ceil(2).next_multiple_of(run);
        self.factor(cols.start..middle)?;
        let rows = self.wide.part_mut(self.top + cols.start..self.top + middle, cols.clone());
        let (l11, a12) = rows.split_cols(middle - cols.start);
        self.engine.solve(Triangle::Lower, Diagonal::Unit, l11.view(), a12)?;
        self.update(cols.start..middle, cols.end)?;
        self.factor(middle..cols.end)
    }

    fn factor_narrow(&mut self, cols: Range<usize>, solved_end: usize) -> Result<()> {
        let (top, pivots) = (self.top + cols.start, self.pivots.part_mut(cols.clone(), ..));
        let panel = NarrowPanel { wide: self.wide.view_mut(), top, cols, solved_end, pivots };
        match self.panels {
            Panels::Device(narrow) => narrow.factor(self.engine, panel),
            Panels::Cpu(cpu) => cpu.factor(self.engine, panel),
        }
    }

    /// Subtracts the factored columns `done` from those that follow them, up to `end`.
    fn update(&mut self, done: Range<usize>, end: usize) -> Result<()> {
        let block = self.wide.part_mut(self.top + done.start.., done.start..end);
        let (_, u12, l21, a22) = block.split_at(done.len(), done.len());
        self.engine.multiply(Product::subtracting(l21.view(), u12.view(), a22))
    }
}
