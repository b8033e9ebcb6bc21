//! Blocked LU on the device. The matrix is row-major there, so that swapping rows moves whole cache lines.

use tephrite_blas::{Engine, Multiplier, NarrowLu, Product, gemm, swap_rows, transpose_in_place, trsm};
use tephrite_core::internal::*;
use tephrite_core::{
    Context, DeviceMatrix, Diagonal, Error, MatMut, MatRef, Result, Scalar, Side, Triangle, ensure_shape,
};

use super::panel::Panels;
use crate::look_ahead::{Character, LookAhead, in_turn};
use crate::progress::{Progress, elimination_work};
use crate::slabs::{Outcome, Slab, SlabRef, Slabwise};

const LU: Character = Character {
    name: "getrf",
    widens_at: |blocks| blocks.lu_widens_at,
    latency: |rows, on_device| match on_device {
        Some(instructions) => {
            if instructions.warp {
                2.0
            } else {
                4.0
            }
        }
        None => 6.0 + rows / 1000.0,
    },
    emulated_blocks: 6,
    overrun: 1.15,
    cuts: &[0.25, 0.55],
};

/// One factorization, with all the memory that it needs beside the matrix.
pub(crate) struct DeviceLu<T: Scalar> {
    schedule: LookAhead,
    panels: Panels<T>,
    updates: Multiplier<T>,
    /// Wide panels are factored in buffers of their own, which any driver lets a second queue use.
    wide: [DeviceMatrix<T>; 2],
    /// An aligned copy of a block row of U, where the matrix has none.
    aligned_rows: Option<DeviceMatrix<T>>,
    pivots: DeviceMatrix<u32>,
    progress: Progress,
}

impl<T: Scalar> DeviceLu<T> {
    fn with(cx: &Context, shape: (usize, usize), widest: usize, is_aligned: bool) -> Result<Self> {
        let schedule = LookAhead::new::<T>(cx, &LU, if is_aligned { 2 } else { 3 }, shape, widest)?;
        let (engine, (rows, cols)) = (schedule.engines::<T>(false).0, shape);
        let (order, [width, second]) = (rows.min(cols), schedule.widths);
        let panels = match schedule.panels_on_device {
            true => Panels::Device(Box::new(NarrowLu::new(&engine, rows)?)),
            false => Panels::on_cpu(&engine, (rows, width), cx.settings().backend.unwrap_or_default())?,
        };
        let buffer = |rows, cols| DeviceMatrix::aligned_scratch(engine.queue, rows, cols, true);
        Ok(Self {
            panels,
            updates: schedule.multiplier(shape, width)?,
            wide: [buffer(rows, width)?, buffer(rows, second)?],
            aligned_rows: (!is_aligned).then(|| buffer(width, cols)).transpose()?,
            pivots: DeviceMatrix::scratch(engine.queue, order, 1)?,
            progress: Progress::new(cx, shape),
            schedule,
        })
    }
}

impl<T: Scalar> Slabwise<T> for DeviceLu<T> {
    const PART: Option<Triangle> = None;
    const ROW_MAJOR: bool = true;

    fn new(cx: &Context, shape: (usize, usize), widest: usize) -> Result<Self> {
        Self::with(cx, shape, widest, true)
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
        self.updates.multiply(&engine, Product::subtracting(l21, u12.view(), a22))?;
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
            self.updates.multiply(&critical, Product::subtracting(l21, u_next, next.view_mut()))?;
            critical.queue.copy(&next, following.part_mut(below.., ..))?;
            let update = Product::subtracting(l21, u_rest, rest);
            let least = self.panels.units_needed(next.rows());
            let sharing =
                self.schedule.share_out((critical, bulk), next.shape(), least, (&update, &self.updates));
            let next_pivots = later_pivots.part(..step.next_width, ..);
            self.updates.multiply_beside(sharing, update, |engine| {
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

    fn complete(&self, done: Slab<T>) -> Result<()> {
        let first = done.view().diagonal_rows().end;
        swap_rows(self.schedule.critical_queue(), done.columns, self.pivots.view().part(first.., ..), first)
    }

    fn outcome(&mut self) -> Result<Outcome> {
        Ok(Outcome { pivots: self.pivots.to_host(self.schedule.critical_queue())?.into_vec(), failure: None })
    }

    fn finish(mut self) -> Result<Outcome> {
        let outcome = self.outcome()?;
        self.schedule.finish()?;
        if let Panels::Device(narrow) = &self.panels {
            narrow.log_recoveries(self.schedule.critical_queue())?;
        }
        self.progress.finish();
        Ok(outcome)
    }

    fn works_in_place(a: MatRef<T>) -> bool {
        a.is_row_major() || a.rows() == a.cols()
    }

    fn in_place(cx: &Context, mut a: MatMut<T>) -> Result<Outcome> {
        let mut lu = Self::with(cx, a.shape(), a.cols(), a.view().is_aligned())?;
        let factor = || {
            if !a.is_row_major() {
                transpose_in_place(lu.schedule.critical_queue(), &mut a)?;
                a = a.t();
            }
            lu.factor(&mut Slab::whole(a)).and_then(|()| lu.finish())
        };
        factor().map_err(Error::after_writing)
    }

    fn on_host(
        cx: &Context,
        a: MatMut<T>,
        done: usize,
        Outcome { mut pivots, .. }: Outcome,
    ) -> Result<Outcome> {
        ensure_shape!(
            a.is_empty() || u32::try_from(a.rows()).is_ok(),
            "the rows of {a:?} outnumber 32-bit pivots"
        );
        pivots.resize(a.rows().min(a.cols()), 0);
        let (queue, steps) = (cx.queue(), done.min(pivots.len()));
        let (mut left, mut right) = a.on_host()?.split_cols(done);
        if steps > 0 {
            swap_rows(queue, &mut right, &pivots[..steps], 0)?;
            let (l11, l21) = left.view().part(.., ..steps).split_rows(steps);
            let (mut u12, a22) = right.view_mut().split_rows(steps);
            trsm(queue, Side::Left, Triangle::Lower, Diagonal::Unit, T::ONE, l11, &mut u12)?;
            gemm(queue, -T::ONE, l21, &u12, T::ONE, a22)?;
        }
        let (a22, later) = (right.part(steps.., ..), &mut pivots[steps..]);
        let backend = cx.settings().backend.unwrap_or_default();
        Progress::new(cx, a22.shape()).on_host(|report| {
            if !a22.is_empty() {
                queue.traced("getrf", || tephrite_host::getrf(a22, later, backend, report));
            }
        })?;
        if steps > 0 {
            later.iter_mut().for_each(|pivot| *pivot += steps as u32);
            swap_rows(queue, &mut left, &*later, steps)?;
        }
        Ok(Outcome { pivots, failure: None })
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
