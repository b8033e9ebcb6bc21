//! Inputs at the ends of the range, which other libraries have got wrong.

use tephrite::{Diagonal, Error, Matrix, Real, Scalar, Side, Triangle, blas};
use tephrite_core::internal::*;
use tephrite_testing::{in_each_precision, nan};

use crate::cholesky::{posv, potrf};
use crate::lu::getrf;
use crate::lu_solves::gesv;
use crate::support::*;

in_each_precision!(
    a_singular_lu_stays_finite,
    nan_gives_no_wild_pivot,
    tiny_pivots_do_not_overflow,
    division_does_not_overflow,
    cholesky_refuses_nan_and_a_zero_pivot,
    row_major_input_is_not_transposed,
    right_hand_sides_outnumber_any_launch_limit,
);

const ON_DEVICE: Storage = (Memory::Device, Layout::ODD);

fn a_singular_lu_stays_finite<T: Scalar>() {
    for route in routes() {
        let found = getrf(route, ON_DEVICE, &filled(3, 3, T::ONE));
        assert_eq!((found.zero_pivot, found.pivots), (Some(1), vec![0, 1, 2]));
        assert_same(&found.lu, &from_rows(&[[1.0, 1.0, 1.0], [1.0, 0.0, 0.0], [1.0, 0.0, 0.0]]));
    }
}

fn nan_gives_no_wild_pivot<T: Scalar>() {
    for route in routes() {
        for (rows, cols) in route.target.sizes(&[(8, 8), (70, 70), (1100, 5)], &[(20_000, 40)]) {
            let mut one_nan = random_matrix::<T>(rows, cols, 1);
            one_nan[(rows / 2, 1)] = nan();
            for a in [filled(rows, cols, nan()), filled(rows, cols, real(f64::INFINITY)), one_nan] {
                let pivots = getrf(route.blocked(32), ON_DEVICE, &a).pivots;
                assert!((0..cols).all(|col| (col..rows).contains(&(pivots[col] as usize))), "{pivots:?}");
            }
        }
    }
}

/// A subnormal value, whose reciprocal overflows.
fn tiny<T: Scalar>() -> f64 {
    Into::<f64>::into(T::Real::MIN_POSITIVE) / 256.0
}

fn tiny_pivots_do_not_overflow<T: Scalar>() {
    let a = tiny::<T>();
    for route in routes() {
        let found = getrf(route, ON_DEVICE, &from_rows::<T, 2>(&[[0.0, a], [a, 0.0]]));
        assert_eq!((found.zero_pivot, found.pivots), (None, vec![1, 1]));
        assert_same(&found.lu, &scaled_identity(2, real(a)));
        let found = getrf(route, ON_DEVICE, &from_rows::<T, 1>(&[[a], [2.0 * a]]));
        assert_near(&copy_of(found.lu.view().part(1.., ..)), &filled(1, 1, real(0.5)), 8.0);
    }
}

fn division_does_not_overflow<T: Scalar>() {
    let huge = if T::PRECISION.is_double() { 1e200 } else { 1e30 };
    for (size, count) in [huge, 1.0 / huge, tiny::<T>()].into_iter().flat_map(|size| [(size, 1), (size, 45)])
    {
        let (value, ones) = (T::from_f64(size, size), filled(1, count, T::ONE));
        let (a, b) = (filled(1, 1, value), filled(1, count, value));
        for route in routes() {
            println!("{value:?}");
            let (outcome, [_, x], _) = gesv(route, [ON_DEVICE; 2], [&a, &b]);
            outcome.unwrap();
            assert_near(&x, &ones, 8.0);
        }
        for target in targets() {
            let [a, mut x] = [&a, &b].map(|values| Operand::new(target, ON_DEVICE, values));
            let queue = target.queue();
            blas::trsm(queue, Side::Left, Triangle::Lower, Diagonal::NonUnit, T::ONE, a.view(), x.view_mut())
                .unwrap();
            assert_near(&x.read(), &ones, 8.0);
        }
    }
}

fn cholesky_refuses_nan_and_a_zero_pivot<T: Scalar>() {
    for (route, triangle) in routes().flat_map(|route| TRIANGLES.map(|triangle| (route, triangle))) {
        for (value, column) in [(nan(), 0), (T::ONE, 1)] {
            let outcome = potrf(route, ON_DEVICE, triangle, &filled(2, 2, value));
            assert_eq!(outcome.err(), Some(Error::not_positive_definite(column)));
        }
    }
}

fn row_major_input_is_not_transposed<T: Scalar>() {
    let a = Matrix::from_row_major([1.0, 2.0, 3.0, 4.0].map(real::<T>).to_vec(), 2, 2).unwrap();
    for (route, memory) in routes().flat_map(|route| MEMORIES.map(|memory| (route, memory))) {
        let storage = (memory, Layout::PACKED.row_major(true));
        let (outcome, [_, inverse], _) = gesv(route, [storage; 2], [&a, &scaled_identity(2, T::ONE)]);
        outcome.unwrap();
        assert_near(&inverse, &from_rows(&[[-2.0, 1.0], [1.5, -0.5]]), 30.0);
    }
}

fn right_hand_sides_outnumber_any_launch_limit<T: Scalar>() {
    for (order, count) in [(40, 1025), (2, 65_537)] {
        let (a, b) = (scaled_identity::<T>(order, real(2.0)), filled(order, count, T::ONE));
        let halves = filled(order, count, real(0.5));
        for route in routes() {
            let (outcome, [_, x], _) = gesv(route, [ON_DEVICE; 2], [&a, &b]);
            outcome.unwrap();
            assert_same(&x, &halves);
            let (outcome, [_, x]) = posv(route, [ON_DEVICE; 2], Triangle::Lower, [&a, &b]);
            outcome.unwrap();
            assert_near(&x, &halves, 8.0);
        }
    }
}
