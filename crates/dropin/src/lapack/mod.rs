//! LAPACK's drivers. The solvers write nothing before they have succeeded, or else say that they have.

mod cholesky;
mod lu;
mod mixed;

use tephrite::{Context, DeviceMatrix, Error, MatMut, MatRef, Scalar};
use tephrite_core::internal::*;

use crate::arguments::{Bad, Checked, Integers};
use crate::cost::Work;
use crate::device;
use crate::dispatch::{Call, Refusal};
use crate::process::{say, variable};

/// The `info` of a call that failed and cannot be made again. It is no parameter's position.
const FAILED: i64 = -1000;

/// A call that is the same on the device and on the CPU, but for the context, and reports through `info`.
struct Driver<F> {
    work: Work,
    info: Integers,
    run: F,
}

/// Checks the arguments by `describe`, which returns the work and the call.
///
/// # Safety
/// `info` must be writable until the call has been made.
#[inline]
unsafe fn driver<F: FnMut(&Context) -> Result<(), Refusal>>(
    info: Integers,
    describe: impl FnOnce() -> Checked<(Work, F)>,
) -> Checked<Driver<F>> {
    // SAFETY: as the caller promises.
    let report = |Bad(position): &Bad| unsafe { info.set(0, -(*position as i64)) };
    describe().inspect_err(report).map(|(work, run)| Driver { work, info, run })
}

impl<F: FnMut(&Context) -> Result<(), Refusal>> Driver<F> {
    fn attempt(&mut self, cx: &Context) -> Result<(), Refusal> {
        let info = match (self.run)(cx) {
            Ok(()) => 0,
            Err(Refusal::Failed(
                Error::Singular { column, .. } | Error::NotPositiveDefinite { column, .. },
            )) => column as i64 + 1,
            Err(Refusal::Failed(error))
                if cx.device().is_none() || matches!(error, Error::PartlyOverwritten(_)) =>
            {
                say(format_args!("error: {error}; info is {FAILED}"));
                if cx.device().is_some() {
                    device::distrust_after(&error);
                }
                FAILED
            }
            Err(refusal) => return Err(refusal),
        };
        // SAFETY: `driver` was promised this.
        unsafe { self.info.set(0, info) };
        Ok(())
    }
}

impl<F: FnMut(&Context) -> Result<(), Refusal>> Call for Driver<F> {
    type Output = ();

    fn work(&self) -> Work {
        self.work
    }

    fn on_device(&mut self, cx: &Context) -> Result<(), Refusal> {
        self.attempt(cx)
    }

    fn on_cpu(mut self) {
        assert!(self.attempt(&Context::host()).is_ok(), "only a device refuses a call");
    }
}

/// The work on a matrix of order `n` that takes `share` of `n^3` multiplications, and `nrhs` solves after that.
#[inline]
fn factoring<T: Scalar>(share: f64, n: usize, nrhs: usize) -> Work {
    let (order, count) = (n as f64, nrhs as f64);
    Work::new::<T>(order * order * (share * order + count), 2.0 * order * (order + count)).factoring(n)
}

/// The work of `nrhs` solves with factors of order `n`.
#[inline]
fn solving<T: Scalar>(n: usize, nrhs: usize) -> Work {
    let (order, count) = (n as f64, nrhs as f64);
    Work::new::<T>(order * order * count, order * (order + 2.0 * count))
}

/// The solvers leave small matrices to the CPU unless a block width is forced, as it must be if the device is.
fn forced_width(cx: &Context, order: usize) -> Option<usize> {
    let is_needed = cx.device().is_some() && order < 512 && variable("TEPHRITE_BLOCK_SIZE").is_empty();
    is_needed.then_some(128)
}

/// An inverse has no out-of-core form, and the host's library should have one that the device cannot hold.
fn ensure_room<T: Scalar>(cx: &Context, order: usize) -> tephrite::Result<()> {
    let bytes = (order * order * size_of::<T>()) as u128;
    match cx.device() {
        Some(device) if bytes + bytes / 4 > cx.available_device_bytes().into() => {
            Err(Error::out_of_memory(bytes, device.name().into()))
        }
        _ => Ok(()),
    }
}

/// Has `solve` work on a copy of `b` on the device, if there is one: it would leave a few columns to the CPU.
fn solve_there<T: Scalar>(
    cx: &Context,
    factors: MatRef<T>,
    b: &mut MatMut<T>,
    solve: impl FnOnce(MatMut<T>) -> tephrite::Result<()>,
) -> tephrite::Result<()> {
    let bytes = factors.rows() * (factors.cols() + b.cols()) * size_of::<T>();
    if b.is_empty() || cx.device().is_none() || bytes as u64 > cx.available_device_bytes() / 2 {
        return solve(b.view_mut());
    }
    let mut x = DeviceMatrix::copy_of(cx, b.view())?;
    // Only the copy can have been overwritten.
    solve(x.view_mut())
        .map_err(|error| if let Error::PartlyOverwritten(cause) = error { *cause } else { error })?;
    cx.queue().copy(&x, b).map_err(Error::after_writing)
}
