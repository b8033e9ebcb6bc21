//! The singular value decomposition.

use tephrite::SingularVectors::{self, Full, Thin};
use tephrite::{
    BatchMut, BatchRef, Buffer, Context, DeviceMatrix, Error, Matrix, Panel, Real, Scalar, Side, Svd,
    SvdOptions, batched, lapack,
};
use tephrite_testing::{PASS, assert_svd, eps, in_each_precision, nan, random, widen};

use crate::support::*;

in_each_precision!(
    random_matrices_of_every_shape,
    hard_spectra,
    entries_near_the_ends_of_the_range,
    batches_judge_each_member,
);

const NONE: SingularVectors = SingularVectors::None;

fn on_host<T: Scalar>(svd: &Svd<T>) -> (Matrix<T>, Matrix<T>) {
    svd.u_on_host().unwrap().zip(svd.vh_on_host().unwrap()).unwrap()
}

/// Checks the whole, and that the values alone are the same. It returns them.
fn check<T: Scalar>(
    cx: &Context,
    options: &SvdOptions,
    wanted: SingularVectors,
    a: &Matrix<T>,
) -> Vec<T::Real> {
    let [svd, alone] = [wanted, NONE].map(|wanted| Svd::factor(cx, wanted, wanted, a, options).unwrap());
    let ((u, vh), short) = (on_host(&svd), a.rows().min(a.cols()));
    assert_eq!((u.cols(), vh.rows()), if wanted == Full { a.shape() } else { (short, short) });
    assert_svd(a.view(), svd.values(), u.view(), vh.view());
    assert!(alone.u().is_none() && alone.vh().is_none() && alone.values() == svd.values());
    assert!(short == 0 || svd.device().is_some() == cx.device().is_some());
    svd.values().to_vec()
}

fn random_matrices_of_every_shape<T: Scalar>() {
    let small = [
        (0, 0),
        (3, 0),
        (0, 2),
        (1, 1),
        (1, 5),
        (2, 2),
        (16, 16),
        (17, 17),
        (33, 18),
        (34, 50),
        (64, 64),
        (97, 97),
    ];
    let mut picker = Picker::new();
    for (cx, options) in ways() {
        for (rows, cols) in cx.sizes(&small, &[(300, 301), (1100, 1100), (5000, 130)]) {
            let options = if rows == 97 { options.clone().block_size(40) } else { options.clone() };
            let wanted = if rows > 1000 { Thin } else { picker.pick([Thin, Full]) };
            println!("{cx:?} {options:?} {rows} x {cols} {wanted:?}");
            check::<T>(cx, &options, wanted, &random_matrix(rows, cols, rows as u64));
        }
    }
}

