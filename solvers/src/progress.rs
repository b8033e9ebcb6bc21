//! Telling the caller how far a factorization has come.

use std::collections::VecDeque;

use tephrite_core::{Event, Queue, Result};

use crate::options::{Callback, Settings};

/// The steps that may be queued ahead of the last one reported.
const STEPS_AHEAD: usize = 2;

pub(crate) struct Progress {
    callback: Option<Callback>,
    shape: (usize, usize),
    queued: VecDeque<(usize, Event)>,
}

impl Progress {
    pub fn new(settings: &Settings, shape: (usize, usize)) -> Self {
        Self { callback: settings.progress.clone(), shape, queued: VecDeque::new() }
    }

    /// Reports that this many columns are finished.
    pub fn reached(&self, columns: usize) {
        let (rows, cols) = (self.shape.0 as f64, self.shape.1 as f64);
        let work = |j: f64| j * (rows * cols - j * (rows + cols) / 2.0 + j * j / 3.0);
        if let Some(Callback(report)) = &self.callback {
            report(if (columns as f64) < rows.min(cols) {
                (work(columns as f64) / work(rows.min(cols))).min(1.0)
            } else {
                1.0
            });
        }
    }

    /// Notes that this many columns will be finished once the queue comes to here.
    pub fn queued(&mut self, queue: &Queue, columns: usize) -> Result<()> {
        if self.callback.is_some() {
            self.queued.push_back((columns, queue.record()?));
        }
        if self.queued.len() > STEPS_AHEAD
            && let Some((columns, event)) = self.queued.pop_front()
        {
            event.wait()?;
            self.reached(columns);
        }
        Ok(())
    }

    pub fn finish(&self) {
        self.reached(usize::MAX);
    }
}
