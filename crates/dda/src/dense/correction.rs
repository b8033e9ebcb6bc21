//! Serving waves whose diagonals differ from the one that was factored.
//!
//! A wave's matrix is M + D, with M factored and D diagonal. Conjugate orthogonal gradients, preconditioned by M,
//! then need no product with M, and all waves share each solve. Plain refinement would diverge for metals.

use rayon::prelude::*;
use tephrite::{Complex64, Matrix};

use super::Factors;
use crate::system::{Diagonal, System};
use crate::{Options, Result};

/// A solve takes as long for fewer columns as for this many, as it must read the factors all the same.
const COLUMNS_AT_FULL_RATE: usize = 32;

struct Iteration<'a> {
    diagonal: &'a Diagonal,
    /// D.
    shift: Diagonal,
    target: f64,
    moments: &'a mut [Complex64],
    residual: Vec<Complex64>,
    /// The direction of search, and M times it.
    search: Vec<[Complex64; 2]>,
    rho: Complex64,
}

/// Takes solutions with the factors to those with the waves' own diagonals, and returns the number of iterations,
/// and whether the caller's limit cut them off.
pub(super) fn correct(
    system: &System,
    factors: &Factors,
    diagonals: &[Diagonal],
    incident: &Matrix<Complex64>,
    moments: &mut Matrix<Complex64>,
    options: &Options,
) -> Result<(usize, bool)> {
    let order = system.order();
    let columns = moments.as_mut_slice().par_chunks_mut(order).zip(incident.as_slice().par_chunks(order));
    let mut active: Vec<_> = (columns.zip(diagonals))
        .filter(|(_, diagonal)| **diagonal != factors.diagonal)
        .map(|((moments, incident), diagonal)| {
            // The margin is for the drift of the recurrence.
            let target = (options.tolerance / 2.0).max(f64::EPSILON) * system.norm(diagonal, incident);
            Iteration::new(system, diagonal, &factors.diagonal, target, moments)
        })
        .filter(|iteration| iteration.goes_on(system))
        .collect();

    let (mut block, mut iterations) = (Matrix::zeros(order, active.len())?, 0);
    // Beyond this, a factorization for each wave would have been cheaper.
    let patience =
        (order / 3 * active.len().min(COLUMNS_AT_FULL_RATE) / COLUMNS_AT_FULL_RATE).clamp(200, 1000);
    let limit = options.max_iterations.unwrap_or(patience).min(patience);
    for _ in 0..limit {
        if active.is_empty() {
            break;
        }
        options.report("solving", 1.0 - active.len() as f64 / diagonals.len() as f64)?;
        iterations += active.len();
        let columns = block.as_mut_slice().par_chunks_mut(order);
        columns.zip(&active).for_each(|(column, iteration)| column.copy_from_slice(&iteration.residual));
        factors.solve_in_place(block.view_mut().part(.., ..active.len()))?;
        active = (active.into_par_iter().zip(block.as_slice().par_chunks(order)))
            .map(|(iteration, preconditioned)| iteration.step(system, preconditioned))
            .filter(|iteration| iteration.goes_on(system))
            .collect();
    }
    Ok((iterations, !active.is_empty() && options.is_callers_limit(limit)))
}

impl<'a> Iteration<'a> {
    fn new(
        system: &System,
        diagonal: &'a Diagonal,
        factored: &Diagonal,
        target: f64,
        moments: &'a mut [Complex64],
    ) -> Self {
        let shift: Diagonal = diagonal
            .iter()
            .zip(factored)
            .map(|(own, other)| [0, 1, 2].map(|axis| own[axis] - other[axis]))
            .collect();
        let residual = system.spread(&shift).zip(&*moments).map(|(shift, moment)| -shift * moment).collect();
        let search = vec![[Complex64::ZERO; 2]; moments.len()];
        Self { diagonal, shift, target, moments, residual, search, rho: Complex64::ONE }
    }

    /// A breakdown ends the iteration too, and is found when the solutions are checked.
    fn goes_on(&self, system: &System) -> bool {
        system.norm(self.diagonal, &self.residual) > self.target
    }

    fn step(mut self, system: &System, preconditioned: &[Complex64]) -> Self {
        let rho: Complex64 = self.residual.iter().zip(preconditioned).map(|(r, z)| r * z).sum();
        let (beta, mut sigma) = (rho / self.rho, Complex64::ZERO);
        for (row, shift) in system.spread(&self.shift).enumerate() {
            let [p, mp] = &mut self.search[row];
            (*p, *mp) = (preconditioned[row] + beta * *p, self.residual[row] + beta * *mp);
            sigma += *p * (*mp + shift * *p);
        }
        let alpha = rho / sigma;
        for (row, shift) in system.spread(&self.shift).enumerate() {
            let [p, mp] = self.search[row];
            self.moments[row] += alpha * p;
            self.residual[row] -= alpha * (mp + shift * p);
        }
        Self { rho, ..self }
    }
}
