//! Blocked LU on the device. The matrix is row-major there, so that swapping rows moves whole cache lines.

use tephrite_blas::{Engine, NarrowLu, Product, transpose_in_place};
use tephrite_core::{Context, DeviceMatrix, Diagonal, MatMut, MatRef, Result, Scalar, Triangle};

use super::panel::Panels;
use crate::look_ahead::{Character, LookAhead, in_turn};
use crate::options::Settings;
use crate::progress::Progress;
use crate::slabs::{Slab, copy_and_factor};
use crate::update::Updates;

const LU: Character = Character {
    name: "getrf",
    widen_at: [4000, 8500, 18000, usize::MAX],
    latency: |rows, on_device| if on_device { 2.0 } else { 6.0 + rows / 1000.0 },
    cuts: &[0.25, 0.55],
};

/// One factorization, with all the memory that it needs beside the matrix.
pub(super) struct DeviceLu<T: Scalar> {
    schedule: LookAhead,
    panels: Panels<T>,
    updates: Updates<T>,
    /// Wide panels are factored in buffers of their own, which any driver lets a second queue use.
    wide: [DeviceMatrix<T>; 2],
    /// An aligned copy of a block row of U, where the matrix has none.
    aligned_rows: Option<DeviceMatrix<T>>,
    pivots: DeviceMatrix<u32>,
    progress: Progress,
}

impl<T: Scalar> DeviceLu<T> {
    /// `is_aligned` tells of the matrix that is to be factored; a copy always is.
    pub fn new(cx: &Context, shape: (usize, usize), is_aligned: bool, settings: &Settings) -> Result<Self> {
        let schedule = LookAhead::new::<T>(cx, &LU, if is_aligned { 2 } else { 3 }, settings)?;
        let (engine, (rows, cols)) = (schedule.engines::<T>(false).0, shape);
        let (order, width) = (rows.min(cols), schedule.width::<T>(rows, rows.min(cols)));
        let panels = match schedule.panels_on_device {
            true => Panels::Device(NarrowLu::new(&engine)?),
            false => Panels::on_cpu(&engine, (rows, width), settings.backend)?,
        };
        let buffer = |rows, cols| DeviceMatrix::aligned_scratch(engine.queue, rows, cols, true);
        Ok(Self {
            panels,
            updates: Updates::new(&engine, shape, width, settings)?,
            wide: [buffer(rows, width)?, buffer(rows, width.min(order - width))?],
            aligned_rows: (!is_aligned).then(|| buffer(width, cols)).transpose()?,
            pivots: DeviceMatrix::scratch(engine.queue, order, 1)?,
            progress: Progress::new(settings, shape),
            schedule,
        })
    }

    /// Factors a row-major copy of a matrix in any memory.
    pub fn factor_copy(&mut self, cx: &Context, a: MatRef<T>) -> Result<DeviceMatrix<T>> {
        let mut factors = DeviceMatrix::aligned_scratch(cx.queue(), a.rows(), a.cols(), true)?;
        let cuts = self.schedule.cuts(a);
        copy_and_factor(cx.queue(), false, a, factors.view_mut(), &cuts, |earlier, slab| {
            self.factor_after(earlier, slab)
        })?;
        Ok(factors)
    }

    /// Factors a device matrix that is row-major or square. A column-major one is left transposed.
    pub fn factor_in_place(&mut self, mut a: MatMut<T>) -> Result<()> {
        let queue = self.schedule.engines::<T>(false).0.queue;
        if !a.is_row_major() {
            transpose_in_place(queue, &mut a)?;
            a = a.t();
        }
        self.factor(&mut Slab::whole(a))
    }

    /// Waits for the work, and fetches the pivots.
    pub fn finish(self, cx: &Context, pivots: &mut [u32]) -> Result<()> {
        cx.queue().copy(&self.pivots, pivots)?;
        self.schedule.finish()?;
        if let Panels::Device(narrow) = &self.panels {
            narrow.log_recoveries(cx.queue())?;
        }
        self.progress.finish();
        Ok(())
    }

