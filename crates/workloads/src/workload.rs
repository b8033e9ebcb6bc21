//! A routine with its operands, and how it is timed.

use std::time::Instant;

use tephrite::{Context, Error, Result};

use crate::{Check, ElementType};

/// Short work is repeated until it has taken this long, or this often.
const ENOUGH_SECONDS: f64 = 0.2;
const RUNS: std::ops::Range<usize> = 3..51;
/// A first run this long counts, since a warm-up would change little.
const LONG_SECONDS: f64 = 15.0;

/// A routine that is ready to run.
pub trait Workload {
    /// Puts back what a run overwrites.
    fn restore(&mut self) -> Result<()>;
    /// Calls the routine, which may return before the device is done.
    fn run(&mut self) -> Result<()>;
    /// Judges the result of the last run. It may overwrite it.
    fn check(&mut self) -> Result<Check>;
    /// What one run does.
    fn work(&self) -> Work;
}

/// An operation count.
#[derive(Clone, Copy)]
pub enum Work {
    /// In the arithmetic of the elements, real or complex.
    MultiplyAdds(f64),
    /// Entries read, plus entries written.
    EntriesMoved(f64),
}

impl Work {
    /// The rate of doing it in this time, and its unit.
    pub fn rate(self, element: ElementType, seconds: f64) -> (f64, &'static str) {
        let flops = if element.arithmetic().is_complex() { 8.0 } else { 2.0 };
        match self {
            Self::MultiplyAdds(count) => (count * flops / seconds / 1e9, "Gflop/s"),
            Self::EntriesMoved(count) => (count * element.bytes() as f64 / seconds / 1e9, "GB/s"),
        }
    }
}

/// Wall-clock times, each from the call to a finished queue.
pub struct Timing {
    /// The seconds of each run after the warm-up.
    pub runs: Vec<f64>,
    /// Their median.
    pub seconds: f64,
}

impl Timing {
    /// Times `repeats` runs, or as many as the work needs. Neither restoring nor `before_run` is timed.
    pub fn of<E: From<Error>>(
        workload: &mut dyn Workload,
        cx: &Context,
        repeats: Option<usize>,
        before_run: impl Fn() -> Result<(), E>,
    ) -> Result<Self, E> {
        let mut run_once = || -> Result<f64, E> {
            workload.restore()?;
            cx.queue().finish()?;
            before_run()?;
            let start = Instant::now();
            workload.run()?;
            cx.queue().finish()?;
            Ok(start.elapsed().as_secs_f64())
        };
        let is_short = |runs: &[f64]| runs.len() < RUNS.end && runs.iter().sum::<f64>() < ENOUGH_SECONDS;
        let mut runs = Vec::from_iter(Some(run_once()?).filter(|&seconds| seconds > LONG_SECONDS));
        while runs.len() < repeats.unwrap_or(RUNS.start) || (repeats.is_none() && is_short(&runs)) {
            runs.push(run_once()?);
        }
        let mut sorted = runs.clone();
        sorted.sort_by(f64::total_cmp);
        Ok(Self { seconds: sorted[(runs.len() - 1) / 2].midpoint(sorted[runs.len() / 2]), runs })
    }
}

pub type Prepared<'a> = Result<Box<dyn Workload + 'a>>;

/// What a routine works on.
pub trait State {
    fn restore(&mut self) -> Result<()>;
}

impl<S: State, const N: usize> State for [S; N] {
    fn restore(&mut self) -> Result<()> {
        self.iter_mut().try_for_each(S::restore)
    }
}

/// Only the first is restored. The second is for inputs, pivots and the like.
impl<S: State, Kept> State for (S, Kept) {
    fn restore(&mut self) -> Result<()> {
        self.0.restore()
    }
}

/// What a run returns. It is dropped here, so that freeing it is not timed.
impl<Returned> State for Option<Returned> {
    fn restore(&mut self) -> Result<()> {
        *self = None;
        Ok(())
    }
}

pub fn workload<'a, S: State + 'a, Ignored>(
    work: Work,
    state: S,
    run: impl Fn(&mut S) -> Result<Ignored> + 'a,
    check: impl Fn(&mut S) -> Result<Check> + 'a,
) -> Prepared<'a> {
    Ok(Box::new(Steps { work, state, run: move |state: &mut S| run(state).map(drop), check }))
}

struct Steps<S, Run, Judge> {
    work: Work,
    state: S,
    run: Run,
    check: Judge,
}

impl<S: State, Run: Fn(&mut S) -> Result<()>, Judge: Fn(&mut S) -> Result<Check>> Workload
    for Steps<S, Run, Judge>
{
    fn restore(&mut self) -> Result<()> {
        self.state.restore()
    }

    fn run(&mut self) -> Result<()> {
        (self.run)(&mut self.state)
    }

    fn check(&mut self) -> Result<Check> {
        (self.check)(&mut self.state)
    }

    fn work(&self) -> Work {
        self.work
    }
}
