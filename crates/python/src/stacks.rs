//! Stacks of matrices, which go through the batched routines.

use numpy::prelude::*;
use pyo3::prelude::*;
use tephrite::{Scalar, batched, blas};

use crate::arrays::{Array, Input, Output, op, triangle, with_entry_of};
use crate::context::Context;
use crate::factors::{DeterminantParts, parts_of};
use crate::interrupt::run;

/// Factors each matrix in place: by LU, or with `lower` by Cholesky. `pivots` has a row for each, and so has `status`,
/// which takes LAPACK's `info`.
#[pyfunction]
pub fn factor_stack(
    cx: &Context,
    a: &Array,
    lower: Option<bool>,
    pivots: &Array,
    status: &Array,
) -> PyResult<()> {
    let (py, size, mut pivots, mut status) =
        (a.py(), a.len(), Output::<u32>::of(pivots)?, Output::<u32>::of(status)?);
    let (pivots, status) = (pivots.matrix()?.t(), status.matrix()?);
    with_entry_of!(a, T => {
        let mut a = Output::<T>::of(a)?;
        let a = a.stack()?;
        run(py, size, |stop| a.changing(|a| match lower {
            None => batched::getrf(&stop.watching(cx), a, pivots, status),
            Some(lower) => batched::potrf(&stop.watching(cx), triangle(lower), a, status),
        }))
    })
}

/// Solves in `x` with the factors that [`factor_stack`] gave.
#[pyfunction]
pub fn substitute_stack(
    cx: &Context,
    factors: &Array,
    lower: Option<bool>,
    pivots: &Array,
    status: &Array,
    trans: i64,
    x: &Array,
) -> PyResult<()> {
    let (py, op, pivots, mut status) =
        (x.py(), op(trans)?, Input::<u32>::of(pivots)?, Output::<u32>::of(status)?);
    let (size, pivots, status) = (factors.len() + x.len(), pivots.matrix()?.t(), status.matrix()?);
    with_entry_of!(factors, T => {
        let (factors, mut x) = (Input::<T>::of(factors)?, Output::<T>::of(x)?);
        let (factors, x) = (factors.stack()?, x.stack()?);
        run(py, size, |stop| factors.reading(|factors| x.changing(|x| match lower {
            None => batched::getrs(&stop.watching(cx), op, factors, pivots, x, status),
            Some(lower) => batched::potrs(&stop.watching(cx), triangle(lower), factors, x, status),
        })))
    })
}

#[pyfunction]
pub fn determinant(cx: &Context, a: &Array) -> PyResult<DeterminantParts> {
    let (py, size) = (a.py(), a.len());
    with_entry_of!(a, T => {
        let a = Input::<T>::of(a)?;
        let a = a.matrix()?;
        run(py, size, |stop| tephrite::determinant(&stop.watching(cx), a).map(|(found, _)| parts_of(found)))
    })
}

#[pyfunction]
pub fn determinants(cx: &Context, a: &Array) -> PyResult<Vec<DeterminantParts>> {
    let (py, size) = (a.py(), a.len());
    with_entry_of!(a, T => {
        let a = Input::<T>::of(a)?;
        let a = a.stack()?;
        run(py, size, |stop| {
            let found = a.reading(|a| batched::determinants(&stop.watching(cx), a))?;
            found.into_iter().map(|determinant| determinant.map(parts_of)).collect()
        })
    })
}

/// `c = a b`, for matrices or member by member.
#[pyfunction]
pub fn multiply(py: Python, cx: &Context, a: &Array, b: &Array, c: &Array) -> PyResult<()> {
    with_entry_of!(c, T => {
        let (size, a, b, mut c) = (a.len() + b.len() + c.len(), Input::<T>::of(a)?, Input::<T>::of(b)?, Output::<T>::of(c)?);
        let (a, b, c) = (a.stack()?, b.stack()?, c.stack()?);
        run(py, size, |stop| {
            let cx = stop.watching(cx);
            a.reading(|a| b.reading(|b| c.changing(|c| blas::gemm(cx.queue(), T::ONE, a, b, T::ZERO, c))))
        })
    })
}
