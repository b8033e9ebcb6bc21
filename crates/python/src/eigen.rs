//! Eigenvalues and vectors of Hermitian matrices.

use pyo3::prelude::*;
use tephrite::{Eigen, Pencil, Scalar, Wanted, batched};

use crate::arrays::{Array, Input, Output, handed_over, into_vector, triangle, with_entry_of};
use crate::context::Context;
use crate::failure::Failure;

/// Returns the values, and with `allocate` the vectors, in the array that this makes for their shape.
///
/// `pencil` is B with LAPACK's type, and `indices` is a range.
#[pyfunction]
pub fn eigen(
    cx: &Context,
    a: &Array,
    pencil: Option<(Array, i64)>,
    lower: bool,
    allocate: Option<&Array>,
    indices: Option<(usize, usize)>,
    bounds: Option<(f64, f64)>,
) -> PyResult<(Py<PyAny>, Option<Py<PyAny>>)> {
    let (operand, triangle) = (a, triangle(lower));
    let wanted = match (Wanted::all(allocate.is_some()), indices, bounds) {
        (all, Some((start, end)), _) => all.indices(start..end),
        (all, _, Some((low, high))) => all.between(low, high),
        (all, ..) => all,
    };
    let (b, form) = pencil.unzip();
    let form = form.map(Pencil::try_from).transpose().map_err(Failure::raised)?;
    with_entry_of!(a, T => {
        let (a, b) = (Input::<T>::of(a)?, b.as_ref().map(Input::<T>::of).transpose()?);
        let (a, b) = (a.matrix()?, b.as_ref().map(Input::matrix).transpose()?);
        let eigen = cx.run(&[operand], |cx| match b.zip(form) {
            Some((b, form)) => Eigen::generalized(cx, form, &wanted, triangle, a, b, &Default::default()),
            None => Eigen::factor(cx, &wanted, triangle, a, &Default::default()),
        })?;
        let vectors = eigen.vectors().zip(allocate).map(|(vectors, allocate)| handed_over(cx, vectors, allocate));
        Ok((into_vector(operand.py(), eigen.values().to_vec()), vectors.transpose()?))
    })
}

/// Overwrites each matrix, with its vectors if they are wanted. `values` has a row for each, and `status` an entry.
#[pyfunction]
pub fn eigen_stack(
    cx: &Context,
    a: &Array,
    lower: bool,
    wants_vectors: bool,
    values: &Array,
    status: &Array,
) -> PyResult<()> {
    let mut status = Output::<u32>::of(status)?;
    let status = status.matrix()?;
    with_entry_of!(a, T => {
        let (mut borrowed, mut values) = (Output::<T>::of(a)?, Output::<<T as Scalar>::Real>::of(values)?);
        let (stack, values) = (borrowed.stack()?, values.matrix()?.t());
        cx.run(&[a], |cx| stack.changing(cx, |a| batched::heev(cx, wants_vectors, triangle(lower), a, values, status)))
    })
}
