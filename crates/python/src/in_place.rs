//! LAPACK's routines, which leave their result in place of the matrix.
//!
//! Most take a `source` and a `target`. Without a source, the target holds the input.

use numpy::{PyArray1, PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;
use tephrite::{MatMut, Scalar, Triangle, blas, lapack};

use crate::arrays::{Array, Entry, Input, Output, entries, op, triangle, with_entry_of};
use crate::context::Context;
use crate::interrupt::run;

/// Has `work` change the input into the target.
fn change<T: Entry, R: Send>(
    cx: &Context,
    source: Option<&Array>,
    target: &Array,
    work: impl FnOnce(&tephrite::Context, MatMut<T>) -> tephrite::Result<R> + Send,
) -> PyResult<R> {
    let py = target.py();
    let (source, mut target) = (source.map(Input::<T>::of).transpose()?, Output::<T>::of(target)?);
    let (source, mut target) = (source.as_ref().map(Input::matrix).transpose()?, target.matrix()?);
    run(py, entries(target.view()), move |stop| {
        source.map_or(Ok(()), |source| cx.0.queue().copy(source, &mut target))?;
        work(&stop.watching(cx), target)
    })
}

/// Returns the pivots, and the column of the first that is zero.
#[pyfunction]
pub fn lu(cx: &Context, source: Option<&Array>, target: &Array) -> PyResult<(Vec<u32>, Option<usize>)> {
    with_entry_of!(target, T => change::<T, _>(cx, source, target, |cx, a| {
        let mut pivots = vec![0; a.rows().min(a.cols())];
        lapack::getrf(cx, a, &mut pivots, &Default::default()).map(|zero_pivot| (pivots, zero_pivot))
    }))
}

/// Clears the other triangle.
#[pyfunction]
pub fn cholesky(cx: &Context, source: Option<&Array>, target: &Array, lower: bool) -> PyResult<()> {
    with_entry_of!(target, T => change::<T, _>(cx, source, target, |cx, a| {
        let mut l = if lower { a } else { a.t() };
        lapack::potrf(cx, Triangle::Lower, &mut l, &Default::default())?;
        let first = l.cols().min(1);
        blas::laset(cx.queue(), Some(Triangle::Upper), T::ZERO, T::ZERO, l.part(.., first..))
    }))
}

/// Returns the reflectors' factors.
#[pyfunction]
pub fn qr(cx: &Context, source: Option<&Array>, target: &Array) -> PyResult<Py<PyAny>> {
    with_entry_of!(target, T => {
        let tau = change::<T, _>(cx, source, target, |cx, a| {
            let mut tau = vec![T::ZERO; a.rows().min(a.cols())];
            lapack::geqrf(cx, a, &mut tau, &Default::default()).map(|()| tau)
        })?;
        Ok(PyArray1::from_vec(target.py(), tau).into_any().unbind())
    })
}

/// Turns the reflectors in `q` into the columns of Q.
#[pyfunction]
pub fn form_q(cx: &Context, q: &Array, tau: &Array) -> PyResult<()> {
    with_entry_of!(q, T => {
        let tau = tau.extract::<PyReadonlyArray1<T>>()?.to_vec()?;
        change::<T, _>(cx, None, q, move |cx, q| lapack::ungqr(cx, q, &tau))
    })
}

/// Solves in `x` with the factors of LU, or with `lower` of Cholesky.
#[pyfunction]
pub fn substitute(
    cx: &Context,
    factors: &Array,
    pivots: PyReadonlyArray1<u32>,
    lower: Option<bool>,
    trans: i64,
    x: &Array,
) -> PyResult<()> {
    let (pivots, op) = (pivots.as_slice()?, op(trans)?);
    with_entry_of!(factors, T => {
        let factors = Input::<T>::of(factors)?;
        let factors = factors.matrix()?;
        change::<T, _>(cx, None, x, |cx, x| match lower {
            None => lapack::getrs(cx, op, factors, pivots, x),
            Some(lower) => lapack::potrs(cx, triangle(lower), factors, x),
        })
    })
}
