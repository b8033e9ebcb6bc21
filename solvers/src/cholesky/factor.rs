//! Blocked Cholesky of a lower triangle on the device, in either storage order.

use tephrite_blas::{Multiplier, Product, gemmt};
use tephrite_core::internal::*;
use tephrite_core::{Context, DeviceMatrix, Error, MatMut, MatRef, Queue, Result, Scalar, Triangle};

use super::panel::Panels;
use crate::look_ahead::{Character, LookAhead, in_turn};
use crate::progress::Progress;
use crate::slabs::{Outcome, Slab, SlabRef, Slabwise};

const CHOLESKY: Character = Character {
    name: "potrf",
    widens_at: |blocks| blocks.cholesky_widens_at,
    latency: |_, on_device| if on_device.is_some() { 0.45 } else { 2.0 },
    emulated_blocks: 4,
    overrun: 0.85,
    cuts: &[0.15, 0.4],
};

/// An update of this many multiplications hides a look at whether the matrix has turned out indefinite.
const LONG_UPDATE: f64 = 5e10;

/// One factorization, with all the memory that it needs beside the matrix.
pub(crate) struct DeviceCholesky<T: Scalar> {
    schedule: LookAhead,
    panels: Panels<T>,
    updates: Multiplier<T>,
    /// Wide panels are factored in buffers of their own, which any driver lets a second queue use.
    wide: [DeviceMatrix<T>; 2],
    progress: Progress,
    /// Fetches the status without waiting behind the other queues' work.
    host_queue: Queue,
}

impl<T: Scalar> Slabwise<T> for DeviceCholesky<T> {
    const PART: Option<Triangle> = Some(Triangle::Lower);
    const ROW_MAJOR: bool = false;

    fn new(cx: &Context, (order, _): (usize, usize), widest: usize) -> Result<Self> {
        let schedule = LookAhead::new::<T>(cx, &CHOLESKY, 2, (order, order), widest)?;
        let (engine, [width, second]) = (schedule.engines::<T>(false).0, schedule.widths);
        let panels = match schedule.panels_on_device {
            true => Panels::on_device(&engine)?,
            false => Panels::on_cpu(&engine, width, cx.settings().backend.unwrap_or_default())?,
        };
        let buffer = |cols| DeviceMatrix::aligned_scratch(engine.queue, order, cols, false);
        let wide = [buffer(width)?, buffer(second)?];
        let updates = schedule.multiplier((order, order), width)?;
        Ok(Self {
            host_queue: Queue::new(cx)?,
            schedule,
            panels,
            updates,
            wide,
            progress: Progress::of_work(cx, (order as f64).powi(3) / 6.0),
        })
    }

    fn schedule(&self) -> &LookAhead {
        &self.schedule
    }

    fn eliminate(&mut self, done: SlabRef<T>, slab: &mut Slab<T>) -> Result<()> {
        if self.panels.failure().is_some() {
            return Ok(());
        }
        let (engine, _) = self.schedule.engines::<T>(slab.during_transfers);
        let (l, a) = (done.columns.part(slab.start.., ..), slab.columns.part_mut(slab.start.., ..));
        let update = Product::subtracting(l, l.part(..a.cols(), ..).adjoint(), a).lower();
        let work = update.multiplications();
        self.updates.multiply(&engine, update)?;
        self.progress.advanced(engine.queue, work).and_then(|()| engine.queue.flush())
    }

