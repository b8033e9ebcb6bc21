//! LAPACK's QR routines, in place and with its layout of the factors.

use tephrite_blas::is_finite;
use tephrite_core::internal::*;
use tephrite_core::placement::Work;
use tephrite_core::{
    Context, Error, MatMut, MatRef, Op, QrOptions, Queue, Result, Scalar, Side, Triangle, ensure_shape,
};

use super::factor::BlockedQr;
use super::factors::{Form, Reflecting, Reflectors};
use super::pivoted::PivotedQr;
use super::rank::{RankCheck, for_judging_rank};
use crate::Magnitude;
use crate::flushing::clear_of_flushing;
use crate::host_matrix::deliver;
use crate::range::{bring_in, ensure_in_range, shift, solve_in_range};
use crate::site::{Site, any_on_device};

/// Overwrites a matrix of any shape with the `R` of `A = Q R`, and below it the Householder vectors of `Q`.
///
/// `tau` needs room for the smaller dimension, and takes the reflectors' factors.
pub fn geqrf<'a, T: Scalar>(
    cx: &Context,
    a: impl Into<MatMut<'a, T>>,
    tau: &mut [T],
    options: &QrOptions,
) -> Result<()> {
    let (cx, mut a) = (&cx.for_call(options)?, a.into());
    let cx = &clear_of_flushing(cx, (None, a.view()), None)?;
    let count = reflector_count(a.view(), tau)?;
    Site::run::<T, _>(cx, Work::qr::<T>(a.shape()).on_device(any_on_device(cx, &[a.view()])?), |site| {
        let (qr, mut found) = (BlockedQr::new(cx, site, a.shape())?, site.scratch(count, 1)?);
        site.changing((None, a.view_mut()), |mut a| {
            let magnitude = bring_in(site.queue, None, a.view_mut())?;
            qr.run(site, a.view_mut(), &mut found)?;
            site.queue.copy(&found, &mut tau[..count])?;
            scale_back(site.queue, a, magnitude)
        })?
    })
}

/// [`geqrf`] with column pivoting: `A P = Q R`, where the sizes on the diagonal of `R` fall, and so reveal the rank.
///
/// `columns` needs room for all, and takes the column of `A` that stands in each place of `A P`. An entry that is not
/// finite is [`Error::NotFinite`], and `A` then stays as it is.
pub fn geqp3<'a, T: Scalar>(
    cx: &Context,
    a: impl Into<MatMut<'a, T>>,
    columns: &mut [u32],
    tau: &mut [T],
    options: &QrOptions,
) -> Result<()> {
    let (cx, mut a) = (&cx.for_call(options)?, a.into());
    let cx = &clear_of_flushing(cx, (None, a.view()), None)?;
    let (count, cols) = (reflector_count(a.view(), tau)?, column_count(a.view(), columns)?);
    let work = Work::pivoted_qr::<T>(a.shape()).on_device(any_on_device(cx, &[a.view()])?);
    Site::run::<T, _>(cx, work, |site| {
        let qr = PivotedQr::new(cx, site, a.shape())?;
        site.changing((None, a.view_mut()), |mut a| {
            if !is_finite(site.queue, None, a.view())? {
                return Err(Error::NotFinite);
            }
            let magnitude = bring_in(site.queue, None, a.view_mut())?;
            let (order, factors) = qr.run(site, a.view_mut())?;
            columns[..cols].copy_from_slice(&order);
            tau[..count].copy_from_slice(&factors);
            scale_back(site.queue, a, magnitude)
        })?
    })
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
    let (form, mut c) = if side == Side::Left { (Form::of(op), c) } else { (Form::of(op).t(), c.t()) };
    let (order, lines) = (factors.rows(), if side == Side::Left { "rows" } else { "columns" });
    ensure_shape!(c.rows() == order, "Q has order {order}, but the other matrix has {} {lines}", c.rows());
    let factors = factors.part(.., ..tau.len());
    let work =
        Work::reflecting::<T>(factors.shape(), c.cols()).on_device(any_on_device(cx, &[factors, c.view()])?);
    Site::run::<T, _>(cx, work, |site| {
        let (mut reflecting, tau) =
            (Reflecting::new(cx, site, factors.shape(), c.cols())?, site.copy_of(tau.into())?);
        site.reading(factors, |a| {
            site.changing((None, c.view_mut()), |c| {
                reflecting.apply(Reflectors { a, tau: tau.view() }, form, c)
            })
        })
    })
}

