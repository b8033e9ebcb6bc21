//! Checks of the arguments that the drivers share.

use tephrite_core::internal::*;
use tephrite_core::{Context, Error, MatRef, Result, Scalar, ensure_shape};

pub(crate) fn ensure_square<T: Scalar>(a: MatRef<T>) -> Result<()> {
    ensure_system_of(a.shape(), a.shape())
}

pub(crate) fn ensure_system<T: Scalar>(a: MatRef<T>, b: MatRef<T>) -> Result<()> {
    ensure_system_of(a.shape(), b.shape())
}

/// Checks the shapes of a matrix and of its right-hand sides.
pub(crate) fn ensure_system_of((rows, cols): (usize, usize), (given, _): (usize, usize)) -> Result<()> {
    ensure_shape!(rows == cols, "the matrix must be square, not {rows} x {cols}");
    ensure_shape!(rows == given, "the matrix has {rows} rows, but the right-hand side has {given}");
    Ok(())
}

/// Checks that `x` can take the solution of a system, before any work is spent on that.
pub(crate) fn ensure_solution<T: Scalar>(
    cx: &Context,
    a: MatRef<T>,
    b: MatRef<T>,
    x: MatRef<T>,
) -> Result<()> {
    ensure_system(a, b)?;
    ensure_shape!(x.shape() == b.shape(), "the solution for {b:?} does not fit {x:?}");
    [a, b, x].into_iter().try_for_each(|operand| cx.queue().ensure_reachable(operand))
}

/// The pivots of a square matrix, without any that follow them.
pub(crate) fn checked_pivots<'p, T: Scalar>(factors: MatRef<T>, pivots: &'p [u32]) -> Result<&'p [u32]> {
    let pivots = &pivots[..pivot_count(factors, pivots)?];
    match pivots.iter().find(|&&pivot| pivot as usize >= pivots.len()) {
        Some(pivot) => Err(Error::InvalidArgument(format!(
            "the pivot {pivot} is not one of {} rows, counted from 0",
            pivots.len()
        ))),
        None => Ok(pivots),
    }
}

pub(crate) fn pivot_count<T: Scalar>(a: MatRef<T>, pivots: &[u32]) -> Result<usize> {
    let count = a.rows().min(a.cols());
    ensure_shape!(pivots.len() >= count, "{a:?} has {count} pivots, but there is room for {}", pivots.len());
    Ok(count)
}
