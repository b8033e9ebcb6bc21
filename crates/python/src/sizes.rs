//! The sizes of entries: whether they are finite, and their norms.

use numpy::PyArrayDyn;
use numpy::prelude::*;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use tephrite_blas::{Fold, fold_rows};

use crate::arrays::{Array, Input, into_vector, with_entry_of};
use crate::context::Context;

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
        let borrowed = array.try_readonly()?;
        let values = borrowed.as_slice()?;
        cx.run(&[a], |cx| tephrite_blas::is_finite(cx.queue(), None, values.into()))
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
        let norms = cx.run(&[a], |cx| fold_rows(cx.queue(), fold, None, matrix, None))?;
        Ok(into_vector(a.py(), norms))
    })
}
