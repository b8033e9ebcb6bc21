//! Refinement with rough factors, which changes to GMRES when it is slow and gives up when that is too.

use tephrite_blas::Fold;
use tephrite_core::{Matrix, Result, Scalar};

use super::gmres::Gmres;
use super::{Fallback, MixedReport, MixedRoute};
use crate::host_matrix::{columns, moduli};
use crate::system::System;

/// Plain refinement goes on while each step shrinks the residual at least this many times.
const BRISK: f64 = 4.0;
/// GMRES often needs a few steps before it gets going. Its pace is judged by the last half of these.
const PATIENCE: usize = 6;
const LONGEST_CYCLE: usize = 50;
/// About how far two ways of computing a residual differ, where the criterion allows `sqrt(n)`.
const RESIDUAL_ROUNDOFFS: f64 = 2.0;

pub(super) struct Iteration<'a, T> {
    pub system: System<'a, T>,
    /// Multiplies by a rough inverse.
    pub precondition: &'a dyn Fn(&Matrix<T>) -> Result<Matrix<T>>,
    /// A column has converged when its residual is at most this times its solution, in the infinity norm.
    pub tolerance: f64,
    /// The same in the 1-norm, which it must meet too.
    pub summed_tolerance: f64,
    /// The steps that take as long as a fallback.
    pub budget: usize,
}

