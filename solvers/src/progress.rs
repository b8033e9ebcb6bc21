//! Telling the caller how far a factorization has come, and asking whether to go on.

use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::sync::OnceLock;

use tephrite_core::{Event, Queue, Result};
use tephrite_host::Report;

use crate::options::{Callback, Settings};

/// The steps that may be queued ahead of the last one reported.
const STEPS_AHEAD: usize = 2;

pub(crate) struct Progress {
    settings: Settings,
    shape: (usize, usize),
    queued: VecDeque<(usize, Event)>,
}

impl Progress {
    pub fn new(settings: &Settings, shape: (usize, usize)) -> Self {
        Self { settings: settings.clone(), shape, queued: VecDeque::new() }
    }

    /// Reports that this many columns are finished, and fails if the caller has cancelled.
    pub fn reached(&self, columns: usize) -> Result<()> {
        let (rows, cols) = (self.shape.0 as f64, self.shape.1 as f64);
        let work = |j: f64| j * (rows * cols - j * (rows + cols) / 2.0 + j * j / 3.0);
        let is_last = columns as f64 >= rows.min(cols);
        self.report(if is_last { 1.0 } else { (work(columns as f64) / work(rows.min(cols))).min(1.0) });
        self.settings.ensure_wanted()
    }

    /// Notes that this many columns will be finished once the queue comes to here.
    pub fn queued(&mut self, queue: &Queue, columns: usize) -> Result<()> {
        if self.settings.progress.is_some() || self.settings.cancel_when.is_some() {
            self.queued.push_back((columns, queue.record()?));
        }
        if self.queued.len() > STEPS_AHEAD
            && let Some((columns, event)) = self.queued.pop_front()
        {
            event.wait()?;
            self.reached(columns)?;
        }
        Ok(())
    }

    /// Watches a whole factorization on the CPU.
    pub fn on_host<R>(&self, factor: impl FnOnce(Report) -> R) -> Result<R> {
        let cancellation = OnceLock::new();
        let outcome = factor(&|columns| match self.reached(columns) {
            Ok(()) => ControlFlow::Continue(()),
            Err(error) => {
                cancellation.get_or_init(|| error);
                ControlFlow::Break(())
            }
        });
        cancellation.into_inner().map_or(Ok(outcome), Err).inspect(|_| self.finish())
    }

    pub fn finish(&self) {
        self.report(1.0);
    }

    fn report(&self, fraction: f64) {
        self.settings.progress.iter().for_each(|Callback(report)| report(fraction));
    }
}
