//! Results and vectors in host memory: bringing them there and back, and what the drivers read from them.

use std::ops::Range;

use tephrite_blas::{Fold, blocks};
use tephrite_core::internal::*;
use tephrite_core::runs::ENTRIES_OF_A_RUN;
use tephrite_core::{Context, Element, Error, MatMut, MatRef, Matrix, Result, Scalar};

/// A copy in ordinary host memory of a matrix in any.
pub(crate) fn host_copy<T: Element>(cx: &Context, source: MatRef<T>) -> Result<Matrix<T>> {
    let mut copy = Matrix::zeros(source.rows(), source.cols())?;
    cx.queue().copy(source, &mut copy).map(|()| copy)
}

/// Lends `read` the matrix if it is in host memory, and else a copy that is.
pub(crate) fn on_host<T: Element, R>(
    cx: &Context,
    a: MatRef<T>,
    read: impl FnOnce(MatRef<T>) -> Result<R>,
) -> Result<R> {
    if a.is_on_device() { read(host_copy(cx, a)?.view()) } else { read(a.on_host()?) }
}

/// Copies a result into a caller's matrix in any memory, and waits for that.
pub(crate) fn deliver<T: Element>(cx: &Context, result: MatRef<T>, to: MatMut<T>) -> Result<()> {
    let is_host_only = !result.is_on_device() && !to.is_on_device();
    cx.queue().copy(result, to).map_err(Error::during_a_copy)?;
    if is_host_only { Ok(()) } else { cx.queue().finish().map_err(Error::after_writing) }
}

/// The right-hand sides that are refined together: enough for fast products, and few enough to bound the workspace.
pub(crate) fn refined_together<T: Scalar>(b: MatRef<T>) -> impl Iterator<Item = Range<usize>> + use<T> {
    blocks(b.cols(), (ENTRIES_OF_A_RUN / 4 / b.rows().max(1)).clamp(256, 1 << 14))
}

/// [`Matrix::from_fn`] for a matrix so large that the caller may want to cancel meanwhile.
pub(crate) fn tabulated<T: Scalar>(
    cx: &Context,
    (rows, cols): (usize, usize),
    entry: impl Fn(usize, usize) -> T,
) -> Result<Matrix<T>> {
    let mut matrix = Matrix::zeros(rows, cols)?;
    cx.settings().in_blocks((rows, cols), |run, cols| {
        for col in cols {
            let column = &mut matrix.as_mut_slice()[col * rows..][run.clone()];
            column.iter_mut().zip(run.clone()).for_each(|(place, row)| *place = entry(row, col));
        }
        Ok(())
    })?;
    Ok(matrix)
}

/// A copy of some columns.
pub(crate) fn columns<T: Scalar>(cx: &Context, a: &Matrix<T>, which: &[usize]) -> Result<Matrix<T>> {
    tabulated(cx, (a.rows(), which.len()), |row, nth| a[(row, which[nth])])
}

/// The moduli of one column of a host matrix.
pub(crate) fn moduli<T: Scalar>(a: &Matrix<T>, col: usize) -> Vec<f64> {
    a.view().column_slice(col).iter().map(|entry| entry.abs().into()).collect()
}

/// The largest modulus in one column of a host matrix, or NaN if there is one.
pub(crate) fn largest<T: Scalar>(a: &Matrix<T>, col: usize) -> f64 {
    Fold::Largest.all(&moduli(a, col))
}
