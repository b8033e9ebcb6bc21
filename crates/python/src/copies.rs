//! Copies and sums of whole arrays.
//!
//! All but [`copy`] take `DeviceArray`s of three dimensions, with any strides. The Python modules see to it that `c`
//! repeats no entry, and that an operand either is `c` or shares nothing with it.

use pyo3::prelude::*;
use tephrite::{Complex64, Scalar};
use tephrite_blas::matcopy::Strided;

use crate::arrays::{Array, Entry, Input, Output, triangle, with_entry_of};
use crate::context::Context;
use crate::failure::Failure;
use crate::storage::View;

/// Copies a vector or a matrix between arrays of either kind.
#[pyfunction]
pub fn copy(cx: &Context, source: &Array, target: &Array) -> PyResult<()> {
    with_entry_of!(target, T => {
        let (from, mut to) = (Input::<T>::of(source)?, Output::<T>::of(target)?);
        let (from, to) = (from.matrix()?, to.matrix()?);
        cx.run(&[source, target], |cx| cx.queue().copy(from, to))
    })
}

pub fn scalar<T: Scalar>(value: Complex64) -> T {
    T::from_f64(value.re, value.im)
}

/// The entries of a view of three dimensions: members, rows and columns.
fn strided<T: Entry>(view: &View) -> PyResult<Strided<'_, T>> {
    let ([members, rows, cols], [between, down, across]) = (three(&view.shape)?, three(&view.strides)?);
    Strided::new(view.storage.get().buffer()?, view.offset, [rows, cols, members], [down, across, between])
        .map_err(Failure::raised)
}

fn three<A: Copy>(axes: &[A]) -> PyResult<[A; 3]> {
    Ok(axes.try_into()?)
}

/// `c = alpha a + beta b`, with `a` conjugated if that is asked for.
#[pyfunction]
pub fn combine(
    cx: &Context,
    alpha: Complex64,
    a: View,
    conjugates: bool,
    beta: Complex64,
    b: View,
    c: &Array,
) -> PyResult<()> {
    with_entry_of!(c, T => {
        let target = c.extract()?;
        let (a, b, target) = (strided::<T>(&a)?, strided::<T>(&b)?, strided::<T>(&target)?);
        let terms = ((scalar::<T>(alpha), if conjugates { a.conj() } else { a }), (scalar::<T>(beta), b));
        // SAFETY: see the head of this file.
        cx.enqueue(&[c], |cx| unsafe { target.set_to_sum(cx.queue(), terms.0, terms.1) })
    })
}

/// `c = a`, in another precision or the same.
#[pyfunction]
pub fn convert(cx: &Context, a: &Array, c: &Array) -> PyResult<()> {
    let (source, target) = (a.extract()?, c.extract()?);
    with_entry_of!(a, S => with_entry_of!(c, T => {
        let (source, target) = (strided::<S>(&source)?, strided::<T>(&target)?);
        // SAFETY: see the head of this file.
        cx.enqueue(&[c], |cx| unsafe { target.set_to(cx.queue(), source) })
    }))
}

/// Sets the diagonal of each matrix to one value, and the other entries, or those of one triangle, to zero.
#[pyfunction]
pub fn fill(cx: &Context, c: &Array, lower: Option<bool>, diagonal: f64) -> PyResult<()> {
    with_entry_of!(c, T => {
        let (target, diagonal) = (c.extract()?, T::from_f64(diagonal, 0.0));
        let target = strided::<T>(&target)?;
        // SAFETY: see the head of this file.
        cx.enqueue(&[c], |cx| unsafe { target.fill(cx.queue(), lower.map(triangle), T::ZERO, diagonal) })
    })
}
