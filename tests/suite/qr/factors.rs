//! The factors, and Q applied and formed.

use tephrite::{DeviceMatrix, Error, Op, Qr, Real, Side, Triangle, lapack};
use tephrite_testing::in_each_precision;

use super::*;

in_each_precision!(
    agrees_with_lapack,
    any_scale_works,
    awkward_matrices_factor,
    q_multiplies_from_both_sides
);

fn check_against_lapack<T: Scalar>(target: &Target, storage: Storage, a: &Matrix<T>, options: &QrOptions) {
    let (expected, expected_tau) = lapack_geqrf(a);
    let (mut found, mut tau) = (Operand::new(target, storage, a), vec![T::ZERO; expected_tau.len()]);
    lapack::geqrf(target, found.view_mut(), &mut tau, options).unwrap();
    // Each entry depends on the condition of the columns before it, which grows with their number.
    assert_close(found.read().view(), expected.view(), 10 + tau.len());
    assert_close(tau.as_slice().into(), expected_tau.as_slice().into(), 10 + tau.len());
}

fn agrees_with_lapack<T: Scalar>() {
    let mut picker = Picker::new();
    // The tallest take three rounds of reduction.
    let small = [
        (0, 3),
        (3, 0),
        (1, 1),
        (5, 1),
        (1, 5),
        (33, 17),
        (17, 40),
        (70, 70),
        (147, 37),
        (531, 45),
        (9001, 5),
    ];
    for target in targets() {
        for (rows, cols) in target.sizes(&small, &[(9001, 70), (900, 1100)]) {
            for options in [QrOptions::default(), blocked(picker.pick([7, 40, 128]))] {
                let storage = picker.pick(STORAGES);
                println!("{target:?} {rows} x {cols} {storage:?} {options:?}");
                check_against_lapack(target, storage, &random_matrix::<T>(rows, cols, 1), &options);
            }
        }
    }
}

#[test]
fn updates_overlap_panels() {
    for target in targets() {
        let (rows, cols, width) = if target.is_gpu() { (2100, 1500, 128) } else { (420, 260, 32) };
        check_against_lapack(
            target,
            (Memory::Device, Layout::PACKED),
            &random_matrix::<f64>(rows, cols, 2),
            &blocked(width),
        );
    }
}

/// Powers of two scale the columns of R exactly, and leave Q alone.
fn any_scale_works<T: Scalar>() {
    let (a, most) = (random_matrix::<T>(600, 20, 3), if T::PRECISION.is_double() { 990 } else { 100 });
    let scale = |col: usize, sign: i32| real::<T>(2f64.powi(sign * [most, -most, 0][col % 3]));
    let scaled = matrix(600, 20, |row, col| a[(row, col)] * scale(col, 1));
    for target in targets() {
        println!("{target:?}");
        let qr = Qr::factor(target, &scaled, &blocked(32)).unwrap();
        let r = qr.r().unwrap();
        assert_qr(&a, &qr.q().unwrap(), &matrix(20, 20, |row, col| r[(row, col)] * scale(col, -1)));
    }
}

fn awkward_matrices_factor<T: Scalar>() {
    let (random, tiny) = (random_matrix::<T>(600, 20, 4), T::from_real(T::Real::MIN_POSITIVE));
    let cases: [Named<T>; 5] = [
        ("zero", &|_, _| T::ZERO),
        ("ones", &|_, _| T::ONE),
        ("Hilbert", &|row, col| real(1.0 / (row + col + 1) as f64)),
        ("zero columns", &|row, col| if col % 3 == 1 { T::ZERO } else { random[(row, col)] }),
        ("subnormal below", &|row, col| {
            if row == 0 { T::ONE } else { random[(row, col)] * tiny * real(1e-3) }
        }),
    ];
    for target in targets() {
        for (name, entry) in cases {
            println!("{target:?} {name}");
            let a = matrix(600, 20, entry);
            let qr = Qr::factor(target, &a, &blocked(32)).unwrap();
            assert_qr(&a, &qr.q().unwrap(), &qr.r().unwrap());
        }
        // As in LAPACK, a column that is already finished has no reflector.
        let upper = |row, col| T::from_real(if row <= col { random[(row, col)].re() } else { T::ZERO.re() });
        let (mut a, mut tau) = (matrix(600, 20, upper), [T::ONE; 20]);
        lapack::geqrf(target, &mut a, &mut tau, &blocked(32)).unwrap();
        assert_eq!((a, tau), (matrix(600, 20, upper), [T::ZERO; 20]));
    }
}

