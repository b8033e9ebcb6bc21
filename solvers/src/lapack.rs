//! LAPACK's drivers, in place and with its layout of the factors.
//!
//! A result that is not finite, from finite input, is written as LAPACK's would be, and is [`Error::Overflow`].

use tephrite_blas::{is_finite, take_over};
use tephrite_core::internal::*;
use tephrite_core::placement::Work;
use tephrite_core::{
    CholeskyOptions, Context, Diagonal, Error, LuOptions, MatMut, MatRef, Op, Result, Scalar, Triangle,
};

use crate::checks::{checked_pivots, ensure_square, ensure_system, pivot_count};
pub use crate::eigen::lapack::{heevd, hegvd};
use crate::elimination::{Eliminated, Elimination};
use crate::factors::{Factors, Kind};
use crate::flushing::clear_of_flushing;
use crate::host_matrix::{deliver, host_copy};
use crate::inverse::Inverting;
pub use crate::ldl::lapack::{heinertia, hesv, hetrf, hetrs, sysv, sytrf, sytrs};
pub use crate::mixed::{gesv_mixed, posv_mixed};
pub use crate::qr::lapack::{gels, geqp3, geqrf, ungqr, unmqr};
pub use crate::qr::leading::geqp3_leading;
use crate::range::{ensure_in_range, watching_range};
use crate::site::in_one_turn;
pub use crate::solve::least_squares::gelsd;
use crate::survey::Survey;
pub use crate::svd::lapack::gesvd;
pub use crate::triangular::trtrs;
pub use crate::trust::condition::{gecon, lanhe, pocon, trcon};
pub use crate::trust::drivers::{gesvx, posvx};
pub use crate::trust::refine::{gerfs, porfs};
pub use crate::trust::scaling::{geequ, poequ};
use crate::{Determinant, Factorization};

/// Overwrites a matrix of any shape with the `L` and `U` of `P A = L U`.
///
/// `pivots` needs room for the smaller dimension. A singular matrix is factored to the end, and the column of its
/// first zero pivot is returned: LAPACK's `info` less one.
pub fn getrf<'a, T: Scalar>(
    cx: &Context,
    a: impl Into<MatMut<'a, T>>,
    pivots: &mut [u32],
    options: &LuOptions,
) -> Result<Option<usize>> {
    let (cx, mut a) = (&cx.for_call(options)?, a.into());
    let cx = &clear_of_flushing(cx, (None, a.view()), None)?;
    let (count, mut survey) = (pivot_count(a.view(), pivots)?, Survey::of_finiteness(Elimination::Lu));
    in_one_turn::<T, _>(cx, Elimination::Lu.work(a.view()), || {
        let done = overwrite(cx, Elimination::Lu, a.view_mut(), &mut survey)?;
        pivots[..count].copy_from_slice(&done.outcome.pivots);
        // Whatever overflows reaches the diagonal, unless it lies to the right of that.
        [a.view().diagonal().as_column(), a.view().part(.., count..)]
            .into_iter()
            .try_for_each(|witness| {
                ensure_in_range(cx.queue(), None, witness, || Ok(survey.was_finite(cx.queue())))
            })
            .map_err(Error::after_writing)?;
        Ok(done.outcome.failure)
    })
}

/// Overwrites `B` with the `X` of `op(A) X = B`, given what [`getrf`] made of `A`.
///
/// A zero on the diagonal of `U` is [`Error::Singular`], and leaves `B` as it was.
pub fn getrs<'a, T: Scalar>(
    cx: &Context,
    op: Op,
    factors: impl Into<MatRef<'a, T>>,
    pivots: &[u32],
    b: impl Into<MatMut<'a, T>>,
) -> Result<()> {
    let (factors, b) = (factors.into(), b.into());
    ensure_system(factors, b.view())?;
    let cx = &clear_of_flushing(cx, (Some(Triangle::Upper), factors), Some(b.view()))?;
    let lu = Factors::new(Kind::Lu(checked_pivots(factors, pivots)?), factors);
    watching_range(cx.queue(), (None, b), || is_finite(cx.queue(), None, factors), |b| lu.divide(cx, op, b))
}

