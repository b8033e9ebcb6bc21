//! Keeping work off a device that takes subnormal singles for zero, where that would cost it digits.

use tephrite_blas::{Fold, fold_rows};
use tephrite_core::internal::*;
use tephrite_core::{Context, Error, MatRef, Placement, Queue, Result, Scalar, Triangle, notice};

/// Between these sizes, what is flushed from a line or from its reciprocal is less than its rounding error.
const UNHARMED: std::ops::Range<f64> = 1e-29..1e29;

pub(crate) fn flushes<T: Scalar>(queue: &Queue) -> bool {
    !T::PRECISION.is_double() && queue.gpu_for::<T>().is_some_and(|gpu| gpu.flushes::<T>())
}

/// The context for a routine that takes a matrix, or a triangle, and right-hand sides as they are, with no scaling.
///
/// It places the work on the CPU if it must. Operands in device memory cannot go there, and are refused.
pub(crate) fn clear_of_flushing<T: Scalar>(
    cx: &Context,
    (part, a): (Option<Triangle>, MatRef<T>),
    b: Option<MatRef<T>>,
) -> Result<Context> {
    if !flushes::<T>(cx.queue()) {
        return Ok(cx.clone());
    }
    let lines = [Some((part, a)), Some((part.map(Triangle::transposed), a.t())), b.map(|b| (None, b.t()))];
    let is_harmed = |&size: &f64| size > 0.0 && size.is_finite() && !UNHARMED.contains(&size);
    for (part, lines) in lines.into_iter().flatten() {
        if fold_rows(cx.queue(), Fold::Largest, part, lines, None)?.iter().any(is_harmed) {
            let cause = format!(
                "{} takes subnormal numbers for zero",
                cx.device().map_or("", |device| device.name())
            );
            if a.is_on_device() || b.is_some_and(|b| b.is_on_device()) {
                return Err(Error::Unsupported(format!(
                    "{cause}: scale the operands, or pass them in host memory"
                )));
            }
            notice!("{cause}: work near the ends of single precision's range runs on the CPU");
            return Ok(cx.adjusted(|settings| settings.placement = Some(Placement::Host)));
        }
    }
    Ok(cx.clone())
}

/// The same for a routine that does scale its operands, and so can take any in device memory.
pub(crate) fn clear_of_flushing_on_host<T: Scalar>(
    cx: &Context,
    a: MatRef<T>,
    b: Option<MatRef<T>>,
) -> Result<Context> {
    match a.is_on_device() || b.is_some_and(|b| b.is_on_device()) {
        true => Ok(cx.clone()),
        false => clear_of_flushing(cx, (None, a), b),
    }
}
