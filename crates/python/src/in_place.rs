//! LAPACK's routines, which leave their result in place of the matrix.
//!
//! Most take a `source` and a `target`. Without a source, the target holds the input.

use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use tephrite::blas::{self, Norm};
use tephrite::{DeviceMatrix, Error, MatMut, Op, Scalar, Triangle, lapack};

use crate::arrays::{Array, Entry, Input, Output, entries, op, triangle, with_entry_of};
use crate::context::Context;
use crate::factors::by_columns;
use crate::interrupt::{Interrupt, run};

/// Below this order, the CPU is done before a GPU would be.
const LEAST_DEVICE_ORDER: usize = 200;

/// Has `work` change the input into the target: by way of the device if that has room, so that the host makes no copy.
fn change<T: Entry, R: Send>(
    cx: &Context,
    source: Option<&Array>,
    target: &Array,
    work: impl Fn(&tephrite::Context, MatMut<T>, &Interrupt) -> tephrite::Result<R> + Send,
) -> PyResult<R> {
    let (py, queue) = (target.py(), cx.0.queue());
    let (source, mut target) = (source.map(Input::<T>::of).transpose()?, Output::<T>::of(target)?);
    let (source, mut target) = (source.as_ref().map(Input::matrix).transpose()?, target.matrix()?);
    let size = entries(target.view());
    run(py, size, move |interrupt| {
        if cx.takes::<T>(size, target.rows().min(target.cols()) >= LEAST_DEVICE_ORDER) {
            let changed = DeviceMatrix::copy_of(&cx.0, source.unwrap_or(target.view()))
                .and_then(|mut copy| Ok((work(&cx.0, copy.view_mut(), interrupt)?, copy)));
            match changed {
                Ok((outcome, copy)) => return queue.copy(&copy, target).map(|()| outcome),
                Err(Error::OutOfMemory { .. } | Error::PartlyOverwritten(_)) => {}
                Err(error) => return Err(error),
            }
        }
        source.map_or(Ok(()), |source| queue.copy(source, &mut target))?;
        work(&cx.0, target, interrupt)
    })
}

/// [`change`] by one of QR's routines. Work of several steps must not be tried again, as its first has changed the input.
fn change_by_qr<T: Entry, R: Send>(
    cx: &Context,
    source: Option<&Array>,
    target: &Array,
    routine: impl Fn(&tephrite::Context, MatMut<T>, &Interrupt) -> tephrite::Result<R> + Send,
) -> PyResult<R> {
    change::<T, _>(cx, source, target, move |device, mut a, interrupt| match a.is_on_device() {
        true => routine(device, a, interrupt),
        false => cx.or_on_host(|cx| routine(cx, a.view_mut(), interrupt)),
    })
}

/// Factors a square matrix, and returns the pivots of LU and the reciprocal condition number.
fn factor_and_estimate<T: Entry>(
    cx: &tephrite::Context,
    mut a: MatMut<T>,
    triangle: Option<Triangle>,
    interrupt: &Interrupt,
) -> tephrite::Result<(Vec<u32>, f64)> {
    if let Some(triangle) = triangle {
        let norm = lapack::lanhe(cx, triangle, &a)?;
        lapack::potrf(cx, triangle, &mut a, &interrupt.cholesky())?;
        return Ok((Vec::new(), lapack::pocon(cx, triangle, &a, norm)?.into()));
    }
    let (norm, mut pivots) = (blas::lange(cx.queue(), Norm::One, &a)?, vec![0; a.rows()]);
    lapack::getrf(cx, &mut a, &mut pivots, &interrupt.lu())?;
    Ok((pivots, lapack::gecon(cx, Norm::One, &a, norm)?.into()))
}

/// Returns the pivots, and the column of the first that is zero.
#[pyfunction]
pub fn lu(cx: &Context, source: Option<&Array>, target: &Array) -> PyResult<(Vec<u32>, Option<usize>)> {
    with_entry_of!(target, T => change::<T, _>(cx, source, target, |cx, a, interrupt| {
        let mut pivots = vec![0; a.rows().min(a.cols())];
        lapack::getrf(cx, a, &mut pivots, &interrupt.lu()).map(|zero_pivot| (pivots, zero_pivot))
    }))
}

