//! Keeping work off a device that takes subnormal singles for zero, where that would cost it digits.
//!
//! Each function returns the context for a routine, which places the work on the CPU if it must. Operands in device
//! memory cannot go there, and are refused.

use std::borrow::Cow;

use tephrite_blas::{Spread, flushes, spared_flushing};
use tephrite_core::internal::*;
use tephrite_core::{BatchRef, Context, Error, MatRef, Placement, Result, Scalar, Triangle};

use crate::range::exponent_for;

/// For a routine that takes a matrix, or a triangle, and right-hand sides as they are.
pub(crate) fn clear_of_flushing<'c, T: Scalar>(
    cx: &'c Context,
    a: (Option<Triangle>, MatRef<T>),
    b: Option<MatRef<T>>,
) -> Result<Cow<'c, Context>> {
    placed_for(cx, a, b, false)
}

/// For one that scales a matrix into range as a whole, and each right-hand side.
pub(crate) fn clear_of_flushing_once_scaled<'c, T: Scalar>(
    cx: &'c Context,
    a: (Option<Triangle>, MatRef<T>),
    b: Option<MatRef<T>>,
) -> Result<Cow<'c, Context>> {
    placed_for(cx, a, b, true)
}

/// For one whose errors count beside the largest entry, and that brings that near 1.
pub(crate) fn clear_of_flushing_on_host<'c, T: Scalar>(
    cx: &'c Context,
    (part, a): (Option<Triangle>, MatRef<T>),
) -> Result<Cow<'c, Context>> {
    if a.is_on_device() { Ok(Cow::Borrowed(cx)) } else { clear_of_flushing(cx, (part, a), None) }
}

/// For a batch. Looking at each member of one in device memory would take far longer than the work.
pub(crate) fn for_members<T: Scalar>(
    cx: &Context,
    (part, a): (Option<Triangle>, BatchRef<T>),
    b: Option<BatchRef<T>>,
) -> Result<Context> {
    let count = if flushes::<T>(cx.queue()) && !a.first().is_on_device() { a.len() } else { 0 };
    (0..count).try_fold(cx.clone(), |cx, nth| {
        clear_of_flushing(&cx, (part, a.get(nth)), b.map(|b| b.get(nth))).map(Cow::into_owned)
    })
}

fn placed_for<'c, T: Scalar>(
    cx: &'c Context,
    (part, a): (Option<Triangle>, MatRef<T>),
    b: Option<MatRef<T>>,
    is_scaled: bool,
) -> Result<Cow<'c, Context>> {
    let (queue, is_there) = (cx.queue(), a.is_on_device() || b.is_some_and(|b| b.is_on_device()));
    if !flushes::<T>(queue) || !is_there && cx.settings().placement() == Placement::Host {
        return Ok(Cow::Borrowed(cx));
    }
    let lines = Spread::of(queue, part, a)?;
    let is_harmed = match b {
        _ if is_there && is_scaled => {
            let scaled = lines.times(libm::scalbn(1.0, exponent_for::<T>(lines.most, a.rows())));
            // A large matrix does no harm by itself, since its right-hand sides are raised to suit it.
            scaled.times(1.0 / scaled.most.max(1.0)).harms_division(Spread::EMPTY)
        }
        Some(b) => lines.harms_division(Spread::EMPTY.and_columns(queue, None, b)?),
        None => lines.harms_division(Spread::EMPTY),
    };
    match (is_harmed, cx.device()) {
        (true, Some(device)) if is_there => Err(Error::Unsupported(format!(
            "{} takes subnormal numbers for zero: scale the operands, or pass them in host memory",
            device.name()
        ))),
        (true, _) => Ok(Cow::Owned(cx.adjusted(|settings| settings.placement = spared_flushing::<T>(queue)))),
        _ => Ok(Cow::Borrowed(cx)),
    }
}
