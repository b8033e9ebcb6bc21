//! QR and least squares.

mod any_rank;
mod factors;
mod interruptions;
mod least_squares;
mod pivoted;
mod rank;

use std::ffi::c_void;
use std::ptr::from_ref;

use tephrite::{MatRef, Matrix, QrOptions, Scalar};
use tephrite_testing::{PASS, call_fortran, eps, norm, widen};

use crate::support::*;

/// A kind of matrix, and its entries.
type Named<'a, T> = (&'a str, &'a dyn Fn(usize, usize) -> T);

fn blocked(width: usize) -> QrOptions {
    QrOptions::default().block_size(width)
}

fn size<T: Scalar>(a: MatRef<T>) -> f64 {
    norm(a.rows(), a.cols(), |row, col| widen(a.get(row, col)))
}

/// Asserts that the difference, relative to `expected`, is that of so many rounding errors.
#[track_caller]
fn assert_close<T: Scalar>(found: MatRef<T>, expected: MatRef<T>, roundings: usize) {
    assert_eq!(found.shape(), expected.shape());
    let error = norm(found.rows(), found.cols(), |row, col| {
        widen(found.get(row, col)) - widen(expected.get(row, col))
    });
    let unit = roundings as f64 * eps::<T>() * size(expected);
    assert!(error <= PASS * unit, "ratio {}", error / unit);
}

/// Asserts that `a = q r`, and that the columns of `q` are orthonormal.
#[track_caller]
fn assert_qr<T: Scalar>(a: &Matrix<T>, q: &Matrix<T>, r: &Matrix<T>) {
    assert_close(naive_product(q.view(), r.view()).view(), a.view(), a.rows());
    let identity = scaled_identity(q.cols(), T::ONE);
    assert_close(naive_product(q.view().adjoint(), q.view()).view(), identity.view(), a.rows());
}

fn address<V>(value: &V) -> *const c_void {
    from_ref(value).cast()
}

/// The factors and `tau` from the system's `?geqrf`.
fn lapack_geqrf<T: Scalar>(a: &Matrix<T>) -> (Matrix<T>, Vec<T>) {
    let (mut a, mut tau) = (a.clone(), vec![T::ZERO; a.rows().min(a.cols())]);
    let (mut work, mut info) = (vec![T::ZERO; 64 * a.cols() + 1], [-1]);
    let [m, n, ld, room] = [a.rows(), a.cols(), a.rows().max(1), work.len()].map(|size| size as i32);
    let [entries, factors, work] =
        [a.as_mut_slice(), &mut tau, &mut work].map(|x| x.as_mut_ptr().cast_const().cast());
    let status = info.as_mut_ptr().cast_const().cast();
    let arguments = [address(&m), address(&n), entries, address(&ld), factors, work, address(&room), status];
    // SAFETY: these are the routine's arguments, and the sizes describe the arrays.
    unsafe { call_fortran::<()>(&format!("{}geqrf", T::PRECISION.letter()), &arguments) };
    assert_eq!(info, [0]);
    (a, tau)
}

/// What the system's `?gels` leaves of `a` and `b`.
fn lapack_gels<T: Scalar>(a: &Matrix<T>, b: &Matrix<T>) -> (Matrix<T>, Matrix<T>) {
    let (mut a, mut b) = (a.clone(), b.clone());
    let (mut work, mut info) = (vec![T::ZERO; 64 * (b.rows() + b.cols())], [-1]);
    let sizes = [a.rows(), a.cols(), b.cols(), b.rows(), work.len()].map(|size| size as i32);
    let [m, n, count, ldb, room] = sizes.each_ref().map(address);
    let [left, right, work] =
        [a.as_mut_slice(), b.as_mut_slice(), &mut work].map(|x| x.as_mut_ptr().cast_const().cast());
    let arguments =
        [address(&b'N'), m, n, count, left, m, right, ldb, work, room, info.as_mut_ptr().cast_const().cast()];
    // SAFETY: these are the routine's arguments, and the sizes describe the arrays.
    unsafe { call_fortran::<()>(&format!("{}gels", T::PRECISION.letter()), &arguments) };
    assert_eq!(info, [0]);
    (a, b)
}
