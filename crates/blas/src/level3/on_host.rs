//! Level 3 on host memory: placing a job, and keeping count of what is done.

use tephrite_core::internal::*;
use tephrite_core::placement::Place;
use tephrite_core::{Queue, Result, Scalar, threads};

use super::Job;
use super::streamed::Stream;
use crate::placed;

/// What even a slow core does in a quarter of a second.
const CORE_FLOPS_BETWEEN_REPORTS: f64 = 2e9;

impl<T: Scalar> Job<'_, T> {
    pub(super) fn run_on_host(self, queue: &Queue) -> Result<()> {
        let mut job = Job { a: self.a.on_host()?, b: self.b.on_host()?, c: self.c.on_host()?, ..self };
        let mut progress = Progress { queue, done: 0.0, total: job.work().flops() };
        queue.settings().ensure_wanted()?;
        if job.only_scales() {
            job.compute()?;
        } else {
            placed::<T, _>(queue, job.work(), |place| match place {
                Place::Host => progress.on_cpu(job.reborrowed()),
                _ => Stream::new::<T>(&mut progress).run(job.reborrowed()),
            })?;
        }
        queue.settings().report(1.0);
        Ok(())
    }
}

/// The flops of a job that are stored so far, and all of them.
pub(super) struct Progress<'q> {
    pub queue: &'q Queue,
    pub done: f64,
    total: f64,
}

impl Progress<'_> {
    /// Reports, and fails if the caller has cancelled.
    pub fn advance(&mut self, flops: f64) -> Result<()> {
        self.done += flops;
        if self.done >= self.total {
            return Ok(());
        }
        self.queue.settings().report(self.done / self.total);
        self.queue.settings().ensure_wanted()
    }

    /// Does a job on the CPU, in short parts if anybody is watching.
    pub fn on_cpu<T: Scalar>(&mut self, mut job: Job<T>) -> Result<()> {
        let (flops, cols) = (job.work().flops(), job.c.cols());
        let is_short = || {
            flops <= CORE_FLOPS_BETWEEN_REPORTS
                || flops <= CORE_FLOPS_BETWEEN_REPORTS * threads::count() as f64
        };
        if !self.queue.settings().is_watched() || is_short() {
            job.compute().and_then(|()| self.advance(flops))
        } else if cols > job.a.rows().max(job.a.cols()) {
            [0..cols / 2, cols / 2..cols].into_iter().try_for_each(|half| self.on_cpu(job.columns(half)))
        } else {
            job.split(&mut |part| self.on_cpu(part))
        }
    }
}
