//! The eigenvalues and vectors of many small Hermitian matrices.

use std::sync::Mutex;

use tephrite_core::internal::*;
use tephrite_core::{BatchMut, Context, Error, MatMut, Matrix, Real, Result, Scalar, Triangle, ensure_shape};

use super::members::Members;
use super::results::DeviceResult;
use super::shares::{Job, changing, share_of};
use super::{ensure_statuses, kernels_for};
use crate::Wanted;
use crate::flushing::for_members;
use crate::lapack::heevd;

/// The status from [`heev`] or [`gesvd`](super::gesvd) of a member with an infinity or a NaN. Its values are NaN.
pub const NOT_FINITE: u32 = 1;
/// The status from [`heev`] or [`gesvd`](super::gesvd) of a member with a value beyond the range of its precision.
pub const OUT_OF_RANGE: u32 = 2;
/// The status from [`heev`] or [`gesvd`](super::gesvd) of a member on which the iteration did not settle. No such matrix is known.
pub const NOT_CONVERGED: u32 = 3;

/// One matrix alone beats a work-group for each, unless there is one for every so many rows.
pub(super) const ROWS_FOR_EACH_MEMBER: usize = 64;

/// Finds all eigenvalues of each real symmetric or complex Hermitian matrix, from one triangle.
///
/// `values` has a column for each matrix, which they fill in rising order. With `wants_vectors`, those overwrite the
/// matrix, and otherwise all of it becomes arbitrary. Each status becomes zero, or says why that member has no result.
pub fn heev<'a, T: Scalar>(
    cx: &Context,
    wants_vectors: bool,
    triangle: Triangle,
    a: impl Into<BatchMut<'a, T>>,
    values: impl Into<MatMut<'a, T::Real>>,
    status: impl Into<MatMut<'a, u32>>,
) -> Result<()> {
    let (mut a, mut values, mut status) = (a.into(), values.into(), status.into());
    let (order, count) = (a.shape().0, a.len());
    ensure_statuses(cx, a.view(), status.view())?;
    ensure_shape!(
        values.shape() == (order, count),
        "{a:?} has {order} x {count} eigenvalues, not {values:?}"
    );
    cx.queue().ensure_reachable(values.view())?;
    let cx = &for_members(cx, (Some(triangle), a.view()), None)?;
    Job::new(a.view(), if wants_vectors { 12.0 } else { 3.0 }, 0).in_shares::<T>(
        cx,
        |cx, goes_there, members| {
            let (values, status) =
                (values.part_mut(.., members.clone()), status.part_mut(members.clone(), ..));
            changing(cx, (share_of(&mut a, &members), goes_there), |a| {
                let gains = order <= ROWS_FOR_EACH_MEMBER * a.len();
                let engine = kernels_for(cx, a.view())
                    .filter(|engine| gains && order <= engine.batched_spectral_order::<T>());
                let Some(engine) = engine else {
                    return one_by_one(cx, wants_vectors, triangle, a, values, status);
                };
                let (mut values, mut status) =
                    (DeviceResult::new(cx, values)?, DeviceResult::new(cx, status)?);
                engine.batched_eigen((triangle, a), wants_vectors, values.view_mut(), status.view_mut())?;
                values.deliver(cx).and_then(|()| status.deliver(cx))
            })
        },
    )
}

fn one_by_one<T: Scalar>(
    cx: &Context,
    wants_vectors: bool,
    triangle: Triangle,
    a: BatchMut<T>,
    values: MatMut<T::Real>,
    status: MatMut<u32>,
) -> Result<()> {
    let all = Mutex::new(Matrix::zeros(values.rows(), values.cols())?);
    Members(cx).each(a, None, status, &|member, a, _| {
        let mut own = vec![T::Real::round_from(f64::NAN); a.rows()];
        let found = heevd(cx, &Wanted::all(wants_vectors), triangle, a, &mut own, &Default::default());
        let status = status_of(found.map(drop))?;
        all.lock().expect("no member panics").view_mut().column_slice_mut(member).copy_from_slice(&own);
        Ok(status)
    })?;
    crate::host_matrix::deliver(cx, all.into_inner().expect("no member panics").view(), values)
}

/// The status of a member that was solved by itself.
pub(super) fn status_of(outcome: Result<()>) -> Result<u32> {
    match outcome {
        Err(Error::NotFinite) => Ok(NOT_FINITE),
        Err(Error::Overflow) => Ok(OUT_OF_RANGE),
        other => other.map(|()| 0),
    }
}
