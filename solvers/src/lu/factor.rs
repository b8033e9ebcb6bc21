//! Blocked LU on the device. The matrix is row-major there, so that swapping rows moves whole cache lines.

use tephrite_blas::{Engine, NarrowLu, Product, swap_rows, transpose_in_place};
use tephrite_core::internal::*;
use tephrite_core::{Context, DeviceMatrix, Diagonal, Error, MatMut, MatRef, Result, Scalar, Triangle};

use super::panel::Panels;
use crate::look_ahead::{Character, LookAhead, in_turn};
use crate::options::Settings;
use crate::progress::{Progress, elimination_work};
use crate::slabs::{Slab, SlabRef, Slabwise};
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
    fn with(
        cx: &Context,
        shape: (usize, usize),
        widest: usize,
        is_aligned: bool,
        settings: &Settings,
    ) -> Result<Self> {
        let schedule = LookAhead::new::<T>(cx, &LU, if is_aligned { 2 } else { 3 }, settings)?;
        let (engine, (rows, cols)) = (schedule.engines::<T>(false).0, shape);
        let (order, in_slab) = (rows.min(cols), rows.min(widest));
        let width = schedule.width::<T>(rows, in_slab);
        let panels = match schedule.panels_on_device {
            true => Panels::Device(NarrowLu::new(&engine)?),
            false => Panels::on_cpu(&engine, (rows, width), settings.backend)?,
        };
        let buffer = |rows, cols| DeviceMatrix::aligned_scratch(engine.queue, rows, cols, true);
        Ok(Self {
            panels,
            updates: Updates::new(&engine, shape, width, settings)?,
            wide: [buffer(rows, width)?, buffer(rows, width.min(in_slab - width))?],
            aligned_rows: (!is_aligned).then(|| buffer(width, cols)).transpose()?,
            pivots: DeviceMatrix::scratch(engine.queue, order, 1)?,
            progress: Progress::new(settings, shape),
            schedule,
        })
    }

    /// Factors a device matrix that is row-major or square, and returns the pivots. A column-major one is left
    /// transposed.
    pub fn in_place(cx: &Context, mut a: MatMut<T>, settings: &Settings) -> Result<Vec<u32>> {
        let mut lu = Self::with(cx, a.shape(), a.cols(), a.view().is_aligned(), settings)?;
        let factor = || {
            if !a.is_row_major() {
                transpose_in_place(lu.schedule.critical_queue(), &mut a)?;
                a = a.t();
            }
            lu.factor(&mut Slab::whole(a)).and_then(|()| lu.finish())
        };
        factor().map_err(Error::after_writing)
    }
}

impl<T: Scalar> Slabwise<T> for DeviceLu<T> {
    const PART: Option<Triangle> = None;
    const ROW_MAJOR: bool = true;
    /// The pivots.
    type Outcome = Vec<u32>;

    fn new(cx: &Context, shape: (usize, usize), widest: usize, settings: &Settings) -> Result<Self> {
        Self::with(cx, shape, widest, true, settings)
    }

    fn schedule(&self) -> &LookAhead {
        &self.schedule
    }

    /// The rows of `done` have not yet been swapped by later pivots, and so are in the order of those of `slab`.
    fn eliminate(&mut self, done: SlabRef<T>, slab: &mut Slab<T>) -> Result<()> {
        let ((engine, _), rows) = (self.schedule.engines::<T>(slab.during_transfers), done.diagonal_rows());
        engine.swap_rows(slab.columns.view_mut(), self.pivots.view().part(rows.clone(), ..), rows.start)?;
        let (l11, l21) = done.columns.part(rows.start.., ..rows.len()).split_rows(rows.len());
        let (mut u12, a22) = slab.columns.part_mut(rows.start.., ..).split_rows(rows.len());
        let work = (l21.rows() as f64 + rows.len() as f64 / 2.0) * (rows.len() * a22.cols()) as f64;
        engine.solve(Triangle::Lower, Diagonal::Unit, l11, u12.view_mut())?;
        self.updates.alone(&engine, Product::subtracting(l21, u12.view(), a22))?;
        self.progress.advanced(engine.queue, work).and_then(|()| engine.queue.flush())
    }

    fn factor(&mut self, slab: &mut Slab<T>) -> Result<()> {
        if slab.view().diagonal_rows().is_empty() {
            return Ok(());
        }
        let (critical, bulk) = self.schedule.engines::<T>(slab.during_transfers);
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
            self.updates.ahead(&critical, Product::subtracting(l21, u_next, next.view_mut()))?;
            critical.queue.copy(&next, following.part_mut(below.., ..))?;
            let update = Product::subtracting(l21, u_rest, rest);
            let least = self.panels.units_needed(next.rows());
            let sharing = self.schedule.share_out(
                (critical, bulk),
                next.shape(),
                least,
                (&update, self.updates.speed(&update)),
            );
            let next_pivots = later_pivots.part(..step.next_width, ..);
            self.updates.beside(sharing, update, |engine| {
                self.panels.factor(engine, following, below, next_pivots)
            })?;

            // What nothing waits for: storing the panel, and swapping the rows of L.
            let (left, here) = done.split_cols(step.cols.start);
            bulk.queue.record()?;
            bulk.queue.copy(factored, here.part(top.., ..))?;
            bulk.swap_rows(left, pivots, top)?;
            self.progress.advanced(
                bulk.queue,
                elimination_work((a.rows() - top, a.cols() - step.cols.start), width),
            )?;
        }
        critical.queue.flush()
    }

    fn has_failed(&mut self) -> Result<bool> {
        Ok(false)
    }

    fn complete(&self, done: Slab<T>) -> Result<()> {
        let first = done.view().diagonal_rows().end;
        swap_rows(self.schedule.critical_queue(), done.columns, self.pivots.view().part(first.., ..), first)
    }

    fn finish(self) -> Result<Vec<u32>> {
        let (queue, mut pivots) = (self.schedule.critical_queue(), vec![0; self.pivots.rows()]);
        queue.copy(&self.pivots, &mut pivots[..])?;
        self.schedule.finish()?;
        if let Panels::Device(narrow) = &self.panels {
            narrow.log_recoveries(queue)?;
        }
        self.progress.finish();
        Ok(pivots)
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