/// Overwrites what [`getrf`] made of `A` with the inverse of `A`.
///
/// A zero on the diagonal of `U` is [`Error::Singular`], and leaves the factors as they were.
pub fn getri<'a, T: Scalar>(
    cx: &Context,
    factors: impl Into<MatMut<'a, T>>,
    pivots: &[u32],
    options: &LuOptions,
) -> Result<()> {
    let factors = factors.into();
    ensure_square(factors.view())?;
    let pivots = checked_pivots(factors.view(), pivots)?;
    invert(&cx.for_call(options)?, Inverting::Lu { pivots }, factors)
}

/// [`getrf`], then [`getrs`]. For a singular matrix, `A` and `pivots` still hold the factorization.
pub fn gesv<'a, T: Scalar>(
    cx: &Context,
    a: impl Into<MatMut<'a, T>>,
    pivots: &mut [u32],
    b: impl Into<MatMut<'a, T>>,
    options: &LuOptions,
) -> Result<()> {
    let a = a.into();
    let count = pivot_count(a.view(), pivots)?;
    factor_and_solve(&cx.for_call(options)?, Elimination::Lu, (a, &mut pivots[..count]), b.into())
}

/// Overwrites the lower triangle with the `L` of `A = L L^H`, or the upper one with the `U` of `A = U^H U`.
///
/// The other triangle has no effect, and stays as it is. After [`Error::NotPositiveDefinite`], the leading block
/// before its column is factored, and the rest of the triangle is arbitrary.
pub fn potrf<'a, T: Scalar>(
    cx: &Context,
    triangle: Triangle,
    a: impl Into<MatMut<'a, T>>,
    options: &CholeskyOptions,
) -> Result<()> {
    let (cx, a, method) = (&cx.for_call(options)?, a.into(), Elimination::Cholesky(triangle));
    let (cx, work) = (&clear_of_flushing(cx, (Some(triangle), a.view()), None)?, method.work(a.view()));
    in_one_turn::<T, _>(cx, work, || {
        overwrite(cx, method, a, &mut Survey::default())?.checked(true).map(drop)
    })
}

/// Overwrites `B` with the `X` of `A X = B`, given what [`potrf`] made of `A`.
pub fn potrs<'a, T: Scalar>(
    cx: &Context,
    triangle: Triangle,
    factor: impl Into<MatRef<'a, T>>,
    b: impl Into<MatMut<'a, T>>,
) -> Result<()> {
    let (factor, b) = (factor.into(), b.into());
    let cx = &clear_of_flushing(cx, (Some(triangle), factor), Some(b.view()))?;
    let (l, is_finite) =
        (Factors::of_cholesky(triangle, factor), || is_finite(cx.queue(), Some(triangle), factor));
    watching_range(cx.queue(), (None, b), is_finite, |b| l.divide(cx, Op::None, b))
}

/// [`potrf`], then [`potrs`].
pub fn posv<'a, T: Scalar>(
    cx: &Context,
    triangle: Triangle,
    a: impl Into<MatMut<'a, T>>,
    b: impl Into<MatMut<'a, T>>,
    options: &CholeskyOptions,
) -> Result<()> {
    factor_and_solve(&cx.for_call(options)?, Elimination::Cholesky(triangle), (a.into(), &mut []), b.into())
}

/// Overwrites what [`potrf`] made of `A` with the same triangle of the inverse of `A`.
///
/// A zero on the diagonal is [`Error::Singular`], and leaves the factor as it was.
pub fn potri<'a, T: Scalar>(
    cx: &Context,
    triangle: Triangle,
    factor: impl Into<MatMut<'a, T>>,
    options: &CholeskyOptions,
) -> Result<()> {
    invert(&cx.for_call(options)?, Inverting::Cholesky(triangle), factor.into())
}

/// Overwrites a triangle with its inverse. The other triangle, and a unit diagonal, stay as they are.
///
/// A zero on the diagonal is [`Error::Singular`], and leaves the matrix as it was.
pub fn trtri<'a, T: Scalar>(
    cx: &Context,
    triangle: Triangle,
    diagonal: Diagonal,
    a: impl Into<MatMut<'a, T>>,
    options: &LuOptions,
) -> Result<()> {
    invert(&cx.for_call(options)?, Inverting::Triangle(triangle, diagonal), a.into())
}

