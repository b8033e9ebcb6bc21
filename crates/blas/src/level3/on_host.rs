//! Level 3 on host memory: placing a job, and keeping count of what is done.

use tephrite_core::internal::*;
use tephrite_core::placement::Place;
use tephrite_core::runs::ENTRIES_OF_A_RUN;
use tephrite_core::{Placement, Queue, Result, Scalar, Triangle, threads};

use super::streamed::Stream;
use super::{Form, Job};
use crate::{Spread, flushes, placed, spared_flushing};

/// What even a slow core does in a quarter of a second.
const CORE_FLOPS_BETWEEN_REPORTS: f64 = 2e9;

impl<T: Scalar> Job<'_, T> {
    pub(super) fn run_on_host(self, queue: &Queue) -> Result<()> {
        let mut job = Job { a: self.a.on_host()?, b: self.b.on_host()?, c: self.c.on_host()?, ..self };
        let spared = job.is_harmed_by_flushing(queue)?;
        let spared =
            spared.then(|| queue.adjusted(|settings| settings.placement = spared_flushing::<T>(queue)));
        let queue = spared.as_ref().unwrap_or(queue);
        let mut progress = Progress { queue, done: 0.0, total: Some(job.work().flops()) };
        queue.settings().ensure_wanted()?;
        if job.only_scales() {
            job.compute(queue)?;
        } else {
            placed::<T, _>(queue, job.work(), |place| match place {
                Place::Host => progress.on_cpu(job.reborrowed()),
                _ => Stream::new::<T>(&mut progress).run(job.reborrowed()),
            })?;
        }
        queue.settings().report(1.0);
        Ok(())
    }

    /// Does a driver's job on the CPU, whatever the placement. The views must be ready for that.
    pub fn run_on_cpu(self, queue: &Queue) -> Result<()> {
        Progress { queue, done: 0.0, total: None }.on_cpu(self)
    }

    pub(super) fn is_harmed_by_flushing(&self, queue: &Queue) -> Result<bool> {
        if !flushes::<T>(queue) || queue.settings().placement() == Placement::Host || self.only_scales() {
            return Ok(false);
        }
        let (part, other) = match self.form {
            Form::Multiply(triangle, _) | Form::Solve(triangle, _) => (Some(triangle), self.c.view()),
            Form::Mirrored(_) => (Some(Triangle::Lower), self.b),
            _ => (None, self.b),
        };
        let (a, other) = (Spread::of(queue, part, self.a)?, Spread::of(queue, None, other)?);
        let harms =
            if matches!(self.form, Form::Solve(..)) { Spread::harms_division } else { Spread::harms_product };
        Ok(harms(a, other) || harms(a, other.times(self.alpha.abs().into())))
    }
}

/// The flops of a job that are stored so far, and all of them, unless it is a step of a driver that reports for itself.
pub(super) struct Progress<'q> {
    pub queue: &'q Queue,
    pub done: f64,
    total: Option<f64>,
}

impl Progress<'_> {
    /// Reports, and fails if the caller has cancelled.
    pub fn advance(&mut self, flops: f64) -> Result<()> {
        self.done += flops;
        match self.total {
            Some(total) if self.done >= total => return Ok(()),
            Some(total) => self.queue.settings().report(self.done / total),
            None => {}
        }
        self.queue.settings().ensure_wanted()
    }

    /// Does a job on the CPU, in short parts if anybody is watching.
    pub fn on_cpu<T: Scalar>(&mut self, mut job: Job<T>) -> Result<()> {
        let (flops, cols) = (job.work().flops(), job.c.cols());
        let is_short = || {
            let entries = [job.a, job.b, job.c.view()].map(|operand| operand.rows() * operand.cols());
            // A thin product waits for memory, and not for arithmetic.
            entries.iter().all(|&entries| entries <= ENTRIES_OF_A_RUN)
                && (flops <= CORE_FLOPS_BETWEEN_REPORTS
                    || flops <= CORE_FLOPS_BETWEEN_REPORTS * threads::count() as f64)
        };
        if !self.queue.settings().is_watched() || job.only_scales() || is_short() {
            job.compute(self.queue).and_then(|()| self.advance(flops))
        } else if cols > job.a.rows().max(job.a.cols()) {
            [0..cols / 2, cols / 2..cols].into_iter().try_for_each(|half| self.on_cpu(job.columns(half)))
        } else {
            job.split(&mut |part| self.on_cpu(part))
        }
    }
}
