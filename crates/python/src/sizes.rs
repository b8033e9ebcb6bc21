//! The sizes of entries: whether they are finite, and their norms.

use numpy::PyArrayDyn;
use numpy::prelude::*;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use tephrite::MatRef;
use tephrite_blas::{Fold, blocks, fold_rows};
use tephrite_core::internal::*;

use crate::arrays::{Array, Input, into_vector, with_entry_of};
use crate::context::Context;
use crate::interrupt::ENTRIES_BETWEEN_LOOKS;

/// For a contiguous array of NumPy's, or a `DeviceArray` of one or two dimensions.
///
/// NumPy's own check takes longer on a large matrix than a GPU does to factor it.
#[pyfunction]
pub fn is_finite(cx: &Context, a: &Array) -> PyResult<bool> {
    with_entry_of!(a, T => {
        let Ok(array) = a.cast::<PyArrayDyn<T>>() else {
            let borrowed = Input::<T>::of(a)?;
            let matrix = borrowed.matrix()?;
            return cx.run(&[a], |cx| tephrite_blas::is_finite(cx.queue(), None, matrix));
        };
        let (borrowed, length) = (array.try_readonly()?, 1 << 12);
        let values = borrowed.as_slice()?;
        cx.run(&[a], |cx| {
            let is_finite = |part| tephrite_blas::is_finite(cx.queue(), None, part);
            values.chunks(ENTRIES_BETWEEN_LOOKS).try_fold(true, |so_far, values| {
                cx.settings().ensure_wanted()?;
                // Any cut into columns will do, and the threads share those.
                let (whole, rest) = values.split_at(values.len() / length * length);
                let columns = MatRef::from_column_major(whole, length, whole.len() / length, length)?;
                Ok(so_far && is_finite(columns)? && is_finite(rest.into())?)
            })
        })
    })
}

/// The norm of each row of a matrix, in double precision, of the `order` 1, 2 or infinity.
#[pyfunction]
pub fn row_norms(cx: &Context, a: &Array, order: f64) -> PyResult<Py<PyAny>> {
    let fold = match order {
        1.0 => Fold::Sum,
        2.0 => Fold::Euclidean,
        f64::INFINITY => Fold::Largest,
        _ => return Err(PyValueError::new_err(format!("there is no norm of the order {order}"))),
    };
    with_entry_of!(a, T => {
        let borrowed = Input::<T>::of(a)?;
        let matrix = borrowed.matrix()?;
        let width = if matrix.is_on_device() { 1 << 30 } else { ENTRIES_BETWEEN_LOOKS.div_ceil(matrix.rows().max(1)) };
        let norms = cx.run(&[a], |cx| {
            blocks(matrix.cols(), width).try_fold(vec![0.0; matrix.rows()], |totals, cols| {
                cx.settings().ensure_wanted()?;
                let more = fold_rows(cx.queue(), fold, None, matrix.part(.., cols), None)?;
                Ok(totals.into_iter().zip(more).map(|(total, size)| fold.two(total, size)).collect())
            })
        })?;
        Ok(into_vector(a.py(), norms))
    })
}
