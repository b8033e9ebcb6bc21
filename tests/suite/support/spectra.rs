//! What the tests of eigenvalues and of singular values share.

use std::sync::mpsc;

use tephrite::{Context, Error, Matrix, Options, Panel, Real, Result, Scalar, blas};
use tephrite_core::settings::purpose::Hybrid;
use tephrite_testing::{PASS, eps};

use super::*;

pub fn orthonormal<T: Scalar>(rows: usize, cols: usize, seed: u64) -> Matrix<T> {
    let qr =
        tephrite::Qr::factor(&Context::host(), &random_matrix::<T>(rows, cols, seed), &Default::default());
    qr.unwrap().q().unwrap()
}

/// A dense matrix with these singular values, and then zeros.
pub fn with_singular_values<T: Scalar>((rows, cols): (usize, usize), values: &[f64]) -> Matrix<T> {
    let (u, v) = (orthonormal::<T>(rows, values.len(), 5), orthonormal::<T>(cols, values.len(), 6));
    product(
        matrix(rows, values.len(), |row, col| u[(row, col)] * real(values[col])).view(),
        v.view().adjoint(),
    )
}

pub fn product<T: Scalar>(a: tephrite::MatRef<T>, b: tephrite::MatRef<T>) -> Matrix<T> {
    let mut c = filled(a.rows(), b.cols(), T::ZERO);
    blas::gemm(Context::host().queue(), T::ONE, a, b, T::ZERO, &mut c).map(|()| c).unwrap()
}

/// Each target, and on a device also with the CPU's share of the work.
pub fn ways<For: Hybrid>() -> impl Iterator<Item = (&'static Target, Options<For>)> {
    targets().iter().flat_map(|cx| {
        let panels = if cx.device().is_some() { &[Panel::Gpu, Panel::Cpu][..] } else { &[Panel::Auto] };
        panels.iter().map(move |&panel| (cx, Options::default().panel(panel)))
    })
}

pub fn widened<R: Real>(values: &[R]) -> Vec<f64> {
    values.iter().map(|&value| value.into()).collect()
}

#[track_caller]
pub fn assert_values<R: Real>(found: &[R], expected: &[f64], order: usize, size: f64) {
    let bound = PASS * order as f64 * eps::<R>() * size;
    assert_eq!(found.len(), expected.len());
    assert!(
        widened(found).iter().zip(expected).all(|(x, y)| (x - y).abs() <= bound),
        "{found:?} {expected:?}"
    );
}

/// Powers of two that take entries up to 1 near overflow, near underflow, and among the subnormal numbers.
pub fn extreme_scales<T: Scalar>() -> [f64; 3] {
    let least: f64 = T::Real::MIN_POSITIVE.into();
    [1.0 / least / 16.0, least * 4096.0, least / 1024.0]
}

/// Checks that progress rises in several steps, and that the caller can cancel at the start and in the middle.
pub fn check_watching<For>(run: impl Fn(Options<For>) -> Result<()>) {
    let (sender, reports) = mpsc::channel();
    run(Options::default().progress(move |done| sender.send(done).unwrap())).unwrap();
    let fractions = Vec::from_iter(reports.try_iter());
    assert!(fractions.is_sorted() && fractions.len() > 4 && fractions.last() == Some(&1.0), "{fractions:?}");
    for stop in [0.0, 0.5] {
        let done = std::sync::Arc::new(std::sync::Mutex::new(0.0));
        let seen = done.clone();
        let options = Options::default().progress(move |fraction| *done.lock().unwrap() = fraction);
        assert_eq!(run(options.cancel_when(move || *seen.lock().unwrap() >= stop)), Err(Error::Cancelled));
    }
}
