//! Solving by iteration, with FFTs for the products.
//!
//! The system is taken in its symmetric scaling: (I - S G S) w = S E and P = S w, where S is the square root of the
//! polarisability.

mod axis;
mod convolution;
mod krylov;
mod scalars;
mod spectrum;
mod tiling;

use rayon::prelude::*;
use tephrite::{Complex64, Context, Matrix};

use self::convolution::Convolution;
pub(crate) use self::krylov::VECTORS;
use self::krylov::{Goal, Krylov};
use self::scalars::Scalars;
pub(crate) use self::tiling::Tiling;
use crate::orientation::Wave;
use crate::system::{Solved, System, worse};
use crate::{Options, Result, work};

pub(crate) struct Fft<'a> {
    system: &'a System,
    krylov: Krylov<'a>,
    tolerance: f64,
    burst: usize,
}

/// How the iteration is to run.
pub(crate) struct FftPlan {
    pub tiling: Tiling,
    pub max_iterations: usize,
    pub iteration_seconds: f64,
}

impl<'a> Fft<'a> {
    pub fn new(cx: &'a Context, system: &'a System, options: &Options, plan: &'a FftPlan) -> Result<Self> {
        options.report("transforming Green's tensor", 0.0)?;
        let tabulate = work::build(
            cx,
            &[include_str!("../cl/green.cl"), include_str!("../cl/iteration.cl")],
            "tabulate",
        )?;
        let matrix = Convolution::new(cx, system, &plan.tiling, &tabulate)?;
        let scalars = Scalars::new(cx, tabulate.sibling("advance")?)?;
        // SAFETY: the matrix is this system's.
        let krylov = unsafe { Krylov::new(cx, options.iteration, matrix, scalars, system.order()) }?;
        cx.queue().finish()?;
        // A wait for each millisecond costs little, and so do the iterations that run past the end.
        let burst = ((1e-3 / plan.iteration_seconds) as usize).clamp(1, 8);
        Ok(Self { system, krylov, tolerance: options.tolerance, burst })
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
        let goal = Goal { tolerance: self.tolerance, max_iterations, burst: self.burst };
        let mut solved =
            Solved { moments: self.system.incident(waves)?, residual: 0.0, iterations: 0, is_cut_off: false };
        for (index, column) in solved.moments.as_mut_slice().chunks_mut(self.system.order()).enumerate() {
            let diagonal = self.system.diagonal(waves[index]);
            let scales: Vec<_> =
                diagonal.iter().map(|domain| domain.map(|inverse| inverse.inv().sqrt())).collect();
            self.krylov.matrix.set_scales(&scales)?;
            scale(self.system, &scales, column);
            let guess: Option<Vec<_>> = guesses.map(|guesses| {
                let moments = guesses.view().column_slice(index);
                self.system.spread(&scales).zip(moments).map(|(scale, moment)| moment / scale).collect()
            });
            let (residual, iterations) =
                self.krylov.solve(column, guess.as_deref(), &goal, |residual, steps| {
                    report(index, residual, steps)
                })?;
            scale(self.system, &scales, column);
            solved.residual = worse(solved.residual, residual);
            solved.iterations += iterations;
            solved.is_cut_off |= iterations >= max_iterations && residual > goal.tolerance;
        }
        Ok(solved)
    }
}

fn scale(system: &System, scales: &[[Complex64; 3]], vector: &mut [Complex64]) {
    vector.par_chunks_mut(3).zip(system.voxels.list()).with_min_len(4096).for_each(|(elements, voxel)| {
        elements.iter_mut().zip(scales[voxel.domain as usize]).for_each(|(element, scale)| *element *= scale);
    });
}
