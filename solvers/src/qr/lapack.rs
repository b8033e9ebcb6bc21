//! LAPACK's QR routines, in place and with its layout of the factors.

use tephrite_core::internal::*;
use tephrite_core::{Context, Error, MatMut, MatRef, Op, Result, Scalar, Side, ensure_shape};

use super::QrOptions;
use super::factor::{Factorization, is_worth_moving};
use super::factors::{Factors, Form, Multiplier};
use super::place::Place;
use super::rank::RankCheck;
use crate::host_matrix::deliver;
use crate::route::repays_upload;

/// Overwrites a matrix of any shape with the `R` of `A = Q R`, and below it the Householder vectors of `Q`.
///
/// `tau` needs room for the smaller dimension, and takes the reflectors' factors.
pub fn geqrf<'a, T: Scalar>(
    cx: &Context,
    a: impl Into<MatMut<'a, T>>,
    tau: &mut [T],
    options: &QrOptions,
) -> Result<()> {
    let a = a.into();
    let count = a.rows().min(a.cols());
    ensure_shape!(tau.len() >= count, "{a:?} has {count} reflectors, but there is room for {}", tau.len());
    let place = Place::choose(cx, &[a.view()], is_worth_moving(a.view(), options)?)?;
    let (factorization, mut found) =
        (Factorization::new(place, a.shape(), options)?, place.scratch(count, 1)?);
    place.changing(a, |a| factorization.run(place, a, &mut found))?;
    cx.queue().copy(&found, &mut tau[..count]).map_err(Error::after_writing)
}

/// Overwrites `C` with `op(Q) C` on the left side or `C op(Q)` on the right, given what [`geqrf`] made of `A`.
///
/// `Q` is square, and the product of as many reflectors as `tau` has entries. For real types this is `ormqr`.
#[doc(alias = "ormqr")]
pub fn unmqr<'a, T: Scalar>(
    cx: &Context,
    side: Side,
    op: Op,
    factors: impl Into<MatRef<'a, T>>,
    tau: &[T],
    c: impl Into<MatMut<'a, T>>,
) -> Result<()> {
    let (factors, c) = (factors.into(), c.into());
    ensure_reflectors(factors, tau)?;
    let (form, c) = if side == Side::Left { (Form::of(op), c) } else { (Form::of(op).t(), c.t()) };
    let (order, lines) = (factors.rows(), if side == Side::Left { "rows" } else { "columns" });
    ensure_shape!(c.rows() == order, "Q has order {order}, but the other matrix has {} {lines}", c.rows());
    let factors = factors.part(.., ..tau.len());
    let place = Place::choose(cx, &[factors, c.view()], repays_upload(factors.rows(), c.cols()))?;
    let (mut multiplier, tau) =
        (Multiplier::new(place, factors.shape(), c.cols())?, place.copy_of(tau.into())?);
    place.reading(factors, |a| {
        place.changing(c, |c| multiplier.apply(Factors { a, tau: tau.view() }, form, c))
    })
}

/// Overwrites what [`geqrf`] made of `A` with the first columns of `Q`, as many as `a` has.
///
/// That may be from the number of entries in `tau` up to the number of rows. For real types this is `orgqr`.
#[doc(alias = "orgqr")]
pub fn ungqr<'a, T: Scalar>(cx: &Context, a: impl Into<MatMut<'a, T>>, tau: &[T]) -> Result<()> {
    let a = a.into();
    ensure_reflectors(a.view(), tau)?;
    ensure_shape!(a.cols() <= a.rows(), "Q has {} columns, not {}", a.rows(), a.cols());
    let place = Place::choose(cx, &[a.view()], repays_upload(a.rows(), a.cols()))?;
    let mut multiplier = Multiplier::new(place, (a.rows(), tau.len()), a.cols())?;
    let tau = place.copy_of(tau.into())?;
    place.changing(a, |a| multiplier.form_q(a, tau.view()))
}

/// Solves `op(A) X = B`: by least squares if `op(A)` is tall, and with the least norm if it is wide.
///
/// `b` has as many rows as the larger dimension of `A`, and both `B` and `X` start in its first. After least squares,
/// each column's entries below `X` have the norm of its residual. `A` is overwritten with its QR factors, or if it is
/// wide with its LQ factors. [`Error::RankDeficient`] leaves those in `A`, and `B` as it was.
pub fn gels<'a, T: Scalar>(
    cx: &Context,
    op: Op,
    a: impl Into<MatMut<'a, T>>,
    b: impl Into<MatMut<'a, T>>,
    options: &QrOptions,
) -> Result<()> {
    let (a, b) = (a.into(), b.into());
    ensure_room(a.shape(), b.view())?;
    let (a, form) = if a.rows() < a.cols() { (a.t(), Form::of(op).t()) } else { (a, Form::of(op)) };
    let place = Place::choose(cx, &[a.view(), b.view()], is_worth_moving(a.view(), options)?)?;
    let (factorization, mut tau) =
        (Factorization::new(place, a.shape(), options)?, place.scratch(a.cols(), 1)?);
    let (check, mut multiplier) =
        (RankCheck::new(place, a.cols())?, Multiplier::new(place, a.shape(), b.cols())?);
    let mut x = place.copy_of(b.view())?;
    let dependent = place.changing(a, |mut a| {
        factorization.run(place, a.view_mut(), &mut tau)?;
        let factors = Factors { a: a.view(), tau: tau.view() };
        match check.dependent_column(factors, options.rank_tolerance)? {
            None => multiplier.solve(factors, form, x.view_mut()).map(|()| None),
            dependent => Ok(dependent),
        }
    })?;
    dependent.map_or(Ok(()), |index| Err(Error::rank_deficient(index, form.transposed)))?;
    deliver(cx, x.view(), b).map_err(Error::after_writing)
}

fn ensure_reflectors<T: Scalar>(factors: MatRef<T>, tau: &[T]) -> Result<()> {
    ensure_shape!(
        tau.len() <= factors.rows().min(factors.cols()),
        "{factors:?} cannot hold {} reflectors",
        tau.len()
    );
    Ok(())
}

pub(super) fn ensure_room<T: Scalar>((rows, cols): (usize, usize), b: MatRef<T>) -> Result<()> {
    ensure_shape!(
        b.rows() == rows.max(cols),
        "a {rows} x {cols} matrix needs {} rows to hold both the right-hand side and the solution, not {}",
        rows.max(cols),
        b.rows()
    );
    Ok(())
}
