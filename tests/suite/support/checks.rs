//! Comparisons, and short runs that tests of threads, processes and caches repeat.

use tephrite::{Context, DeviceMatrix, Lu, LuOptions, Matrix, Scalar, blas};
use tephrite_testing::{assert_product, assert_solves, eps, same_bits, widen};

use super::random_matrix;

#[track_caller]
fn assert_entries<T: Scalar>(found: &Matrix<T>, expected: &Matrix<T>, agree: impl Fn(T, T) -> bool) {
    assert_eq!(found.shape(), expected.shape());
    for col in 0..found.cols() {
        for row in 0..found.rows() {
            let (found, expected) = (found[(row, col)], expected[(row, col)]);
            assert!(agree(found, expected), "({row}, {col}) is {found:?}, not {expected:?}");
        }
    }
}

/// Equal entries, where a NaN equals only a NaN of the same bits.
#[track_caller]
pub fn assert_same<T: Scalar>(found: &Matrix<T>, expected: &Matrix<T>) {
    assert_entries(found, expected, |x, y| x == y || same_bits(&[x], &[y]));
}

/// Entries that differ by at most `roundoffs` units, relative to the expected one or to 1.
#[track_caller]
pub fn assert_near<T: Scalar>(found: &Matrix<T>, expected: &Matrix<T>, roundoffs: f64) {
    assert_entries(found, expected, |x, y| {
        (widen(x) - widen(y)).norm() <= roundoffs * eps::<T>() * widen(y).norm().max(1.0)
    });
}

pub fn check_gemm<T: Scalar>(cx: &Context, seed: u64) {
    let (a, b) = (random_matrix::<T>(40, 30, seed), random_matrix(30, 20, seed + 100));
    let [a_there, b_there] = [&a, &b].map(|operand| DeviceMatrix::copy_of(cx, operand).unwrap());
    let mut c = DeviceMatrix::zeros(cx, 40, 20).unwrap();
    blas::gemm(cx.queue(), T::ONE, &a_there, &b_there, T::ZERO, &mut c).unwrap();
    let c = c.to_host(cx.queue()).unwrap();
    assert_product(None, (T::ONE, a.view(), b.view()), (T::ZERO, c.view()), c.view());
}

pub fn check_lu_solve<T: Scalar>(cx: &Context, order: usize, seed: u64, options: &LuOptions) -> Lu<T> {
    let (a, b) = (random_matrix::<T>(order, order, seed), random_matrix(order, 1, seed + 100));
    let lu = Lu::factor(cx, &a, options).unwrap();
    assert_solves(a.view(), lu.solve(&b).unwrap().view(), b.view());
    lu
}
