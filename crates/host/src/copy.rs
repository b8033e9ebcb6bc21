//! Entry-by-entry passes over a matrix: copying and scaling.

use tephrite_core::{MatMut, MatRef, Scalar, Triangle};

use crate::kernels::Kernels;
use crate::tasks::{FETCH_WORK, Grain};

/// Copies the entries as they are stored, unconjugated, between views of any layout.
pub(crate) fn copy<T: Scalar>(source: MatRef<T>, target: MatMut<T>) {
    assert_eq!(source.shape(), target.shape());
    let (source, mut target) =
        if target.is_row_major() { (source.t(), target.t()) } else { (source, target) };
    if source.is_row_major() {
        return Kernels::get().transpose(source.t(), target);
    }
    for col in 0..source.cols() {
        target.column_slice_mut(col).copy_from_slice(source.column_slice(col));
    }
}

/// Calls `merge` on matching runs of entries within `triangle` of two square views, and on nothing else.
pub(crate) fn zip_triangle<T: Scalar>(
    triangle: Triangle,
    source: MatRef<T>,
    mut target: MatMut<T>,
    merge: impl Fn(&[T], &mut [T]) + Copy,
) {
    if target.is_row_major() {
        return zip_triangle(triangle.transposed(), source.t(), target.t(), merge);
    }
    let order = target.rows();
    for col in 0..order {
        let rows = if triangle == Triangle::Lower { col..order } else { 0..col + 1 };
        let from = source.part(rows.clone(), ..).column_slice(col);
        merge(from, target.part_mut(rows, ..).column_slice_mut(col));
    }
}

/// `A := factor A`, where a factor of zero does not read `A`.
pub(crate) fn scale<T: Scalar>(factor: T, a: MatMut<T>, grain: Grain) {
    if factor == T::ONE || a.is_empty() {
        return;
    }
    let mut a = if a.is_row_major() { a.t() } else { a };
    let (work, half) = (a.rows() * a.cols() * FETCH_WORK, a.cols() / 2);
    if half > 0 && grain.splits(work) {
        let (left, right) = a.split_cols(half);
        return grain.join(work, || scale(factor, left, grain), || scale(factor, right, grain));
    }
    for col in 0..a.cols() {
        scale_run(factor, a.column_slice_mut(col));
    }
}

/// [`scale`] for a slice.
pub(crate) fn scale_run<T: Scalar>(factor: T, run: &mut [T]) {
    if factor == T::ZERO {
        run.fill(T::ZERO);
    } else if factor != T::ONE {
        Kernels::get().scale(factor, run);
    }
}
