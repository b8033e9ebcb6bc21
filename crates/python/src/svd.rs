//! The singular value decomposition, and what follows from it. Results go into the arrays that `allocate` makes for their
//! shapes.

use pyo3::prelude::*;
use tephrite::SingularVectors::{self, Full, Thin};
use tephrite::{BatchMut, Scalar, Svd, batched, lapack};

use crate::arrays::{Array, Entry, Input, Output, handed_over, into_vector, side, with_entry, with_entry_of};
use crate::context::Context;

/// Returns the values, and writes `U` and `V^H` if they are given.
#[pyfunction]
pub fn svd(cx: &Context, a: &Array, sides: Option<(Array, Array)>) -> PyResult<Py<PyAny>> {
    with_entry_of!(a, T => {
        let (borrowed, mut rooms) = (Input::<T>::of(a)?, borrowed_sides::<T>(&sides)?);
        let matrix = borrowed.matrix()?;
        let [u, vh] = rooms.each_mut().map(|room| room.as_mut().map(Output::matrix).transpose());
        let (u, vh, mut values) = (u?, vh?, vec![Scalar::ZERO; matrix.rows().min(matrix.cols())]);
        cx.run(&operands(a, &sides), |cx| lapack::gesvd(cx, matrix, &mut values, u, vh, &Default::default()))?;
        Ok(into_vector(a.py(), values))
    })
}

/// The same for each matrix of a stack. `values` has a row for each, and `status` an entry.
#[pyfunction]
pub fn svd_stack(
    cx: &Context,
    a: &Array,
    sides: Option<(Array, Array)>,
    values: &Array,
    status: &Array,
) -> PyResult<()> {
    let mut status = Output::<u32>::of(status)?;
    let status = status.matrix()?;
    with_entry_of!(a, T => {
        let (borrowed, mut values) = (Input::<T>::of(a)?, Output::<<T as Scalar>::Real>::of(values)?);
        let (stack, values, mut rooms) = (borrowed.stack()?, values.matrix()?.t(), borrowed_sides::<T>(&sides)?);
        let [u, vh] = rooms.each_mut().map(|room| room.as_mut().map(Output::stack).transpose());
        let rooms = u?.zip(vh?);
        cx.run(&operands(a, &sides), |cx| stack.reading(cx, |a| {
            let decompose = |u: Option<BatchMut<T>>, vh: Option<BatchMut<T>>| batched::gesvd(cx, a, values, u, vh, status);
            match rooms {
                Some((u, vh)) => u.changing(cx, |u| vh.changing(cx, |vh| decompose(Some(u), Some(vh)))),
                None => decompose(None, None),
            }
        }))
    })
}

fn operands<'a, 'py>(a: &'a Array<'py>, sides: &'a Option<(Array<'py>, Array<'py>)>) -> Vec<&'a Array<'py>> {
    [a].into_iter().chain(sides.iter().flat_map(|(u, vh)| [u, vh])).collect()
}

fn borrowed_sides<'py, T: Entry>(
    sides: &Option<(Array<'py>, Array<'py>)>,
) -> PyResult<[Option<Output<'py, T>>; 2]> {
    sides.as_ref().map_or(Ok([None, None]), |(u, vh)| Ok([Some(Output::of(u)?), Some(Output::of(vh)?)]))
}

/// Has `derive` work on the decomposition with these left and right vectors.
fn decomposed<T: Entry, R: Send>(
    cx: &Context,
    a: &Array,
    [left, right]: [SingularVectors; 2],
    derive: impl FnOnce(Svd<T>) -> tephrite::Result<R> + Send,
) -> PyResult<R> {
    let borrowed = Input::<T>::of(a)?;
    let matrix = borrowed.matrix()?;
    let longest = matrix.rows().max(matrix.cols());
    cx.run_making(longest.saturating_mul(longest), &[a], |cx| {
        Svd::factor(cx, left, right, matrix, &Default::default()).and_then(derive)
    })
}

/// The fraction of the largest singular value that is rounding noise, for a matrix of this type and shape.
#[pyfunction]
pub fn default_cutoff(letter: char, shape: (usize, usize)) -> f64 {
    with_entry!(letter as u8, T => Svd::<T>::default_cutoff(shape))
}

/// Returns it with the rank, which is the number of values above `atol` plus `rtol` times the largest.
#[pyfunction]
pub fn pseudo_inverse(
    cx: &Context,
    a: &Array,
    atol: f64,
    rtol: f64,
    allocate: &Array,
) -> PyResult<(Py<PyAny>, usize)> {
    with_entry_of!(a, T => {
        let (inverse, rank) = decomposed::<T, _>(cx, a, [Thin, Thin], |svd| {
            let largest = svd.values().first().map_or(1.0, |&largest| widened(largest));
            let rank = svd.rank(Some(atol / largest + rtol));
            svd.pseudo_inverse(rank).map(|inverse| (inverse, rank))
        })?;
        Ok((handed_over(cx, inverse.view(), allocate)?, rank))
    })
}

fn widened(value: impl Into<f64>) -> f64 {
    value.into()
}

#[pyfunction]
pub fn polar(cx: &Context, a: &Array, is_left: bool, allocate: &Array) -> PyResult<(Py<PyAny>, Py<PyAny>)> {
    with_entry_of!(a, T => {
        let (q, p) = decomposed::<T, _>(cx, a, [Thin, Thin], |svd| svd.polar(side(is_left)))?;
        Ok((handed_over(cx, q.view(), allocate)?, handed_over(cx, p.view(), allocate)?))
    })
}

/// An orthonormal basis of the null space, or else of the range.
#[pyfunction]
pub fn basis(
    cx: &Context,
    a: &Array,
    of_null_space: bool,
    cutoff: Option<f64>,
    allocate: &Array,
) -> PyResult<Py<PyAny>> {
    let wanted = if of_null_space { [SingularVectors::None, Full] } else { [Thin, SingularVectors::None] };
    with_entry_of!(a, T => {
        let svd = decomposed::<T, _>(cx, a, wanted, Ok)?;
        let rank = svd.rank(cutoff);
        let vectors = svd.u().map(|u| u.part(.., ..rank)).or(svd.vh().map(|vh| vh.part(rank.., ..).adjoint()));
        handed_over(cx, vectors.expect("one side was wanted"), allocate)
    })
}
