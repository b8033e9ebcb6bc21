//! Copying, scaling and adding vectors.

use tephrite_core::{Queue, Result, Scalar, VecMut, VecRef};

use super::map::{Map, engine_for_pair};
use crate::Engine;
use crate::vectors::{Vector, ensure_numbers};

/// `y = x`.
pub fn copy<'a, T: Scalar>(
    queue: &Queue,
    x: impl Into<VecRef<'a, T>>,
    y: impl Into<VecMut<'a, T>>,
) -> Result<()> {
    let (x, y) = (x.into(), y.into());
    engine_for_pair(queue, x, y.view())?.map(Map::Move, x.into(), y)
}

/// Exchanges the elements of two vectors.
pub fn swap<'a, T: Scalar>(
    queue: &Queue,
    x: impl Into<VecMut<'a, T>>,
    y: impl Into<VecMut<'a, T>>,
) -> Result<()> {
    let (x, y) = (x.into(), y.into());
    engine_for_pair(queue, x.view(), y.view())?.map(Map::Move, x.into(), y)
}

/// `x = alpha x`. As in the reference BLAS, a NaN survives `alpha = 0`.
pub fn scal<'a, T: Scalar>(queue: &Queue, alpha: T, x: impl Into<VecMut<'a, T>>) -> Result<()> {
    let x = x.into();
    let engine = Engine::holding(queue, &[x.view().as_column()])?;
    if alpha == T::ONE {
        return Ok(());
    }
    engine.map(Map::Combine { alpha: T::ZERO, beta: Some(alpha) }, Vector::Absent, x)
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
    let engine = engine_for_pair(queue, x, y.view())?;
    if alpha == T::ZERO {
        return engine.scale_vector(beta, y);
    }
    engine.map(Map::Combine { alpha, beta: (beta != T::ZERO).then_some(beta) }, x.into(), y)
}

/// [`axpby`] with `alpha` and `beta` on the device, as the two elements of `factors`. An iteration can thus keep its
/// scalars there, and never wait for them.
pub fn axpby_from<'a, T: Scalar>(
    queue: &Queue,
    factors: impl Into<VecRef<'a, T>>,
    x: impl Into<VecRef<'a, T>>,
    y: impl Into<VecMut<'a, T>>,
) -> Result<()> {
    let (factors, x, y) = (factors.into(), x.into(), y.into());
    ensure_numbers(queue, "the factors", factors, 2)?;
    engine_for_pair(queue, x, y.view())?.map(Map::CombineFrom(factors), x.into(), y)
}
