//! LU, Cholesky, eigenvalues and SVDs of many small matrices, with a status for each.

mod determinants;
mod eigen;
mod judged;
mod members;
mod results;
mod shares;
mod svd;

use tephrite_blas::{Engine, Sweeps};
use tephrite_core::internal::*;
use tephrite_core::{
    BatchMut, BatchRef, Context, Diagonal, Error, MatMut, MatRef, Op, Result, Scalar, Triangle, ensure_shape,
};

pub use self::determinants::determinants;
pub use self::eigen::{NOT_CONVERGED, NOT_FINITE, OUT_OF_RANGE, heev};
pub use self::judged::{invert, solve};
use self::members::Members;
use self::results::{DeviceResult, on_device};
use self::shares::{Job, changing, reading, share_of};
pub use self::svd::gesvd;
use crate::flushing::for_members;

/// The status from [`getrs`] of a member with a pivot that is none of its rows.
pub const BAD_PIVOTS: u32 = u32::MAX;
/// The status from [`getrf`] or a solve of a member whose result has been written, but holds an infinity or a NaN.
pub const RESULT_NOT_FINITE: u32 = u32::MAX - 1;

/// Overwrites each matrix with the `L` and `U` of `P A = L U`.
///
/// `pivots` has a column for each matrix, and `status` is one column with an entry for each: zero, or the column of
/// the first zero pivot, counted from 1, or [`RESULT_NOT_FINITE`]. A singular matrix is factored to the end.
pub fn getrf<'a, T: Scalar>(
    cx: &Context,
    a: impl Into<BatchMut<'a, T>>,
    pivots: impl Into<MatMut<'a, u32>>,
    status: impl Into<MatMut<'a, u32>>,
) -> Result<()> {
    let (mut a, mut pivots, mut status) = (a.into(), pivots.into(), status.into());
    ensure_pivots(cx, a.view(), pivots.view())?;
    ensure_statuses(cx, a.view(), status.view())?;
    let cx = &for_members(cx, (None, a.view()), None)?;
    Job::new(a.view(), 1.0, 0).in_shares::<T>(cx, |cx, goes_there, members| {
        let (pivots, status) = (pivots.part_mut(.., members.clone()), status.part_mut(members.clone(), ..));
        changing(cx, (share_of(&mut a, &members), goes_there), |a| {
            let Some(engine) = kernels_for(cx, a.view()) else { return Members(cx).getrf(a, pivots, status) };
            let (mut pivots, mut status) = (DeviceResult::new(cx, pivots)?, DeviceResult::new(cx, status)?);
            engine.batched_lu(a, pivots.view_mut(), status.view_mut())?;
            pivots.deliver(cx).and_then(|()| status.deliver(cx))
        })
    })
}

/// Overwrites each `B` with the `X` of `op(A) X = B`, given what [`getrf`] made of each `A`.
///
/// Each status becomes zero, or the column of the first zero on the diagonal of `U`, counted from 1, or
/// [`BAD_PIVOTS`], and `B` then stays as it was. It may also be [`RESULT_NOT_FINITE`].
pub fn getrs<'a, T: Scalar>(
    cx: &Context,
    op: Op,
    factors: impl Into<BatchRef<'a, T>>,
    pivots: impl Into<MatRef<'a, u32>>,
    b: impl Into<BatchMut<'a, T>>,
    status: impl Into<MatMut<'a, u32>>,
) -> Result<()> {
    let (factors, pivots) = (factors.into(), pivots.into());
    ensure_pivots(cx, factors, pivots)?;
    substitute(cx, factors, Kind::Lu(op, pivots), b.into(), status.into())
}

/// Overwrites each lower triangle with the `L` of `A = L L^H`, or each upper one with the `U` of `A = U^H U`.
///
/// `status` is one column with an entry for each matrix: zero, or the column of the first pivot that is not positive,
/// counted from 1. The block before that column is then factored, and a zero stands in place of the pivot, by which
/// [`potrs`] gives the same status. The other triangle has no effect, and stays as it is.
pub fn potrf<'a, T: Scalar>(
    cx: &Context,
    triangle: Triangle,
    a: impl Into<BatchMut<'a, T>>,
    status: impl Into<MatMut<'a, u32>>,
) -> Result<()> {
    let (a, mut status) = (a.into(), status.into());
    let mut lower = if triangle == Triangle::Lower { a } else { a.t() };
    ensure_statuses(cx, lower.view(), status.view())?;
    let cx = &for_members(cx, (Some(Triangle::Lower), lower.view()), None)?;
    Job::new(lower.view(), 0.5, 0).in_shares::<T>(cx, |cx, goes_there, members| {
        let status = status.part_mut(members.clone(), ..);
        changing(cx, (share_of(&mut lower, &members), goes_there), |lower| {
            let Some(engine) = kernels_for(cx, lower.view()) else { return Members(cx).potrf(lower, status) };
            let mut status = DeviceResult::new(cx, status)?;
            engine.batched_cholesky(lower, status.view_mut())?;
            status.deliver(cx)
        })
    })
}

/// Overwrites each `B` with the `X` of `A X = B`, given what [`potrf`] made of each `A`.
///
/// Each status becomes zero, or the column of the factor's first diagonal entry that is zero, counted from 1,
/// and `B` then stays as it was. It may also be [`RESULT_NOT_FINITE`].
pub fn potrs<'a, T: Scalar>(
    cx: &Context,
    triangle: Triangle,
    factors: impl Into<BatchRef<'a, T>>,
    b: impl Into<BatchMut<'a, T>>,
    status: impl Into<MatMut<'a, u32>>,
) -> Result<()> {
    let factors = factors.into();
    let lower = if triangle == Triangle::Lower { factors } else { factors.adjoint() };
    substitute(cx, lower, Kind::Cholesky, b.into(), status.into())
}

