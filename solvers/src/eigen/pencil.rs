//! The generalized problems, which Cholesky's `B = L L'` turns into ordinary ones.

use tephrite_blas::level3::trmm;
use tephrite_blas::trsm;
use tephrite_core::Triangle::{Lower, Upper};
use tephrite_core::internal::*;
use tephrite_core::placement::Work;
use tephrite_core::{
    Context, DeviceMatrix, Diagonal, Error, MatRef, Result, Scalar, Side, Triangle, ensure_shape,
};

use super::Wanted;
use super::driver::{Pairs, diagonalise, written_out};
use crate::flushing::{clear_of_flushing_on_host, clear_of_flushing_once_scaled};
use crate::inverse::mirror_lower;
use crate::lapack::potrf;
use crate::range::{bring_in, ensure_in_range, shift};
use crate::site::{Site, any_on_device};

/// The form of a generalized problem, in which `A` is Hermitian and `B` positive definite.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Pencil {
    /// `A x = λ B x`, LAPACK's type 1. The vectors have `X' B X = I`.
    #[default]
    AOverB,
    /// `A B x = λ x`, type 2. The vectors have `X' B X = I`.
    ATimesB,
    /// `B A x = λ x`, type 3. The vectors have `X' inv(B) X = I`.
    BTimesA,
}

impl TryFrom<i64> for Pencil {
    type Error = Error;

    /// From LAPACK's number of the type.
    fn try_from(number: i64) -> Result<Self> {
        match number {
            1 => Ok(Self::AOverB),
            2 => Ok(Self::ATimesB),
            3 => Ok(Self::BTimesA),
            _ => Err(Error::InvalidArgument(format!(
                "the type of a generalized problem is 1, 2 or 3, not {number}"
            ))),
        }
    }
}

/// Of matrices in any memory, which stay as they are. It also returns a matrix whose lower triangle is `L`.
pub(super) fn generalized_pairs<T: Scalar>(
    cx: &Context,
    (pencil, triangle): (Pencil, Triangle),
    [a, b]: [MatRef<T>; 2],
    wanted: &Wanted,
) -> Result<(Pairs<T>, DeviceMatrix<T>)> {
    wanted.check(a)?;
    ensure_shape!(a.shape() == b.shape(), "A and B must have one shape, but are {a:?} and {b:?}");
    let cx = &clear_of_flushing_on_host(cx, (Some(triangle), a))?;
    let cx = &clear_of_flushing_once_scaled(cx, (Some(triangle), b), None)?;
    let (order, is_on_device) = (a.rows(), any_on_device(cx, &[a, b])?);
    let work = Work::generalized_eigen::<T>(order, wanted.most_vectors(order)).on_device(is_on_device);
    let solve = |site: Site| {
        let (cx, queue) = (&site.context(cx), site.queue);
        let (mut c, mut l) = (written_out(cx, site, triangle, a)?, written_out(cx, site, triangle, b)?);
        let of_a = bring_in(queue, None, c.view_mut())?.exponent;
        let of_b = bring_in(queue, None, l.view_mut())?.exponent;
        potrf(&cx.stage(0.0..0.03), Lower, &mut l, &Default::default())?;

        let (lower, upper) = ((Lower, l.view()), (Upper, l.view().adjoint()));
        let divide = |side, (triangle, l), x: &mut DeviceMatrix<T>| {
            trsm(queue, side, triangle, Diagonal::NonUnit, T::ONE, l, x)
        };
        let multiply = |side, (triangle, l), x: &mut DeviceMatrix<T>| {
            trmm(queue, side, triangle, Diagonal::NonUnit, T::ONE, l, x)
        };
        let exponent = if pencil == Pencil::AOverB {
            divide(Side::Left, lower, &mut c).and_then(|()| divide(Side::Right, upper, &mut c))?;
            of_a - of_b
        } else {
            multiply(Side::Left, upper, &mut c).and_then(|()| multiply(Side::Right, lower, &mut c))?;
            of_a + of_b
        };
        mirror_lower(cx, c.view_mut(), true)?;

        let mut pairs = diagonalise(&cx.stage(0.15..1.0), site, c, exponent, wanted)?;
        if let Some(x) = &mut pairs.vectors {
            let exponent = match pencil {
                Pencil::BTimesA => multiply(Side::Left, lower, x).map(|()| -of_b / 2)?,
                _ => divide(Side::Left, upper, x).map(|()| of_b / 2)?,
            };
            shift(queue, None, x.view_mut(), exponent)?;
            ensure_in_range(queue, None, x.view(), || Ok(true))?;
        }
        shift(queue, Some(Lower), l.view_mut(), -of_b / 2).map(|()| (pairs, l))
    };
    Site::run::<T, _>(cx, work, |site| solve(site).map_err(Error::in_a_copy))
}
