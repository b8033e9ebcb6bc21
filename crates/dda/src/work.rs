//! Spreading independent items over a device's threads or the CPU's.

use tephrite::{Complex64, Context, Device, Kernel, Launch, MatMut, Scalar};

use crate::Result;

/// The device that computes in double precision, if there is one.
pub(crate) fn device(cx: &Context) -> Option<&Device> {
    cx.device_for::<Complex64>()
}

/// Builds sources of `cl/`, after `common.cl`.
pub(crate) fn build(cx: &Context, sources: &[&str], name: &str) -> Result<Kernel> {
    build_in::<Complex64>(cx, sources, name)
}

/// The same in either precision.
pub(crate) fn build_in<T: Scalar>(cx: &Context, sources: &[&str], name: &str) -> Result<Kernel> {
    let real = format!("#define REAL {}\n", real_name::<T>());
    Ok(Kernel::build::<T>(cx, &[&real, include_str!("cl/common.cl"), &sources.concat()].concat(), name)?)
}

/// The kernels' name for the type of the parts of `T`.
pub(crate) fn real_name<T: Scalar>() -> &'static str {
    if T::PRECISION.is_double() { "double" } else { "float" }
}

/// Runs a thread for each item, and up to a work-group more.
///
/// # Safety
/// As for [`Launch::run`].
pub(crate) unsafe fn for_each_item(cx: &Context, launch: Launch, items: usize) -> Result<()> {
    let threads = cx.device().map_or(1, Device::max_group_size).min(64);
    // SAFETY: the caller vouches for the launch.
    Ok(unsafe { launch.run(cx.queue(), items.div_ceil(threads), threads) }?)
}

/// Fills the columns of a matrix in host memory, on all cores.
pub(crate) fn for_each_column(
    matrix: MatMut<Complex64>,
    fill: impl Fn(usize, &mut [Complex64]) + Sync,
) -> Result<()> {
    fn halve(mut matrix: MatMut<Complex64>, first: usize, fill: &(impl Fn(usize, &mut [Complex64]) + Sync)) {
        let half = matrix.cols() / 2;
        if half == 0 || matrix.rows() * matrix.cols() < 4096 {
            return (0..matrix.cols()).for_each(|col| fill(first + col, matrix.column_slice_mut(col)));
        }
        let (left, right) = matrix.split_cols(half);
        rayon::join(|| halve(left, first, fill), || halve(right, first + half, fill));
    }
    halve(matrix.on_host()?, 0, &fill);
    Ok(())
}
