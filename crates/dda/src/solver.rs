//! Working through the incident waves, and changing solvers when one is not worth its time or gets no memory.

use std::time::Instant;

use tephrite::{Complex64, Context, Matrix};

use crate::dense::{BLOCK_WAVES, Dense};
use crate::fft::{Fft, FftPlan};
use crate::orientation::Wave;
use crate::plan::Plan;
use crate::survey::Survey;
use crate::system::{Solved, System, worse};
use crate::{Event, Options, Product, Result, Scattering, Solver, Timings, work};

pub(crate) struct Solvers<'a> {
    pub cx: &'a Context,
    pub system: &'a System,
    pub options: &'a Options,
    pub plan: &'a Plan,
    /// All that may be asked for.
    waves: Vec<Wave>,
    likely_waves: usize,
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
        survey: &Survey,
        skips_x: bool,
        tally: Tally,
    ) -> Result<Self> {
        let (in_use, dense_seconds) = (plan.first, plan.dense_seconds);
        let waves: Vec<_> =
            survey.frames.iter().flat_map(|(frame, _)| frame.waves()).skip(skips_x.into()).collect();
        let likely_waves = survey.likely_waves();
        let mut solvers = Self {
            cx,
            system,
            options,
            plan,
            waves,
            likely_waves,
            in_use,
            dense_seconds,
            fft: None,
            dense: None,
            tally,
        };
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

    /// The results that any problem has, given its extinction and absorption.
    pub fn finish(self, areas: [f64; 2]) -> Scattering {
        let Self {
            system,
            in_use: solver,
            tally: Tally { solutions, iterations, residual, timings, notes },
            ..
        } = self;
        Scattering {
            lattice: system.lattice,
            voxels: system.voxels.clone(),
            polarizability: system.polarizability,
            unpolarized: system.efficiencies(areas),
            polarized: None,
            mueller: Vec::new(),
            amplitudes: Vec::new(),
            in_directions: Vec::new(),
            on_cones: Vec::new(),
            scattered: None,
            forces: None,
            internal_field: None,
            moments: None,
            incident_field: None,
            is_symmetric: false,
            averaging_error: None,
            converged: residual <= self.options.tolerance,
            residual,
            solver,
            product: self
                .plan
                .fft
                .as_ref()
                .filter(|_| solver == Solver::Fft)
                .map(|plan| self.fft.as_ref().map_or(plan.product, Fft::product)),
            device: work::device(if solver == Solver::Fft { self.cx } else { &self.plan.dense_context })
                .cloned(),
            solutions,
            iterations,
            timings,
            notes,
        }
    }

    /// The moments for the first of these waves. The two of an orientation come together.
    pub fn next_block(&mut self, waves: &[Wave]) -> Result<Matrix<Complex64>> {
        let solved = match self.plan.fft.as_ref().filter(|_| self.options.solver != Some(Solver::Dense)) {
            Some(plan) => self.solve_by_either(plan, waves)?,
            None => self.substitute(waves)?,
        };
        self.tally.solutions += solved.moments.cols();
        self.tally.residual = worse(self.tally.residual, solved.residual);
        Ok(solved.moments)
    }

    fn solve_by_either(&mut self, plan: &'a FftPlan, waves: &[Wave]) -> Result<Solved> {
        let Some(dense_seconds) = self.dense_seconds else {
            return self.iterate(plan, waves, None, 0, plan.max_iterations);
        };
        let (done, total, steps) = (self.tally.solutions, self.waves.len(), self.tally.iterations);
        let waves_ahead = self.likely_waves.saturating_sub(done).max(done).min(total - done);
        let steps_ahead = steps as f64 / done.max(1) as f64 * waves_ahead as f64;
        if self.in_use == Solver::Fft && dense_seconds < steps_ahead * plan.iteration_seconds {
            self.give_up(format!("took {steps} steps for {done} of {total} waves"));
        }
        let (patience, mut stalled) = (plan.patience(dense_seconds, waves.len().min(2)), None);
        if self.in_use == Solver::Fft {
            let solved = self.iterate(plan, waves, None, 0, patience)?;
            let Solved { residual, iterations, is_cut_off, .. } = solved;
            if residual <= self.options.tolerance || is_cut_off && self.options.is_callers_limit(patience) {
                return Ok(solved);
            }
            self.give_up(format!("stood at a residual of {residual:.1e} after {iterations} steps"));
            stalled = Some(solved);
        }
        match self.substitute(waves) {
            Err(error) if error.is_out_of_memory() => {
                let note =
                    format!("the dense solver got no memory ({error}), so the FFT solver does the work");
                self.tally.note(self.options, note);
                (self.in_use, self.dense_seconds, self.dense) = (Solver::Fft, None, None);
            }
            outcome => return outcome,
        }
        match stalled {
            None => self.iterate(plan, waves, None, 0, plan.max_iterations),
            Some(solved) if solved.is_cut_off && patience < plan.max_iterations => {
                self.iterate(plan, waves, Some(&solved.moments), patience, plan.max_iterations)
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

    /// Takes the first two waves from `guesses`, which cost `spent` iterations each, to at most `limit`.
    fn iterate(
        &mut self,
        plan: &'a FftPlan,
        waves: &[Wave],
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
        let (before, fft, start) = (fft.product(), self.fft.insert(fft), Instant::now());
        let solved = fft.solve(&waves[..waves.len().min(2)], guesses, limit - spent, report)?;
        if (before, fft.product()) == (Product::Single, Product::Double) {
            self.tally
                .note(options, "the iteration stalled in single precision, and went on in double".into());
        }
        self.tally.timings.solution += start.elapsed();
        self.tally.iterations += solved.iterations;
        Ok(solved)
    }

    fn substitute(&mut self, waves: &[Wave]) -> Result<Solved> {
        let start = Instant::now();
        let dense = match &mut self.dense {
            Some(dense) => dense,
            absent => {
                absent.insert(Dense::new(&self.plan.dense_context, self.system, self.options, &self.waves)?)
            }
        };
        let (block, factored) = (&waves[..waves.len().min(BLOCK_WAVES)], Instant::now());
        let solved = dense.solve(block, |note| self.tally.note(self.options, note))?;
        self.tally.timings.preparation += factored - start;
        self.tally.timings.solution += factored.elapsed();
        self.tally.iterations += solved.iterations;
        Ok(solved)
    }
}