fn q_multiplies_from_both_sides<T: Scalar>() {
    let (mut picker, a) = (Picker::new(), random_matrix::<T>(75, 41, 5));
    let (factors, tau) = lapack_geqrf(&a);
    let r = matrix(
        75,
        41,
        |row, col| if Triangle::Upper.contains(row, col) { factors[(row, col)] } else { T::ZERO },
    );
    for target in targets() {
        let widened =
            matrix(75, 75, |row, col| if col < 41 { factors[(row, col)] } else { tephrite_testing::nan() });
        let mut q = Operand::new(target, picker.pick(STORAGES), &widened);
        lapack::ungqr(target, q.view_mut(), &tau).unwrap();
        let q = q.read();
        assert_qr(&a, &q, &r);
        for (op, q) in
            [(Op::None, q.view()), (Op::Transpose, q.view().t()), (Op::Adjoint, q.view().adjoint())]
        {
            for side in [Side::Left, Side::Right] {
                let (storages, count) = ([picker.pick(STORAGES), picker.pick(STORAGES)], picker.pick([1, 9]));
                println!("{target:?} {op:?} {side:?} {storages:?}");
                let c = if side == Side::Left {
                    random_matrix(75, count, 6)
                } else {
                    random_matrix(count, 75, 6)
                };
                let (factors, mut found) =
                    (Operand::new(target, storages[0], &factors), Operand::new(target, storages[1], &c));
                lapack::unmqr(target, side, op, factors.view(), &tau, found.view_mut()).unwrap();
                let expected =
                    if side == Side::Left { naive_product(q, c.view()) } else { naive_product(c.view(), q) };
                assert_close(found.read().view(), expected.view(), 10);
            }
        }
    }
}

#[test]
fn the_object_keeps_its_factors_where_it_made_them() {
    for target in targets() {
        for (rows, cols) in [(50, 20), (20, 50), (0, 4)] {
            let a = random_matrix::<f64>(rows, cols, 7);
            let qr =
                Qr::factor_owned(target, DeviceMatrix::copy_of(target, &a).unwrap(), &QrOptions::default())
                    .unwrap();
            assert_eq!(
                (qr.shape(), qr.device().is_some()),
                ((rows, cols), rows > 0 && target.device().is_some())
            );
            let (r, mut rotated) = (qr.r().unwrap(), a.clone());
            assert_qr(&a, &qr.q().unwrap(), &r);
            qr.apply_q(Side::Left, Op::Adjoint, &mut rotated).unwrap();
            assert_close(rotated.view().part(..r.rows(), ..), r.view(), rows);
        }
    }
}

#[test]
fn misfits_are_refused_before_anything_changes() {
    let (original, options) = (random_matrix::<f32>(6, 4, 8), QrOptions::default());
    for target in targets() {
        let (mut a, mut b) = (original.clone(), random_matrix(4, 1, 9));
        let shapes = [
            lapack::geqrf(target, &mut a, &mut [0.0; 3], &options),
            lapack::gels(target, Op::None, &mut a, &mut b, &options),
            lapack::ungqr(target, &mut a, &[0.0; 5]),
            lapack::ungqr(target, a.view_mut().t(), &[0.0; 4]),
            lapack::unmqr(target, Side::Left, Op::None, &a, &[0.0; 4], &mut b),
            Qr::factor(target, &a, &options).unwrap().solve(&b).map(drop),
        ];
        assert!(shapes.iter().all(|outcome| matches!(outcome, Err(Error::Shape(_)))), "{shapes:?}");
        for options in [blocked(0), QrOptions::default().rank_tolerance(f64::NAN)] {
            assert!(matches!(
                lapack::geqrf(target, &mut a, &mut [0.0; 4], &options),
                Err(Error::InvalidArgument(_))
            ));
        }
        assert_eq!(a, original);
    }
}

/// For Oclgrind: two rounds of reduction, and blocks that the panel only partly fills.
#[test]
fn every_kernel_of_qr() {
    let a = random_matrix::<f32>(if device().is_gpu() { 530 } else { 140 }, 10, 1);
    let [mut factors, mut x] = [&a, &copy_of(a.view().part(.., 9..))]
        .map(|values| Operand::on_device(device(), Layout::ODD, values));
    lapack::gels(device(), Op::None, factors.view_mut(), x.view_mut(), &blocked(9)).unwrap();
    assert_close(x.read().view().part(..10, ..), scaled_identity(10, 1.0).view().part(.., 9..), 10);
}
