//! Double-precision solutions from single-precision factors.

mod gmres;
mod iteration;
mod single;

use tephrite_core::internal::*;
use tephrite_core::{
    CholeskyOptions, Context, Device, Error, LuOptions, MatMut, MatRef, Real, Result, Scalar, Triangle,
};

use self::single::SingleFactors;
use crate::checks::{ensure_solution, ensure_square, pivot_count};
use crate::elimination::{Eliminated, Elimination};
use crate::host_matrix::{deliver, host_copy};
use crate::{Factorization, lapack};

/// Below this order, LAPACK's criterion for a refined solution lies within the rounding error of the residual itself.
const LEAST_REFINED_ORDER: usize = 8;

/// How a mixed-precision solve came to its answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MixedRoute {
    /// By plain refinement with the single-precision factors.
    Refinement,
    /// By GMRES with those factors as its preconditioner, as plain refinement was slow.
    Gmres,
    /// By a factorization in full precision, for this reason.
    Fallback(Fallback),
}

/// Why a mixed-precision solve factored the matrix in full precision.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Fallback {
    /// The system is not finite, or it or its factors leave the range of single precision.
    OutOfRange,
    /// In single precision, it is singular or not positive definite.
    FactorizationFailed,
    /// The iteration would have taken longer than the factorization, or for ever.
    SlowProgress,
    /// The drop-in keeps to LAPACK's criterion, which such a small system cannot be relied on to meet.
    #[doc(hidden)]
    TooSmall,
}

/// What a mixed-precision solve did.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct MixedReport {
    /// How it came to its answer.
    pub route: MixedRoute,
    /// The solves with the single-precision factors, after the first.
    pub steps: usize,
}

/// Solves systems to full precision with factors in single precision, for as long as that is the faster way.
///
/// A solution is accepted once each column has the scaled residual that is asked of any solve, and also meets the
/// criterion of LAPACK's `dsgesv`: its largest residual is at most `sqrt(n) u |A| |x|` in the infinity norm, with `u`
/// the unit roundoff.
///
/// ```
/// # mod tephrite { pub use tephrite_core::*; pub use tephrite_solvers::*; }
/// use tephrite::{Context, LuOptions, Matrix, MixedRoute, MixedSolver};
///
/// let (cx, a) = (Context::auto()?, Matrix::from_row_major(vec![2.1, 1.0, 1.0, 3.1], 2, 2)?);
/// let mut x = [0.0f64; 2];
/// let report = MixedSolver::lu(&cx, &a, &LuOptions::default())?.solve([3.1, 4.1].as_slice(), x.as_mut_slice())?;
/// assert_eq!(report.route, MixedRoute::Refinement);
/// assert!(x.iter().all(|x| (x - 1.0).abs() < 1e-14));
/// # Ok::<(), tephrite::Error>(())
/// ```
pub struct MixedSolver<'a, T: Scalar> {
    cx: Context,
    a: MatRef<'a, T>,
    method: Elimination,
    state: State<'a, T>,
}

enum State<'a, T: Scalar> {
    Single(Box<SingleFactors<'a, T>>),
    /// The factors are missing only if computing them has failed.
    Full(Fallback, Option<Eliminated<T>>),
}

impl<'a, T: Scalar> MixedSolver<'a, T> {
    /// Factors a square matrix in any memory by LU, and leaves it as it is.
    pub fn lu(cx: &'a Context, a: impl Into<MatRef<'a, T>>, options: &LuOptions) -> Result<Self> {
        Self::new(cx.for_call(options)?, a.into(), Elimination::Lu)
    }

    /// Factors a Hermitian positive definite matrix in any memory, of which only `triangle` is used.
    pub fn cholesky(
        cx: &'a Context,
        triangle: Triangle,
        a: impl Into<MatRef<'a, T>>,
        options: &CholeskyOptions,
    ) -> Result<Self> {
        Self::new(cx.for_call(options)?, a.into(), Elimination::Cholesky(triangle))
    }

    pub(crate) fn new(cx: Context, a: MatRef<'a, T>, method: Elimination) -> Result<Self> {
        ensure_square(a)?;
        let state = match SingleFactors::new(&cx, a, method)? {
            Ok(single) => State::Single(Box::new(single)),
            Err(reason) => State::Full(reason, Some(in_full(&cx, a, method)?)),
        };
        Ok(Self { cx, a, method, state })
    }

