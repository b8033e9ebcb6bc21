//! Matrix norms.

use tephrite_core::internal::*;
use tephrite_core::{DeviceMatrix, Float, MatRef, Queue, Real, Result, Scalar, VecMut, ensure_shape};

use crate::Engine;
use crate::fold::{Fold, Size, fold_rows_on_host};

/// Which norm [`lange`] takes. The size of a complex entry is its modulus.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Norm {
    /// The largest sum of sizes in a column (LAPACK's `1`).
    One,
    /// The largest sum of sizes in a row (`I`).
    Infinity,
    /// The square root of the sum of all squared sizes (`F`).
    Frobenius,
    /// The largest size (`M`).
    Max,
}

/// A norm of a matrix, which is zero if it is empty. It waits for the result.
///
/// It is NaN if any entry is, overflows or underflows only if the result does, and is the same on every run.
pub fn lange<'a, T: Float>(queue: &Queue, norm: Norm, a: impl Into<MatRef<'a, T>>) -> Result<Size<T>> {
    let (a, mut value) = (a.into(), [Size::<T>::ZERO]);
    lange_into(queue, norm, a, value.as_mut_slice())?;
    Ok(value[0])
}

/// [`lange`] into one element in any memory. With that and the matrix on the device, it does not wait.
pub fn lange_into<'a, 'r, T: Float>(
    queue: &Queue,
    norm: Norm,
    a: impl Into<MatRef<'a, T>>,
    result: impl Into<VecMut<'r, Size<T>>>,
) -> Result<()> {
    let (a, result) = (a.into(), result.into().into_column());
    ensure_shape!(result.rows() == 1, "a norm goes into one element, not {}", result.rows());
    queue.ensure_reachable(result.view())?;
    let as_stored = if a.is_row_major() { a } else { a.t() };
    let (lines, within, between) = match norm {
        Norm::One => (a.t(), Fold::Sum, Fold::Largest),
        Norm::Infinity => (a, Fold::Sum, Fold::Largest),
        Norm::Frobenius => (as_stored, Fold::Euclidean, Fold::Euclidean),
        Norm::Max => (as_stored, Fold::Largest, Fold::Largest),
    };
    match Engine::for_operands(queue, &[a])? {
        Some(_) if a.is_empty() => queue.copy(&DeviceMatrix::cleared(queue, 1, 1)?, result),
        Some(engine) => {
            let of_lines = engine.fold_rows(within, None, lines, None)?;
            queue.copy(&engine.fold_rows(between, None, of_lines.view().t(), None)?, result)
        }
        None => {
            let of_lines = fold_rows_on_host(queue, within, None, lines.on_host()?, None)?;
            let total = between.all(&of_lines);
            queue.copy([Size::<T>::round_from(total)].as_slice(), result)
        }
    }
}
