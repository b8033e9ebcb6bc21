//! LAPACK's routines, which leave their result in place of the matrix.
//!
//! Most take a `source` and a `target`. Without a source, the target holds the input. A status is LAPACK's `info`.

use numpy::{PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;
use tephrite::{Diagonal, Error, MatMut, Op, Scalar, Triangle, blas, lapack};

use crate::arrays::{Array, Entry, Input, Output, diagonal, into_vector, op, side, triangle, with_entry_of};
use crate::context::Context;

/// Has `work` change the input into the target.
pub fn change<T: Entry, R: Send>(
    cx: &Context,
    source: Option<&Array>,
    target: &Array,
    work: impl FnOnce(&tephrite::Context, MatMut<T>) -> tephrite::Result<R> + Send,
) -> PyResult<R> {
    let (from, mut to) = (source.map(Input::<T>::of).transpose()?, Output::<T>::of(target)?);
    let (from, mut to) = (from.as_ref().map(Input::matrix).transpose()?, to.matrix()?);
    cx.run(&[target], move |cx| {
        from.map_or(Ok(()), |from| cx.queue().copy(from, to.view_mut()))?;
        work(cx, to)
    })
}

fn status_of(outcome: tephrite::Result<()>) -> tephrite::Result<usize> {
    match outcome {
        Err(Error::Singular { column, .. } | Error::NotPositiveDefinite { column, .. }) => Ok(column + 1),
        other => other.map(|()| 0),
    }
}

/// Returns the pivots and the status.
#[pyfunction]
pub fn lu(cx: &Context, source: Option<&Array>, target: &Array) -> PyResult<(Py<PyAny>, usize)> {
    let (pivots, zero_pivot) = with_entry_of!(target, T => change::<T, _>(cx, source, target, |cx, a| {
        let mut pivots = vec![0; a.rows().min(a.cols())];
        lapack::getrf(cx, a, &mut pivots, &Default::default()).map(|zero_pivot| (pivots, zero_pivot))
    }))?;
    Ok((into_vector(target.py(), pivots), zero_pivot.map_or(0, |column| column + 1)))
}

/// Clears the other triangle, and returns the status.
#[pyfunction]
pub fn cholesky(cx: &Context, source: Option<&Array>, target: &Array, lower: bool) -> PyResult<usize> {
    with_entry_of!(target, T => change::<T, _>(cx, source, target, |cx, a| {
        let mut l = if lower { a } else { a.t() };
        let status = status_of(lapack::potrf(cx, Triangle::Lower, &mut l, &Default::default()))?;
        let first = l.cols().min(1);
        blas::laset(cx.queue(), Some(Triangle::Upper), T::ZERO, T::ZERO, l.part(.., first..)).map(|()| status)
    }))
}

/// Returns the reflectors' factors, and the columns' permutation if it pivots.
#[pyfunction]
pub fn qr(
    cx: &Context,
    source: Option<&Array>,
    target: &Array,
    pivots: bool,
) -> PyResult<(Py<PyAny>, Py<PyAny>)> {
    with_entry_of!(target, T => {
        let (tau, columns) = change::<T, _>(cx, source, target, |cx, a| {
            let (mut tau, mut columns) = (vec![T::ZERO; a.rows().min(a.cols())], vec![0; a.cols()]);
            match pivots {
                true => lapack::geqp3(cx, a, &mut columns, &mut tau, &Default::default()),
                false => lapack::geqrf(cx, a, &mut tau, &Default::default()),
            }?;
            Ok((tau, columns))
        })?;
        Ok((into_vector(target.py(), tau), into_vector(target.py(), columns)))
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

/// Multiplies `c` by the Q of some reflectors, or by its transpose or adjoint, on one side.
#[pyfunction]
pub fn apply_q(
    cx: &Context,
    factors: &Array,
    tau: &Array,
    is_left: bool,
    trans: i64,
    c: &Array,
) -> PyResult<()> {
    with_entry_of!(c, T => {
        let (op, tau) = (op(trans)?, tau.extract::<PyReadonlyArray1<T>>()?.to_vec()?);
        let (reflectors, mut target) = (Input::<T>::of(factors)?, Output::<T>::of(c)?);
        let (reflectors, target) = (reflectors.matrix()?, target.matrix()?);
        cx.run(&[factors, c], |cx| lapack::unmqr(cx, side(is_left), op, reflectors, &tau, target))
    })
}

/// What some stored factors are.
#[derive(FromPyObject)]
pub enum Stored<'py> {
    /// The pivots of LU.
    Lu(Bound<'py, numpy::PyUntypedArray>),
    /// Whether Cholesky's factor is the lower triangle.
    Cholesky(bool),
    /// Whether a triangle is the lower one, and whether its diagonal is a unit one.
    Triangle((bool, bool)),
}

/// The triangle and the diagonal of a triangular matrix, once it is under `op`.
pub fn triangular((lower, is_unit): (bool, bool), op: Op) -> (Triangle, Diagonal) {
    (triangle(lower == (op == Op::None)), diagonal(is_unit))
}

/// Solves in `x` with the factors, and returns the status.
#[pyfunction]
pub fn substitute(cx: &Context, factors: &Array, stored: Stored, trans: i64, x: &Array) -> PyResult<usize> {
    let op = op(trans)?;
    with_entry_of!(factors, T => {
        let (a, mut b) = (Input::<T>::of(factors)?, Output::<T>::of(x)?);
        let (a, b, operands) = (a.matrix()?, b.matrix()?, &[factors, x]);
        match stored {
            Stored::Lu(pivots) => {
                let pivots = pivots.extract::<PyReadonlyArray1<u32>>()?;
                let pivots = pivots.as_slice()?;
                cx.run(operands, |cx| status_of(lapack::getrs(cx, op, a, pivots, b)))
            }
            Stored::Cholesky(lower) => cx.run(operands, |cx| status_of(lapack::potrs(cx, triangle(lower), a, b))),
            Stored::Triangle(form) => {
                let (triangle, diagonal) = triangular(form, op);
                cx.run(operands, |cx| status_of(lapack::trtrs(cx, triangle, diagonal, a.under(op), b)))
            }
        }
    })
}
