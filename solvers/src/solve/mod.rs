//! The solver that finds the structure, scales, picks the method, estimates the condition and judges the result.

mod diagonal;
mod extremes;
mod into;
pub(crate) mod least_squares;
mod report;
mod square;
mod structure;
mod truncated;

use std::time::Instant;

use tephrite_blas::{is_finite, placed};
use tephrite_core::internal::*;
use tephrite_core::placement::{Place, Work};
use tephrite_core::{Context, Error, MatRef, Matrix, Result, Scalar};

pub use self::into::{invert_into, solve_into};
pub use self::least_squares::RankRule;
use self::least_squares::least_squares;
pub use self::report::{Doubt, Report};
pub(crate) use self::square::make_symmetric;
use self::square::{Square, Task};
pub use self::structure::{Structure, ensure_hermitian};
use crate::checks::{ensure_square, ensure_system};
use crate::elimination::Elimination;
use crate::factors::Factors;
use crate::range::{has_distant_lines, lifts_of_columns, shift_columns};
use crate::{Determinant, Factorization, Operand};

/// With a condition number within this factor of the reciprocal roundoff, Cholesky may have passed a zero pivot.
const MARGIN: f64 = 64.0;

/// A way to solve.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Method {
    /// The one that suits the matrix: QR unless it is square, substitution for a triangle, Cholesky for a Hermitian
    /// matrix, and LU for any other. Where Cholesky fails, and for a complex symmetric matrix, it is the faster of LDL
    /// and LU. If that proves inaccurate and has left the matrix intact, QR takes over.
    #[default]
    Auto,
    /// LU with partial pivoting.
    Lu,
    /// Cholesky, for a matrix that is Hermitian up to rounding, and positive definite.
    Cholesky,
    /// Householder QR, for a matrix of any shape and rank: of the solutions with the least residual, that with the least norm.
    Qr,
    /// Substitution, for a triangular or diagonal matrix. Asking for it is the same as `Auto`.
    Substitution,
    /// LDL, for a matrix that is Hermitian or symmetric up to rounding. It alone reports the inertia.
    Ldl,
}

/// How hard a square solve tries. LDL refines without equilibrating, and has no mixed precision.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Effort {
    /// Factor and substitute.
    #[default]
    Plain,
    /// Equilibrate if that is worthwhile, refine the solution and bound its errors, as [`gesvx`](crate::lapack::gesvx).
    Refined,
    /// Factor in single precision and refine to full precision, as [`MixedSolver`](crate::MixedSolver).
    Mixed,
}

/// What is asked of [`solve`] and [`invert`]. Where they run, and who watches, is [the context's](Context::with).
#[derive(Clone, Debug, Default)]
pub struct SolveOptions {
    pub(crate) structure: Structure,
    pub(crate) method: Method,
    pub(crate) effort: Effort,
    pub(crate) measures_residual: bool,
    pub(crate) allows_not_finite: bool,
    rank_rule: RankRule,
    wants_singular_values: bool,
}

impl SolveOptions {
    /// Declares the structure of a square matrix.
    #[must_use]
    pub fn structure(self, structure: Structure) -> Self {
        Self { structure, ..self }
    }

    /// Chooses the method.
    #[must_use]
    pub fn method(self, method: Method) -> Self {
        Self { method, ..self }
    }

    /// Chooses how hard a square solve tries.
    #[must_use]
    pub fn effort(self, effort: Effort) -> Self {
        Self { effort, ..self }
    }

    /// Always measures [`Report::residual`], on the CPU. Otherwise that is done only if the factors have grown.
    #[must_use]
    pub fn measure_residual(self, measures_residual: bool) -> Self {
        Self { measures_residual, ..self }
    }

    /// Lets infinities and NaN through to the result, in place of [`Error::NotFinite`].
    #[must_use]
    pub fn allow_not_finite(self, allows_not_finite: bool) -> Self {
        Self { allows_not_finite, ..self }
    }

    /// Chooses how QR decides the rank.
    #[must_use]
    pub fn rank_rule(self, rank_rule: RankRule) -> Self {
        Self { rank_rule, ..self }
    }

    /// Has QR find [`Report::singular_values`] as well, which for a square matrix takes several times as long.
    #[must_use]
    pub fn singular_values(self, wants_singular_values: bool) -> Self {
        Self { wants_singular_values, ..self }
    }

    pub(crate) fn ensure_finite(&self, is_finite: bool) -> Result<()> {
        if is_finite || self.allows_not_finite { Ok(()) } else { Err(Error::NotFinite) }
    }
}

