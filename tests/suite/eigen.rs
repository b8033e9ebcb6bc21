//! Eigenvalues and vectors of Hermitian matrices.

use tephrite::{
    BatchMut, Buffer, Context, DeviceMatrix, Eigen, EigenOptions, Error, Matrix, Options, Panel, Pencil,
    Real, Scalar, Triangle, Wanted, batched, lapack,
};
use tephrite_testing::{
    PASS, assert_cholesky, assert_eigenpairs, eps, in_each_precision, nan, norm, random, widen,
};

use crate::support::*;

in_each_precision!(
    random_matrices_of_every_order,
    hard_spectra,
    entries_near_the_ends_of_the_range,
    subsets_are_parts_of_the_whole,
    generalized_problems,
    batches_judge_each_member,
);

fn indefinite<T: Scalar>(order: usize, seed: u64) -> Matrix<T> {
    mirrored(order, random(seed))
}

fn mirrored<T: Scalar>(order: usize, lower: impl Fn(usize, usize) -> T) -> Matrix<T> {
    matrix(order, order, |row, col| match row.cmp(&col) {
        std::cmp::Ordering::Greater => lower(row, col),
        std::cmp::Ordering::Equal => T::from_real(lower(row, col).re()),
        std::cmp::Ordering::Less => lower(col, row).conj(),
    })
}

/// A dense matrix with these eigenvalues.
fn with_spectrum<T: Scalar>(values: &[f64]) -> Matrix<T> {
    let order = values.len();
    let q = orthonormal::<T>(order, order, 5);
    let a = product(
        matrix(order, order, |row, col| q[(row, col)] * real(values[col])).view(),
        q.view().adjoint(),
    );
    mirrored(order, |row, col| a[(row, col)])
}

/// Checks all pairs, and that the values alone are the same. It returns them.
fn check<T: Scalar>(cx: &Context, options: &EigenOptions, triangle: Triangle, a: &Matrix<T>) -> Vec<T::Real> {
    let half = only(triangle, a);
    let [eigen, alone] = [Wanted::VECTORS, Wanted::VALUES]
        .map(|wanted| Eigen::factor(cx, &wanted, triangle, &half, options).unwrap());
    assert_eq!(eigen.values().len(), a.rows());
    assert_eigenpairs(a.view(), eigen.values(), eigen.vectors_on_host().unwrap().unwrap().view());
    assert!(alone.vectors().is_none() && alone.values() == eigen.values());
    assert!(a.rows() == 0 || eigen.device().is_some() == cx.device().is_some());
    eigen.values().to_vec()
}

fn random_matrices_of_every_order<T: Scalar>() {
    let mut picker = Picker::new();
    for (cx, options) in ways() {
        for order in cx.sizes(&[0, 1, 2, 3, 16, 17, 18, 33, 34, 50, 65, 97], &[300, 1100]) {
            let options = if order == 97 { options.clone().block_size(40) } else { options.clone() };
            println!("{cx:?} {options:?} {order}");
            check::<T>(cx, &options, picker.pick(TRIANGLES), &indefinite(order, order as u64));
        }
    }
}

