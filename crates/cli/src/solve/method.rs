//! Choosing a factorization.

use clap::ValueEnum;
use tephrite::{Context, Error, Matrix, Scalar};

use super::solution::Solution;
use super::symmetry;
use super::task::Task;
use crate::accuracy::unit_roundoff;
use crate::failure::{Cause, Failure, Result};
use crate::settings::Settings;

/// A product such as `Q D Q'` is Hermitian only up to its rounding errors.
const ROUNDOFFS_OF_ASYMMETRY: f64 = 256.0;

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum Method {
    /// Cholesky for a Hermitian matrix; LU otherwise, or if that fails
    #[default]
    Auto,
    /// LU with partial pivoting
    Lu,
    /// Cholesky, for a Hermitian positive definite matrix
    Cholesky,
    /// Householder QR, for any shape: least squares if A is tall, and the least norm if it is wide
    Qr,
}

/// Cholesky if the matrix is exactly Hermitian and its factors hold up, and else LU.
pub fn by_either<T: Scalar>(
    task: Task<T>,
    cx: &Context,
    a: &Matrix<T>,
    settings: &Settings,
) -> Result<Solution<T>> {
    if symmetry::find_asymmetry(a, 0.0).is_none() {
        match task.by_cholesky(cx, a, settings) {
            Ok((solution, false)) => return Ok(solution),
            Ok(_) | Err(Error::NotPositiveDefinite { .. }) => {}
            Err(error) => return Err(error.into()),
        }
    }
    Ok(task.by_lu(cx, a, settings)?)
}

pub fn ensure_hermitian<T: Scalar>(a: &Matrix<T>) -> Result<()> {
    let Some((row, col)) = symmetry::find_asymmetry(a, ROUNDOFFS_OF_ASYMMETRY * unit_roundoff::<T>()) else {
        return Ok(());
    };
    let property = if T::PRECISION.is_complex() { "Hermitian" } else { "symmetric" };
    let (row, col) = (row + 1, col + 1);
    let cause = format!(
        "the matrix is not positive definite: it is not {property} in row {row}, column {col}; use --method lu"
    );
    Err(Failure::new(Cause::Unsolvable, cause))
}
