//! Working through the incident waves.

use std::time::Instant;

use tephrite::{Complex64, Context, Matrix};

use crate::dense::{BLOCK_WAVES, Dense};
use crate::orientation::Wave;
use crate::plan::Plan;
use crate::system::{System, worse};
use crate::{Options, Result, Solver, Timings};

pub(crate) struct Solvers<'a> {
    waves: &'a [Wave],
    dense: Dense<'a>,
    pub tally: Tally,
}

/// The work so far.
pub(crate) struct Tally {
    pub solver: Solver,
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
        plan: &Plan,
        waves: &'a [Wave],
    ) -> Result<Self> {
        let start = Instant::now();
        let dense = Dense::new(cx, system, options, waves)?;
        let timings = Timings { preparation: start.elapsed(), ..Timings::default() };
        let tally = Tally {
            solver: plan.solver,
            solutions: 0,
            iterations: 0,
            residual: 0.0,
            timings,
            notes: Vec::new(),
        };
        Ok(Self { waves, dense, tally })
    }

    /// The moments for the next waves. The two of an orientation come together.
    pub fn next_block(&mut self) -> Result<Matrix<Complex64>> {
        let (remaining, start) = (&self.waves[self.tally.solutions..], Instant::now());
        let solved = self.dense.solve(&remaining[..remaining.len().min(BLOCK_WAVES)])?;
        self.tally.timings.solution += start.elapsed();
        self.tally.solutions += solved.moments.cols();
        self.tally.iterations += solved.iterations;
        self.tally.residual = worse(self.tally.residual, solved.residual);
        Ok(solved.moments)
    }
}
