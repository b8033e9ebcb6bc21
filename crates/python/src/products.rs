//! Level 3 of the BLAS and row swaps, in place. An operand comes with SciPy's `trans`.

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use tephrite::{Complex64, Real, Scalar, blas};

use crate::arrays::{Array, Input, Output, op, side, triangle, with_entry_of};
use crate::context::Context;
use crate::copies::scalar;
use crate::in_place::triangular;
use crate::stacks::under;

type Operand<'py> = (Array<'py>, i64);

/// `c = alpha a b + beta c`, for matrices or member by member.
#[pyfunction]
pub fn multiply(
    cx: &Context,
    alpha: Complex64,
    a: Operand,
    b: Operand,
    beta: Complex64,
    c: &Array,
) -> PyResult<()> {
    let (ops, operands) = ([op(a.1)?, op(b.1)?], &[&a.0, &b.0, c]);
    with_entry_of!(c, T => {
        let (a, b, mut c) = (Input::<T>::of(&a.0)?, Input::<T>::of(&b.0)?, Output::<T>::of(c)?);
        let (a, b, c) = (a.stack()?, b.stack()?, c.stack()?);
        cx.enqueue(operands, |cx| a.reading(cx, |a| b.reading(cx, |b| c.changing(cx, |c| {
            blas::gemm(cx.queue(), scalar::<T>(alpha), under(a, ops[0]), under(b, ops[1]), scalar(beta), c)
        }))))
    })
}

/// `symm` or `hemm`. The form says whether `a` is Hermitian, whether it is on the left, and whether it is stored below.
#[pyfunction]
pub fn multiply_mirrored(
    cx: &Context,
    form: (bool, bool, bool),
    alpha: Complex64,
    a: &Array,
    b: &Array,
    beta: Complex64,
    c: &Array,
) -> PyResult<()> {
    let (is_hermitian, side, part, operands) = (form.0, side(form.1), triangle(form.2), &[a, b, c]);
    with_entry_of!(c, T => {
        let (a, b, mut c) = (Input::<T>::of(a)?, Input::<T>::of(b)?, Output::<T>::of(c)?);
        let (a, b, c) = (a.matrix()?, b.matrix()?, c.matrix()?);
        let routine = if is_hermitian { blas::hemm } else { blas::symm };
        cx.enqueue(operands, |cx| routine(cx.queue(), side, part, scalar::<T>(alpha), a, b, scalar(beta), c))
    })
}

/// An update of rank k, or with `b` of rank 2k. The form says whether `c` is Hermitian, and whether it is stored below.
#[pyfunction]
pub fn update(
    cx: &Context,
    form: (bool, bool),
    alpha: Complex64,
    a: Operand,
    b: Option<&Array>,
    beta: Complex64,
    c: &Array,
) -> PyResult<()> {
    let (is_hermitian, part, op, operands) = (form.0, triangle(form.1), op(a.1)?, &[&a.0, c]);
    with_entry_of!(c, T => {
        let (a, b, mut c) = (Input::<T>::of(&a.0)?, b.map(Input::<T>::of).transpose()?, Output::<T>::of(c)?);
        let (a, b, c) = (a.matrix()?.under(op), b.as_ref().map(Input::matrix).transpose()?, c.matrix()?);
        let (alpha, beta) = (scalar::<T>(alpha), scalar::<T>(beta));
        cx.enqueue(operands, |cx| match (b.map(|b| b.under(op)), is_hermitian) {
            (None, false) => blas::syrk(cx.queue(), part, alpha, a, beta, c),
            (None, true) => blas::herk(cx.queue(), part, alpha.re(), a, beta.re(), c),
            (Some(b), false) => blas::syr2k(cx.queue(), part, alpha, a, b, beta, c),
            (Some(b), true) => blas::her2k(cx.queue(), part, alpha, a, b, beta.re(), c),
        })
    })
}

/// `trsm`, or without `solves` `trmm`. The form says whether `a` is stored below, and whether its diagonal is a unit one.
#[pyfunction]
pub fn with_triangle(
    cx: &Context,
    solves: bool,
    is_left: bool,
    form: (bool, bool),
    alpha: Complex64,
    a: Operand,
    b: &Array,
) -> PyResult<()> {
    let (op, operands) = (op(a.1)?, &[&a.0, b]);
    let (part, diagonal) = triangular(form, op);
    with_entry_of!(b, T => {
        let (a, mut b) = (Input::<T>::of(&a.0)?, Output::<T>::of(b)?);
        let (a, b) = (a.matrix()?.under(op), b.matrix()?);
        let routine = if solves { blas::trsm } else { blas::trmm };
        cx.enqueue(operands, |cx| routine(cx.queue(), side(is_left), part, diagonal, scalar::<T>(alpha), a, b))
    })
}

#[pyfunction]
pub fn swap_rows(cx: &Context, a: &Array, pivots: PyReadonlyArray1<u32>, reverse: bool) -> PyResult<()> {
    let pivots = pivots.as_slice()?;
    with_entry_of!(a, T => {
        let mut borrowed = Output::<T>::of(a)?;
        let (matrix, routine) = (borrowed.matrix()?, if reverse { blas::unswap_rows } else { blas::swap_rows });
        cx.enqueue(&[a], |cx| routine(cx.queue(), matrix, pivots, 0))
    })
}

/// Multiplies each column by its factor.
#[pyfunction]
pub fn scale_columns(cx: &Context, a: &Array, factors: Vec<f64>) -> PyResult<()> {
    with_entry_of!(a, T => {
        let mut borrowed = Output::<T>::of(a)?;
        let (matrix, factors) = (borrowed.matrix()?, factors.into_iter().map(Real::round_from).collect::<Vec<_>>());
        let ones = vec![Scalar::ONE; matrix.rows()];
        cx.enqueue(&[a], |cx| tephrite_blas::scale_lines::<T>(cx.queue(), None, (&ones, &factors), matrix))
    })
}
