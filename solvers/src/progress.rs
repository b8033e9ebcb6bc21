//! Telling the caller how far a call has come, and asking whether to go on.

use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::sync::OnceLock;

use tephrite_core::internal::*;
use tephrite_core::settings::Settings;
use tephrite_core::{Context, Event, Queue, Result};
use tephrite_host::Report;

use crate::site::Site;

/// The steps that may be queued ahead of the last one reported.
const STEPS_AHEAD: usize = 2;

pub(crate) struct Progress {
    settings: Settings,
    shape: (usize, usize),
    /// Multiplications: all that are needed, and those that [`advanced`](Self::advanced) has counted.
    total: f64,
    counted: f64,
    /// `None` for work that is done by the time that it is counted.
    queued: Option<VecDeque<(f64, Event)>>,
}

impl Progress {
    /// For the factorization of a matrix of this shape.
    pub fn new(cx: &Context, shape: (usize, usize)) -> Self {
        Self { shape, ..Self::of_work(cx, elimination_work(shape, shape.0.min(shape.1))) }
    }

    pub fn of_work(cx: &Context, multiplications: f64) -> Self {
        let settings = cx.settings().clone();
        Self { settings, shape: (0, 0), total: multiplications, counted: 0.0, queued: Some(VecDeque::new()) }
    }

    /// The same for work that may be the CPU's.
    pub fn at(self, site: Site) -> Self {
        Self { queued: self.queued.filter(|_| site.engine.is_some()), ..self }
    }

    /// Reports that this many columns are finished, and fails if the caller has cancelled.
    pub fn reached(&self, columns: usize) -> Result<()> {
        self.has_done(elimination_work(self.shape, columns))
    }

    /// Notes that this many columns will be finished once the queue comes to here.
    pub fn queued(&mut self, queue: &Queue, columns: usize) -> Result<()> {
        self.advanced(queue, elimination_work(self.shape, columns) - self.counted)
    }

    /// Notes that this many more multiplications will be done once the queue comes to here.
    pub fn advanced(&mut self, queue: &Queue, multiplications: f64) -> Result<()> {
        self.counted += multiplications;
        let Some(queued) = &mut self.queued else { return self.has_done(self.counted) };
        if self.settings.is_watched() {
            queued.push_back((self.counted, queue.record()?));
        }
        if queued.len() > STEPS_AHEAD
            && let Some((counted, event)) = queued.pop_front()
        {
            event.wait()?;
            self.has_done(counted)?;
        }
        Ok(())
    }

    /// Reports that this many multiplications are done, and fails if the caller has cancelled.
    pub fn has_done(&self, multiplications: f64) -> Result<()> {
        self.settings.report(if multiplications < self.total { multiplications / self.total } else { 1.0 });
        self.settings.ensure_wanted()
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
        self.settings.report(1.0);
    }
}

/// The multiplications with which LU finishes the first `columns` columns of a matrix of this shape.
pub(crate) fn elimination_work((rows, cols): (usize, usize), columns: usize) -> f64 {
    let (j, rows, cols) = (columns.min(rows).min(cols) as f64, rows as f64, cols as f64);
    j * (rows * cols - j * (rows + cols) / 2.0 + j * j / 3.0)
}
