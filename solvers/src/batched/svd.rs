//! The SVDs of many small matrices.

use tephrite_blas::Engine;
use tephrite_core::internal::*;
use tephrite_core::{
    BatchMut, BatchRef, Context, Error, MatMut, Matrix, Real, Result, Scalar, ensure_shape, threads,
};

use super::eigen::{ROWS_FOR_EACH_MEMBER, status_of};
use super::ensure_a_status_each;
use super::results::DeviceResult;
use super::shares::{Job, share_of};
use crate::SingularVectors;
use crate::flushing::for_members;
use crate::host_matrix::deliver;
use crate::svd::lapack::{hand_over, wanted_by};
use crate::svd::singular_triplets;

/// `U` and `W`, the transpose of `V^H`.
type Sides<'a, T> = [Option<BatchMut<'a, T>>; 2];

/// Finds the singular values of each matrix, which may have any shape, and those of `U` and `V^H` that are given room.
///
/// `values` has a column for each matrix, which they fill in falling order. The shapes of `u` and `vh` are as in
/// [`lapack::gesvd`](crate::lapack::gesvd). The matrices stay as they are. Each status becomes zero, or says why that
/// member has no result.
pub fn gesvd<'a, T: Scalar>(
    cx: &Context,
    a: impl Into<BatchRef<'a, T>>,
    values: impl Into<MatMut<'a, T::Real>>,
    u: Option<BatchMut<'a, T>>,
    vh: Option<BatchMut<'a, T>>,
    status: impl Into<MatMut<'a, u32>>,
) -> Result<()> {
    let (mut a, mut values, mut status, mut sides) =
        (a.into(), values.into(), status.into(), [u, vh.map(BatchMut::t)]);
    let mut wanted = wanted_by(a.shape(), sides.each_ref().map(|side| side.as_ref().map(BatchMut::shape)))?;
    let (order, count) = (a.shape().0.min(a.shape().1), a.len());
    ensure_a_status_each(cx, a, status.view())?;
    ensure_shape!(
        values.shape() == (order, count),
        "{a:?} has {order} x {count} singular values, not {values:?}"
    );
    cx.queue().ensure_reachable(values.view())?;
    for side in sides.iter().flatten() {
        ensure_shape!(
            side.len() == count,
            "{count} matrices need as many for their vectors, not {}",
            side.len()
        );
        cx.queue().ensure_reachable(side.view().first())?;
    }
    if a.shape().0 < a.shape().1 {
        a = a.t();
        sides.reverse();
        wanted.reverse();
    }

    let cx = &for_members(cx, (None, a), None)?;
    let rows = a.shape().0;
    let results: usize = sides.iter().flatten().map(|side| side.shape().0 * side.shape().1).sum();
    let multiplications = (order * (2 * rows * order + 5 * results)) as f64;
    Job::of(a, multiplications, rows * order + results).on_copies(results + order).in_shares::<T>(
        cx,
        |cx, goes_there, members| {
            let (values, status) =
                (values.part_mut(.., members.clone()), status.part_mut(members.clone(), ..));
            let sides = sides.each_mut().map(|side| side.as_mut().map(|side| share_of(side, &members)));
            let (a, is_there) = (a.members(members), goes_there || a.first().is_on_device());
            let gains = is_there && order > 0 && order <= ROWS_FOR_EACH_MEMBER * a.len();
            match Engine::of::<T>(cx.queue())
                .filter(|engine| gains && rows <= engine.batched_spectral_order::<T>())
            {
                Some(engine) => in_one_launch(cx, engine, a, sides, values, status),
                None => one_by_one(cx, is_there, (a, wanted), sides, values, status),
            }
        },
    )
}

fn in_one_launch<T: Scalar>(
    cx: &Context,
    engine: Engine,
    a: BatchRef<T>,
    sides: Sides<T>,
    values: MatMut<T::Real>,
    status: MatMut<u32>,
) -> Result<()> {
    let queue = cx.queue();
    let [u, w] = sides.each_ref().map(|side| side.as_ref().map(|side| OwnedBatch::like(queue, side.view())));
    let (mut a, mut found) = (OwnedBatch::copy_of(queue, a)?, [u.transpose()?, w.transpose()?]);
    let (mut values, mut status) = (DeviceResult::new(cx, values)?, DeviceResult::new(cx, status)?);
    let rooms = found.each_mut().map(|side| side.as_mut().map(OwnedBatch::view_mut));
    engine.batched_svd(a.view_mut(), rooms, values.view_mut(), status.view_mut())?;
    for (from, to) in found.iter().flatten().zip(sides.into_iter().flatten()) {
        queue.copy_batch(from.view(), to).map_err(Error::after_writing)?;
    }
    values.deliver(cx).and_then(|()| status.deliver(cx))
}

/// The CPU's cores take a member each, and a device takes them in turn.
fn one_by_one<T: Scalar>(
    cx: &Context,
    is_there: bool,
    (a, wanted): (BatchRef<T>, [SingularVectors; 2]),
    [mut u, mut w]: Sides<T>,
    values: MatMut<T::Real>,
    status: MatMut<u32>,
) -> Result<()> {
    let mut all = Matrix::from_fn(values.rows(), values.cols(), |_, _| T::Real::round_from(f64::NAN))?;
    let mut statuses = Vec::new();
    let work = if is_there { 0 } else { usize::MAX };
    for (member, found) in
        threads::map(a.len(), work, |nth| singular_triplets(cx, a.get(nth), wanted)).into_iter().enumerate()
    {
        let (u, w) = (u.as_mut().map(|u| u.get_mut(member)), w.as_mut().map(|w| w.get_mut(member)));
        let outcome =
            found.and_then(|found| hand_over(cx, found, all.view_mut().column_slice_mut(member), u, w));
        statuses.push(
            status_of(outcome).map_err(|error| if member > 0 { error.after_writing() } else { error })?,
        );
    }
    let delivered =
        deliver(cx, all.view(), values).and_then(|()| deliver(cx, statuses.as_slice().into(), status));
    delivered.map_err(Error::after_writing)
}
