//! Eigenvalues and vectors of Hermitian matrices.

use numpy::PyArray1;
use numpy::prelude::*;
use pyo3::prelude::*;
use tephrite::{Eigen, Pencil, Scalar, Wanted, batched};

use crate::arrays::{Array, Input, Output, into_array, triangle, with_entry_of};
use crate::context::Context;
use crate::failure::Failure;
use crate::interrupt::run;

/// Returns the values, and the vectors if they are wanted. `pencil` is B with LAPACK's type, and `indices` is a range.
#[pyfunction]
pub fn eigen(
    cx: &Context,
    a: &Array,
    pencil: Option<(Array, i64)>,
    lower: bool,
    wants_vectors: bool,
    indices: Option<(usize, usize)>,
    bounds: Option<(f64, f64)>,
) -> PyResult<(Py<PyAny>, Option<Py<PyAny>>)> {
    let (py, size, triangle) = (a.py(), a.len(), triangle(lower));
    let wanted = match (Wanted::all(wants_vectors), indices, bounds) {
        (all, Some((start, end)), _) => all.indices(start..end),
        (all, _, Some((low, high))) => all.between(low, high),
        (all, ..) => all,
    };
    let (b, form) = pencil.unzip();
    let form = form.map(Pencil::try_from).transpose().map_err(Failure::raised)?;
    with_entry_of!(a, T => {
        let (a, b) = (Input::<T>::of(a)?, b.as_ref().map(Input::<T>::of).transpose()?);
        let (a, b) = (a.matrix()?, b.as_ref().map(Input::matrix).transpose()?);
        let (values, vectors) = run(py, size, |stop| {
            let eigen = match b.zip(form) {
                Some((b, form)) => Eigen::generalized(&cx.0, form, &wanted, triangle, a, b, &stop.options()),
                None => Eigen::factor(&cx.0, &wanted, triangle, a, &stop.options()),
            }?;
            eigen.vectors_on_host().map(|vectors| (eigen.values().to_vec(), vectors))
        })?;
        let vectors = vectors.map(|vectors| into_array(py, vectors)).transpose()?;
        Ok((PyArray1::from_vec(py, values).into_any().unbind(), vectors))
    })
}

/// Overwrites each matrix, with its vectors if they are wanted. `values` and `status` have a row for each.
#[pyfunction]
pub fn eigen_stack(
    cx: &Context,
    a: &Array,
    lower: bool,
    wants_vectors: bool,
    values: &Array,
    status: &Array,
) -> PyResult<()> {
    let (py, size, mut status) = (a.py(), a.len(), Output::<u32>::of(status)?);
    let status = status.matrix()?;
    with_entry_of!(a, T => {
        let (mut a, mut values) = (Output::<T>::of(a)?, Output::<<T as Scalar>::Real>::of(values)?);
        let (a, values) = (a.stack()?, values.matrix()?.t());
        run(py, size, |stop| {
            a.changing(|a| batched::heev(&stop.watching(cx), wants_vectors, triangle(lower), a, values, status))
        })
    })
}