/// Clears the other triangle.
#[pyfunction]
pub fn cholesky(cx: &Context, source: Option<&Array>, target: &Array, lower: bool) -> PyResult<()> {
    with_entry_of!(target, T => change::<T, _>(cx, source, target, |cx, a, interrupt| {
        let mut l = if lower { a } else { a.t() };
        lapack::potrf(cx, Triangle::Lower, &mut l, &interrupt.cholesky())?;
        let first = l.cols().min(1);
        blas::laset(cx.queue(), Some(Triangle::Upper), T::ZERO, T::ZERO, l.part(.., first..))
    }))
}

/// By LU. Returns the reciprocal condition number.
#[pyfunction]
pub fn invert(cx: &Context, source: Option<&Array>, target: &Array) -> PyResult<f64> {
    with_entry_of!(target, T => change::<T, _>(cx, source, target, |cx, mut a, interrupt| {
        let (pivots, rcond) = factor_and_estimate(cx, a.view_mut(), None, interrupt)?;
        lapack::getri(cx, a, &pivots, &interrupt.lu()).map(|()| rcond)
    }))
}

/// Returns the reflectors' factors.
#[pyfunction]
pub fn qr(cx: &Context, source: Option<&Array>, target: &Array) -> PyResult<Py<PyAny>> {
    with_entry_of!(target, T => {
        let tau = change_by_qr::<T, _>(cx, source, target, |cx, a, interrupt| {
            let mut tau = vec![T::ZERO; a.rows().min(a.cols())];
            lapack::geqrf(cx, a, &mut tau, &interrupt.qr()).map(|()| tau)
        })?;
        Ok(PyArray1::from_vec(target.py(), tau).into_any().unbind())
    })
}

/// Turns the reflectors in `q` into the columns of Q.
#[pyfunction]
pub fn form_q(cx: &Context, q: &Array, tau: &Array) -> PyResult<()> {
    with_entry_of!(q, T => {
        let tau = tau.extract::<PyReadonlyArray1<T>>()?.to_vec()?;
        change_by_qr::<T, _>(cx, None, q, move |cx, q, _| lapack::ungqr(cx, q, &tau))
    })
}

/// Overwrites both arrays, and returns the reciprocal condition number.
#[pyfunction]
pub fn solve_in_place(py: Python, cx: &Context, a: &Array, lower: Option<bool>, x: &Array) -> PyResult<f64> {
    with_entry_of!(a, T => {
        let (mut a, mut x) = (Output::<T>::of(a)?, Output::<T>::of(x)?);
        let (mut a, x) = (a.matrix()?, x.matrix()?);
        run(py, entries(a.view()) + entries(x.view()), |interrupt| {
            let (pivots, rcond) = factor_and_estimate(&cx.0, a.view_mut(), triangle(lower), interrupt)?;
            solve_with(&cx.0, a.view(), (&pivots, triangle(lower)), Op::None, x, interrupt).map(|()| rcond)
        })
    })
}

/// Solves in `x` with factors in host memory.
#[pyfunction]
pub fn substitute(
    cx: &Context,
    factors: &Array,
    pivots: PyReadonlyArray1<u32>,
    lower: Option<bool>,
    trans: i64,
    x: &Array,
) -> PyResult<()> {
    let (py, pivots, op) = (x.py(), pivots.as_slice()?, op(trans)?);
    with_entry_of!(factors, T => {
        let (factors, mut x) = (Input::<T>::of(factors)?, Output::<T>::of(x)?);
        let (factors, x) = (factors.matrix()?, x.matrix()?);
        run(py, entries(x.view()), |interrupt| solve_with(&cx.0, factors, (pivots, triangle(lower)), op, x, interrupt))
    })
}

fn solve_with<T: Entry>(
    cx: &tephrite::Context,
    factors: tephrite::MatRef<T>,
    (pivots, triangle): (&[u32], Option<Triangle>),
    op: Op,
    x: MatMut<T>,
    interrupt: &Interrupt,
) -> tephrite::Result<()> {
    by_columns(x, interrupt, |x| match triangle {
        None => lapack::getrs(cx, op, factors, pivots, x),
        Some(triangle) => lapack::potrs(cx, triangle, factors, x),
    })
}