/// Overwrites each `B` with the `X` of `A X = B`, where `A` is one triangle. Transpose or conjugate through the view.
///
/// Each status becomes zero, or the column of the first zero on a diagonal that is not a unit one, counted from 1,
/// and `B` then stays as it was. It may also be [`RESULT_NOT_FINITE`].
pub fn trtrs<'a, T: Scalar>(
    cx: &Context,
    triangle: Triangle,
    diagonal: Diagonal,
    a: impl Into<BatchRef<'a, T>>,
    b: impl Into<BatchMut<'a, T>>,
    status: impl Into<MatMut<'a, u32>>,
) -> Result<()> {
    substitute(cx, a.into(), Kind::Triangle(triangle, diagonal), b.into(), status.into())
}

/// What the matrices are that [`substitute`] solves with.
#[derive(Clone, Copy)]
enum Kind<'a> {
    /// The factors of LU, with an operation and the pivots.
    Lu(Op, MatRef<'a, u32>),
    /// The `L` of Cholesky.
    Cholesky,
    Triangle(Triangle, Diagonal),
}

fn substitute<T: Scalar>(
    cx: &Context,
    factors: BatchRef<T>,
    kind: Kind,
    mut b: BatchMut<T>,
    mut status: MatMut<u32>,
) -> Result<()> {
    ensure_systems(cx, factors, b.view())?;
    ensure_statuses(cx, factors, status.view())?;
    let divisors = match kind {
        Kind::Lu(..) => Triangle::Upper,
        Kind::Cholesky => Triangle::Lower,
        Kind::Triangle(triangle, _) => triangle,
    };
    let cx = &for_members(cx, (Some(divisors), factors), Some(b.view()))?;
    Job::new(factors, 0.0, b.shape().1).in_shares::<T>(cx, |cx, goes_there, members| {
        let kind = if let Kind::Lu(op, pivots) = kind {
            Kind::Lu(op, pivots.part(.., members.clone()))
        } else {
            kind
        };
        let status = status.part_mut(members.clone(), ..);
        let solve = |factors: BatchRef<T>, b: BatchMut<T>| match (kernels_for(cx, factors), kind) {
            (None, Kind::Lu(op, pivots)) => Members(cx).getrs(op, factors, pivots, b, status),
            (None, Kind::Cholesky) => Members(cx).potrs(factors, b, status),
            (None, Kind::Triangle(triangle, diagonal)) => {
                Members(cx).trtrs((triangle, diagonal), factors, b, status)
            }
            (Some(engine), _) => {
                let uploaded;
                let sweeps = match kind {
                    Kind::Lu(op, pivots) => {
                        uploaded = on_device(cx, pivots)?;
                        Sweeps::Lu(op, factors, uploaded.as_ref().map_or(pivots, |copy| copy.view()))
                    }
                    Kind::Cholesky => Sweeps::Cholesky(factors),
                    Kind::Triangle(triangle, diagonal) => Sweeps::Triangle(triangle, diagonal, factors),
                };
                let mut status = DeviceResult::new(cx, status)?;
                engine.batched_solve(sweeps, b, status.view_mut())?;
                status.deliver(cx)
            }
        };
        reading(cx, (factors.members(members.clone()), goes_there), |factors| {
            changing(cx, (share_of(&mut b, &members), goes_there), |b| solve(factors, b))
        })
    })
}

/// The device, if the matrices are there and its batched kernels take them.
fn kernels_for<'c, T: Scalar>(cx: &'c Context, a: BatchRef<T>) -> Option<Engine<'c>> {
    let engine = a.first().is_on_device().then(|| Engine::of::<T>(cx.queue())).flatten();
    engine.filter(|engine| (1..=engine.batched_order()).contains(&a.shape().0))
}

fn ensure_statuses<T: Scalar>(cx: &Context, a: BatchRef<T>, status: MatRef<u32>) -> Result<()> {
    let (rows, cols) = a.shape();
    ensure_shape!(rows == cols, "the matrices must be square, not {rows} x {cols}");
    ensure_a_status_each(cx, a, status)
}

fn ensure_a_status_each<T: Scalar>(cx: &Context, a: BatchRef<T>, status: MatRef<u32>) -> Result<()> {
    let count = a.len();
    ensure_shape!(
        status.shape() == (count, 1),
        "{count} matrices need one column of {count} statuses, not {status:?}"
    );
    cx.queue().ensure_reachable(a.first())?;
    cx.queue().ensure_reachable(status)
}

fn ensure_pivots<T: Scalar>(cx: &Context, a: BatchRef<T>, pivots: MatRef<u32>) -> Result<()> {
    let (order, count) = (a.shape().0, a.len());
    ensure_shape!(pivots.shape() == (order, count), "{a:?} has {order} x {count} pivots, not {pivots:?}");
    cx.queue().ensure_reachable(pivots)
}

fn ensure_systems<T: Scalar>(cx: &Context, a: BatchRef<T>, b: BatchRef<T>) -> Result<()> {
    ensure_shape!(a.len() == b.len() && a.shape().0 == b.shape().0, "{a:?} cannot solve for {b:?}");
    if a.first().is_on_device() != b.first().is_on_device() {
        return Err(Error::WrongMemory(
            "the factors and the right-hand sides of a batch are in different memories".into(),
        ));
    }
    cx.queue().ensure_reachable(b.first())
}
