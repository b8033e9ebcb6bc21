//! Working through the incident waves, and changing solvers when one is not worth its time or gets no memory.

use std::time::Instant;

use tephrite::{Complex64, Context, Device, Matrix};

use crate::dense::{BLOCK_WAVES, Dense};
use crate::fft::{Fft, FftPlan};
use crate::orientation::Wave;
use crate::plan::Plan;
use crate::system::{Solved, System, worse};
use crate::{Event, Options, Result, Solver, Timings, work};

pub(crate) struct Solvers<'a> {
    cx: &'a Context,
    system: &'a System,
    options: &'a Options,
    plan: &'a Plan,
    waves: &'a [Wave],
    pub in_use: Solver,
    /// The plan's, until the dense solver is refused its memory.
    dense_seconds: Option<f64>,
    /// Each is made when it is first needed, and only one holds memory at a time.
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

impl Tally {
    pub fn note(&mut self, options: &Options, note: String) {
        options.announce(Event::Note(&note));
        self.notes.push(note);
    }
}

impl<'a> Solvers<'a> {
    pub fn new(
        cx: &'a Context,
        system: &'a System,
        options: &'a Options,
        plan: &'a Plan,
        waves: &'a [Wave],
        tally: Tally,
    ) -> Result<Self> {
        let (in_use, dense_seconds) = (plan.first, plan.dense_seconds);
        let mut solvers =
            Self { cx, system, options, plan, waves, in_use, dense_seconds, fft: None, dense: None, tally };
        if let Some(plan) = plan.fft.as_ref().filter(|_| in_use == Solver::Fft) {
            match solvers.prepare_fft(plan) {
                Ok(fft) => solvers.fft = Some(fft),
                Err(error) if error.is_out_of_memory() && dense_seconds.is_some() => {
                    solvers.give_up(format!("got no memory ({error})"));
                }
                Err(error) => return Err(error),
            }
        }
        Ok(solvers)
    }

    /// That of the solver in use.
    pub fn device(&self) -> Option<Device> {
        work::device(if self.in_use == Solver::Fft { self.cx } else { &self.plan.dense_context }).cloned()
    }

    /// The moments for the next waves. The two of an orientation come together.
    pub fn next_block(&mut self) -> Result<Matrix<Complex64>> {
        let solved = match &self.plan.fft {
            Some(plan) => self.solve_by_either(plan)?,
            None => self.substitute()?,
        };
        self.tally.solutions += solved.moments.cols();
        self.tally.residual = worse(self.tally.residual, solved.residual);
        Ok(solved.moments)
    }

    fn solve_by_either(&mut self, plan: &'a FftPlan) -> Result<Solved> {
        let Some(dense_seconds) = self.dense_seconds else {
            return self.iterate(plan, None, 0, plan.max_iterations);
        };
        let (done, total, steps) = (self.tally.solutions, self.waves.len(), self.tally.iterations);
        let steps_ahead = steps as f64 / done.max(1) as f64 * (total - done) as f64;
        if self.in_use == Solver::Fft && dense_seconds < steps_ahead * plan.iteration_seconds {
            self.give_up(format!("took {steps} steps for {done} of {total} waves"));
        }
        let (patience, mut stalled) = (plan.patience(dense_seconds, total.min(2)), None);
        if self.in_use == Solver::Fft {
            let solved = self.iterate(plan, None, 0, patience)?;
            let Solved { residual, iterations, is_cut_off, .. } = solved;
            if residual <= self.options.tolerance || is_cut_off && self.options.is_callers_limit(patience) {
                return Ok(solved);
            }
            self.give_up(format!("stood at a residual of {residual:.1e} after {iterations} steps"));
            stalled = Some(solved);
        }
        match self.substitute() {
            Err(error) if error.is_out_of_memory() => {
                let note =
                    format!("the dense solver got no memory ({error}), so the FFT solver does the work");
                self.tally.note(self.options, note);
                (self.in_use, self.dense_seconds, self.dense) = (Solver::Fft, None, None);
            }
            outcome => return outcome,
        }
        match stalled {
            None => self.iterate(plan, None, 0, plan.max_iterations),
            Some(solved) if solved.is_cut_off && patience < plan.max_iterations => {
                self.iterate(plan, Some(&solved.moments), patience, plan.max_iterations)
            }
            Some(solved) => Ok(solved),
        }
    }

    fn give_up(&mut self, cause: String) {
        self.tally.note(self.options, format!("the iteration {cause}, so the dense solver takes over"));
        (self.in_use, self.fft) = (Solver::Dense, None);
    }

    fn prepare_fft(&mut self, plan: &'a FftPlan) -> Result<Fft<'a>> {
        let start = Instant::now();
        let fft = Fft::new(self.cx, self.system, self.options, plan)?;
        self.tally.timings.preparation += start.elapsed();
        Ok(fft)
    }

    /// Takes the next two waves from `guesses`, which cost `spent` iterations each, to at most `limit`.
    fn iterate(
        &mut self,
        plan: &'a FftPlan,
        guesses: Option<&Matrix<Complex64>>,
        spent: usize,
        limit: usize,
    ) -> Result<Solved> {
        let fft = self.fft.take().map_or_else(|| self.prepare_fft(plan), Ok)?;
        let (done, total, options) = (self.tally.solutions, self.waves.len(), self.options);
        let report = |index: usize, residual: f64, iterations: usize| {
            let (wave, fraction) = (done + index, residual.log(options.tolerance).clamp(0.0, 1.0));
            options.announce(Event::Iterated { wave, iterations: spent + iterations, residual });
            options.report("iterating", (wave as f64 + fraction) / total as f64)
        };
        let (waves, start) = (&self.waves[done..total.min(done + 2)], Instant::now());
        let solved = self.fft.insert(fft).solve(waves, guesses, limit - spent, report)?;
        self.tally.timings.solution += start.elapsed();
        self.tally.iterations += solved.iterations;
        Ok(solved)
    }

    fn substitute(&mut self) -> Result<Solved> {
        let (remaining, start) = (&self.waves[self.tally.solutions..], Instant::now());
        let dense = match &mut self.dense {
            Some(dense) => dense,
            absent => {
                absent.insert(Dense::new(&self.plan.dense_context, self.system, self.options, remaining)?)
            }
        };
        let (block, factored) = (&remaining[..remaining.len().min(BLOCK_WAVES)], Instant::now());
        let solved = dense.solve(block, |note| self.tally.note(self.options, note))?;
        self.tally.timings.preparation += factored - start;
        self.tally.timings.solution += factored.elapsed();
        self.tally.iterations += solved.iterations;
        Ok(solved)
    }
}
