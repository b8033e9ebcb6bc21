//! Faults that other libraries have shipped.

use tephrite::{
    BandRef, Buffer, Complex32, Complex64, Context, DeviceMatrix, Diagonal, PackedMut, PackedRef, Placement,
    Queue, Real, Scalar, Triangle, VecRef, blas,
};
use tephrite_testing::{eps, in_each_precision, nan, random, same_bits};

use super::cases::contexts;
use crate::support::{device, device_options, filled, real};

in_each_precision!(
    a_zero_factor_hides_nan,
    empty_shapes_succeed_and_still_scale,
    an_infinity_stays_within_the_band,
    extremes_take_the_first_of_equals,
    the_norm_covers_the_whole_range,
    reductions_repeat_their_bits,
);

const LOWER: Triangle = Triangle::Lower;

fn reals<T: Scalar>(cx: &Context, values: &[f64]) -> Buffer<T> {
    Buffer::from_slice(cx, &values.iter().map(|&value| real(value)).collect::<Vec<T>>()).unwrap()
}

fn all<T: Scalar>(cx: &Context, len: usize, value: T) -> Buffer<T> {
    Buffer::from_slice(cx, &vec![value; len]).unwrap()
}

#[track_caller]
fn assert_all<T: Scalar>(cx: &Context, found: &Buffer<T>, value: f64) {
    assert_eq!(found.to_vec(cx.queue()).unwrap(), vec![real(value); found.len()]);
}

fn a_zero_factor_hides_nan<T: Scalar>() {
    const N: usize = 37;
    let (zero, one, two) = (T::ZERO, T::ONE, real::<T>(2.0));
    for cx in contexts::<T>() {
        let queue = cx.queue();
        // A product with ones makes 37 of a vector, and nothing of NaNs.
        for (alpha, input, beta, before, expected) in
            [(one, one, zero, nan(), 37.0), (zero, nan(), two, two, 4.0), (zero, nan(), zero, nan(), 0.0)]
        {
            let (a, x) = (DeviceMatrix::copy_of(cx, &filled(N, N, input)).unwrap(), all(cx, N, input));
            let [mut plain, mut turned, mut mirrored, mut added] = [before; 4].map(|value| all(cx, N, value));
            blas::gemv(queue, alpha, &a, &x, beta, &mut plain).unwrap();
            blas::gemv(queue, alpha, a.view().t(), &x, beta, &mut turned).unwrap();
            blas::hemv(queue, LOWER, alpha, &a, &x, beta, &mut mirrored).unwrap();
            blas::axpby(queue, alpha * real(37.0), &x, beta, &mut added).unwrap();
            [plain, turned, mirrored, added].iter().for_each(|y| assert_all(cx, y, expected));
        }
        let (mut a, mut x) = (all(cx, N * N, two), all(cx, N, nan()));
        blas::her2(queue, LOWER, zero, &x, &x, a.matrix_mut(0, N, N, N).unwrap()).unwrap();
        assert_all(cx, &a, 2.0);

        blas::copy(queue, &x, a.vector_mut(0, N, 1).unwrap()).unwrap();
        assert!(same_bits(&a.to_vec(queue).unwrap()[..N], &[nan(); N]));
        blas::scal(queue, zero, &mut x).unwrap();
        assert!(x.to_vec(queue).unwrap().iter().all(|x| x.re().into().is_nan()));
    }
}

fn empty_shapes_succeed_and_still_scale<T: Scalar>() {
    let (cx, queue, two) = (device(), device().queue(), real::<T>(2.0));
    let (mut none, mut y, nothing) = (all(cx, 0, two), all(cx, 3, two), all(cx, 0, two));
    let mut a = DeviceMatrix::zeros(cx, 3, 0).unwrap();
    blas::gemv(queue, two, &a, &none, two, &mut y).unwrap();
    blas::gbmv(queue, two, BandRef::new(&a, 3, 1, 1).unwrap(), &none, two, &mut y).unwrap();
    assert_all(cx, &y, 8.0);
    blas::gemv(queue, two, a.view().t(), &y, two, &mut none).unwrap();
    blas::ger(queue, two, &y, &none, &mut a).unwrap();
    blas::spr(queue, two, &nothing, PackedMut::new(&mut none, LOWER, 0).unwrap()).unwrap();
    let packed = PackedRef::new(&nothing, LOWER, 0).unwrap();
    blas::tpmv(queue, Diagonal::Unit, packed, &mut none).unwrap();
    blas::tpsv(queue, Diagonal::Unit, packed, &mut none).unwrap();
}

