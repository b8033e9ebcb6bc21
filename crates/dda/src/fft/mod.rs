//! Solving by iteration, with FFTs for the products.
//!
//! The system is taken in its symmetric scaling: (I - S G S) w = S E and P = S w, where S is the square root of the
//! polarisability.

mod axis;
mod convolution;
mod forces;
mod krylov;
mod memory;
mod rounds;
mod scalars;
mod spectrum;
mod tiling;

use rayon::prelude::*;
use tephrite::{Complex64, Context, Matrix};

pub(crate) use self::forces::mutual_forces;
pub(crate) use self::memory::{MOST_PIECES, bytes};
use self::rounds::Rounds;
pub(crate) use self::tiling::Tiling;
use crate::orientation::Wave;
use crate::system::{Solved, System, worse};
use crate::{Options, Product, Result};

pub(crate) struct Fft<'a> {
    system: &'a System,
    rounds: Rounds<'a>,
    tolerance: f64,
}

/// How the iteration is to run.
pub(crate) struct FftPlan {
    pub tiling: Tiling,
    pub product: Product,
    pub max_iterations: usize,
    pub iteration_seconds: f64,
    /// Of the device and the host together.
    pub bytes: f64,
}

impl<'a> Fft<'a> {
    pub fn new(cx: &'a Context, system: &'a System, options: &Options, plan: &'a FftPlan) -> Result<Self> {
        options.report("transforming Green's tensor", 0.0)?;
        Ok(Self { system, rounds: Rounds::new(cx, system, options, plan)?, tolerance: options.tolerance })
    }

    /// The plan's, unless single precision has stalled.
    pub fn product(&self) -> Product {
        self.rounds.product()
    }

    /// Solves for one wave after another, from zero or from guesses at the moments. `report` gets the wave's index,
    /// its residual and its iterations.
    pub fn solve(
        &mut self,
        waves: &[Wave],
        guesses: Option<&Matrix<Complex64>>,
        max_iterations: usize,
        report: impl Fn(usize, f64, usize) -> Result<()>,
    ) -> Result<Solved> {
        let mut solved =
            Solved { moments: self.system.incident(waves)?, residual: 0.0, iterations: 0, is_cut_off: false };
        for (index, column) in solved.moments.as_mut_slice().chunks_mut(self.system.order()).enumerate() {
            let diagonal = self.system.diagonal(waves[index]);
            let scales: Vec<_> =
                diagonal.iter().map(|domain| domain.map(|inverse| inverse.inv().sqrt())).collect();
            self.rounds.set_scales(&scales)?;
            scale(self.system, &scales, column);
            let guess: Option<Vec<_>> = guesses.map(|guesses| {
                let moments = guesses.view().column_slice(index);
                self.system.spread(&scales).zip(moments).map(|(scale, moment)| moment / scale).collect()
            });
            let report = |residual, steps| report(index, residual, steps);
            let (residual, iterations) =
                self.rounds.solve(column, guess.as_deref(), max_iterations, &report)?;
            scale(self.system, &scales, column);
            solved.residual = worse(solved.residual, residual);
            solved.iterations += iterations;
            solved.is_cut_off |= iterations >= max_iterations && residual > self.tolerance;
        }
        Ok(solved)
    }
}

fn scale(system: &System, scales: &[[Complex64; 3]], vector: &mut [Complex64]) {
    vector.par_chunks_mut(3).zip(system.voxels.list()).with_min_len(4096).for_each(|(elements, voxel)| {
        elements.iter_mut().zip(scales[voxel.domain as usize]).for_each(|(element, scale)| *element *= scale);
    });
}
