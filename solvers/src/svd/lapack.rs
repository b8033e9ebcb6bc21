//! LAPACK's SVD, into the caller's matrices.

use tephrite_core::internal::*;
use tephrite_core::{Context, Error, MatMut, MatRef, Result, Scalar, SvdOptions, ensure_shape};

use super::{SingularVectors, Triplets, singular_triplets};
use crate::host_matrix::deliver;

/// Finds the falling singular values of a matrix of any shape, and those of `U` and `V^H` that are given room.
///
/// `values` needs room for the smaller dimension. `u` has that many columns or is square, and `vh` has that many rows
/// or is square. `A` stays as it is, and so does all else after [`Error::NotFinite`] or [`Error::Overflow`].
#[doc(alias = "gesdd")]
pub fn gesvd<'a, T: Scalar>(
    cx: &Context,
    a: impl Into<MatRef<'a, T>>,
    values: &mut [T::Real],
    u: Option<MatMut<'_, T>>,
    vh: Option<MatMut<'_, T>>,
    options: &SvdOptions,
) -> Result<()> {
    let (cx, a, w) = (&cx.for_call(options)?, a.into(), vh.map(MatMut::t));
    let count = a.rows().min(a.cols());
    ensure_shape!(
        values.len() >= count,
        "{a:?} has {count} singular values, but there is room for {}",
        values.len()
    );
    u.iter()
        .map(MatMut::view)
        .chain(w.iter().map(MatMut::view))
        .try_for_each(|side| cx.queue().ensure_reachable(side))?;
    let wanted = wanted_by(a.shape(), [u.as_ref().map(MatMut::shape), w.as_ref().map(MatMut::shape)])?;
    hand_over(cx, singular_triplets(cx, a, wanted)?, values, u, w)
}

/// The vectors that matrices `U` and `W` of these shapes have room for.
pub(crate) fn wanted_by(
    (rows, cols): (usize, usize),
    rooms: [Option<(usize, usize)>; 2],
) -> Result<[SingularVectors; 2]> {
    let count = rows.min(cols);
    let wanted = |room, length, name| match room {
        None => Ok(SingularVectors::None),
        Some(shape) if shape == (length, count) => Ok(SingularVectors::Thin),
        Some(shape) if shape == (length, length) => Ok(SingularVectors::Full),
        Some((found, vectors)) => Err(Error::Shape(format!(
            "a {rows} x {cols} matrix has {count} or {length} {name} singular vectors of length {length}, not {vectors} of \
             length {found}"
        ))),
    };
    Ok([wanted(rooms[0], rows, "left")?, wanted(rooms[1], cols, "right")?])
}

pub(crate) fn hand_over<T: Scalar>(
    cx: &Context,
    found: Triplets<T>,
    values: &mut [T::Real],
    u: Option<MatMut<T>>,
    w: Option<MatMut<T>>,
) -> Result<()> {
    let has_u = u.is_some();
    found.sides[0].as_ref().zip(u).map_or(Ok(()), |(from, to)| deliver(cx, from.view(), to))?;
    let of_w = found.sides[1].as_ref().zip(w).map_or(Ok(()), |(from, to)| deliver(cx, from.view(), to));
    of_w.map_err(|error| if has_u { error.after_writing() } else { error })?;
    values[..found.values.len()].copy_from_slice(&found.values);
    Ok(())
}