/// Treating what lies outside as zeros would spread NaN.
fn an_infinity_stays_within_the_band<T: Scalar>() {
    const N: usize = 150;
    for cx in contexts::<T>() {
        let storage = DeviceMatrix::copy_of(cx, &filled(41, N, T::ONE)).unwrap();
        let x =
            reals::<T>(cx, &std::array::from_fn::<_, N, _>(|i| if i == 75 { f64::INFINITY } else { 1.0 }));
        let (a, mut y) = (BandRef::new(&storage, N, 30, 10).unwrap(), all(cx, N, T::ZERO));
        for (a, reached) in [(a, 65..106), (a.t(), 45..86)] {
            blas::gbmv(cx.queue(), T::ONE, a, &x, T::ZERO, &mut y).unwrap();
            let y = y.to_vec(cx.queue()).unwrap();
            assert!((0..N).filter(|&i| !y[i].abs1().into().is_finite()).eq(reached), "{y:?}");
        }
    }
}

fn extremes_take_the_first_of_equals<T: Scalar>() {
    let (nan, infinity) = (f64::NAN, f64::INFINITY);
    for cx in contexts::<T>() {
        let both = |values: &[f64]| {
            let x = reals::<T>(cx, values);
            (blas::iamax(cx.queue(), &x).unwrap().unwrap(), blas::iamin(cx.queue(), &x).unwrap().unwrap())
        };
        assert_eq!(both(&[8.0, -7.0, 9.0, 5.0, 9.0]), (2, 3));
        assert_eq!(both(&[0.0; 3]), (0, 0));
        assert_eq!(both(&[infinity; 40]), (0, 0));
        assert_eq!(both(&[nan, 2.0, 1.0]), (0, 0));
        assert_eq!(both(&[2.0, nan, -infinity, 1.0, nan]), (2, 3));
        let mut long = vec![2.0; if device().is_simulated() { 20_000 } else { 300_000 }];
        let len = long.len();
        (long[len / 2], long[len - 1], long[len / 3], long[len - 2]) = (3.0, -3.0, -1.0, 1.0);
        assert_eq!(both(&long), (len / 2, len / 3));
        let spaced = reals::<T>(cx, &[1.0, 9.0, 2.0, 9.0, 3.0]);
        assert_eq!(blas::iamax(cx.queue(), spaced.vector(0, 3, 2).unwrap()), Ok(Some(2)));
    }
}

fn the_norm_covers_the_whole_range<T: Scalar>() {
    let (least, root): (f64, f64) =
        (T::Real::MIN_POSITIVE.into(), if T::PRECISION.is_double() { 2f64.powi(480) } else { 2f64.powi(46) });
    for cx in contexts::<T>() {
        let norm =
            |values: &[f64]| -> f64 { blas::nrm2(cx.queue(), &reals::<T>(cx, values)).unwrap().into() };
        // The sizes by `root` put the two elements in different sums.
        for size in [least, 2e-28, 0.3 / root, 1.0, 0.3 * root, 2e20, 0.5 / least] {
            let mut values = [0.0; 37];
            (values[1], values[36]) = (3.0 * size, -4.0 * size);
            assert!((norm(&values) / (5.0 * size) - 1.0).abs() < 8.0 * eps::<T>(), "{size:e}");
        }
        assert_eq!(norm(&[0.0, f64::NEG_INFINITY]), f64::INFINITY);
        assert!([0.0, least, 1.0, f64::INFINITY].iter().all(|&other| norm(&[other, f64::NAN]).is_nan()));
    }
}

fn reductions_repeat_their_bits<T: Scalar>() {
    let (len, entry) = (if device().is_simulated() { 9000 } else { 400_000 }, random::<T>(1));
    for cx in contexts::<T>() {
        let values: Vec<T> = (0..len).map(|i| entry(i, 0)).collect();
        // Nor do the queue and the alignment matter.
        let outcomes = [0, 0, 1].map(|offset| {
            let (queue, x) = (
                Queue::new(cx).unwrap(),
                Buffer::from_slice(cx, &[&values[..offset], &values].concat()).unwrap(),
            );
            let x = x.vector(offset, len, 1).unwrap();
            (blas::dot(&queue, x, x).unwrap(), blas::nrm2(&queue, x).unwrap(), blas::asum(&queue, x).unwrap())
        });
        assert_eq!(outcomes, [outcomes[0]; 3]);
    }
}

