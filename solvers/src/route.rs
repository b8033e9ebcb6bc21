//! Deciding between the CPU and the device, by speed and by room.

use tephrite_blas::{Engine, NarrowLu};
use tephrite_core::internal::*;
use tephrite_core::{Context, Error, MatRef, Result, Scalar};

use crate::Panel;
use crate::options::Settings;

/// Whether the device is to factor `a`. Below `least_order`, the CPU is done before the device would be.
pub(crate) fn factors_on_device<T: Scalar>(
    cx: &Context,
    a: MatRef<T>,
    settings: &Settings,
    least_order: usize,
) -> Result<bool> {
    cx.queue().ensure_reachable(a)?;
    let forced = settings.forced_width()?.is_some() || settings.panel != Panel::Auto;
    let Some(engine) = Engine::of::<T>(cx.queue()).filter(|_| !a.is_empty()) else { return Ok(false) };
    let least_order = if T::PRECISION.is_complex() { least_order * 2 / 3 } else { least_order };
    Ok(a.is_on_device() || forced || engine.gpu.is_cpu() || a.rows().min(a.cols()) >= least_order)
}

/// Only NVIDIA's data-centre chips are known to run FP64 at half the FP32 rate. Its others run it at a 64th.
pub(crate) fn has_fast_fp64(engine: &Engine) -> bool {
    matches!(engine.gpu.device().compute_capability(), Some((8..=10, 0)))
}

/// Whether panels are to be factored on the device.
pub(crate) fn panels_on_device<T: Scalar>(engine: &Engine, settings: &Settings) -> bool {
    let is_fast = !T::PRECISION.is_double() || has_fast_fp64(engine);
    match settings.panel {
        Panel::Auto => is_fast && NarrowLu::<T>::is_fast_on(engine),
        chosen => chosen == Panel::Gpu,
    }
}

/// Uploading factors of this many rows takes as long as the CPU needs to apply them to some tens of columns.
pub(crate) fn repays_upload(rows: usize, cols: usize) -> bool {
    cols >= 64 && rows >= 512
}

/// How many columns of this height a solver may plan to put on the device.
pub(crate) fn columns_with_room<T>(cx: &Context, rows: usize) -> usize {
    (cx.plannable_device_bytes() / (rows * size_of::<T>()).max(1) as u64) as usize
}

/// `None` in place of the error that memory has run out.
pub(crate) fn if_room<V>(result: Result<V>) -> Result<Option<V>> {
    match result {
        Err(Error::OutOfMemory { .. }) => Ok(None),
        other => other.map(Some),
    }
}
