//! Which part of a spectrum a caller wants.

use std::ops::Range;

use tephrite_core::{Error, MatRef, Real, Result, Scalar};

use crate::checks::ensure_square;

/// Which eigenvalues are wanted, and whether with their vectors.
///
/// Start from [`VALUES`](Self::VALUES) or [`VECTORS`](Self::VECTORS). The vectors are more than half of the work, and
/// only those that are wanted are computed.
#[derive(Clone, Debug, PartialEq)]
pub struct Wanted {
    pub(crate) vectors: bool,
    subset: Subset,
}

#[derive(Clone, Debug, PartialEq)]
enum Subset {
    All,
    Indices(Range<usize>),
    Between(f64, f64),
}

impl Wanted {
    /// All the values, and no vectors.
    pub const VALUES: Self = Self::all(false);
    /// All the values, with their vectors.
    pub const VECTORS: Self = Self::all(true);

    /// All the values, with or without their vectors.
    pub const fn all(vectors: bool) -> Self {
        Self { vectors, subset: Subset::All }
    }

    /// Only these, counted from 0 in rising order.
    #[must_use]
    pub fn indices(self, indices: Range<usize>) -> Self {
        Self { subset: Subset::Indices(indices), ..self }
    }

    /// Only those above `low`, and up to `high`. Either may be infinite.
    #[must_use]
    pub fn between(self, low: f64, high: f64) -> Self {
        Self { subset: Subset::Between(low, high), ..self }
    }

    pub(super) fn check<T: Scalar>(&self, a: MatRef<T>) -> Result<()> {
        ensure_square(a)?;
        let problem = match self.subset {
            Subset::Indices(Range { start, end }) if start > end || end > a.rows() => {
                format!("the indices {start}..{end} are not among the {} eigenvalues", a.rows())
            }
            Subset::Between(low, high) if low.is_nan() || high.is_nan() || low >= high => {
                format!("no number lies above {low} and up to {high}")
            }
            _ => return Ok(()),
        };
        Err(Error::InvalidArgument(problem))
    }

    pub(super) fn most_vectors(&self, order: usize) -> usize {
        match &self.subset {
            _ if !self.vectors => 0,
            Subset::Indices(indices) => indices.len(),
            _ => order,
        }
    }

    /// Their places among all the values.
    pub(super) fn among<R: Real>(&self, rising: &[R]) -> Range<usize> {
        let up_to = |bound: f64| rising.partition_point(|&value| value.into() <= bound);
        match self.subset {
            Subset::All => 0..rising.len(),
            Subset::Indices(ref indices) => indices.clone(),
            Subset::Between(low, high) => up_to(low)..up_to(high),
        }
    }
}