#[test]
fn host_vectors_go_to_the_device_only_on_demand() {
    for placement in [Placement::Auto, Placement::Device] {
        let cx = Context::new(&device_options().placement(placement)).unwrap();
        let (x, mut a) = (VecRef::from([1.0_f32, 2.0].as_slice()), filled(2, 2, 1.0));
        blas::syr(cx.queue(), LOWER, 1.0, x.reversed(), a.view_mut().t()).unwrap();
        assert_eq!(a.as_slice(), [5.0, 1.0, 3.0, 2.0]);
        assert_eq!(blas::dot(cx.queue(), x.reversed(), a.view().row(0)), Ok(13.0));
        assert_eq!(cx.peak_device_bytes() > 0, placement == Placement::Device);
    }
}

#[test]
fn complex_elements_rank_by_the_sum_of_their_parts() {
    let x = Buffer::from_slice(device(), &[Complex32::new(3.0, 0.0), Complex32::new(2.0, 2.0)]).unwrap();
    assert_eq!(blas::iamax(device().queue(), &x), Ok(Some(1)));
}

#[test]
fn a_negative_increment_starts_from_the_far_end() {
    let (cx, queue) = (device(), device().queue());
    let (x, mut y) = (reals::<f64>(cx, &[1.0, 2.0, 3.0]), all(cx, 3, 0.0));
    blas::axpy(queue, 1.0, x.vector(0, 3, -1).unwrap(), &mut y).unwrap();
    assert_eq!(y.to_vec(queue).unwrap(), [3.0, 2.0, 1.0]);
}

#[test]
fn a_real_factor_keeps_an_infinity_in_its_own_part() {
    let mut x = all(device(), 21, Complex32::new(f32::INFINITY, 1.0));
    blas::scal_real(device().queue(), 2.0, &mut x).unwrap();
    assert_eq!(x.to_vec(device().queue()).unwrap(), [Complex32::new(f32::INFINITY, 2.0); 21]);
}

#[test]
fn solves_divide_without_overflow() {
    for value in [Complex64::new(1e200, 1e200), Complex64::new(1e-310, 0.0)] {
        let (a, mut x) = (all(device(), 1, value), all(device(), 1, value));
        blas::tpsv(device().queue(), Diagonal::NonUnit, PackedRef::new(&a, LOWER, 1).unwrap(), &mut x)
            .unwrap();
        assert!((x.to_vec(device().queue()).unwrap()[0] - 1.0).norm() < 1e-15, "{value}");
    }
}

#[test]
fn one_triangle_of_a_full_band_is_used() {
    let (cx, queue) = (device(), device().queue());
    let storage = reals::<f64>(cx, &[f64::NAN, 2.0, 3.0, f64::NAN, 4.0, f64::NAN]);
    let (a, mut x) = (BandRef::new(storage.matrix(0, 3, 2, 3).unwrap(), 2, 1, 1).unwrap(), all(cx, 2, 1.0));
    blas::tbmv(queue, LOWER, Diagonal::NonUnit, a, &mut x).unwrap();
    assert_eq!(x.to_vec(queue).unwrap(), [2.0, 7.0]);
    blas::tbsv(queue, LOWER, Diagonal::NonUnit, a, &mut x).unwrap();
    assert_all(cx, &x, 1.0);
}

#[test]
fn distant_columns_and_elements_are_reached() {
    const N: usize = 33;
    if device().is_simulated() {
        return; // It has too little memory.
    }
    let (cx, queue) = (device(), device().queue());
    let (mut buffer, ld) = crate::offsets::sparse_buffer(cx);
    let (mut a, rest) = buffer.matrix_mut(0, N + 2, N, ld).unwrap().split_rows(N);
    let (x, y) = rest.split_rows(1);
    let (mut x, mut y) = (x.row(0), y.row(0));
    blas::copy(queue, &all(cx, N, 1.0), &mut x).unwrap();
    blas::ger(queue, 1.0, &x, &x, &mut a).unwrap();
    blas::gemv(queue, 1.0, &a, &x, 0.0, &mut y).unwrap();
    blas::symv(queue, LOWER, 1.0, &a, &x, 1.0, &mut y).unwrap();
    assert_eq!(blas::dot(queue, &x, &y), Ok((2 * N * N) as f32));
    blas::tbsv(queue, LOWER, Diagonal::NonUnit, BandRef::new(&a, N, N - 1, 0).unwrap(), &mut x).unwrap();
    assert_eq!(blas::asum(queue, &x), Ok(1.0));
}
