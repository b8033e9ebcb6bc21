//! Copying, scaling and adding vectors.

use tephrite_core::{Queue, Result, Scalar, VecMut, VecRef};

use super::map::{Map, scale_beside};
use crate::items::Items;
use crate::vectors::{Vector, ensure_numbers, ensure_same_length};

/// `y = x`.
pub fn copy<'a, T: Scalar>(
    queue: &Queue,
    x: impl Into<VecRef<'a, T>>,
    y: impl Into<VecMut<'a, T>>,
) -> Result<()> {
    Map::Move.apply(queue, Vector::Read(x.into()), y.into())
}

/// Exchanges the elements of two vectors.
pub fn swap<'a, T: Scalar>(
    queue: &Queue,
    x: impl Into<VecMut<'a, T>>,
    y: impl Into<VecMut<'a, T>>,
) -> Result<()> {
    Map::Move.apply(queue, Vector::Written(x.into()), y.into())
}

/// `x = alpha x`. As in the reference BLAS, a NaN survives `alpha = 0`.
pub fn scal<'a, T: Scalar>(queue: &Queue, alpha: T, x: impl Into<VecMut<'a, T>>) -> Result<()> {
    if alpha == T::ONE {
        return scale_beside(queue, &[], alpha, x.into());
    }
    Map::Combine { alpha: T::ZERO, beta: Some(alpha) }.apply(queue, Vector::Absent, x.into())
}

/// [`scal`] with a real factor: `csscal` and `zdscal`.
pub fn scal_real<'a, T: Scalar>(queue: &Queue, alpha: T::Real, x: impl Into<VecMut<'a, T>>) -> Result<()> {
    scal(queue, T::from_real(alpha), x)
}

/// `y += alpha x`. With `alpha = 0`, `x` is not read.
pub fn axpy<'a, T: Scalar>(
    queue: &Queue,
    alpha: T,
    x: impl Into<VecRef<'a, T>>,
    y: impl Into<VecMut<'a, T>>,
) -> Result<()> {
    axpby(queue, alpha, x, T::ONE, y)
}

/// `y = alpha x + beta y`. A vector whose factor is zero is not read.
pub fn axpby<'a, T: Scalar>(
    queue: &Queue,
    alpha: T,
    x: impl Into<VecRef<'a, T>>,
    beta: T,
    y: impl Into<VecMut<'a, T>>,
) -> Result<()> {
    let (x, y) = (x.into(), y.into());
    if alpha == T::ZERO {
        return ensure_same_length(x, y.view()).and_then(|()| scale_beside(queue, &[x.as_column()], beta, y));
    }
    Map::Combine { alpha, beta: (beta != T::ZERO).then_some(beta) }.apply(queue, x.into(), y)
}

/// [`axpby`] with `alpha` and `beta` as the two elements of `factors`. An iteration can thus keep its scalars on
/// the device, and never wait for them.
pub fn axpby_from<'a, T: Scalar>(
    queue: &Queue,
    factors: impl Into<VecRef<'a, T>>,
    x: impl Into<VecRef<'a, T>>,
    y: impl Into<VecMut<'a, T>>,
) -> Result<()> {
    let (factors, x, y) = (factors.into(), x.into(), y.into());
    ensure_numbers(queue, ("the factors", 2), factors, y.view())?;
    if factors.as_column().is_on_device() {
        return Map::CombineFrom(factors).apply(queue, x.into(), y);
    }
    let factors = Items::waiting_for(factors)?;
    axpby(queue, factors.get(0), x, factors.get(1), y)
}