    /// Brings a slab up to date with those before it, factors it, and swaps their rows to match.
    fn factor_after(&mut self, earlier: &mut [Slab<T>], slab: &mut Slab<T>) -> Result<()> {
        let (engine, _) = self.schedule.engines::<T>(slab.has_successor);
        engine.swap_rows(slab.columns.view_mut(), self.pivots.view().part(..slab.start, ..), 0)?;
        for Slab { start, columns, .. } in earlier.iter() {
            let (l11, l21) = columns.view().part(*start.., ..).split_rows(columns.cols());
            let (mut u12, a22) = slab.columns.part_mut(*start.., ..).split_rows(columns.cols());
            engine.solve(Triangle::Lower, Diagonal::Unit, l11, u12.view_mut())?;
            self.updates.alone(&engine, Product::subtracting(l21, u12.view(), a22))?;
        }
        self.factor(slab)?;
        let (engine, _) = self.schedule.engines::<T>(slab.has_successor);
        let pivots =
            self.pivots.view().part(slab.start..self.pivots.rows().min(slab.start + slab.columns.cols()), ..);
        earlier
            .iter_mut()
            .try_for_each(|left| engine.swap_rows(left.columns.view_mut(), pivots, slab.start))?;
        engine.queue.flush()
    }

    fn factor(&mut self, slab: &mut Slab<T>) -> Result<()> {
        let (critical, bulk) = self.schedule.engines::<T>(slab.has_successor);
        let steps = self.schedule.steps::<T>(slab.columns.shape(), slab.start);
        let a = &mut slab.columns;

        let (top, cols) = (slab.start, steps[0].cols.clone());
        let mut first = self.wide[0].view_mut().part(.., cols.clone());
        critical.queue.copy(a.view().part(top.., cols), first.part_mut(top.., ..))?;
        self.panels.factor(&critical, first, top, self.pivots.view_mut().part(steps[0].rows.clone(), ..))?;

        for step in &steps {
            let (top, below, width) = (step.rows.start, step.rows.end, step.cols.len());
            let (factored, following) = in_turn(step, &mut self.wide);
            let factored = factored.view().part(top.., ..width);
            let (l11, l21) = factored.split_rows(width);
            let (known_pivots, later_pivots) = self.pivots.view_mut().split_rows(below);
            let pivots = known_pivots.view().part(top.., ..);
            let (done, mut right) = a.view_mut().split_cols(step.cols.end);

            // The block row of U.
            critical.swap_rows(right.view_mut(), pivots, top)?;
            let (mut u12, a22) = right.part(top.., ..).split_rows(width);
            critical.solve(Triangle::Lower, Diagonal::Unit, l11, u12.view_mut())?;
            let (u_next, u_rest) =
                aligned(&critical, u12.view(), &mut self.aligned_rows)?.split_cols(step.next_width);
            critical.queue.record()?;

            // The next panel goes ahead, while the rest is updated.
            let (mut next, rest) = a22.split_cols(step.next_width);
            let mut following = following.view_mut().part(.., ..step.next_width);
            critical.multiply(Product::subtracting(l21, u_next, next.view_mut()))?;
            critical.queue.copy(&next, following.part_mut(below.., ..))?;
            let update = Product::subtracting(l21, u_rest, rest);
            let least = self.panels.units_needed(next.rows());
            let sharing = self.schedule.share_out((critical, bulk), next.shape(), least, &update);
            let next_pivots = later_pivots.part(..step.next_width, ..);
            self.updates.beside(sharing, update, |engine| {
                self.panels.factor(engine, following, below, next_pivots)
            })?;

            // What nothing waits for: storing the panel, and swapping the rows of L.
            let (left, here) = done.split_cols(step.cols.start);
            bulk.queue.record()?;
            bulk.queue.copy(factored, here.part(top.., ..))?;
            bulk.swap_rows(left, pivots, top)?;
            self.progress.queued(bulk.queue, below)?;
        }
        Ok(())
    }
}

/// `rows` itself, or a copy in `spare` if there is one.
fn aligned<'a, T: Scalar>(
    engine: &Engine,
    rows: MatRef<'a, T>,
    spare: &'a mut Option<DeviceMatrix<T>>,
) -> Result<MatRef<'a, T>> {
    let Some(spare) = spare else { return Ok(rows) };
    let mut copy = spare.view_mut().part(..rows.rows(), ..rows.cols());
    engine.queue.copy(rows, &mut copy).map(|()| copy.into_view())
}