/// The determinant of `A`, given what [`getrf`] made of it.
pub fn gedet<'a, T: Scalar>(
    cx: &Context,
    factors: impl Into<MatRef<'a, T>>,
    pivots: &[u32],
) -> Result<Determinant<T>> {
    let factors = factors.into();
    ensure_square(factors)?;
    Factors::new(Kind::Lu(checked_pivots(factors, pivots)?), factors).determinant_in(cx)
}

/// The determinant of `A`, given what [`potrf`] made of it in either triangle.
pub fn podet<'a, T: Scalar>(cx: &Context, factor: impl Into<MatRef<'a, T>>) -> Result<Determinant<T>> {
    Factors::of_cholesky(Triangle::Lower, factor.into()).determinant_in(cx)
}

fn overwrite<T: Scalar>(
    cx: &Context,
    method: Elimination,
    mut a: MatMut<T>,
    survey: &mut Survey,
) -> Result<Eliminated<T>> {
    let mut done = method.as_it_is(cx, a.view_mut(), survey)?;
    done.overwrite(cx, a).map(|()| done)
}

fn factor_and_solve<T: Scalar>(
    cx: &Context,
    method: Elimination,
    (mut a, pivots): (MatMut<T>, &mut [u32]),
    b: MatMut<T>,
) -> Result<()> {
    ensure_system(a.view(), b.view())?;
    cx.queue().ensure_reachable(b.view())?;
    let cx = &clear_of_flushing(cx, (method.part(), a.view()), Some(b.view()))?;
    let solving = Work::new::<T>((a.rows() as f64).powi(2) * b.cols() as f64, 0.0);
    let (work, mut survey) = (method.work(a.view()).then(solving), Survey::of_finiteness(method));
    let factoring = 1.0 - solving.flops() / work.flops().max(1.0);
    in_one_turn::<T, _>(cx, work, || {
        let done = overwrite(&cx.stage(0.0..factoring), method, a.view_mut(), &mut survey)?;
        pivots.copy_from_slice(&done.outcome.pivots);
        let (done, solving) = (done.checked(true)?, &cx.stage(factoring..1.0));
        let stored = match method.part() {
            None => Factors { zero_pivot: Some(None), ..Factors::new(Kind::Lu(pivots), a.view()) },
            Some(triangle) => Factors::of_cholesky(triangle, a.view()),
        };
        let solve = |b: MatMut<T>| {
            if done.is_in_place() || a.is_on_device() {
                return stored.divide(solving, Op::None, b);
            }
            // The factors are still on the device too. Should that fail, B must be whole for the CPU.
            let mut x = host_copy(cx, b.view())?;
            match done.factors(None).divide(solving, Op::None, x.view_mut()).map_err(Error::in_a_copy) {
                Err(failure) if failure.is_of_resources() => {
                    take_over(cx.queue(), &failure);
                    stored.divide(solving, Op::None, b)
                }
                solved => solved.and_then(|()| deliver(cx, x.view(), b)),
            }
        };
        watching_range(cx.queue(), (None, b), || Ok(survey.was_finite(cx.queue())), solve)
            .map_err(Error::after_writing)?;
        cx.settings().report(1.0);
        Ok(())
    })
}

fn invert<T: Scalar>(cx: &Context, inverting: Inverting, a: MatMut<T>) -> Result<()> {
    ensure_square(a.view())?;
    let (queue, part, order) = (cx.queue(), inverting.part(), a.rows());
    let Inverting::Triangle(triangle, Diagonal::Unit) = inverting else {
        let cx = &clear_of_flushing(cx, (part.or(Some(Triangle::Upper)), a.view()), None)?;
        Factors::new(Kind::Lu(&[]), a.view()).ensure_regular(cx)?;
        return watching_range(queue, (part, a), || Ok(true), |a| inverting.run(cx, a));
    };
    // A unit diagonal may hold anything.
    let is_finite = |a: MatRef<T>| {
        let lower = if triangle == Triangle::Lower { a } else { a.t() };
        is_finite(queue, Some(Triangle::Lower), lower.part(order.min(1).., ..))
    };
    let (was_finite, mut a) = (is_finite(a.view())?, a);
    inverting.run(cx, a.view_mut())?;
    if was_finite && !is_finite(a.view()).map_err(Error::after_writing)? {
        Err(Error::Overflow)
    } else {
        Ok(())
    }
}