/// The `X` of `A X = B` in host memory, by the method that suits `A`, with a report on how far it can be trusted.
///
/// The operands may be in any memory, and anywhere in the floating-point range. An exactly singular matrix and a
/// solution that overflows, or underflows to zero, are errors. Any other cause for mistrust is among the report's
/// [`doubts`](Report::doubts).
///
/// ```
/// # mod tephrite { pub use tephrite_core::*; pub use tephrite_solvers::*; }
/// use tephrite::{Context, Matrix, Method, SolveOptions};
///
/// let a = Matrix::from_row_major(vec![2.0, 0.0, 4.0, 4.0], 2, 2)?;
/// let (x, report) = tephrite::solve(&Context::auto()?, &a, [2.0, 12.0].as_slice(), &SolveOptions::default())?;
/// assert_eq!((x.as_slice(), report.method), ([1.0, 2.0].as_slice(), Method::Substitution));
/// report.doubts.iter().for_each(|doubt| eprintln!("{doubt}"));
/// # Ok::<(), tephrite::Error>(())
/// ```
pub fn solve<'a, T: Scalar>(
    cx: &Context,
    a: impl Into<Operand<'a, T>>,
    b: impl Into<MatRef<'a, T>>,
    options: &SolveOptions,
) -> Result<(Matrix<T>, Report)> {
    let (a, b) = (a.into(), b.into());
    options.ensure_finite(is_finite(cx.queue(), None, b)?)?;
    match (options.method, a.view().rows() == a.view().cols()) {
        (Method::Qr, _) | (Method::Auto, false) => least_squares(cx, a.view(), b, options),
        _ => ensure_system(a.view(), b).and_then(|()| Square::run(cx, a, Task::Solve(b), options)),
    }
}

/// The inverse of a square matrix, as [`solve`] would find it. That of a triangle is a triangle, and that of a
/// Hermitian matrix is exactly Hermitian.
pub fn invert<'a, T: Scalar>(
    cx: &Context,
    a: impl Into<Operand<'a, T>>,
    options: &SolveOptions,
) -> Result<(Matrix<T>, Report)> {
    let mut a = a.into();
    ensure_square(a.view())?;
    let mut x = Matrix::zeros(a.view().rows(), a.view().cols())?;
    invert_into(cx, a.reborrow(), &mut x, options).map(|report| (x, report))
}

/// The determinant of a square matrix: for a triangle the product of its diagonal, and else by LU.
///
/// That of a singular matrix is zero. Infinities and NaN are not refused.
pub fn determinant<'a, T: Scalar>(
    cx: &Context,
    a: impl Into<Operand<'a, T>>,
) -> Result<(Determinant<T>, Report)> {
    let (mut given, start) = (a.into(), Instant::now());
    ensure_square(given.view())?;
    let (triangle, mut spare, mut lifted) = (Structure::of(cx, given.view())?.triangle(), None, 0);
    let (eliminated, mut a);
    // A multiplier that underflows can change every digit.
    if triangle.is_none() && has_distant_lines(cx.queue(), given.view())? {
        let mut even = given.reborrow().into_mut(cx, &mut spare)?;
        for _rows_and_columns in 0..2 {
            even = even.t();
            let lifts = lifts_of_columns(cx.queue(), even.view())?.unwrap_or_default();
            shift_columns(cx.queue(), None, even.view_mut(), &lifts)?;
            lifted += lifts.into_iter().map(i64::from).sum::<i64>();
        }
        a = Operand::disposable(even);
    } else {
        a = given.reborrow();
    }
    let (factors, method) = match triangle {
        Some(triangle) => (Factors::of_triangle(cx, triangle, a.view())?, Method::Substitution),
        None => {
            eliminated = Elimination::Lu.in_range(cx, a.reborrow())?;
            (eliminated.factors(Some(a.view())), Method::Lu)
        }
    };
    let (found, rcond) =
        (factors.determinant_in(cx)?.times_power_of_two(-lifted), Some(factors.rcond_in(cx)?));
    let (used_device, seconds) = (factors.used_device, start.elapsed().as_secs_f64());
    let report = Report { method, used_device, seconds, rcond, ..Report::default() };
    // A triangle's has all its digits, whatever the condition.
    let is_exact = method == Method::Substitution || found.sign() == T::ZERO;
    Ok((found, if is_exact { report } else { report.judged::<T>(a.view().rows()) }))
}

/// The host memory that [`solve`] or [`invert`] would take for the factors of `a`.
pub fn host_bytes_of_factors<T: Scalar>(cx: &Context, a: MatRef<T>) -> Result<u64> {
    let bytes = (a.rows() * a.cols() * size_of::<T>()) as u64;
    host_bytes_of::<T>(cx, Elimination::Lu.work(a)).map(|most| most.min(bytes))
}

/// The host memory that work would take beside its operands and results.
pub fn host_bytes_of<T: Scalar>(cx: &Context, work: Work) -> Result<u64> {
    let has_own_memory = cx.queue().gpu_for::<T>().is_some_and(|gpu| !gpu.is_serial());
    let stays_there = placed::<T, _>(cx.queue(), work, |place| Ok(place == Place::Device))?;
    Ok(if has_own_memory && stays_there { 0 } else { work.bytes() })
}