#[test]
fn many_threads_chase_bulges_together() {
    check::<f32>(&Context::host(), &Default::default(), Triangle::Lower, &indefinite(2100, 1));
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn nvidia_takes_sweeps_in_several_launches_within_five_copies() {
    const ORDER: usize = 8000;
    let a = indefinite::<f64>(ORDER, 1);
    for (wanted, copies) in [(Wanted::VALUES, 2), (Wanted::VECTORS, 5)] {
        let cx = Context::new(&device_options()).unwrap();
        let (there, native) = (
            DeviceMatrix::copy_of(&cx, &a).unwrap(),
            Options::default().products(tephrite::Products::Native),
        );
        let before = cx.peak_device_bytes();
        Eigen::factor(&cx, &wanted, Triangle::Lower, &there, &native).unwrap();
        let held = cx.peak_device_bytes() - before;
        assert!(held <= (copies * ORDER * ORDER * 8) as u64, "{held}");
    }
    let a = copy_of(a.view().part(..4500, ..4500));
    ways().take(3).for_each(|(cx, options)| drop(check(cx, &options, Triangle::Upper, &a)));
}

/// Each with its eigenvalues, where those are known.
fn hard_matrices<T: Scalar>(order: usize) -> Vec<(Matrix<T>, Option<Vec<f64>>)> {
    let (n, unit) = (order as f64, eps::<T>());
    let spectra: [&dyn Fn(f64) -> f64; 5] = [
        &|i| 1.0 + i * unit,
        &|i| (i / 7.0).floor() + i * 100.0 * unit,
        &|i| unit.powf(2.0 * (n - i) / n),
        &|i| if i < n - 3.0 { 0.0 } else { i },
        &|i| if i < n / 2.0 { -1.0 } else { 1.0 },
    ];
    let list = |value: &dyn Fn(f64) -> f64| Vec::from_iter((0..order).map(|i| value(i as f64)));
    let tridiagonal = |on: &dyn Fn(usize) -> f64, beside: &dyn Fn(usize) -> f64| {
        mirrored(order, |row, col| {
            real(if row == col { on(col) } else { beside(col) * f64::from(row == col + 1) })
        })
    };
    let wilkinson = |glue: f64| {
        tridiagonal(&|i| (i % 21).abs_diff(10) as f64, &|i| if i % 21 == 20 { glue } else { 1.0 })
    };
    let graded = |i: usize| unit.powf(3.0 * i as f64 / n);
    let mut all = Vec::from_iter(spectra.map(list).map(|values| (with_spectrum(&values), Some(values))));
    all.extend([
        (filled(order, order, T::ZERO), Some(vec![0.0; order])),
        (filled(order, order, T::ONE), Some(list(&|i| if i < n - 1.0 { 0.0 } else { n }))),
        (tridiagonal(&|i| (order - i) as f64, &|_| 0.0), Some(list(&|i| i + 1.0))),
        (
            tridiagonal(&|_| 2.0, &|_| -1.0),
            Some(list(&|i| 2.0 - 2.0 * ((i + 1.0) * std::f64::consts::PI / (n + 1.0)).cos())),
        ),
        (wilkinson(unit.sqrt()), None),
        (wilkinson(100.0 * unit), None),
        (mirrored(order, |row, col| random::<T>(1)(row, col) * real(graded(row) * graded(col))), None),
        (
            mirrored(order, |row, col| {
                random::<T>(1)(row, col) * real(graded(order - row) * graded(order - col))
            }),
            None,
        ),
    ]);
    all
}

fn hard_spectra<T: Scalar>() {
    for order in device().sizes(&[70], &[600]) {
        for (nth, (a, expected)) in hard_matrices::<T>(order).iter().enumerate() {
            for (cx, options) in ways() {
                println!("{cx:?} {options:?}, matrix {nth} of order {order}");
                let values = check(cx, &options, Triangle::Lower, a);
                expected
                    .iter()
                    .for_each(|expected| assert_values(&values, expected, order, expected[order - 1]));
            }
        }
    }
}

/// Whole numbers survive any of those scales.
fn whole<T: Scalar>(order: usize) -> Matrix<T> {
    mirrored(order, |row, col| {
        let entry = widen(random::<T>(3)(row, col));
        T::from_f64((entry.re * 2.0).round(), (entry.im * 2.0).round())
    })
}

fn entries_near_the_ends_of_the_range<T: Scalar>() {
    let (order, options, [huge, ..]) = (40, EigenOptions::default(), extreme_scales::<T>());
    for cx in targets() {
        let solve = |a: &Matrix<T>| Eigen::factor(cx, &Wanted::VECTORS, Triangle::Lower, a, &options);
        let plain = check(cx, &options, Triangle::Lower, &whole::<T>(order));
        for scale in extreme_scales::<T>() {
            let a = whole::<T>(order);
            let eigen = solve(&matrix(order, order, |row, col| a[(row, col)] * real(scale))).unwrap();
            assert_eigenpairs(a.view(), &plain, eigen.vectors_on_host().unwrap().unwrap().view());
            let values =
                Vec::from_iter(eigen.values().iter().map(|&value| T::Real::round_from(value.into() / scale)));
            assert_values(&values, &widened(&plain), order, 20.0);
        }
        assert_eq!(solve(&filled(order, order, real(8.0 * huge))).err(), Some(Error::Overflow));
        for bad in [nan(), real(f64::INFINITY)] {
            let mut a = whole::<T>(order);
            a[(30, 2)] = bad;
            assert_eq!(solve(&a).err(), Some(Error::NotFinite));
        }
    }
}

fn subsets_are_parts_of_the_whole<T: Scalar>() {
    let (a, options, mut picker) = (indefinite::<T>(60, 1), EigenOptions::default(), Picker::new());
    for cx in targets() {
        let all = check(cx, &options, Triangle::Lower, &a);
        let between = |low: usize, high: usize| Wanted::VECTORS.between(all[low].into(), all[high].into());
        for (wanted, part) in [
            (Wanted::VECTORS.indices(57..60), 57..60),
            (Wanted::VECTORS.indices(4..4), 4..4),
            (between(9, 20), 10..21),
            (Wanted::VECTORS.between(1e3, f64::INFINITY), 0..0),
        ] {
            let (storage, triangle) = (picker.pick(STORAGES), picker.pick(TRIANGLES));
            let (mut there, mut values) = (Operand::new(cx, storage, &a), vec![T::Real::ZERO; 60]);
            let count =
                lapack::heevd(cx, &wanted, triangle, there.view_mut(), &mut values, &options).unwrap();
            assert_values(&values[..count], &widened(&all[part]), 60, 10.0);
            let found = there.read();
            assert_eigenpairs(a.view(), &values[..count], found.view().part(.., ..count));
            assert_same(&copy_of(found.view().part(.., count..)), &copy_of(a.view().part(.., count..)));
        }
        for wanted in [
            Wanted::VALUES.indices(0..61),
            Wanted::VALUES.between(1.0, 1.0),
            Wanted::VALUES.between(f64::NAN, 1.0),
        ] {
            let refused = Eigen::factor(cx, &wanted, Triangle::Lower, &a, &options);
            assert!(matches!(refused, Err(Error::InvalidArgument(_))), "{wanted:?}");
        }
    }
}

fn generalized_problems<T: Scalar>() {
    let (order, options, mut picker) = (45, EigenOptions::default(), Picker::new());
    let (a, b) = (indefinite::<T>(order, 1), hermitian::<T>(order));
    let size = |x: &Matrix<T>| norm(order, order, |row, col| widen(x[(row, col)]));
    for (cx, pencil) in targets()
        .iter()
        .flat_map(|cx| [Pencil::AOverB, Pencil::ATimesB, Pencil::BTimesA].map(|pencil| (cx, pencil)))
    {
        let (triangle, mut values) = (picker.pick(TRIANGLES), vec![T::Real::ZERO; order]);
        println!("{cx:?} {pencil:?} {triangle:?}");
        let [mut x, mut factor] =
            [&a, &b].map(|given| Operand::new(cx, picker.pick(STORAGES), &only(triangle, given)));
        lapack::hegvd(
            cx,
            pencil,
            &Wanted::VECTORS,
            triangle,
            x.view_mut(),
            factor.view_mut(),
            &mut values,
            &options,
        )
        .unwrap();
        let (x, factor) = (x.read(), factor.read());
        assert_same(&factor, &only(triangle, &factor));
        assert_cholesky(
            b.view(),
            if triangle == Triangle::Lower { factor.view() } else { factor.view().adjoint() },
        );

        let times = |m: &Matrix<T>, x: &Matrix<T>| naive_product(m.view(), x.view());
        let (left, right, unit) = match pencil {
            Pencil::AOverB => (times(&a, &x), times(&b, &x), size(&a)),
            Pencil::ATimesB => (times(&a, &times(&b, &x)), x.clone(), size(&a) * size(&b)),
            Pencil::BTimesA => (times(&b, &times(&a, &x)), x.clone(), size(&a) * size(&b)),
        };
        let residual =
            matrix(order, order, |row, col| left[(row, col)] - right[(row, col)] * T::from_real(values[col]));
        assert!(size(&residual) <= PASS * order as f64 * eps::<T>() * unit * size(&x));
        let weighed = match pencil {
            Pencil::BTimesA => tephrite::solve(&Context::host(), &b, &x, &Default::default()).unwrap().0,
            _ => times(&b, &x),
        };
        assert_near(
            &naive_product(x.view().adjoint(), weighed.view()),
            &scaled_identity(order, T::ONE),
            300.0,
        );

        let refused = Eigen::generalized(cx, pencil, &Wanted::VALUES, triangle, &b, &a, &options);
        assert!(matches!(refused, Err(Error::NotPositiveDefinite { .. })));
    }

    // Both matrices lie among the subnormal numbers, and the values are ordinary.
    let tiny = extreme_scales::<T>()[2];
    let [a, b] =
        [[1.0, 6.0], [4.0, 2.0]].map(|[x, y]| from_rows::<T, 2>(&[[x * tiny, 0.0], [0.0, y * tiny]]));
    let eigen = Eigen::generalized(
        &Context::host(),
        Pencil::AOverB,
        &Wanted::VECTORS,
        Triangle::Lower,
        &a,
        &b,
        &options,
    )
    .unwrap();
    assert_values(eigen.values(), &[0.25, 3.0], 2, 1.0);
    assert!(
        (eigen.vectors().unwrap().get(0, 0).abs().into() * 2.0 * tiny.sqrt() - 1.0).abs() < 10.0 * eps::<T>()
    );
}

fn batches_judge_each_member<T: Scalar>() {
    let (mut picker, [huge, small, _]) = (Picker::new(), extreme_scales::<T>());
    for (cx, order) in targets()
        .iter()
        .flat_map(|cx| cx.sizes(&[1, 2, 9, 32], &[33, 130]).into_iter().map(move |order| (cx, order)))
    {
        let mut members = Vec::from_iter(hard_matrices::<T>(order).into_iter().map(|(a, _)| (a, 1.0)));
        members.extend([(indefinite(order, 1), 1.0), (whole(order), huge / 8.0), (whole(order), small)]);
        let sound = members.len();
        members.extend([(filled(order, order, nan()), 1.0), (filled(order, order, real(48.0)), huge)]);
        let (count, triangle, is_turned) =
            (members.len(), picker.pick(TRIANGLES), picker.pick([false, true]));
        println!("{cx:?} {order} {triangle:?} {is_turned}");
        let stored = |(a, scale): &(Matrix<T>, f64)| {
            let half = only(triangle, &matrix(order, order, |row, col| a[(row, col)] * real(*scale)));
            copy_of(if is_turned { half.view().t() } else { half.view() }).into_vec()
        };
        let solve = |wants_vectors| {
            let mut entries =
                Buffer::from_slice(cx, &Vec::from_iter(members.iter().flat_map(stored))).unwrap();
            let a = entries.batch_mut(0, order, order, order, order * order, count).unwrap();
            let (mut values, mut status) = (filled(order, count, T::Real::ZERO), vec![9; count]);
            batched::heev(
                cx,
                wants_vectors,
                triangle,
                if is_turned { a.t() } else { a },
                &mut values,
                status.as_mut_slice(),
            )
            .unwrap();
            (
                Matrix::from_column_major(entries.to_vec(cx.queue()).unwrap(), order, order * count).unwrap(),
                values,
                status,
            )
        };
        let ((vectors, values, status), (_, alone, _)) = (solve(true), solve(false));
        assert_eq!(
            status,
            [vec![0; sound], vec![batched::NOT_FINITE, if order > 1 { batched::OUT_OF_RANGE } else { 0 }]]
                .concat()
        );
        assert!(values[(0, sound)].into().is_nan());
        for (nth, (a, scale)) in members[..sound].iter().enumerate() {
            println!("member {nth}");
            let (own, v) =
                (values.view().column_slice(nth), vectors.view().part(.., nth * order..(nth + 1) * order));
            let unscaled = Vec::from_iter(own.iter().map(|&value| T::Real::round_from(value.into() / scale)));
            assert_eigenpairs(a.view(), &unscaled, if is_turned { v.t() } else { v });
            assert_eq!(own, alone.view().column_slice(nth));
        }
    }
}

#[test]
fn a_batch_in_host_memory_comes_back() {
    let (a, mut values, mut status) = (indefinite::<f64>(20, 1), filled(20, 3, 0.0), [9; 3]);
    let mut entries = a.as_slice().repeat(3);
    let batch = BatchMut::from_column_major(&mut entries, 20, 20, 20, 400, 3).unwrap();
    batched::heev(device(), true, Triangle::Upper, batch, &mut values, status.as_mut_slice()).unwrap();
    let last = Matrix::from_column_major(entries.split_off(800), 20, 20).unwrap();
    assert_eigenpairs(a.view(), values.view().column_slice(2), last.view());
    assert_eq!(status, [0; 3]);
}

#[test]
fn progress_rises_and_the_caller_can_cancel_at_any_point() {
    let a = indefinite::<f64>(150, 1);
    for cx in targets() {
        check_watching(|options| {
            Eigen::factor(cx, &Wanted::VECTORS, Triangle::Lower, &a, &options).map(drop)
        });
    }
}

#[test]
fn a_failure_of_the_device_leaves_the_matrix_as_it_was() {
    let (cx, a) = (Context::new(&device_options()).unwrap(), indefinite::<f64>(20, 1));
    for_each_failure(&cx, |inject| {
        let (mut there, mut values) = (DeviceMatrix::copy_of(&cx, &a).unwrap(), [0.0; 20]);
        let options = EigenOptions::default().panel(Panel::Gpu).block_size(10);
        let outcome = inject(&mut || {
            lapack::heevd(&cx, &Wanted::VECTORS, Triangle::Lower, &mut there, &mut values, &options).map(drop)
        });
        let found = there.to_host(cx.queue()).unwrap();
        match outcome {
            Ok(()) => assert_eigenpairs(a.view(), &values, found.view()),
            Err(Error::PartlyOverwritten(_)) => {}
            Err(_) => assert_same(&found, &a),
        }
    });
}
