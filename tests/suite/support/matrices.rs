//! Test matrices, made without the library's routines.

use tephrite::{MatRef, Matrix, Scalar, Triangle};
use tephrite_testing::{eps, nan, positive_definite, random};

pub fn real<T: Scalar>(value: f64) -> T {
    T::from_f64(value, 0.0)
}

pub fn matrix<T: Scalar>(rows: usize, cols: usize, entry: impl Fn(usize, usize) -> T) -> Matrix<T> {
    Matrix::from_fn(rows, cols, entry).unwrap()
}

pub fn from_rows<T: Scalar, const COLS: usize>(rows: &[[f64; COLS]]) -> Matrix<T> {
    matrix(rows.len(), COLS, |row, col| real(rows[row][col]))
}

pub fn copy_of<T: Scalar>(view: MatRef<T>) -> Matrix<T> {
    matrix(view.rows(), view.cols(), |row, col| view.get(row, col))
}

pub fn filled<T: Scalar>(rows: usize, cols: usize, value: T) -> Matrix<T> {
    matrix(rows, cols, |_, _| value)
}

pub fn scaled_identity<T: Scalar>(order: usize, value: T) -> Matrix<T> {
    matrix(order, order, |row, col| if row == col { value } else { T::ZERO })
}

pub fn random_matrix<T: Scalar>(rows: usize, cols: usize, seed: u64) -> Matrix<T> {
    matrix(rows, cols, random(seed))
}

/// Positive definite and well-conditioned, with both triangles.
pub fn hermitian<T: Scalar>(order: usize) -> Matrix<T> {
    let lower = positive_definite::<T>(order);
    matrix(order, order, |row, col| if row >= col { lower(row, col) } else { lower(col, row).conj() })
}

/// A Gaussian kernel, barely positive definite: the diagonal blocks of its factors are ill-conditioned.
pub fn nearly_singular<T: Scalar>(order: usize) -> Matrix<T> {
    matrix(order, order, |row, col| match row.abs_diff(col) {
        0 => real(1.0 + 3000.0 * eps::<T>()),
        distance => real((-(distance.pow(2) as f64) / 200.0).exp()),
    })
}

/// `a` with NaN outside `part`.
pub fn only<T: Scalar>(part: impl Into<Option<Triangle>>, a: &Matrix<T>) -> Matrix<T> {
    let part = part.into();
    let inside = |row, col| part.is_none_or(|triangle| triangle.contains(row, col));
    matrix(a.rows(), a.cols(), |row, col| if inside(row, col) { a[(row, col)] } else { nan() })
}

pub fn naive_product<T: Scalar>(a: MatRef<T>, b: MatRef<T>) -> Matrix<T> {
    matrix(a.rows(), b.cols(), |row, col| (0..a.cols()).map(|i| a.get(row, i) * b.get(i, col)).sum())
}

pub fn conjugated_if<T: Scalar>(wanted: bool, view: MatRef<T>) -> MatRef<T> {
    if wanted { view.conj() } else { view }
}
