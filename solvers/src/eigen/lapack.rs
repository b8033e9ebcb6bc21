//! LAPACK's eigensolvers, in place.

use tephrite_core::internal::*;
use tephrite_core::{Context, EigenOptions, Error, MatMut, Result, Scalar, Triangle, ensure_shape};

use super::driver::{Pairs, eigenpairs};
use super::pencil::generalized_pairs;
use super::{Pencil, Wanted};
use crate::host_matrix::deliver;

/// Finds eigenvalues of a real symmetric or complex Hermitian matrix, from one triangle, and returns how many.
///
/// They go to the start of `values`, in rising order, which needs room for all. Their vectors, if wanted, overwrite the
/// first columns of `A`. Otherwise `A` stays as it is.
pub fn heevd<'a, T: Scalar>(
    cx: &Context,
    wanted: &Wanted,
    triangle: Triangle,
    a: impl Into<MatMut<'a, T>>,
    values: &mut [T::Real],
    options: &EigenOptions,
) -> Result<usize> {
    let (cx, a) = (&cx.for_call(options)?, a.into());
    ensure_room(a.rows(), values)?;
    hand_over(cx, eigenpairs(cx, triangle, a.view(), wanted)?, a, values)
}

/// [`heevd`] for a generalized problem. The triangle of `B` is overwritten with its Cholesky factor.
///
/// A `B` that is not definite is [`Error::NotPositiveDefinite`], and both matrices then stay as they are.
#[expect(clippy::too_many_arguments, reason = "LAPACK's own")]
pub fn hegvd<'a, T: Scalar>(
    cx: &Context,
    pencil: Pencil,
    wanted: &Wanted,
    triangle: Triangle,
    a: impl Into<MatMut<'a, T>>,
    b: impl Into<MatMut<'a, T>>,
    values: &mut [T::Real],
    options: &EigenOptions,
) -> Result<usize> {
    let (cx, a, b) = (&cx.for_call(options)?, a.into(), b.into());
    ensure_room(a.rows(), values)?;
    let (pairs, l) = generalized_pairs(cx, (pencil, triangle), [a.view(), b.view()], wanted)?;
    let factor = if triangle == Triangle::Lower { l.view() } else { l.view().adjoint() };
    cx.queue().copy_triangle(triangle, factor, b).map_err(Error::during_a_copy)?;
    let finished = |count| cx.queue().finish().map(|()| count);
    hand_over(cx, pairs, a, values).and_then(finished).map_err(Error::after_writing)
}

fn ensure_room<R>(order: usize, values: &[R]) -> Result<()> {
    ensure_shape!(
        values.len() >= order,
        "there are {order} eigenvalues, but there is room for {}",
        values.len()
    );
    Ok(())
}

fn hand_over<T: Scalar>(
    cx: &Context,
    pairs: Pairs<T>,
    a: MatMut<T>,
    values: &mut [T::Real],
) -> Result<usize> {
    let count = pairs.values.len();
    pairs.vectors.map_or(Ok(()), |vectors| deliver(cx, vectors.view(), a.part(.., ..count)))?;
    values[..count].copy_from_slice(&pairs.values);
    Ok(count)
}