#[test]
fn many_threads_chase_bulges_together() {
    check::<f32>(&Context::host(), &Default::default(), Thin, &random_matrix(1100, 1100, 1));
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn nvidia_takes_sweeps_in_several_launches() {
    check::<f64>(device(), &Default::default(), Thin, &random_matrix(4500, 4500, 1));
}

#[test]
fn tall_matrices_on_either_side_of_one_block_of_reflectors() {
    let cx = device();
    for (rows, cols) in cx.sizes(&[(19, 18), (150, 64), (150, 65)], &[(513, 512), (17000, 512), (17000, 513)])
    {
        let mut a = random_matrix::<tephrite::Complex32>(rows, cols, 1);
        // Its reflector is the identity.
        (0..rows).for_each(|row| a[(row, 0)] = real(f64::from(row == 0)));
        check(cx, &Default::default(), Thin, &a);
    }
}

#[test]
fn a_tall_matrix_takes_memory_in_proportion_to_its_size() {
    let (cx, a) = (Context::new(&device_options()).unwrap(), random_matrix::<f64>(60000, 8, 1));
    let there = DeviceMatrix::copy_of(&cx, &a).unwrap();
    let before = cx.peak_device_bytes();
    let svd = Svd::factor(&cx, Thin, Full, &there, &Default::default()).unwrap();
    assert!(cx.peak_device_bytes() - before < 8 * size_of_val(a.as_slice()) as u64);
    let (u, vh) = on_host(&svd);
    assert_svd(a.view(), svd.values(), u.view(), vh.view());
}

/// Each with its singular values, where those are known.
fn hard_matrices<T: Scalar>(shape @ (rows, cols): (usize, usize)) -> Vec<(Matrix<T>, Option<Vec<f64>>)> {
    let (count, unit) = (rows.min(cols), eps::<T>());
    let n = count as f64;
    let spectra: [&dyn Fn(f64) -> f64; 5] = [
        &|i| 1.0 + (n - i) * unit,
        &|i| 1.0 + ((n - i) / 7.0).floor() + (n - i) * 100.0 * unit,
        &|i| unit.powf(2.0 * i / n),
        &|i| (3.0 - i).max(0.0),
        &|_| 1.0,
    ];
    let list = |value: &dyn Fn(f64) -> f64| Vec::from_iter((0..count).map(|i| value(i as f64)));
    // A square one of these reaches divide and conquer as it is.
    let bidiagonal = |on: &dyn Fn(usize) -> f64, below: &dyn Fn(usize) -> f64| {
        matrix(rows, cols, |row, col| {
            real(if row == col { on(col) } else { below(col) * f64::from(row == col + 1) })
        })
    };
    let glued =
        |glue: f64| bidiagonal(&|i| (i % 21).abs_diff(10) as f64, &|i| if i % 21 == 20 { glue } else { 1.0 });
    let graded = |i: usize| unit.powf(3.0 * i as f64 / rows.max(cols) as f64);
    let mut all =
        Vec::from_iter(spectra.map(list).map(|values| (with_singular_values(shape, &values), Some(values))));
    all.extend([
        (filled(rows, cols, T::ZERO), Some(vec![0.0; count])),
        (filled(rows, cols, T::ONE), Some(list(&|i| f64::from(i == 0.0) * ((rows * cols) as f64).sqrt()))),
        (bidiagonal(&|i| -1.0 - i as f64, &|_| 0.0), Some(list(&|i| n - i))),
        (bidiagonal(&|_| 0.0, &|_| 1.0), Some(list(&|i| f64::from(i + 1.0 < rows as f64)))),
        (bidiagonal(&|_| 0.1, &|_| 1.0), None),
        (bidiagonal(&|_| 1.0, &|_| 3.0 * unit), None),
        (bidiagonal(&|i| [1.0, 0.0, unit, 5.0 * unit][i % 4], &|i| [1.0, 7.0 * unit, 0.5][i % 3]), None),
        (glued(unit.sqrt()), None),
        (glued(100.0 * unit), None),
        (matrix(rows, cols, |row, col| random::<T>(1)(row, col) * real(graded(row) * graded(col))), None),
        (
            matrix(rows, cols, |row, col| {
                random::<T>(1)(row, col) * real(graded(rows - 1 - row) * graded(cols - 1 - col))
            }),
            None,
        ),
        (matrix(rows, cols, |row, col| random::<T>(1)(row, col / 2) * real(f64::from(row % 3 > 0))), None),
    ]);
    all
}

fn hard_spectra<T: Scalar>() {
    for order in device().sizes(&[70], &[600]) {
        for (nth, (a, expected)) in hard_matrices::<T>((order, order)).iter().enumerate() {
            for (cx, options) in ways() {
                println!("{cx:?} {options:?}, matrix {nth} of order {order}");
                let values = check(cx, &options, Thin, a);
                expected.iter().for_each(|expected| assert_values(&values, expected, order, expected[0]));
            }
        }
    }
}

#[test]
fn the_values_of_a_diagonal_matrix_are_exact() {
    let a = matrix(4, 4, |row, col| [1e-30, -3.0, 0.0, 0.1][row] * f64::from(row == col));
    for (cx, options) in ways() {
        assert_eq!(check(cx, &options, Thin, &a), [3.0, 0.1, 1e-30, 0.0]);
    }
}

/// Whole numbers survive any of the extreme scales.
fn whole<T: Scalar>((rows, cols): (usize, usize), scale: f64) -> Matrix<T> {
    matrix(rows, cols, |row, col| {
        let entry = widen(random::<T>(3)(row, col));
        T::from_f64((entry.re * 2.0).round() * scale, (entry.im * 2.0).round() * scale)
    })
}

fn unscaled<R: Real>(values: &[R], scale: f64) -> Vec<R> {
    values.iter().map(|&value| R::round_from(value.into() / scale)).collect()
}

fn entries_near_the_ends_of_the_range<T: Scalar>() {
    let (shape, options, [huge, ..]) = ((40, 35), SvdOptions::default(), extreme_scales::<T>());
    for cx in targets() {
        let solve = |a: &Matrix<T>| Svd::factor(cx, Thin, Thin, a, &options);
        let plain = check(cx, &options, Thin, &whole::<T>(shape, 1.0));
        for scale in extreme_scales::<T>() {
            let svd = solve(&whole(shape, scale)).unwrap();
            let (u, vh) = on_host(&svd);
            assert_svd(whole(shape, 1.0).view(), &plain, u.view(), vh.view());
            assert_values(&unscaled(svd.values(), scale), &widened(&plain), 40, 20.0);
        }
        assert_eq!(solve(&filled(40, 35, real(8.0 * huge))).err(), Some(Error::Overflow));
        for bad in [nan(), real(f64::INFINITY)] {
            let mut a = whole::<T>(shape, 1.0);
            a[(2, 30)] = bad;
            assert_eq!(solve(&a).err(), Some(Error::NotFinite));
        }
    }
}

#[test]
fn each_side_can_be_had_alone_and_in_any_memory() {
    type T = tephrite::Complex64;
    let (mut picker, options) = (Picker::new(), SvdOptions::default());
    for (cx, (rows, cols)) in
        targets().iter().flat_map(|cx| [(45, 20), (20, 45), (20, 20)].map(|shape| (cx, shape)))
    {
        let (a, mut values) = (random_matrix::<T>(rows, cols, 1), [0.0; 20]);
        let mut room = |rows, cols| Operand::new(cx, picker.pick(STORAGES), &filled(rows, cols, nan::<T>()));
        let (mut u, mut vh) = (room(rows, rows), room(20, cols));
        lapack::gesvd(cx, &a, &mut values, Some(u.view_mut()), None, &options).unwrap();
        lapack::gesvd(cx, &a, &mut values, None, Some(vh.view_mut()), &options).unwrap();
        assert_svd(a.view(), &values, u.read().view(), vh.read().view());
        let refused = lapack::gesvd(cx, &a, &mut values, Some(u.view_mut().part(.., ..19)), None, &options);
        assert!(matches!(refused, Err(Error::Shape(_))), "{refused:?}");
    }
}

#[test]
fn the_rank_the_pseudo_inverse_and_the_polar_factors_follow() {
    type T = tephrite::Complex64;
    for (cx, shape) in targets().iter().flat_map(|cx| [(30, 20), (20, 30)].map(|shape| (cx, shape))) {
        let a = with_singular_values::<T>(shape, &[4.0, 2.0, 1.0, 0.5]);
        let svd = Svd::factor(cx, Full, Full, &a, &Default::default()).unwrap();
        assert_eq!([None, Some(0.2), Some(1.0)].map(|cutoff| svd.rank(cutoff)), [4, 3, 0]);
        let fetch = |x: DeviceMatrix<T>| x.to_host(cx.queue()).unwrap();
        let expected = with_singular_values::<T>(shape, &[0.25, 0.5, 1.0]);
        assert_near(&fetch(svd.pseudo_inverse(3).unwrap()), &copy_of(expected.view().adjoint()), PASS);
        assert_same(&fetch(svd.pseudo_inverse(0).unwrap()), &filled(shape.1, shape.0, T::ZERO));
        for side in [Side::Left, Side::Right] {
            let (q, p) = svd.polar(side).map(|(q, p)| (fetch(q), fetch(p))).unwrap();
            let (first, second) = if side == Side::Left { (&p, &q) } else { (&q, &p) };
            assert_near(&product(first.view(), second.view()), &a, PASS);
            assert_eq!(p.as_slice(), copy_of(p.view().adjoint()).as_slice());
            assert_values(&check(&Context::host(), &Default::default(), Thin, &q), &[1.0; 20], 30, 1.0);
        }
        let lacking = Svd::factor(cx, Thin, NONE, &a, &Default::default()).unwrap().pseudo_inverse(1);
        assert!(matches!(
            [lacking, svd.pseudo_inverse(21)],
            [Err(Error::InvalidArgument(_)), Err(Error::InvalidArgument(_))]
        ));
    }
}

fn batches_judge_each_member<T: Scalar>() {
    let (mut picker, [huge, small, _]) = (Picker::new(), extreme_scales::<T>());
    let shapes =
        |cx: &Target| cx.sizes(&[(1, 1), (2, 2), (3, 9), (30, 7), (32, 32)], &[(33, 64), (130, 130)]);
    for (cx, shape @ (rows, cols)) in
        targets().iter().flat_map(|cx| shapes(cx).into_iter().map(move |shape| (cx, shape)))
    {
        let mut members = Vec::from_iter(hard_matrices::<T>(shape).into_iter().map(|(a, _)| (a, 1.0)));
        members.extend([
            (random_matrix(rows, cols, 1), 1.0),
            (whole(shape, 1.0), huge / 8.0),
            (whole(shape, 1.0), small),
        ]);
        let sound = members.len();
        members.extend([(filled(rows, cols, nan()), 1.0), (filled(rows, cols, real(48.0)), huge)]);
        let (count, short) = (members.len(), rows.min(cols));
        let (left, right) = picker.pick([(short, short), (rows, cols)]);
        println!("{cx:?} {shape:?} with {left} and {right} vectors");

        let entries =
            members.iter().flat_map(|(a, scale)| a.as_slice().iter().map(|&entry| entry * real(*scale)));
        let entries = Buffer::from_slice(cx, &Vec::from_iter(entries)).unwrap();
        let a = entries.batch(0, rows, cols, rows, rows * cols, count).unwrap();
        let [mut u, mut w] = [filled(rows, left * count, nan::<T>()), filled(cols, right * count, nan())];
        let [mut values, mut alone] = [(); 2].map(|()| filled(short, count, T::Real::ZERO));
        let [u_batch, w_batch] = [&mut u, &mut w].map(|side| {
            let (rows, cols) = (side.rows(), side.cols() / count);
            BatchMut::from_column_major(side.as_mut_slice(), rows, cols, rows, rows * cols, count).unwrap()
        });
        let mut status = vec![9; count];
        batched::gesvd(cx, a, &mut alone, None, None, status.as_mut_slice()).unwrap();
        batched::gesvd(cx, a, &mut values, Some(u_batch), Some(w_batch.t()), status.as_mut_slice()).unwrap();

        let last = if rows > 1 { batched::OUT_OF_RANGE } else { 0 };
        assert_eq!(status, [vec![0; sound], vec![batched::NOT_FINITE, last]].concat());
        assert!(values[(0, sound)].into().is_nan());
        for (nth, (a, scale)) in members[..sound].iter().enumerate() {
            println!("member {nth}");
            let (u, w) = (
                u.view().part(.., nth * left..(nth + 1) * left),
                w.view().part(.., nth * right..(nth + 1) * right),
            );
            let [values, alone] = [&values, &alone].map(|all| unscaled(all.view().column_slice(nth), *scale));
            assert_svd(a.view(), &values, u, w.t());
            assert_values(&alone, &widened(&values), rows.max(cols), values[0].into());
        }
    }
}

#[test]
fn a_row_major_batch_in_host_memory_comes_back() {
    let (a, mut values, mut status) = (random_matrix::<f64>(20, 6, 1), filled(6, 3, 0.0), [9; 3]);
    let (entries, mut u, mut vh) = (a.as_slice().repeat(3), [0.0; 108], [0.0; 360]);
    let room = |entries, rows| {
        BatchMut::from_column_major(entries, rows, 6, rows, 6 * rows, 3).ok().map(BatchMut::t)
    };
    let batch = BatchRef::from_column_major(&entries, 20, 6, 20, 120, 3).unwrap().t();
    batched::gesvd(device(), batch, &mut values, room(&mut u, 6), room(&mut vh, 20), status.as_mut_slice())
        .unwrap();
    let [u, vh] =
        [&u[72..], &vh[240..]].map(|last| Matrix::from_row_major(last.to_vec(), 6, last.len() / 6).unwrap());
    assert_svd(a.view().t(), values.view().column_slice(2), u.view(), vh.view());
    assert_eq!(status, [0; 3]);
}

#[test]
fn progress_rises_and_the_caller_can_cancel_at_any_point() {
    let a = random_matrix::<f64>(170, 150, 1);
    for cx in targets() {
        check_watching(|options| Svd::factor(cx, Thin, Thin, &a, &options).map(drop));
    }
}

#[test]
fn a_failure_of_the_device_is_an_error_or_does_no_harm() {
    let (cx, a) = (Context::new(&device_options()).unwrap(), random_matrix::<f64>(7, 5, 1));
    let there = DeviceMatrix::copy_of(&cx, &a).unwrap();
    for_each_failure(&cx, |inject| {
        let (options, mut found) = (SvdOptions::default().panel(Panel::Gpu), None);
        let outcome =
            inject(&mut || Svd::factor(&cx, Thin, Thin, &there, &options).map(|svd| found = Some(svd)));
        assert!(!matches!(outcome, Err(Error::PartlyOverwritten(_))), "{outcome:?}");
        if let Some(svd) = found {
            let (u, vh) = on_host(&svd);
            assert_svd(a.view(), svd.values(), u.view(), vh.view());
        }
    });
}
