//! Making rotations.

use std::cell::Cell;

use tephrite::{Buffer, Complex64, Context, Real, Scalar, blas};
use tephrite_testing::{eps, in_each_precision, random, widen};

use super::named;
use crate::support::{device, real};

in_each_precision!(rotg_agrees_with_the_reference, rotg_survives_both_ends_of_the_range);

#[track_caller]
fn assert_close<T: Scalar>(found: &[T], expected: &[T]) {
    let close = |(&found, &expected): (&T, &T)| {
        (widen(found) - widen(expected)).norm() <= 16.0 * eps::<T>() * widen(expected).norm()
    };
    assert!(found.iter().zip(expected).all(close), "{found:?} is not {expected:?}");
}

/// `[a, b, c, s]` afterwards.
fn rotg<T: Scalar>(a: T, b: T) -> [T; 4] {
    let [on_cpu, on_device] = [&Context::host(), device()].map(|cx| rotg_in(cx, a, b));
    assert_close(&on_cpu, &on_device);
    on_device
}

fn rotg_in<T: Scalar>(cx: &Context, a: T, b: T) -> [T; 4] {
    let queue = cx.queue();
    let [mut a, mut b, mut s] = [a, b, T::ZERO].map(|value| Buffer::from_slice(cx, &[value]).unwrap());
    let mut c = Buffer::zeros(cx, 1).unwrap();
    blas::rotg(queue, &mut a, &mut b, &mut c, &mut s).unwrap();
    let [a, b, s] = [a, b, s].map(|value| value.to_vec(queue).unwrap()[0]);
    [a, b, T::from_real(c.to_vec(queue).unwrap()[0]), s]
}

fn rotg_agrees_with_the_reference<T: Scalar>() {
    let (any, zero) = (random::<T>(1), T::ZERO);
    let mut pairs = vec![(any(0, 2), zero), (any(1, 2), -any(1, 2))];
    pairs.extend((0..12).map(|i| (any(i, 0), any(i, 1))));
    for (a, b) in pairs {
        let [r, z, c, s] = [a, b, zero, zero].map(Cell::new);
        () = fortran!(named::<T>("rotg"); &r, &z, &c, &s);
        assert_close(&rotg(a, b), &[r, z, c, s].map(Cell::into_inner));
    }
    // OpenBLAS's complex routine departs from LAPACK 3.10's when a is zero.
    assert_close(&rotg(zero, zero), &[zero, zero, T::ONE, zero]);
    let b = T::from_f64(-3.0, 4.0);
    let expected = if T::PRECISION.is_complex() {
        [real(5.0), b, zero, T::from_f64(-0.6, -0.8)]
    } else {
        [b, T::ONE, zero, T::ONE]
    };
    assert_close(&rotg(zero, b), &expected);
}

fn rotg_survives_both_ends_of_the_range<T: Scalar>() {
    let least: f64 = T::Real::MIN_POSITIVE.into();
    let unit = if T::PRECISION.is_complex() { Complex64::new(0.6, 0.8) } else { Complex64::ONE };
    for size in [2.0 * least, 0.5 / least] {
        let times = |factor: f64| T::from_f64(unit.re * factor * size, unit.im * factor * size);
        let [r, _, c, s] = rotg(times(4.0), times(3.0));
        assert_close(&[r.divide(times(1.0)), c, s], &[5.0, 0.8, 0.6].map(real));
    }
}

/// `[d1, d2, x1, y1]` and the parameters afterwards. Those that are not written stay at 7.
fn rotmg<T: Real>(cx: &Context, operands: [f64; 4]) -> Vec<T> {
    let queue = cx.queue();
    let [mut d1, mut d2, mut x1, y1] =
        operands.map(|value| Buffer::from_slice(cx, &[real::<T>(value)]).unwrap());
    let mut parameters = Buffer::from_slice(cx, &[real(7.0); 5]).unwrap();
    blas::rotmg(queue, &mut d1, &mut d2, &mut x1, &y1, &mut parameters).unwrap();
    [d1, d2, x1, y1, parameters].iter().flat_map(|values| values.to_vec(queue).unwrap()).collect()
}

fn check_rotmg<T: Real>(cx: &Context) {
    let ordinary = [
        [0.1, 0.3, 1.2, 0.2],
        [0.7, 0.2, 0.6, 4.2],
        [2.0, -0.1, 3.0, 1.0],
        [4.0, 3.0, 2.0, 0.0],
        [-1.0, 3.0, 2.0, 1.0],
        [0.7, -0.2, 0.6, 4.2],
    ];
    let rescaled = [
        [6e-10, 2e-2, 1e5, 10.0],
        [4e10, 2e-2, 1e-5, 10.0],
        [2e-10, 4e-2, 1e5, 10.0],
        [2e10, 4e-2, 1e-5, 10.0],
    ];
    for operands in ordinary.into_iter().chain(rescaled) {
        let all: [_; 9] = std::array::from_fn(|i| Cell::new(real::<T>(*operands.get(i).unwrap_or(&7.0))));
        () = fortran!(named::<T>("rotmg"); &all[0], &all[1], &all[2], &all[3], &all[4..]);
        assert_close(&rotmg::<T>(cx, operands), &all.map(Cell::into_inner));
    }
    // Rescaling twice has been got wrong, and an infinite weight has looped for ever.
    let twice = [4.0, 1.0, 2f64.powi(24), 1.0, -1.0, 2f64.powi(24), -1.0, 2f64.powi(-26), 1.0];
    assert_close(&rotmg::<T>(cx, [2f64.powi(50), 1.0, 1.0, 1.0]), &twice.map(real));
    assert_eq!(rotmg::<T>(cx, [f64::INFINITY, 1.0, 1.0, 1.0])[0], real(f64::INFINITY));
}

#[test]
fn rotmg_agrees_with_the_reference() {
    for cx in [&Context::host(), device()] {
        check_rotmg::<f32>(cx);
        check_rotmg::<f64>(cx);
    }
}
