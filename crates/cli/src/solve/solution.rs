//! A solution, how it was found, and how far it can be trusted.

use serde::Serialize;
use tephrite::{Matrix, Scalar};

use crate::accuracy::{self, unit_roundoff, worse};
use crate::route::Route;

/// With a condition number within this factor of the reciprocal roundoff, Cholesky may have passed a zero pivot.
pub const MARGIN: f64 = 64.0;

/// The factors of a singular matrix in mixed precision can give an estimate of nearly this.
const LEAST_ROUGH_RCOND: f64 = 1e-6;

pub struct Solution<T> {
    pub x: Matrix<T>,
    pub method: Factorization,
    pub device: String,
    pub trust: Trust,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Factorization {
    Lu,
    Cholesky,
    Qr,
}

impl Factorization {
    pub fn name(self) -> &'static str {
        match self {
            Self::Lu => "LU",
            Self::Cholesky => "Cholesky",
            Self::Qr => "QR",
        }
    }
}

#[derive(Default, Serialize)]
pub struct Trust {
    pub rcond: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refinement: Option<Refinement>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mixed: Option<Route>,
}

#[derive(Serialize)]
pub struct Refinement {
    pub scaled_rows: bool,
    pub scaled_columns: bool,
    pub pivot_growth: f64,
    pub steps: Vec<usize>,
    pub backward_errors: Vec<f64>,
    pub forward_errors: Vec<f64>,
}

impl Trust {
    pub fn of(rcond: impl Into<f64>) -> Self {
        Self { rcond: Some(rcond.into()), ..Self::default() }
    }

    pub fn is_near_singular<T: Scalar>(&self) -> bool {
        self.rcond.is_some_and(|rcond| rcond < MARGIN * unit_roundoff::<T>())
    }

    /// Whether the solution met the criterion of mixed precision, which stands in for that of the scaled residual.
    pub fn has_converged(&self) -> bool {
        self.mixed.is_some_and(|route| route.kept_single_factors())
    }

    pub fn warn_if_doubtful<T: Scalar>(&self, result: &str) {
        let Some(rcond) = self.rcond else { return };
        let forward =
            self.refinement.iter().flat_map(|found| &found.forward_errors).copied().fold(0.0, worse);
        if rcond < unit_roundoff::<T>() {
            tracing::warn!(
                "the matrix is singular to working precision (rcond {rcond:.1e}): the {result} may have no correct digit"
            );
        } else if self.has_converged() && rcond < LEAST_ROUGH_RCOND {
            tracing::warn!(
                "the matrix may be singular to working precision: the factors of --mixed cannot tell rcond {rcond:.1e} from 0"
            );
        } else if forward >= 1.0 {
            tracing::warn!(
                "the bound on the forward error is {forward:.1e}: the {result} may have no correct digit"
            );
        }
    }
}

pub fn warn_if_inaccurate(result: &str, residual: f64, order: usize) {
    let limit = accuracy::solve_ratio_limit(order);
    if residual >= limit {
        tracing::warn!(
            "the scaled residual {residual:.1e} is not below {limit:.0}: the {result} is inaccurate"
        );
    }
}
