//! Stacks of matrices, which go through the batched routines, and determinants.

use pyo3::prelude::*;
use tephrite::{BatchRef, Element, Op, batched};

use crate::arrays::{Array, Input, Output, op, triangle, with_entry_of};
use crate::context::Context;
use crate::factors::{DeterminantParts, parts_of};
use crate::in_place::{Stored, triangular};

/// Factors each matrix in place: by LU, or with `lower` by Cholesky. `pivots` has a row for each, and `status` an entry,
/// which takes LAPACK's `info`.
#[pyfunction]
pub fn factor_stack(
    cx: &Context,
    a: &Array,
    lower: Option<bool>,
    pivots: &Array,
    status: &Array,
) -> PyResult<()> {
    let (mut pivots, mut status) = (Output::<u32>::of(pivots)?, Output::<u32>::of(status)?);
    let (pivots, status) = (pivots.matrix()?.t(), status.matrix()?);
    with_entry_of!(a, T => {
        let mut borrowed = Output::<T>::of(a)?;
        let stack = borrowed.stack()?;
        cx.run(&[a], |cx| stack.changing(cx, |a| match lower {
            None => batched::getrf(cx, a, pivots, status),
            Some(lower) => batched::potrf(cx, triangle(lower), a, status),
        }))
    })
}

/// Solves in `x` with triangles, or with the factors that [`factor_stack`] gave.
#[pyfunction]
pub fn substitute_stack(
    cx: &Context,
    factors: &Array,
    stored: Stored,
    trans: i64,
    x: &Array,
    status: &Array,
) -> PyResult<()> {
    let (op, mut status) = (op(trans)?, Output::<u32>::of(status)?);
    let status = status.matrix()?;
    with_entry_of!(factors, T => {
        let (a, mut b) = (Input::<T>::of(factors)?, Output::<T>::of(x)?);
        let (a, b, operands) = (a.stack()?, b.stack()?, &[factors, x]);
        match stored {
            Stored::Lu(pivots) => {
                let pivots = Input::<u32>::of(pivots.as_any())?;
                let pivots = pivots.matrix()?.t();
                cx.run(operands, |cx| a.reading(cx, |a| b.changing(cx, |b| batched::getrs(cx, op, a, pivots, b, status))))
            }
            Stored::Cholesky(lower) => cx.run(operands, |cx| {
                a.reading(cx, |a| b.changing(cx, |b| batched::potrs(cx, triangle(lower), a, b, status)))
            }),
            Stored::Triangle(form) => cx.run(operands, |cx| a.reading(cx, |a| {
                let (triangle, diagonal) = triangular(form, op);
                b.changing(cx, |b| batched::trtrs(cx, triangle, diagonal, under(a, op), b, status))
            })),
        }
    })
}

pub fn under<T: Element>(a: BatchRef<T>, op: Op) -> BatchRef<T> {
    match op {
        Op::None => a,
        Op::Transpose => a.t(),
        Op::Adjoint => a.adjoint(),
    }
}

#[pyfunction]
pub fn determinant(cx: &Context, a: &Array) -> PyResult<DeterminantParts> {
    with_entry_of!(a, T => {
        let borrowed = Input::<T>::of(a)?;
        let matrix = borrowed.matrix()?;
        cx.run(&[a], |cx| tephrite::determinant(cx, matrix).map(|(found, _)| parts_of(found)))
    })
}

#[pyfunction]
pub fn determinants(cx: &Context, a: &Array) -> PyResult<Vec<DeterminantParts>> {
    with_entry_of!(a, T => {
        let borrowed = Input::<T>::of(a)?;
        let stack = borrowed.stack()?;
        cx.run(&[a], |cx| {
            let found = stack.reading(cx, |a| batched::determinants(cx, a))?;
            found.into_iter().map(|determinant| determinant.map(parts_of)).collect()
        })
    })
}
