//! Matrices of other libraries, viewed where they lie.

#[cfg(feature = "faer")]
mod faer;
#[cfg(feature = "nalgebra")]
mod nalgebra;
#[cfg(feature = "ndarray")]
mod ndarray;

use std::collections::HashSet;

use tephrite::{Complex64, Error, LuOptions, MatMut, MatRef, Matrix, Result, lapack};
use tephrite_testing::assert_solves;

use crate::support::*;

const ORDER: usize = 9;

/// The entries of a matrix with no symmetry, whose square blocks are regular.
fn entry(row: usize, col: usize) -> Complex64 {
    let seed = (1 + 13 * row + col) as f64;
    Complex64::new((seed * seed).sin(), (seed * seed * seed).cos())
}

/// Asserts that each entry of the view is the owner's own, and not a copy.
#[track_caller]
fn assert_lies_at(
    view: MatRef<Complex64>,
    shape: (usize, usize),
    address: impl Fn(usize, usize) -> *const Complex64,
) {
    assert_eq!(view.shape(), shape);
    for (row, col) in (0..shape.0).flat_map(|row| (0..shape.1).map(move |col| (row, col))) {
        assert_eq!(view.part(row..=row, col..=col).as_ptr(), address(row, col), "({row}, {col})");
    }
}

#[track_caller]
fn assert_refused(view: Result<MatRef<Complex64>>, strides: &str) {
    let is_clear = |message: &str| message.contains(strides) && message.contains("pass a copy");
    assert!(matches!(&view, Err(Error::Shape(message)) if is_clear(message)), "{view:?}");
}

fn copied(view: MatRef<Complex64>) -> Matrix<Complex64> {
    matrix(view.rows(), view.cols(), |row, col| view.get(row, col))
}

/// Solves in place on each target, and puts the operands back.
fn check_gesv(mut a: MatMut<Complex64>, mut b: MatMut<Complex64>) {
    let (given_a, given_b) = (copied(a.view()), copied(b.view()));
    for cx in targets() {
        lapack::gesv(cx, &mut a, &mut [0; ORDER], &mut b, &LuOptions::default().block_size(4)).unwrap();
        assert_solves(given_a.view(), copied(b.view()).view(), given_b.view());
        cx.queue().copy(&given_a, &mut a).and(cx.queue().copy(&given_b, &mut b)).unwrap();
    }
}

#[test]
fn strides_are_accepted_exactly_when_they_make_forward_lines_that_do_not_overlap() {
    let memory = [Complex64::ZERO; 64];
    let first = memory.as_ptr().wrapping_add(32);
    for (rows, cols) in (0..4).flat_map(|rows| (0..4).map(move |cols| (rows, cols))) {
        for (down, across) in (-2..6).flat_map(|down| (-2..6).map(move |across| (down, across))) {
            let place = |row, col| first.wrapping_offset(row as isize * down + col as isize * across);
            let places: HashSet<_> = (0..rows * cols).map(|i| place(i % rows, i / rows)).collect();
            let taken: Vec<_> =
                [(rows, down), (cols, across)].into_iter().filter(|axis| axis.0 > 1).collect();
            let is_forward = taken.iter().all(|axis| axis.1 > 0);
            let has_lines = taken.len() < 2 || down == 1 || across == 1;
            // SAFETY: no entry is more than 30 elements from the middle of the array.
            let view = unsafe { MatRef::from_raw_parts(first, rows, cols, (down, across)) };
            match rows * cols == 0 || is_forward && has_lines && places.len() == rows * cols {
                true => assert_lies_at(view.unwrap(), (rows, cols), place),
                false => assert_refused(view, &format!("strides of {down} and {across}")),
            }
        }
    }
}

#[test]
fn interleaved_operands_are_solved_in_place() {
    let mut both = Matrix::from_fn(ORDER + 1, ORDER, entry).unwrap();
    let (first, ld) = (both.as_mut_slice().as_mut_ptr(), ORDER as isize + 1);
    // SAFETY: these are the matrix's last row and the rows above it, and nothing else uses it.
    let (a, b) = unsafe {
        (
            MatMut::from_raw_parts(first, ORDER, ORDER, (1, ld)),
            MatMut::from_raw_parts(first.add(ORDER), ORDER, 1, (ld, 0)),
        )
    };
    check_gesv(a.unwrap(), b.unwrap());
}
