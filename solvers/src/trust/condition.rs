//! Condition estimates.

use tephrite_blas::matcopy::Norm;
use tephrite_core::internal::*;
use tephrite_core::{Context, Error, MatMut, MatRef, Op, Real, Result, Scalar, Triangle};

use super::estimate::estimate_norms;
use crate::Factorization;
use crate::checks::{ensure_square, ensure_system_of};
use crate::factors::{Factors, Kind};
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
    Factors::new(Kind::Lu(&[]), factors.into()).rcond(cx, op, norm_of_a.into()).map(T::Real::round_from)
}

/// Estimates the reciprocal of the condition number of `A`, given what [`potrf`](crate::lapack::potrf) made of it,
/// and the [`lanhe`] of `A` itself.
pub fn pocon<'a, T: Scalar>(
    cx: &Context,
    triangle: Triangle,
    factor: impl Into<MatRef<'a, T>>,
    norm_of_a: T::Real,
) -> Result<T::Real> {
    Factors::of_cholesky(triangle, factor.into())
        .rcond(cx, Op::None, norm_of_a.into())
        .map(T::Real::round_from)
}

/// Estimates the reciprocal of the condition number of a triangle in the 1-norm, such as the `R` of QR.
pub fn trcon<'a, T: Scalar>(
    cx: &Context,
    triangle: Triangle,
    a: impl Into<MatRef<'a, T>>,
) -> Result<T::Real> {
    let a = a.into();
    ensure_square(a)?;
    Factors::of_triangle(cx, triangle, a)?.rcond_in(cx).map(T::Real::round_from)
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
///
/// `divide` solves with `A` or its adjoint, for columns in host memory.
pub(crate) fn rcond<T: Scalar>(
    shape: (usize, usize),
    norm: f64,
    op: Op,
    divide: &dyn Fn(Op, MatMut<T>) -> Result<()>,
) -> Result<f64> {
    ensure_system_of(shape, shape)?;
    if norm < 0.0 {
        return Err(Error::InvalidArgument(format!("a norm cannot be {norm}")));
    }
    if shape.0 == 0 || norm.is_nan() {
        return Ok(if shape.0 == 0 { 1.0 } else { norm });
    }
    if norm == 0.0 || norm.is_infinite() {
        return Ok(0.0);
    }
    // Vectors of this size keep the solves in range at any size of A.
    let size = norm.sqrt();
    let solve = |asked, mut x: MatMut<T>| {
        for col in 0..x.cols() {
            x.column_slice_mut(col).iter_mut().for_each(|entry| *entry *= T::from_f64(size, 0.0));
        }
        divide(if (asked == Op::None) == (op == Op::None) { Op::None } else { Op::Adjoint }, x)
    };
    match estimate_norms(shape.0, 1, solve).map_err(Error::in_a_copy) {
        Err(Error::Singular { .. } | Error::RankDeficient { .. }) => Ok(0.0),
        estimates => Ok(1.0 / (estimates?[0] * size)),
    }
}
