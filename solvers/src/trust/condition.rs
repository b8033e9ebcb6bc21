//! Condition estimates.

use tephrite_blas::matcopy::{Norm, omatcopy};
use tephrite_core::internal::*;
use tephrite_core::{Context, Error, MatMut, MatRef, Op, Real, Result, Scalar, Triangle};

use super::estimate::estimate_norms;
use crate::checks::{ensure_square, ensure_system_of};
use crate::factors::Factors;
use crate::host_matrix::host_copy;
use crate::system::System;

/// Estimates the reciprocal of the condition number of `A`, given what [`getrf`](crate::lapack::getrf) made of it.
///
/// `norm` is `One` or `Infinity`, and `norm_of_a` is that norm of `A` itself. See [`Lu::rcond`](crate::Lu::rcond).
pub fn gecon<'a, T: Scalar>(
    cx: &Context,
    norm: Norm,
    factors: impl Into<MatRef<'a, T>>,
    norm_of_a: T::Real,
) -> Result<T::Real> {
    let op = match norm {
        Norm::One => Op::None,
        Norm::Infinity => Op::Adjoint,
        other => {
            return Err(Error::InvalidArgument(format!("the norm must be One or Infinity, not {other:?}")));
        }
    };
    rcond(&Factors::of_lu(cx, factors.into(), &[]), op, norm_of_a.into())
}

/// Estimates the reciprocal of the condition number of `A`, given what [`potrf`](crate::lapack::potrf) made of it,
/// and the [`lanhe`] of `A` itself.
pub fn pocon<'a, T: Scalar>(
    cx: &Context,
    triangle: Triangle,
    factor: impl Into<MatRef<'a, T>>,
    norm_of_a: T::Real,
) -> Result<T::Real> {
    rcond(&Factors::of_cholesky(cx, triangle, factor.into()), Op::None, norm_of_a.into())
}

/// The 1-norm of a Hermitian matrix, which is also its infinity norm, from one triangle.
pub fn lanhe<'a, T: Scalar>(
    cx: &Context,
    triangle: Triangle,
    a: impl Into<MatRef<'a, T>>,
) -> Result<T::Real> {
    let a = a.into();
    ensure_square(a)?;
    System::hermitian(cx, triangle, a).infinity_norm().map(T::Real::round_from)
}

/// `1 / (|B| |inverse of B|)` in the 1-norm, where `B` is `A` or, with any other `op`, its adjoint.
pub(crate) fn rcond<T: Scalar>(factors: &Factors<T>, op: Op, norm: f64) -> Result<T::Real> {
    ensure_system_of(factors.shape(), factors.shape())?;
    if norm < 0.0 {
        return Err(Error::InvalidArgument(format!("a norm cannot be {norm}")));
    }
    let order = factors.shape().0;
    if order == 0 || norm.is_nan() {
        return Ok(T::Real::round_from(if order == 0 { 1.0 } else { norm }));
    }
    if norm == 0.0 || norm.is_infinite() || factors.first_zero_pivot()?.is_some() {
        return Ok(T::Real::ZERO);
    }
    // Pivots do not change the norm. Vectors of this size keep the solves in range at any size of A.
    let (unpivoted, size) =
        (Factors { pivots: factors.pivots.map(|_| &[][..]), ..factors.clone() }, norm.sqrt());
    let solve = |asked: Op, mut x: MatMut<T>| {
        omatcopy(factors.cx.queue(), T::from_f64(size, 0.0), &host_copy(factors.cx, x.view())?, &mut x)?;
        unpivoted.solve(if (asked == Op::None) == (op == Op::None) { Op::None } else { Op::Adjoint }, x)
    };
    Ok(T::Real::round_from(1.0 / (estimate_norms(order, 1, solve).map_err(Error::in_a_copy)?[0] * size)))
}