    fn factor(&mut self, slab: &mut Slab<T>) -> Result<()> {
        if self.panels.failure().is_some() {
            return Ok(());
        }
        let (critical, bulk) = self.schedule.engines::<T>(slab.during_transfers);
        let steps = self.schedule.steps::<T>(slab.columns.shape(), slab.start);
        let a = &mut slab.columns;

        let mut first = self.wide[0].view_mut().part(..a.rows() - slab.start, steps[0].cols.clone());
        critical.queue.copy(a.view().part(slab.start.., steps[0].cols.clone()), &mut first)?;
        self.panels.factor(&critical, first, slab.start)?;

        for step in &steps {
            let (here, a22) = a.part_mut(step.rows.start.., step.cols.start..).split_cols(step.cols.len());
            let a22 = a22.part(step.cols.len().., ..);
            let (factored, following) = in_turn(step, &mut self.wide);
            let factored = factored.view().part(..here.rows(), ..here.cols());
            let l21 = factored.part(here.cols().., ..);
            let (mirror_next, mirror_rest) = l21.part(..a22.cols(), ..).adjoint().split_cols(step.next_width);
            critical.queue.record()?;

            // The next panel goes ahead, while the rest is updated.
            let (mut next, rest) = a22.split_cols(step.next_width);
            let mut following = following.view_mut().part(..next.rows(), ..next.cols());
            self.updates
                .multiply(&critical, Product::subtracting(l21, mirror_next, next.view_mut()).lower())?;
            critical.queue.copy(&next, &mut following)?;
            let (l_rest, rest) = (l21.part(step.next_width.., ..), rest.part(step.next_width.., ..));
            let update = Product::subtracting(l_rest, mirror_rest, rest).lower();
            let width = step.cols.len() as f64;
            let work =
                update.multiplications() + next.rows() as f64 * width * (next.cols() as f64 + width / 2.0);
            let is_long = critical.gpu.is_serial() || update.multiplications() > LONG_UPDATE;
            let sharing =
                self.schedule.share_out((critical, bulk), next.shape(), 1, (&update, &self.updates));
            self.updates.multiply_beside(sharing, update, |engine| {
                if is_long {
                    self.panels.look_for_failure(&self.host_queue)?;
                }
                if self.panels.failure().is_some() {
                    Ok(())
                } else {
                    self.panels.factor(engine, following, step.rows.end)
                }
            })?;

            // Nothing waits for the panel to be stored.
            bulk.queue.record()?;
            bulk.queue.copy_triangle(Triangle::Lower, factored, here)?;
            self.progress.advanced(bulk.queue, work)?;
            if self.panels.failure().is_some_and(|column| column < step.rows.end) {
                break;
            }
        }
        bulk.queue.flush()
    }

    fn complete(&self, _: Slab<T>) -> Result<()> {
        Ok(())
    }

    fn outcome(&mut self) -> Result<Outcome> {
        self.panels.look_for_failure(self.schedule.critical_queue())?;
        Ok(Outcome { pivots: Vec::new(), failure: self.panels.failure() })
    }

    fn finish(mut self) -> Result<Outcome> {
        let outcome = self.outcome()?;
        self.schedule.finish()?;
        self.progress.finish();
        Ok(outcome)
    }

    fn works_in_place(_: MatRef<T>) -> bool {
        true
    }

    fn in_place(cx: &Context, a: MatMut<T>) -> Result<Outcome> {
        let mut cholesky = Self::new(cx, a.shape(), a.cols())?;
        cholesky.factor(&mut Slab::whole(a)).and_then(|()| cholesky.finish()).map_err(Error::after_writing)
    }

    fn on_host(cx: &Context, a: MatMut<T>, done: usize, outcome: Outcome) -> Result<Outcome> {
        if outcome.failure.is_some() {
            return Ok(outcome);
        }
        let (queue, backend) = (cx.queue(), cx.settings().backend.unwrap_or_default());
        let (_, _, l21, mut a22) = a.on_host()?.split_at(done, done);
        if done > 0 {
            gemmt(queue, Triangle::Lower, -T::ONE, l21.view(), l21.view().adjoint(), T::ONE, &mut a22)?;
        }
        let failure = Progress::new(cx, a22.shape()).on_host(|report| match a22.is_empty() {
            true => None,
            false => queue.traced("potrf", || tephrite_host::potrf(a22, backend, report)),
        })?;
        Ok(Outcome { failure: failure.map(|column| done + column), ..outcome })
    }
}