impl<T: Scalar> Iteration<'_, T> {
    pub fn run(&self, b: &Matrix<T>) -> Result<(Matrix<T>, MixedReport)> {
        let mut x = (self.precondition)(b)?;
        let (mut route, mut steps, mut last_excess) = (MixedRoute::Refinement, 0, f64::INFINITY);
        let (mut open, mut final_excesses): (Vec<usize>, _) = ((0..b.cols()).collect(), vec![0.0; b.cols()]);
        loop {
            let (r, excesses) =
                self.judge(&columns(self.system.cx, b, &open)?, &columns(self.system.cx, &x, &open)?)?;
            open.iter().zip(&excesses).for_each(|(&col, &excess)| final_excesses[col] = excess);
            let excess = Fold::Largest.all(&excesses);
            if excess <= 1.0 {
                steps += usize::from(self.polish(b, &mut x, &final_excesses)?);
                return Ok((x, MixedReport { route, steps }));
            }
            if excess.is_nan() && steps == 0 {
                return Ok((x, MixedReport { route: MixedRoute::Fallback(Fallback::OutOfRange), steps }));
            }
            let has_stalled = route == MixedRoute::Gmres && excess >= last_excess;
            if !excess.is_finite() || has_stalled || steps >= 2 * self.budget {
                break;
            }
            if excess * BRISK > last_excess {
                route = MixedRoute::Gmres;
            }
            last_excess = excess;

            let kept: Vec<usize> = (0..open.len()).filter(|&nth| excesses[nth] > 1.0).collect();
            let (r, excesses) = (
                columns(self.system.cx, &r, &kept)?,
                kept.iter().map(|&nth| excesses[nth]).collect::<Vec<_>>(),
            );
            open = kept.iter().map(|&nth| open[nth]).collect();
            let corrections = if route == MixedRoute::Gmres {
                let Some(corrections) = self.cycle(&r, &excesses, &mut steps)? else { break };
                corrections
            } else {
                steps += 1;
                (self.precondition)(&r)?
            };
            for (nth, &col) in open.iter().enumerate() {
                (0..x.rows()).for_each(|row| x[(row, col)] += corrections[(row, nth)]);
            }
        }
        Ok((x, MixedReport { route: MixedRoute::Fallback(Fallback::SlowProgress), steps }))
    }

    /// The residuals, and the excess of each.
    fn judge(&self, b: &Matrix<T>, x: &Matrix<T>) -> Result<(Matrix<T>, Vec<f64>)> {
        let r = self.system.residual(b.view(), x.view())?;
        let excesses = (0..x.cols()).map(|col| self.excess(&r, x, col)).collect();
        Ok((r, excesses))
    }

    /// Tries one more step on the columns that pass so narrowly that a residual with other rounding, such as the
    /// caller's, might not. It tells whether there were any.
    fn polish(&self, b: &Matrix<T>, x: &mut Matrix<T>, excesses: &[f64]) -> Result<bool> {
        let safe = (1.0 - RESIDUAL_ROUNDOFFS / (x.rows() as f64).sqrt()).max(0.25);
        let narrow: Vec<usize> = (0..x.cols()).filter(|&col| excesses[col] > safe).collect();
        if narrow.is_empty() {
            return Ok(false);
        }
        let (b, before) = (columns(self.system.cx, b, &narrow)?, columns(self.system.cx, x, &narrow)?);
        let step = (self.precondition)(&self.system.residual(b.view(), before.view())?)?;
        let after = Matrix::from_fn(b.rows(), b.cols(), |row, nth| before[(row, nth)] + step[(row, nth)])?;
        for (nth, excess) in self.judge(&b, &after)?.1.into_iter().enumerate() {
            if excess < excesses[narrow[nth]] {
                (0..x.rows()).for_each(|row| x[(row, narrow[nth])] = after[(row, nth)]);
            }
        }
        Ok(true)
    }

    /// How many times too large a residual is: NaN, unless it and the solution are finite.
    fn excess(&self, r: &Matrix<T>, x: &Matrix<T>, col: usize) -> f64 {
        let (residual, solution) = (largest(r, col), largest(x, col));
        let sum = |a, scale: f64| moduli(a, col).iter().map(|size| size / scale).sum::<f64>();
        match residual {
            _ if !(residual + solution).is_finite() => f64::NAN,
            0.0 => 0.0,
            _ => {
                (1.0 / self.tolerance).max(sum(r, residual) / sum(x, solution) / self.summed_tolerance)
                    * (residual / solution)
            }
        }
    }

    /// The corrections that one cycle of GMRES finds, or `None` if it turns out slower than a fallback.
    fn cycle(&self, r: &Matrix<T>, excesses: &[f64], steps: &mut usize) -> Result<Option<Matrix<T>>> {
        // The bases are to stay smaller than the matrix.
        let length = (r.rows() / (4 * r.cols())).clamp(PATIENCE, LONGEST_CYCLE);
        let zeros = Matrix::zeros(r.rows(), r.cols())?;
        let (mut gmres, mut distances) = (Gmres::new(r)?, Vec::new());
        while distances.len() < length && *steps < 2 * self.budget {
            let z = (self.precondition)(gmres.newest())?;
            let minus_product = self.system.residual(zeros.view(), z.view())?;
            gmres.extend(z, minus_product);
            *steps += 1;
            // GMRES measures in another norm, so it aims lower.
            let left = gmres.reductions().zip(excesses).map(|(reduction, excess)| 2.0 * reduction * excess);
            let distance = Fold::Largest.all(&left.collect::<Vec<_>>()).ln();
            distances.push(distance);
            if distance <= 0.0 {
                break;
            }
            let pace = |earlier: f64| (earlier - distance) / (PATIENCE / 2) as f64;
            let is_judged = distances.len() >= PATIENCE.max(self.budget / 16).min(length);
            if distance.is_nan()
                || is_judged
                    && distance > self.budget as f64 * pace(distances[distances.len() - 1 - PATIENCE / 2])
            {
                return Ok(None);
            }
        }
        gmres.solution().map(Some)
    }
}

/// The largest `|re| + |im|` in a column, by which LAPACK's criterion measures it, or NaN if there is one.
fn largest<T: Scalar>(a: &Matrix<T>, col: usize) -> f64 {
    Fold::Largest.all(&a.view().column_slice(col).iter().map(|entry| entry.abs1().into()).collect::<Vec<_>>())
}
