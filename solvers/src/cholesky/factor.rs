//! Blocked Cholesky of a lower triangle on the device, in either storage order.

use tephrite_blas::Product;
use tephrite_core::{Context, DeviceMatrix, MatMut, MatRef, Queue, Result, Scalar, Triangle};

use super::panel::Panels;
use crate::look_ahead::{Character, LookAhead, in_turn};
use crate::options::Settings;
use crate::progress::Progress;
use crate::slabs::{Slab, copy_and_factor};
use crate::update::Updates;

const CHOLESKY: Character = Character {
    name: "potrf",
    widen_at: [0, 3500, 14000, 28000],
    latency: |_, on_device| if on_device { 0.45 } else { 2.0 },
    cuts: &[0.15, 0.4],
};

/// An update of this many multiplications hides a look at whether the matrix has turned out indefinite.
const LONG_UPDATE: f64 = 5e10;

/// One factorization, with all the memory that it needs beside the matrix.
pub(super) struct DeviceCholesky<T: Scalar> {
    schedule: LookAhead,
    panels: Panels<T>,
    updates: Updates<T>,
    /// Wide panels are factored in buffers of their own, which any driver lets a second queue use.
    wide: [DeviceMatrix<T>; 2],
    progress: Progress,
    /// Fetches the status without waiting behind the other queues' work.
    host_queue: Queue,
}

impl<T: Scalar> DeviceCholesky<T> {
    pub fn new(cx: &Context, order: usize, settings: &Settings) -> Result<Self> {
        let schedule = LookAhead::new::<T>(cx, &CHOLESKY, 2, settings)?;
        let (engine, width) = (schedule.engines::<T>(false).0, schedule.width::<T>(order, order));
        let panels = match schedule.panels_on_device {
            true => Panels::on_device(&engine)?,
            false => Panels::on_cpu(&engine, width, settings.backend)?,
        };
        let buffer = || DeviceMatrix::aligned_scratch(engine.queue, order, width, false);
        let wide = [buffer()?, buffer()?];
        let updates = Updates::new(&engine, (order, order), width, settings)?;
        Ok(Self {
            host_queue: Queue::new(cx)?,
            schedule,
            panels,
            updates,
            wide,
            progress: Progress::new(settings, (order, order)),
        })
    }

    /// Factors a copy of the lower triangle of a matrix in any memory. Its upper triangle is arbitrary.
    pub fn factor_copy(&mut self, cx: &Context, a: MatRef<T>) -> Result<DeviceMatrix<T>> {
        let mut factor = DeviceMatrix::aligned_scratch(cx.queue(), a.rows(), a.cols(), false)?;
        let cuts = self.schedule.cuts(a);
        copy_and_factor(cx.queue(), true, a, factor.view_mut(), &cuts, |earlier, slab| {
            self.factor_after(earlier, slab)
        })?;
        Ok(factor)
    }

    pub fn factor_in_place(&mut self, a: MatMut<T>) -> Result<()> {
        self.factor(&mut Slab::whole(a))
    }

    /// Waits for the work, and returns the column of the first pivot that was not positive.
    pub fn finish(mut self) -> Result<Option<usize>> {
        self.panels.look_for_failure(self.schedule.engines::<T>(false).0.queue)?;
        self.schedule.finish()?;
        self.progress.finish();
        Ok(self.panels.failure())
    }

    /// Brings a slab up to date with those before it, and factors it.
    fn factor_after(&mut self, earlier: &[Slab<T>], slab: &mut Slab<T>) -> Result<()> {
        let (engine, _) = self.schedule.engines::<T>(slab.has_successor);
        if self.panels.failure().is_some() {
            return Ok(());
        }
        for left in earlier {
            let (l, a) =
                (left.columns.view().part(slab.start.., ..), slab.columns.part_mut(slab.start.., ..));
            self.updates
                .alone(&engine, Product::subtracting(l, l.part(..a.cols(), ..).adjoint(), a).lower())?;
        }
        self.factor(slab)
    }

    fn factor(&mut self, slab: &mut Slab<T>) -> Result<()> {
        let (critical, bulk) = self.schedule.engines::<T>(slab.has_successor);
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
            critical.multiply(Product::subtracting(l21, mirror_next, next.view_mut()).lower())?;
            critical.queue.copy(&next, &mut following)?;
            let (l_rest, rest) = (l21.part(step.next_width.., ..), rest.part(step.next_width.., ..));
            let update = Product::subtracting(l_rest, mirror_rest, rest).lower();
            let is_long = critical.gpu.is_cpu() || update.multiplications() > LONG_UPDATE;
            let sharing = self.schedule.share_out((critical, bulk), next.shape(), 1, &update);
            self.updates.beside(sharing, update, |engine| {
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
            self.progress.queued(bulk.queue, step.rows.end)?;
            if self.panels.failure().is_some_and(|column| column < step.rows.end) {
                break;
            }
        }
        bulk.queue.flush()
    }
}