    /// Writes the `X` of `A X = B`. Both may be in any memory. After one fallback, later solves use its factors.
    pub fn solve<'b>(
        &mut self,
        b: impl Into<MatRef<'b, T>>,
        x: impl Into<MatMut<'b, T>>,
    ) -> Result<MixedReport> {
        let (b, mut x) = (b.into(), x.into());
        ensure_solution(&self.cx, self.a, b, x.view())?;
        let mut steps = 0;
        loop {
            match &mut self.state {
                State::Single(single) => match single.solve(&self.cx, b, x.view_mut())? {
                    MixedReport { route: MixedRoute::Fallback(reason), steps: spent } => {
                        (self.state, steps) = (State::Full(reason, None), spent);
                    }
                    report => return Ok(report),
                },
                State::Full(_, factors @ None) => *factors = Some(in_full(&self.cx, self.a, self.method)?),
                State::Full(reason, Some(factors)) => {
                    deliver(&self.cx, factors.factors(None).solution(&self.cx.quiet(), b)?.view(), x)?;
                    return Ok(MixedReport { route: MixedRoute::Fallback(*reason), steps });
                }
            }
        }
    }

    /// As [`Lu::rcond`](crate::Lu::rcond), from the factors that it now has. Single-precision factors cannot tell
    /// values below about 1e-7 apart, or 1e-6 if tensor cores computed them.
    pub fn rcond(&self) -> Result<T::Real> {
        match &self.state {
            State::Single(single) => single.factors.factors(None).rcond_in(&self.cx),
            State::Full(_, Some(factors)) => factors.factors(None).rcond_in(&self.cx),
            State::Full(_, None) => in_full(&self.cx, self.a, self.method)?.factors(None).rcond_in(&self.cx),
        }
        .map(T::Real::round_from)
    }

    /// The device that computed the factors that it now has, or `None` if the CPU did.
    pub fn device(&self) -> Option<&Device> {
        self.cx.device().filter(|_| match &self.state {
            State::Single(single) => single.factors.used_device,
            State::Full(_, factors) => factors.as_ref().is_some_and(|factors| factors.used_device),
        })
    }
}

fn in_full<T: Scalar>(cx: &Context, a: MatRef<T>, method: Elimination) -> Result<Eliminated<T>> {
    method.in_range(cx, a.into())?.checked(true)
}

impl<T: Scalar> std::fmt::Debug for MixedSolver<'_, T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("MixedSolver").field("a", &self.a).finish_non_exhaustive()
    }
}

/// LAPACK's `dsgesv` and `zcgesv`: solves `A X = B` as [`MixedSolver`] does.
///
/// `A` stays as it is unless the route is a fallback, which leaves the factors in it as [`getrf`](lapack::getrf) does.
/// `pivots` are those of the last factorization.
pub fn gesv_mixed<'a, T: Scalar>(
    cx: &Context,
    a: impl Into<MatMut<'a, T>>,
    pivots: &mut [u32],
    b: impl Into<MatRef<'a, T>>,
    x: impl Into<MatMut<'a, T>>,
    options: &LuOptions,
) -> Result<MixedReport> {
    let (a, b, mut x) = (a.into(), b.into(), x.into());
    ensure_solution(cx, a.view(), b, x.view())?;
    let count = pivot_count(a.view(), pivots)?;
    let report = solve_once(
        &cx.for_call(options)?,
        a.view(),
        Elimination::Lu,
        (b, x.view_mut()),
        &mut pivots[..count],
    )?;
    finish_in_full(cx, report, (b, x), |solution| lapack::gesv(cx, a, pivots, solution, options))
}

/// LAPACK's `dsposv` and `zcposv`: solves `A X = B` as [`MixedSolver`] does.
///
/// `A` stays as it is unless the route is a fallback, which leaves the factor in it as [`potrf`](lapack::potrf) does.
pub fn posv_mixed<'a, T: Scalar>(
    cx: &Context,
    triangle: Triangle,
    a: impl Into<MatMut<'a, T>>,
    b: impl Into<MatRef<'a, T>>,
    x: impl Into<MatMut<'a, T>>,
    options: &CholeskyOptions,
) -> Result<MixedReport> {
    let (a, b, mut x) = (a.into(), b.into(), x.into());
    ensure_solution(cx, a.view(), b, x.view())?;
    let report = solve_once(
        &cx.for_call(options)?,
        a.view(),
        Elimination::Cholesky(triangle),
        (b, x.view_mut()),
        &mut [],
    )?;
    finish_in_full(cx, report, (b, x), |solution| lapack::posv(cx, triangle, a, solution, options))
}

/// Writes `x` and the pivots, unless it reports that a fallback is needed.
fn solve_once<T: Scalar>(
    cx: &Context,
    a: MatRef<T>,
    method: Elimination,
    (b, x): (MatRef<T>, MatMut<T>),
    pivots: &mut [u32],
) -> Result<MixedReport> {
    let is_too_small = cx.settings().stops_as_lapack && (1..LEAST_REFINED_ORDER).contains(&a.rows());
    let single = match if is_too_small { Err(Fallback::TooSmall) } else { SingleFactors::new(cx, a, method)? }
    {
        Ok(single) => single,
        Err(reason) => return Ok(MixedReport { route: MixedRoute::Fallback(reason), steps: 0 }),
    };
    let report = single.solve(cx, b, x)?;
    if !matches!(report.route, MixedRoute::Fallback(_)) {
        pivots.copy_from_slice(&single.factors.outcome.pivots);
    }
    Ok(report)
}

fn finish_in_full<T: Scalar>(
    cx: &Context,
    report: MixedReport,
    (b, x): (MatRef<T>, MatMut<T>),
    solve: impl FnOnce(MatMut<T>) -> Result<()>,
) -> Result<MixedReport> {
    if matches!(report.route, MixedRoute::Fallback(_)) {
        let mut solution = host_copy(cx, b)?;
        let solved = solve(solution.view_mut());
        if matches!(solved, Ok(()) | Err(Error::Overflow)) {
            deliver(cx, solution.view(), x).map_err(Error::after_writing)?;
        }
        solved?;
    }
    Ok(report)
}
