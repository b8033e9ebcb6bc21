//! Judging from R whether the columns of a tall matrix are independent.
//!
//! Rounding leaves a dependent column's diagonal entry small rather than zero, and cancellation can keep it from being
//! small. So one step of inverse iteration also bounds the smallest singular value. Columns count as scaled to length
//! 1, as their units do not affect the accuracy of QR.

use tephrite_blas::{DEPTH_OF_LARGEST_ERROR, trsm};
use tephrite_core::internal::*;
use tephrite_core::{Context, DeviceMatrix, Diagonal, MatRef, Real, Result, Scalar, Side, Triangle};
use tephrite_host::euclidean_norm;

use super::factors::Reflectors;
use crate::residual::irregular;
use crate::site::Site;

/// Like terms, as of a constant column, all round the same way. Their errors add up over no more than this many.
const MOST_ALIKE: usize = 256;

/// The size of the errors that QR leaves in a column of length 1, with this many rows that rounding can add up over.
pub(crate) fn rounding_noise<T: Scalar>(rows: usize) -> f64 {
    let (at_random, alike) =
        (4.0 * (16.0 + rows.min(DEPTH_OF_LARGEST_ERROR) as f64).sqrt(), rows.min(MOST_ALIKE) as f64 / 2.0);
    (at_random + alike) * T::Real::UNIT_ROUNDOFF.into()
}

/// The context in which errors stay within that, unless no rank is to be judged.
pub(crate) fn for_judging_rank(cx: &Context) -> Context {
    cx.adjusted(|settings| settings.has_short_sums = settings.rank_tolerance != Some(0.0))
}

pub(super) struct RankCheck<'q, T> {
    site: Site<'q>,
    vector: DeviceMatrix<T>,
}

impl<'q, T: Scalar> RankCheck<'q, T> {
    pub fn new(site: Site<'q>, cols: usize) -> Result<Self> {
        Ok(Self { site, vector: site.scratch(cols, 1)? })
    }

    /// A column that depends on the others. Factors with NaN or infinities have none, and solve to NaN.
    pub fn dependent_column(
        mut self,
        factors: Reflectors<T>,
        tolerance: Option<f64>,
    ) -> Result<Option<usize>> {
        let (r, spare_rows) = (factors.triangle(), factors.a.rows() - factors.a.cols());
        let tolerance = tolerance.unwrap_or(rounding_noise::<T>(spare_rows));
        let lengths = self.lengths(r)?;
        if lengths.is_empty() || lengths.iter().any(|length| !length.is_finite()) {
            return Ok(None);
        }
        let diagonal = self.fetch(r.diagonal().as_column())?;
        let small =
            diagonal.iter().zip(&lengths).position(|(&entry, length)| size(entry) <= tolerance * length);
        if small.is_some() || tolerance == 0.0 {
            return Ok(small);
        }

        // The right-hand sides are scaled so that neither solve overflows, whatever the lengths.
        let shrink = 1.0 / lengths.iter().fold(1.0, |most: f64, &length| most.max(length)).sqrt();
        let start =
            lengths.iter().enumerate().map(|(i, length)| T::from_f64(irregular(i) * length * shrink, 0.0));
        let left = self.substitute(Triangle::Lower, r.adjoint(), start.collect())?;
        let shrink = lengths.iter().fold(1.0, |least: f64, &length| least.min(length)).sqrt();
        let norm = euclidean_norm(&left);
        let rescaled = |&x: &T| T::from_f64(x.re().into() / norm * shrink, x.im().into() / norm * shrink);
        let right = self.substitute(Triangle::Upper, r, left.iter().map(rescaled).collect())?;

        // This is near the singular vector, and its length is at most the reciprocal of the singular value.
        let weights: Vec<f64> =
            right.iter().zip(&lengths).map(|(&x, length)| size(x) / shrink * length).collect();
        let is_independent = euclidean_norm(&weights) * tolerance < 1.0;
        let heaviest = (0..weights.len()).max_by(|&i, &j| weights[i].total_cmp(&weights[j]));
        Ok(heaviest.filter(|_| !is_independent))
    }

    fn lengths(&mut self, r: MatRef<T>) -> Result<Vec<f64>> {
        let Some(engine) = self.site.engine else {
            let length = |col| Ok(euclidean_norm(&self.fetch(r.part(..=col, col..=col))?));
            return (0..r.cols()).map(length).collect();
        };
        engine.triangle_norms(r, self.vector.view_mut())?;
        Ok(self.fetch(self.vector.view())?.into_iter().map(size).collect())
    }

    fn substitute(&mut self, triangle: Triangle, r: MatRef<T>, b: Vec<T>) -> Result<Vec<T>> {
        self.site.queue.copy(b.as_slice(), &mut self.vector)?;
        trsm(self.site.queue, Side::Left, triangle, Diagonal::NonUnit, T::ONE, r, &mut self.vector)?;
        self.fetch(self.vector.view())
    }

    fn fetch(&self, column: MatRef<T>) -> Result<Vec<T>> {
        let mut entries = vec![T::ZERO; column.rows()];
        self.site.queue.copy(column, entries.as_mut_slice()).map(|()| entries)
    }
}

fn size<T: Scalar>(x: T) -> f64 {
    x.abs().into()
}
