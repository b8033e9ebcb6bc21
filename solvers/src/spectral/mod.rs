//! What the eigensolver and the SVD share: all steps from a band to its values and vectors.

mod chase;
mod divide;
mod merge;
mod singular_merge;

use tephrite_blas::matcopy::convert;
use tephrite_blas::{Fold, fold_rows};
use tephrite_core::internal::*;
use tephrite_core::{Context, DeviceMatrix, Error, MatMut, MatRef, Real, Result, Scalar};

pub(crate) use self::chase::{Band, back_to_band};
use crate::range::shift;
use crate::site::Site;

/// Between these powers of two, the largest entry leaves room for the squares in a reflector, even in single precision.
const SAFE_EXPONENTS: std::ops::RangeInclusive<i32> = -10..=30;

/// Multiplies a finite matrix by the power of two that this returns, if its largest entry is far from 1.
pub(crate) fn bring_near_one<T: Scalar>(site: Site, a: MatMut<T>) -> Result<i32> {
    let largest = Fold::Largest.all(&fold_rows(site.queue, Fold::Largest, None, a.view().t(), None)?);
    if !largest.is_finite() {
        return Err(Error::Overflow);
    }
    let is_safe = largest == 0.0 || SAFE_EXPONENTS.contains(&libm::ilogb(largest));
    let exponent = if is_safe { 0 } else { -libm::ilogb(largest) };
    shift(site.queue, None, a, exponent).map(|()| exponent)
}

/// The values of a matrix, given those that it has after a multiplication by two to the `exponent`.
pub(crate) fn unscaled<R: Real>(values: impl IntoIterator<Item = f64>, exponent: i32) -> Vec<R> {
    values.into_iter().map(|value| R::round_from(libm::scalbn(value, -exponent))).collect()
}

pub(crate) fn ensure_values_in_range<R: Real>(values: &[R]) -> Result<()> {
    if values.iter().all(|&value| value.into().is_finite()) { Ok(()) } else { Err(Error::Overflow) }
}

/// The width of the band that a matrix of this order is reduced to.
pub(crate) fn band_width<T: Scalar>(site: Site, order: usize) -> usize {
    site.engine.map_or(tephrite_host::WIDEST_BAND.min(order), |engine| engine.band_width::<T>())
}

/// How many of the `count` columns that it takes to reach the band have their updates made together.
pub(crate) fn held_columns(cx: &Context, site: Site, count: usize, width: usize) -> Result<usize> {
    let most = site.engine.map_or(128, |engine| engine.gpu.profile().blocks.reflectors.1);
    let held = cx.settings().forced_width()?.unwrap_or(((count + width) / 16).min(most));
    Ok(held.clamp(1, count).next_multiple_of(width))
}

/// A copy at the site of real vectors in any memory.
pub(crate) fn widened<T: Scalar>(site: Site, real: MatRef<T::Real>) -> Result<DeviceMatrix<T>> {
    let mut vectors = site.scratch(real.rows(), real.cols())?;
    site.reading(real, |real| convert(site.queue, real, &mut vectors)).map(|()| vectors)
}
