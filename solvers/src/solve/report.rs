//! How a system was solved, and the one verdict on how far the result can be trusted.

use std::fmt;

use tephrite_blas::Fold;
use tephrite_core::Scalar;

use super::Method;
use crate::residual::{solve_ratio_limit, unit_roundoff};
use crate::{Diagnosis, Inertia, MixedReport, MixedRoute};

/// The factors of a singular matrix in mixed precision can give an estimate of nearly this.
const LEAST_ROUGH_RCOND: f64 = 1e-6;
/// The entries of `U`, and those of `D`, nearly always stay below the norm of `A`.
const SUSPECT_GROWTH: f64 = 4.0;

/// What [`solve`](crate::solve), [`invert`](crate::invert) or [`determinant`](crate::determinant) did and found.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Report {
    /// The method that gave the result. It is never `Auto`.
    pub method: Method,
    /// Whether the device computed the factors.
    pub used_device: bool,
    /// The wall-clock time, without that of measuring the residual.
    pub seconds: f64,
    /// The estimated reciprocal of the condition number in the 1-norm. For least squares it is that of `R`.
    pub rcond: Option<f64>,
    /// The scaled residual, if it was measured. It is good below 30, or for a large system below a 30th of its order.
    pub residual: Option<f64>,
    /// The Euclidean norm of each column of `B - A X`: for a tall system, and with the residual for one with dependent rows.
    pub residual_norms: Vec<f64>,
    /// For least squares, the rank that the [`RankRule`](crate::RankRule) gave.
    pub rank: Option<usize>,
    /// For least squares, the falling singular values of `A`, [if they were wanted](crate::SolveOptions::singular_values).
    /// One beyond the range of doubles is infinite.
    pub singular_values: Vec<f64>,
    /// What [`Effort::Refined`](crate::Effort::Refined) found.
    pub refinement: Option<Diagnosis>,
    /// What [`Effort::Mixed`](crate::Effort::Mixed) did.
    pub mixed: Option<MixedReport>,
    /// How many eigenvalues have each sign, if LDL has factored a real or Hermitian matrix.
    pub inertia: Option<Inertia>,
    /// The reasons not to trust the result, which a user should be shown. Usually there are none.
    pub doubts: Vec<Doubt>,
}

/// A reason not to trust a result. It displays as a sentence.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Doubt {
    /// The reciprocal condition number is this, which is below the unit roundoff, or NaN.
    Singular(f64),
    /// It is this by factors in single precision, which cannot tell it from 0.
    PerhapsSingular(f64),
    /// The bound on the relative error is this, which is at least 1.
    Unbounded(f64),
    /// The scaled residual is the first, which is not below the second.
    Inaccurate(f64, f64),
    /// An entry of `U`, or of `D`, is so many times the norm of `A`, which is no longer there for measuring the residual.
    Growth(f64),
}

impl Doubt {
    pub(crate) fn of_growth(growth: f64) -> Option<Self> {
        (growth > SUSPECT_GROWTH).then_some(Self::Growth(growth))
    }
}

impl fmt::Display for Doubt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const NO_DIGIT: &str = "the result may have no correct digit";
        match self {
            Self::Singular(rcond) => {
                write!(f, "the matrix is singular to working precision (rcond {rcond:.1e}): {NO_DIGIT}")
            }
            Self::PerhapsSingular(rcond) => write!(
                f,
                "the matrix may be singular to working precision: factors in mixed precision cannot tell rcond \
                 {rcond:.1e} from 0"
            ),
            Self::Unbounded(bound) => write!(f, "the bound on the forward error is {bound:.1e}: {NO_DIGIT}"),
            Self::Inaccurate(residual, limit) => {
                write!(
                    f,
                    "the scaled residual {residual:.1e} is not below {limit:.0}: the result is inaccurate"
                )
            }
            Self::Growth(growth) => {
                write!(f, "the factors grew {growth:.1e} times: the result may be inaccurate")
            }
        }
    }
}

impl Report {
    /// Whether the estimate is so near the unit roundoff that rounding may have hidden a zero pivot.
    pub(crate) fn is_near_singular<T: Scalar>(&self) -> bool {
        self.rcond.is_some_and(|rcond| rcond.is_nan() || rcond < super::MARGIN * unit_roundoff::<T>())
    }

    /// Adds the doubts that the figures give, for a matrix with so many columns.
    pub(crate) fn judged<T: Scalar>(mut self, order: usize) -> Self {
        let limit = solve_ratio_limit(order);
        let inaccurate = self.residual.filter(|&residual| residual >= limit);
        self.doubts.extend(inaccurate.map(|residual| Doubt::Inaccurate(residual, limit)));

        let is_rough = self.mixed.is_some_and(|mixed| !matches!(mixed.route, MixedRoute::Fallback(_)));
        let bounds = self.refinement.iter().flat_map(|found| &found.bounds).map(|bounds| bounds.forward);
        let forward = Fold::Largest.all(&bounds.collect::<Vec<_>>());
        self.doubts.extend(match self.rcond {
            Some(rcond) if rcond.is_nan() || rcond < unit_roundoff::<T>() => Some(Doubt::Singular(rcond)),
            Some(rcond) if is_rough && rcond < LEAST_ROUGH_RCOND => Some(Doubt::PerhapsSingular(rcond)),
            _ => (forward.is_nan() || forward >= 1.0).then_some(Doubt::Unbounded(forward)),
        });
        self
    }
}
