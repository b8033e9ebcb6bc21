//! Blocked Cholesky of a lower triangle on the device, in either storage order.

use tephrite_blas::Product;
use tephrite_core::{Context, DeviceMatrix, MatMut, MatRef, Result, Scalar, Triangle};

use super::panel::Panels;
use crate::look_ahead::{Character, LookAhead, in_turn};
use crate::options::Settings;
use crate::progress::Progress;
use crate::slabs::{Slab, copy_and_factor};

const CHOLESKY: Character = Character {
    name: "potrf",
    widen_at: [0, 3500, 14000, 28000],
    latency: |_, on_device| if on_device { 0.45 } else { 2.0 },
    cuts: &[0.15, 0.4],
};

/// One factorization, with all the memory that it needs beside the matrix.
pub(super) struct DeviceCholesky<T> {
    schedule: LookAhead,
    panels: Panels<T>,
    /// Wide panels are factored in buffers of their own, which any driver lets a second queue use.
    wide: [DeviceMatrix<T>; 2],
    progress: Progress,
}

impl<T: Scalar> DeviceCholesky<T> {
    pub fn new(cx: &Context, order: usize, settings: &Settings) -> Result<Self> {
        let schedule = LookAhead::new::<T>(cx, &CHOLESKY, settings)?;
        let (engine, width) = (schedule.engines::<T>(false).0, schedule.width::<T>(order, order));
        let panels = match schedule.panels_on_device {
            true => Panels::on_device(&engine)?,
            false => Panels::on_cpu(&engine, width, settings.backend)?,
        };
        let buffer = || DeviceMatrix::aligned_scratch(engine.queue, order, width, false);
        let wide = [buffer()?, buffer()?];
        Ok(Self { schedule, panels, wide, progress: Progress::new(settings, (order, order)) })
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
    pub fn finish(self) -> Result<Option<usize>> {
        let failure = self.panels.failure(self.schedule.engines::<T>(false).0.queue)?;
        self.schedule.finish()?;
        self.progress.finish();
        Ok(failure)
    }

    /// Brings a slab up to date with those before it, and factors it.
    fn factor_after(&mut self, earlier: &[Slab<T>], slab: &mut Slab<T>) -> Result<()> {
        let (engine, _) = self.schedule.engines::<T>(slab.has_successor);
        for left in earlier {
            let (l, a) =
                (left.columns.view().part(slab.start.., ..), slab.columns.part_mut(slab.start.., ..));
            engine.multiply(Product::subtracting(l, l.part(..a.cols(), ..).adjoint(), a).lower())?;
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
            let (for_panel, for_update) = self.schedule.share_out((critical, bulk), next.shape(), 1, &update);
            let update = for_update.start_product(update)?;
            self.panels.factor(&for_panel, following, step.rows.end)?;
            update.join(&for_panel)?;

            // Nothing waits for the panel to be stored.
            bulk.queue.record()?;
            bulk.queue.copy_triangle(Triangle::Lower, factored, here)?;
            self.progress.queued(bulk.queue, step.rows.end)?;
        }
        bulk.queue.flush()
    }
}