/// Overwrites what [`geqrf`] made of `A` with the first columns of `Q`, as many as `a` has.
///
/// That may be from the number of entries in `tau` up to the number of rows. For real types this is `orgqr`.
#[doc(alias = "orgqr")]
pub fn ungqr<'a, T: Scalar>(cx: &Context, a: impl Into<MatMut<'a, T>>, tau: &[T]) -> Result<()> {
    let mut a = a.into();
    ensure_reflectors(a.view(), tau)?;
    ensure_shape!(a.cols() <= a.rows(), "Q has {} columns, not {}", a.rows(), a.cols());
    Site::run::<T, _>(cx, Work::qr::<T>(a.shape()).on_device(any_on_device(cx, &[a.view()])?), |site| {
        let (mut reflecting, tau) =
            (Reflecting::new(cx, site, (a.rows(), tau.len()), a.cols())?, site.copy_of(tau.into())?);
        site.changing((None, a.view_mut()), |a| reflecting.form_q(a, tau.view()))
    })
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
    let (cx, a, mut b) = (&for_judging_rank(&cx.for_call(options)?), a.into(), b.into());
    ensure_room(a.shape(), b.view())?;
    let cx = &clear_of_flushing(cx, (None, a.view()), Some(b.view()))?;
    let (mut a, form) = if a.rows() < a.cols() { (a.t(), Form::of(op).t()) } else { (a, Form::of(op)) };
    let (rows, cols) = a.shape();
    let (given, found) = if form.transposed { (cols, rows) } else { (rows, cols) };
    let work = Work::least_squares::<T>(a.shape(), b.cols());
    Site::run::<T, _>(cx, work.on_device(any_on_device(cx, &[a.view(), b.view()])?), |site| {
        let (qr, mut tau) = (BlockedQr::new(&cx.stage(0.0..0.9), site, a.shape())?, site.scratch(cols, 1)?);
        let mut reflecting = Reflecting::new(&cx.stage(0.9..1.0), site, a.shape(), b.cols())?;
        let (check, mut x) = (RankCheck::new(site, cols)?, site.copy_of(b.view())?);
        // The verdicts wait until the factors are in A.
        let verdict = site.changing((None, a.view_mut()), |mut a| {
            let magnitude = bring_in(site.queue, None, a.view_mut())?;
            qr.run(site, a.view_mut(), &mut tau)?;
            let reflectors = Reflectors { a: a.view(), tau: tau.view() };
            let solved = match check.dependent_column(reflectors, cx.settings().rank_tolerance)? {
                Some(index) => Err(Error::rank_deficient(index, form.transposed)),
                None => solve_in_range(site.queue, magnitude, (x.view_mut(), given, found), |x| {
                    reflecting.solve(reflectors, form, x)
                }),
            };
            match solved.map_err(Error::in_a_copy) {
                Err(failure) if failure.is_of_resources() => Err(failure),
                verdict => scale_back(site.queue, a, magnitude).map(|of_r| verdict.and(of_r)),
            }
        })?;
        if matches!(verdict, Ok(()) | Err(Error::Overflow)) {
            deliver(cx, x.view(), b.view_mut()).map_err(Error::after_writing)?;
        }
        verdict
    })
}

/// Makes `R` that of the matrix as it was given, and returns the verdict on its range.
pub(super) fn scale_back<T: Scalar>(
    queue: &Queue,
    mut a: MatMut<T>,
    Magnitude { norm, exponent }: Magnitude,
) -> Result<Result<()>> {
    if exponent >= 0 {
        return shift(queue, Some(Triangle::Upper), a, -exponent).map(Ok);
    }
    shift(queue, Some(Triangle::Upper), a.view_mut(), -exponent)?;
    match ensure_in_range(queue, Some(Triangle::Upper), a.view(), || Ok(norm.is_finite())) {
        Err(Error::Overflow) => Ok(Err(Error::Overflow)),
        other => other.map(Ok),
    }
}

/// How many reflectors factor `a`, for all of which there must be room.
pub(super) fn reflector_count<T: Scalar>(a: MatRef<T>, tau: &[T]) -> Result<usize> {
    let count = a.rows().min(a.cols());
    ensure_shape!(tau.len() >= count, "{a:?} has {count} reflectors, but there is room for {}", tau.len());
    Ok(count)
}

pub(super) fn column_count<T: Scalar>(a: MatRef<T>, columns: &[u32]) -> Result<usize> {
    let count = a.cols();
    ensure_shape!(
        columns.len() >= count,
        "{a:?} has {count} columns, but there is room for {}",
        columns.len()
    );
    Ok(count)
}

fn ensure_reflectors<T: Scalar>(factors: MatRef<T>, tau: &[T]) -> Result<()> {
    ensure_shape!(
        tau.len() <= factors.rows().min(factors.cols()),
        "{factors:?} cannot hold {} reflectors",
        tau.len()
    );
    Ok(())
}

pub(crate) fn ensure_room<T: Scalar>((rows, cols): (usize, usize), b: MatRef<T>) -> Result<()> {
    ensure_shape!(
        b.rows() == rows.max(cols),
        "a {rows} x {cols} matrix needs {} rows to hold both the right-hand side and the solution, not {}",
        rows.max(cols),
        b.rows()
    );
    Ok(())
}
