//! LAPACK's drivers, in place and with its layout of the factors.

use tephrite_core::internal::*;
use tephrite_core::{Context, Diagonal, Error, MatMut, MatRef, Op, Result, Scalar, Triangle};

use crate::checks::{checked_pivots, ensure_square, ensure_system, pivot_count};
use crate::factors::Factors;
use crate::inverse::Inverting;
pub use crate::mixed::{gesv_mixed, posv_mixed};
pub use crate::qr::lapack::{gels, geqrf, ungqr, unmqr};
pub use crate::trust::condition::{gecon, lanhe, pocon};
pub use crate::trust::drivers::{gesvx, posvx};
pub use crate::trust::refine::{gerfs, porfs};
pub use crate::trust::scaling::{geequ, poequ};
use crate::{CholeskyOptions, Determinant, LuOptions, cholesky, lu};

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
    let mut a = a.into();
    let count = pivot_count(a.view(), pivots)?;
    pivots[..count].copy_from_slice(&lu::overwrite(cx, a.view_mut(), &options.0)?.1);
    Factors::of_lu(cx, a.view(), &[]).first_zero_pivot().map_err(Error::after_writing)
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
    let factors = Factors::of_lu(cx, factors, checked_pivots(factors, pivots)?);
    factors.ensure_regular().and_then(|()| factors.solve(op, b))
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
    ensure_regular(cx, factors.view())?;
    Inverting::Lu { pivots }.run(cx, factors, &options.0)
}

/// [`getrf`], then [`getrs`]. For a singular matrix, `A` and `pivots` still hold the factorization.
pub fn gesv<'a, T: Scalar>(
    cx: &Context,
    a: impl Into<MatMut<'a, T>>,
    pivots: &mut [u32],
    b: impl Into<MatMut<'a, T>>,
    options: &LuOptions,
) -> Result<()> {
    let (mut a, b) = (a.into(), b.into());
    ensure_system(a.view(), b.view())?;
    cx.queue().ensure_reachable(b.view())?;
    let count = pivot_count(a.view(), pivots)?;
    let (copy, found) = lu::overwrite(cx, a.view_mut(), &options.0)?;
    pivots[..count].copy_from_slice(&found);
    let in_place = Factors::of_lu(cx, a.view(), &found);
    in_place.ensure_regular().map_err(Error::after_writing)?;
    solve_with_either(
        copy.as_ref().map(|copy| Factors { slabs: copy.slabs().collect(), ..in_place }),
        &in_place,
        b,
    )
}

/// Solves with the copy of the factors that is still on the device, unless that leaves no room for `b`.
fn solve_with_either<T: Scalar>(
    copy: Option<Factors<T>>,
    in_place: &Factors<T>,
    mut b: MatMut<T>,
) -> Result<()> {
    match copy.map(|copy| copy.solve(Op::None, b.view_mut())) {
        None | Some(Err(Error::OutOfMemory { .. })) => in_place.solve(Op::None, b),
        Some(outcome) => outcome,
    }
    .map_err(Error::after_writing)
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
    cholesky::overwrite(cx, triangle, a.into(), &options.0).map(drop)
}

/// Overwrites `B` with the `X` of `A X = B`, given what [`potrf`] made of `A`.
pub fn potrs<'a, T: Scalar>(
    cx: &Context,
    triangle: Triangle,
    factor: impl Into<MatRef<'a, T>>,
    b: impl Into<MatMut<'a, T>>,
) -> Result<()> {
    Factors::of_cholesky(cx, triangle, factor.into()).solve(Op::None, b.into())
}

/// [`potrf`], then [`potrs`].
pub fn posv<'a, T: Scalar>(
    cx: &Context,
    triangle: Triangle,
    a: impl Into<MatMut<'a, T>>,
    b: impl Into<MatMut<'a, T>>,
    options: &CholeskyOptions,
) -> Result<()> {
    let (mut a, b) = (a.into(), b.into());
    ensure_system(a.view(), b.view())?;
    cx.queue().ensure_reachable(b.view())?;
    let copy = cholesky::overwrite(cx, triangle, a.view_mut(), &options.0)?;
    let copy = copy.as_ref().map(|copy| cholesky::factors_in(cx, copy, triangle, Op::None));
    solve_with_either(copy, &Factors::of_cholesky(cx, triangle, a.view()), b)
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
    let factor = factor.into();
    ensure_square(factor.view())?;
    ensure_regular(cx, factor.view())?;
    Inverting::Cholesky(triangle).run(cx, factor, &options.0)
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
    let a = a.into();
    ensure_square(a.view())?;
    if diagonal == Diagonal::NonUnit {
        ensure_regular(cx, a.view())?;
    }
    Inverting::Triangle(triangle, diagonal).run(cx, a, &options.0)
}

/// The determinant of `A`, given what [`getrf`] made of it.
pub fn gedet<'a, T: Scalar>(
    cx: &Context,
    factors: impl Into<MatRef<'a, T>>,
    pivots: &[u32],
) -> Result<Determinant<T>> {
    let factors = factors.into();
    ensure_square(factors)?;
    Factors::of_lu(cx, factors, checked_pivots(factors, pivots)?).determinant()
}

/// The determinant of `A`, given what [`potrf`] made of it in either triangle.
pub fn podet<'a, T: Scalar>(cx: &Context, factor: impl Into<MatRef<'a, T>>) -> Result<Determinant<T>> {
    Factors::of_cholesky(cx, Triangle::Lower, factor.into()).determinant()
}

fn ensure_regular<T: Scalar>(cx: &Context, triangular: MatRef<T>) -> Result<()> {
    Factors::of_lu(cx, triangular, &[]).ensure_regular()
}
