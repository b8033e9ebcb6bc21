//! LAPACK's drivers. The solvers write nothing before they have succeeded, or else say that they have.

mod cholesky;
mod eigen;
mod ldl;
mod lu;
mod mixed;
mod qr;
mod svd;
mod triangular;
mod workspace;

use tephrite::{Context, Error, MatMut, Result, Scalar, blas};
use tephrite_blas::take_over;
use tephrite_core::internal::*;
use tephrite_core::placement::Work;

use crate::arguments::{Bad, Checked, Integers};
use crate::dispatch::{Call, Run};
use crate::process::say;

/// The `info` of a call that failed and cannot be made again. It is no parameter's position.
pub const FAILED: i64 = -1000;

/// Checks the arguments by `describe`, which returns the work and the call, and has both report through `info`.
///
/// # Safety
/// `info` must be writable until the call has been made.
#[inline]
unsafe fn driver<F: Run<()>>(
    info: Integers,
    describe: impl FnOnce() -> Checked<(Work, F)>,
) -> Checked<Call<impl Run<()>>> {
    // SAFETY: as the caller promises.
    let report = move |value| unsafe { info.set(0, value) };
    let (work, mut run) = describe().inspect_err(|Bad(position)| report(-(*position as i64)))?;
    // A later step cannot hand the call to the host's library once an earlier one has written.
    let finishing = |cx: &Context| cx.adjusted(|settings| settings.must_finish = true);
    Ok(Call::new(Some(work)).of(move |cx| info_of(cx, run(&finishing(cx))).map(report)))
}

/// It is an error only if the host can still make the call.
fn info_of(cx: &Context, outcome: Result<()>) -> Result<i64> {
    match outcome {
        // LAPACK does not look at its results.
        Ok(()) | Err(Error::Overflow) => Ok(0),
        Err(
            Error::Singular { column, .. }
            | Error::NotPositiveDefinite { column, .. }
            | Error::RankDeficient { index: column, .. },
        ) => Ok(column as i64 + 1),
        // Only `?gesdd` lets it get here, and blames its matrix.
        Err(Error::NotFinite) => Ok(-4),
        Err(error) if cx.device().is_none() || matches!(error, Error::PartlyOverwritten(_)) => {
            say(format_args!("error: {error}; info is {FAILED}"));
            if let Error::PartlyOverwritten(cause) = error {
                take_over(cx.queue(), &cause);
            }
            Ok(FAILED)
        }
        Err(error) => Err(error),
    }
}

/// For arguments that LAPACK lets turn into infinities and NaN: the host's library does so if it can, and else we do.
fn no_number<T: Scalar>(cx: &Context, result: MatMut<T>) -> Result<()> {
    if cx.device().is_some() {
        return Err(Error::Unsupported(
            "the host's library gives these arguments a meaning of its own".into(),
        ));
    }
    let nan = T::from_f64(f64::NAN, f64::NAN);
    blas::laset(cx.queue(), None, nan, nan, result)
}

/// The caller's `tau` or singular values.
///
/// # Safety
/// There must be so many, and nothing else may use them meanwhile.
unsafe fn list<'a, T>(first: *mut T, len: usize) -> &'a mut [T] {
    // SAFETY: as the caller promises. With none, the address may be null.
    if len == 0 { &mut [] } else { unsafe { std::slice::from_raw_parts_mut(first, len) } }
}

/// Factoring a matrix of order `n` with `share` of LU's arithmetic, and `nrhs` solves after that.
#[inline]
fn factoring<T: Scalar>(share: f64, n: usize, nrhs: usize) -> Work {
    Work::factorization::<T>((n, n), share).then(solving::<T>(n, nrhs)).streaming(n)
}

/// `nrhs` solves with factors of order `n`.
#[inline]
fn solving<T: Scalar>(n: usize, nrhs: usize) -> Work {
    Work::product::<T>(n, nrhs, n)
}
