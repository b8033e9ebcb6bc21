//! Choosing a factorization, and solving with it.

use clap::ValueEnum;
use serde::Serialize;
use tephrite::{Cholesky, Context, Error, Lu, Matrix, Scalar, Triangle};

use super::symmetry;
use crate::accuracy::{unit_roundoff, widen, worse};
use crate::console::Progress;
use crate::failure::{Cause, Failure, Result};
use crate::random::Random;
use crate::settings::{Settings, device_name};

/// A product such as `Q D Q'` is Hermitian only up to its rounding errors.
const ROUNDOFFS_OF_ASYMMETRY: f64 = 256.0;

#[derive(Clone, Copy, Default, PartialEq, Serialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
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

pub struct Solution<T> {
    pub x: Matrix<T>,
    /// The one that was taken; never `Auto`.
    pub method: Method,
    pub device: String,
}

impl Method {
    pub fn solve<T: Scalar>(
        self,
        cx: &Context,
        a: &Matrix<T>,
        b: &Matrix<T>,
        settings: &Settings,
    ) -> Result<Solution<T>> {
        if self == Self::Qr {
            return super::least_squares::solve(cx, a, b);
        }
        if let Some(cholesky) = self.cholesky(cx, a, settings)? {
            let device = device_name(cholesky.device());
            return Ok(Solution { x: cholesky.solve(b)?, method: Self::Cholesky, device });
        }
        let progress = Progress::new("LU");
        let lu = Lu::factor(cx, a, &settings.lu_options().progress(progress.callback()))?;
        Ok(Solution { x: lu.solve(b)?, method: Self::Lu, device: device_name(lu.device()) })
    }

    /// `None` where LU is to be used.
    fn cholesky<T: Scalar>(
        self,
        cx: &Context,
        a: &Matrix<T>,
        settings: &Settings,
    ) -> Result<Option<Cholesky<T>>> {
        let factor = || {
            let progress = Progress::new("Cholesky");
            Cholesky::factor(
                cx,
                Triangle::Lower,
                a,
                &settings.cholesky_options().progress(progress.callback()),
            )
        };
        match self {
            Self::Cholesky => {
                ensure_hermitian(a)?;
                Ok(Some(factor()?))
            }
            Self::Auto if symmetry::find_asymmetry(a, 0.0).is_none() => match factor() {
                Err(Error::NotPositiveDefinite { .. }) => Ok(None),
                Err(error) => Err(error.into()),
                Ok(cholesky) => Ok((!is_numerically_singular(a, &cholesky)?).then_some(cholesky)),
            },
            Self::Auto | Self::Lu | Self::Qr => Ok(None),
        }
    }
}

fn ensure_hermitian<T: Scalar>(a: &Matrix<T>) -> Result<()> {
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

/// A rounded square root can get Cholesky past the zero pivot of a matrix like [[2, 2], [2, 2]], which LU finds.
///
/// One solve shows that: scaled to a unit diagonal, the inverse magnifies a random vector by about 1 / eps.
fn is_numerically_singular<T: Scalar>(a: &Matrix<T>, cholesky: &Cholesky<T>) -> Result<bool> {
    const MARGIN: f64 = 64.0;
    let scale = |row: usize| widen(a[(row, row)]).re.sqrt();
    let probe =
        Matrix::from_fn(a.rows(), 1, |row, _| T::from_f64(scale(row), 0.0) * Random(0).entry(row, 0))?;
    let image = cholesky.solve(&probe)?;
    let growth = (0..a.rows()).map(|row| widen(image[(row, 0)]).norm() * scale(row)).fold(0.0, worse);
    Ok(growth * unit_roundoff::<T>() * MARGIN > 1.0)
}
