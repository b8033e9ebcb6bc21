//! `lange`.

use tephrite::blas::{self, Norm};
use tephrite::{Buffer, Complex64, Context, DeviceMatrix, Float, Matrix, Real, Scalar};
use tephrite_testing::{eps, in_each_precision};

use super::batches::*;
use super::for_each_float;
use crate::support::*;

for_each_float!(agree_with_their_definitions, keep_nan_and_infinity);
in_each_precision!(span_the_whole_range);

const NORMS: [Norm; 4] = [Norm::One, Norm::Infinity, Norm::Frobenius, Norm::Max];

fn norms_of<T: Float>(cx: &Context, values: &Matrix<T>) -> [f64; 4] {
    let a = DeviceMatrix::copy_of(cx, values).unwrap();
    NORMS.map(|norm| blas::lange(cx.queue(), norm, &a).unwrap().into())
}

#[track_caller]
fn assert_close<T: Float>(found: [f64; 4], expected: [f64; 4]) {
    let is_close = |(x, y): (&f64, f64)| (x - y).abs() <= 30.0 * eps::<T::Wide>() * y;
    assert!(found.iter().zip(expected).all(is_close), "{found:?}, not {expected:?}");
}

fn agree_with_their_definitions<T: Float>() {
    let check = |cx: &Context, rng: &mut _, [rows, cols, _]: Extent| {
        let a = Batch::<T>::input(cx, rng, [rows, cols, 1], T::Wide::ONE);
        let sizes = Matrix::from_fn(rows, cols, |row, col| a.get([row, col, 0]).norm()).unwrap();
        let squares: f64 = places([rows, cols, 1]).map(|at| a.get(at).norm_sqr()).sum();
        let largest_sum = |sizes: tephrite::MatRef<f64>| {
            let sum_of = |col| accurate_sum((0..sizes.rows()).map(|row| sizes.get(row, col)));
            (0..sizes.cols()).map(sum_of).fold(0.0, f64::max)
        };
        let largest = sizes.as_slice().iter().copied().fold(0.0, f64::max);
        let found = NORMS.map(|norm| blas::lange(cx.queue(), norm, a.view().get(0)).unwrap().into());
        assert_close::<T>(
            found,
            [largest_sum(sizes.view()), largest_sum(sizes.view().t()), squares.sqrt(), largest],
        );
    };
    for_each_case(check);
    // These take more than one stage in either direction.
    let rng = &mut fastrand::Rng::with_seed(1);
    for cx in targets() {
        [[17000, 2, 1], [2, 17000, 1]]
            .repeat(cx.rounds(3))
            .into_iter()
            .for_each(|extent| check(cx, rng, extent));
    }
}

/// Whole parts add exactly, and the fractions err too little to count.
fn accurate_sum(sizes: impl Iterator<Item = f64> + Clone) -> f64 {
    let coarse = |size: f64| (size * 1024.0).floor() / 1024.0;
    sizes.clone().map(coarse).sum::<f64>() + sizes.map(|size| size - coarse(size)).sum::<f64>()
}

fn keep_nan_and_infinity<T: Float>() {
    for (cx, place) in targets().iter().flat_map(|cx| [(0, 0), (17, 20), (39, 32)].map(|place| (cx, place))) {
        let with = |special: Complex64, rest: f64| {
            Matrix::from_fn(40, 33, |row, col| {
                rounded::<T>(if (row, col) == place { special } else { rest.into() })
            })
            .unwrap()
        };
        assert_eq!(norms_of(cx, &with(f64::NEG_INFINITY.into(), 1.0)), [f64::INFINITY; 4]);
        for rest in [0.0, f64::INFINITY] {
            let found = norms_of(cx, &with(Complex64::new(f64::NAN, f64::INFINITY), rest));
            assert!(found.iter().all(|norm| norm.is_nan()), "{cx:?} {place:?} {found:?}");
        }
    }
}

fn span_the_whole_range<T: Scalar>() {
    let least: f64 = T::Real::MIN_POSITIVE.into();
    for (cx, size) in targets()
        .iter()
        .flat_map(|cx| [least, least.sqrt() / 1024.0, 1.0 / least / 512.0].map(|size| (cx, size)))
    {
        let (entry, size) =
            (T::from_f64(3.0 * size, 4.0 * size), if T::PRECISION.is_complex() { 5.0 } else { 3.0 } * size);
        assert_close::<T>(
            norms_of(cx, &filled(100, 4, entry)),
            [100.0 * size, 4.0 * size, 20.0 * size, size],
        );
    }
}

#[test]
fn stay_on_the_device_and_repeat_exactly() {
    for cx in targets() {
        let a = DeviceMatrix::copy_of(cx, &random_matrix::<f32>(150, 70, 1)).unwrap();
        let mut results = Buffer::from_slice(cx, &[-1.0; 6]).unwrap();
        let mut expected = [-1.0; 6];
        for (nth, norm) in NORMS.into_iter().enumerate() {
            blas::lange_into(cx.queue(), norm, &a, results.vector_mut(1 + nth, 1, 1).unwrap()).unwrap();
            expected[1 + nth] = blas::lange(cx.queue(), norm, &a).unwrap();
        }
        assert_holds(cx, &results, &expected);
    }
}
