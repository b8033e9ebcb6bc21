//! Equilibration: scaling rows and columns to one size, so that neither pivots nor estimates depend on units.

use tephrite_blas::{Fold, fold_rows, scale_lines};
use tephrite_core::{Context, MatMut, MatRef, Real, Result, Scalar, Triangle, ensure_shape};

use crate::checks::ensure_square;
use crate::host_matrix::host_copy;

/// Factors that differ by less than this are not worth applying.
const WORTHWHILE_SPREAD: f64 = 10.0;

/// Factors for the rows and the columns of a matrix. They are powers of two, so applying them rounds nothing.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Scaling<R> {
    /// One for each row.
    pub rows: Vec<R>,
    /// One for each column.
    pub cols: Vec<R>,
}

/// The scaling that brings the largest modulus of each row and column between 1 and 2, as far as the range allows.
///
/// A line of zeros has the factor 1.
pub fn geequ<'a, T: Scalar>(cx: &Context, a: impl Into<MatRef<'a, T>>) -> Result<Scaling<T::Real>> {
    let a = a.into();
    let factors = |lines, weights| -> Result<Vec<f64>> {
        let largest = fold_rows(cx.queue(), Fold::Largest, None, lines, weights)?;
        Ok(largest.into_iter().map(reciprocal_power::<T::Real>).collect())
    };
    let rows = factors(a, None)?;
    let cols = factors(a.t(), Some(&rows))?;
    Ok(Scaling::rounded(&rows, &cols))
}

/// The scaling, alike for rows and columns, that brings the diagonal of a positive definite matrix between 1 and 4.
///
/// A line whose diagonal entry is not positive has the factor 1.
pub fn poequ<'a, T: Scalar>(cx: &Context, a: impl Into<MatRef<'a, T>>) -> Result<Scaling<T::Real>> {
    let a = a.into();
    ensure_square(a)?;
    let diagonal = host_copy(cx, a.diagonal().as_column())?;
    let factor = |entry: &T| reciprocal_power::<T::Real>(entry.re().into().sqrt());
    let factors: Vec<f64> = diagonal.as_slice().iter().map(factor).collect();
    Ok(Scaling::rounded(&factors, &factors))
}

/// The power of two that brings a positive size between 1 and 2.
pub(crate) fn reciprocal_power<R: Real>(size: f64) -> f64 {
    let least: f64 = R::MIN_POSITIVE.into();
    let is_usable = size > 0.0 && size.is_finite();
    if is_usable { libm::scalbn(1.0, -libm::ilogb(size)).clamp(least, 1.0 / least) } else { 1.0 }
}

impl<R: Real> Scaling<R> {
    /// Factors of your own, to [`apply`](Self::apply). Unless they are powers of two, that rounds.
    pub fn new(rows: Vec<R>, cols: Vec<R>) -> Self {
        Self { rows, cols }
    }

    fn rounded(rows: &[f64], cols: &[f64]) -> Self {
        let rounded = |factors: &[f64]| factors.iter().map(|&factor| R::round_from(factor)).collect();
        Self { rows: rounded(rows), cols: rounded(cols) }
    }

    /// Multiplies each entry of a matrix in any memory, or of a triangle, by its row's factor and its column's.
    pub fn apply<'a, T: Scalar<Real = R>>(
        &self,
        cx: &Context,
        part: Option<Triangle>,
        a: impl Into<MatMut<'a, T>>,
    ) -> Result<()> {
        let (a, shape) = (a.into(), (self.rows.len(), self.cols.len()));
        ensure_shape!(a.shape() == shape, "a scaling for {} x {} does not fit {a:?}", shape.0, shape.1);
        scale_lines(cx.queue(), part, (&self.rows, &self.cols), a).and_then(|()| cx.queue().finish())
    }

    /// Whether the rows, and whether the columns, differ enough or lie near enough to an end of the range to be scaled.
    pub(super) fn worthwhile(&self, is_symmetric: bool) -> (bool, bool) {
        let least: f64 = (R::MIN_POSITIVE / R::UNIT_ROUNDOFF).into();
        let safe = if is_symmetric { least.sqrt() } else { least };
        let is_worthwhile = |factors: &[R]| {
            let span =
                |(low, high): (f64, f64), factor: &R| (low.min((*factor).into()), high.max((*factor).into()));
            let (low, high) = factors.iter().fold((f64::INFINITY, 0.0), span);
            high > WORTHWHILE_SPREAD * low || low < safe || high > 1.0 / safe
        };
        (is_worthwhile(&self.rows), is_worthwhile(&self.cols))
    }
}
