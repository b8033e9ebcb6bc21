//! Judging from R whether the columns of a tall matrix are independent.
//!
//! Rounding leaves a dependent column's diagonal entry small rather than zero, and cancellation can keep it from being
//! small. So one step of inverse iteration also bounds the smallest singular value. Columns count as scaled to length
//! 1, as their units do not affect the accuracy of QR.

use tephrite_blas::trsm;
use tephrite_core::{DeviceMatrix, Diagonal, MatRef, Real, Result, Scalar, Side, Triangle};
use tephrite_host::euclidean_norm;

use super::factors::Factors;
use super::place::Place;

pub(super) struct RankCheck<'q, T> {
    place: Place<'q>,
    vector: DeviceMatrix<T>,
}

impl<'q, T: Scalar> RankCheck<'q, T> {
    pub fn new(place: Place<'q>, cols: usize) -> Result<Self> {
        Ok(Self { place, vector: place.scratch(cols, 1)? })
    }

    /// A column that depends on the others. Factors with NaN or infinities have none, and solve to NaN.
    pub fn dependent_column(mut self, factors: Factors<T>, tolerance: Option<f64>) -> Result<Option<usize>> {
        let (r, spare_rows) = (factors.triangle(), factors.a.rows() - factors.a.cols());
        let rounding = 4.0 * (16.0 + spare_rows as f64).sqrt() * T::Real::UNIT_ROUNDOFF.into();
        let (tolerance, lengths) = (tolerance.unwrap_or(rounding), self.lengths(r)?);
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
        let irregular = |i: usize| ((i * i % 1013) as f64 + 0.7 * i as f64 + 1.0).sin();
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
        let Some(engine) = self.place.engine else {
            let length = |col| Ok(euclidean_norm(&self.fetch(r.part(..=col, col..=col))?));
            return (0..r.cols()).map(length).collect();
        };
        engine.triangle_norms(r, self.vector.view_mut())?;
        Ok(self.fetch(self.vector.view())?.into_iter().map(size).collect())
    }

    fn substitute(&mut self, triangle: Triangle, r: MatRef<T>, b: Vec<T>) -> Result<Vec<T>> {
        self.place.queue.copy(b.as_slice(), &mut self.vector)?;
        trsm(self.place.queue, Side::Left, triangle, Diagonal::NonUnit, T::ONE, r, &mut self.vector)?;
        self.fetch(self.vector.view())
    }

    fn fetch(&self, column: MatRef<T>) -> Result<Vec<T>> {
        let mut entries = vec![T::ZERO; column.rows()];
        self.place.queue.copy(column, entries.as_mut_slice()).map(|()| entries)
    }
}

fn size<T: Scalar>(x: T) -> f64 {
    x.abs().into()
}
