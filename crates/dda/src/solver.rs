//! Working through the incident waves, and changing to the dense solver when the iteration is not worth its time.

use std::time::Instant;

use tephrite::{Complex64, Context, Matrix};

use crate::dense::{BLOCK_WAVES, Dense};
use crate::fft::Fft;
use crate::orientation::Wave;
use crate::plan::Plan;
use crate::system::{Solved, System, worse};
use crate::{Options, Result, Solver, Timings};

pub(crate) struct Solvers<'a> {
    system: &'a System,
    options: &'a Options,
    plan: &'a Plan,
    waves: &'a [Wave],
    fft: Option<Fft<'a>>,
    dense: Option<Dense<'a>>,
    pub tally: Tally,
}

/// The work so far.
#[derive(Default)]
pub(crate) struct Tally {
    pub solutions: usize,
    pub iterations: usize,
    pub residual: f64,
    pub timings: Timings,
    pub notes: Vec<String>,
}

impl<'a> Solvers<'a> {
    pub fn new(
        cx: &'a Context,
        system: &'a System,
        options: &'a Options,
        plan: &'a Plan,
        waves: &'a [Wave],
    ) -> Result<Self> {
        let (start, mut tally) = (Instant::now(), Tally::default());
        let fft = plan.fft.as_ref().map(|plan| Fft::new(cx, system, options, plan)).transpose()?;
        tally.timings.preparation = start.elapsed();
        Ok(Self { system, options, plan, waves, fft, dense: None, tally })
    }

    pub fn in_use(&self) -> Solver {
        if self.fft.is_some() { Solver::Fft } else { Solver::Dense }
    }

    /// The moments for the next waves. The two of an orientation come together.
    pub fn next_block(&mut self) -> Result<Matrix<Complex64>> {
        let solved = match self.iterate()? {
            Some(solved) => solved,
            None => self.substitute()?,
        };
        self.tally.solutions += solved.moments.cols();
        self.tally.residual = worse(self.tally.residual, solved.residual);
        Ok(solved.moments)
    }

    /// `None` leaves the remaining waves to the dense solver.
    fn iterate(&mut self) -> Result<Option<Solved>> {
        let (Some(fft), Some(plan)) = (&mut self.fft, &self.plan.fft) else { return Ok(None) };
        let (done, total) = (self.tally.solutions, self.waves.len());
        let iterations_ahead = self.tally.iterations as f64 / done.max(1) as f64 * (total - done) as f64;
        if self.plan.dense_seconds.is_some_and(|seconds| seconds < iterations_ahead * plan.iteration_seconds)
        {
            return Ok(
                self.give_up(format!("took {} steps for {done} of {total} waves", self.tally.iterations))
            );
        }
        let report = |waves: f64| self.options.report("iterating", (done as f64 + waves) / total as f64);
        let start = Instant::now();
        let solved = fft.solve(&self.waves[done..total.min(done + 2)], report)?;
        self.tally.timings.solution += start.elapsed();
        self.tally.iterations += solved.iterations;
        if solved.residual > self.options.tolerance && self.plan.dense_seconds.is_some() {
            let Solved { residual, iterations, .. } = solved;
            return Ok(
                self.give_up(format!("stood at a residual of {residual:.1e} after {iterations} steps"))
            );
        }
        Ok(Some(solved))
    }

    fn give_up(&mut self, cause: String) -> Option<Solved> {
        self.tally.notes.push(format!("the iteration {cause}, so the dense solver took over"));
        self.fft = None;
        None
    }

    fn substitute(&mut self) -> Result<Solved> {
        let (remaining, start) = (&self.waves[self.tally.solutions..], Instant::now());
        let dense = match &mut self.dense {
            Some(dense) => dense,
            absent => {
                absent.insert(Dense::new(&self.plan.dense_context, self.system, self.options, remaining)?)
            }
        };
        let factored = Instant::now();
        let solved = dense.solve(&remaining[..remaining.len().min(BLOCK_WAVES)])?;
        self.tally.timings.preparation += factored - start;
        self.tally.timings.solution += factored.elapsed();
        self.tally.iterations += solved.iterations;
        Ok(solved)
    }
}
