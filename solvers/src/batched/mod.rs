//! LU and Cholesky of many small matrices, with a status for each.

mod members;
mod results;

use tephrite_blas::{Engine, Sweeps};
use tephrite_core::internal::*;
use tephrite_core::{
    BatchMut, BatchRef, Context, Error, MatMut, MatRef, Op, Result, Scalar, Triangle, ensure_shape,
};

use self::members::Members;
use self::results::{DeviceResult, on_device};

/// The status from [`getrs`] of a member with a pivot that is none of its rows.
pub const BAD_PIVOTS: u32 = u32::MAX;

/// Overwrites each matrix with the `L` and `U` of `P A = L U`.
///
/// `pivots` has a column for each matrix, and `status` is one column with an entry for each: zero, or the column of
/// the first zero pivot, counted from 1. A singular matrix is factored to the end.
pub fn getrf<'a, T: Scalar>(
    cx: &Context,
    a: impl Into<BatchMut<'a, T>>,
    pivots: impl Into<MatMut<'a, u32>>,
    status: impl Into<MatMut<'a, u32>>,
) -> Result<()> {
    let (a, pivots, status) = (a.into(), pivots.into(), status.into());
    ensure_pivots(cx, a.view(), pivots.view())?;
    let Some(engine) = kernels_for(cx, a.view(), status.view())? else {
        return Members(cx).getrf(a, pivots, status);
    };
    let (mut pivots, mut status) = (DeviceResult::new(cx, pivots)?, DeviceResult::new(cx, status)?);
    engine.batched_lu(a, pivots.view_mut(), status.view_mut())?;
    pivots.deliver(cx).and_then(|()| status.deliver(cx))
}

/// Overwrites each `B` with the `X` of `op(A) X = B`, given what [`getrf`] made of each `A`.
///
/// Each status becomes zero, or the column of the first zero on the diagonal of `U`, counted from 1, or
/// [`BAD_PIVOTS`]. A `B` whose status is not zero stays as it was.
pub fn getrs<'a, T: Scalar>(
    cx: &Context,
    op: Op,
    factors: impl Into<BatchRef<'a, T>>,
    pivots: impl Into<MatRef<'a, u32>>,
    b: impl Into<BatchMut<'a, T>>,
    status: impl Into<MatMut<'a, u32>>,
) -> Result<()> {
    let (factors, pivots, b, status) = (factors.into(), pivots.into(), b.into(), status.into());
    ensure_pivots(cx, factors, pivots)?;
    ensure_systems(cx, factors, b.view())?;
    let Some(engine) = kernels_for(cx, factors, status.view())? else {
        return Members(cx).getrs(op, factors, pivots, b, status);
    };
    let (uploaded, mut status) = (on_device(cx, pivots)?, DeviceResult::new(cx, status)?);
    let pivots = uploaded.as_ref().map_or(pivots, |copy| copy.view());
    engine.batched_solve(Sweeps::Lu(op, factors, pivots), b, status.view_mut())?;
    status.deliver(cx)
}

/// Overwrites each lower triangle with the `L` of `A = L L^H`, or each upper one with the `U` of `A = U^H U`.
///
/// `status` is one column with an entry for each matrix: zero, or the column of the first pivot that is not positive,
/// counted from 1. The block before that column is then factored, and [`potrs`] gives the same status. The other
/// triangle has no effect, and stays as it is.
pub fn potrf<'a, T: Scalar>(
    cx: &Context,
    triangle: Triangle,
    a: impl Into<BatchMut<'a, T>>,
    status: impl Into<MatMut<'a, u32>>,
) -> Result<()> {
    let (a, status) = (a.into(), status.into());
    let lower = if triangle == Triangle::Lower { a } else { a.t() };
    let Some(engine) = kernels_for(cx, lower.view(), status.view())? else {
        return Members(cx).potrf(lower, status);
    };
    let mut status = DeviceResult::new(cx, status)?;
    engine.batched_cholesky(lower, status.view_mut())?;
    status.deliver(cx)
}

/// Overwrites each `B` with the `X` of `A X = B`, given what [`potrf`] made of each `A`.
///
/// Each status becomes zero, or the column of the factor's first diagonal entry that is not positive, counted from 1.
/// A `B` whose status is not zero stays as it was.
pub fn potrs<'a, T: Scalar>(
    cx: &Context,
    triangle: Triangle,
    factors: impl Into<BatchRef<'a, T>>,
    b: impl Into<BatchMut<'a, T>>,
    status: impl Into<MatMut<'a, u32>>,
) -> Result<()> {
    let (factors, b, status) = (factors.into(), b.into(), status.into());
    ensure_systems(cx, factors, b.view())?;
    let lower = if triangle == Triangle::Lower { factors } else { factors.adjoint() };
    let Some(engine) = kernels_for(cx, lower, status.view())? else {
        return Members(cx).potrs(lower, b, status);
    };
    let mut status = DeviceResult::new(cx, status)?;
    engine.batched_solve(Sweeps::Cholesky(lower), b, status.view_mut())?;
    status.deliver(cx)
}

/// Checks the matrices and their statuses, and finds their device if its batched kernels take them.
fn kernels_for<'c, T: Scalar>(
    cx: &'c Context,
    a: BatchRef<T>,
    status: MatRef<u32>,
) -> Result<Option<Engine<'c>>> {
    let ((rows, cols), count) = (a.shape(), a.len());
    ensure_shape!(rows == cols, "the matrices must be square, not {rows} x {cols}");
    ensure_shape!(
        status.shape() == (count, 1),
        "{count} matrices need one column of {count} statuses, not {status:?}"
    );
    cx.queue().ensure_reachable(a.first())?;
    cx.queue().ensure_reachable(status)?;
    let engine = a.first().is_on_device().then(|| Engine::of::<T>(cx.queue())).flatten();
    Ok(engine.filter(|engine| count > 0 && (1..=engine.batched_order()).contains(&rows)))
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
