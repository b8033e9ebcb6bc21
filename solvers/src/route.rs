//! Deciding between the CPU and the device, and bringing operands to where the work is.

use tephrite_blas::{Engine, NarrowLu};
use tephrite_core::{Context, DeviceMatrix, MatMut, MatRef, Result, Scalar, ensure_shape};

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

/// Whether panels are to be factored on the device.
pub(crate) fn panels_on_device<T: Scalar>(engine: &Engine, settings: &Settings) -> bool {
    // Only NVIDIA's data-centre chips run FP64 at half the FP32 rate, and the others at a 64th.
    let is_fast =
        !T::PRECISION.is_double() || matches!(engine.gpu.device().compute_capability(), Some((8..=10, 0)));
    match settings.panel {
        Panel::Auto => is_fast && NarrowLu::<T>::is_fast_on(engine),
        chosen => chosen == Panel::Gpu,
    }
}

/// Calls `solve` with the factors and the right-hand sides in one memory, and leaves the solution in `b`.
pub(crate) fn solve_together<T: Scalar>(
    cx: &Context,
    factors: MatRef<T>,
    mut b: MatMut<T>,
    solve: impl FnOnce(MatRef<T>, MatMut<T>) -> Result<()>,
) -> Result<()> {
    let queue = cx.queue();
    queue.ensure_reachable(factors)?;
    queue.ensure_reachable(b.view())?;
    if b.is_empty() {
        return Ok(());
    }
    // Uploading the factors takes as long as the CPU needs for some tens of right-hand sides.
    let repays_upload = b.cols() >= 64 && b.rows() >= 512;
    let on_device = factors.is_on_device()
        || b.is_on_device()
        || Engine::of::<T>(queue).is_some_and(|engine| repays_upload || engine.gpu.is_cpu());
    let upload = |matrix: MatRef<T>| {
        (on_device && !matrix.is_on_device()).then(|| DeviceMatrix::copy_of(cx, matrix)).transpose()
    };
    let (uploaded_factors, uploaded_b) = (upload(factors)?, upload(b.view())?);
    let factors = uploaded_factors.as_ref().map_or(factors, DeviceMatrix::view);
    match uploaded_b {
        Some(mut x) => solve(factors, x.view_mut()).and_then(|()| queue.copy(&x, &mut b))?,
        None => solve(factors, b)?,
    }
    queue.finish()
}

pub(crate) fn ensure_square<T: Scalar>(a: MatRef<T>) -> Result<()> {
    ensure_shape!(a.rows() == a.cols(), "the matrix must be square, not {} x {}", a.rows(), a.cols());
    Ok(())
}

pub(crate) fn ensure_system<T: Scalar>(a: MatRef<T>, b: MatRef<T>) -> Result<()> {
    ensure_square(a)?;
    ensure_shape!(
        a.rows() == b.rows(),
        "the matrix has {} rows, but the right-hand side has {}",
        a.rows(),
        b.rows()
    );
    Ok(())
}
