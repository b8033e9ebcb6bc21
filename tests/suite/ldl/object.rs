//! `Ldl`.

use std::sync::{Arc, Mutex};

use tephrite::{Error, Factorization, Ldl, Lu, Matrix, Op, Scalar, Symmetry, Triangle};
use tephrite_testing::{assert_solves, eps, in_each_precision, random, widen};

use super::{assert_ldl, indefinite, inertia, mirrored, saddle_point, symmetries, ways};
use crate::support::*;

in_each_precision!(offers_all_that_lu_does, counts_eigenvalues_by_sign);

fn factor<T: Scalar>(route: Route, symmetry: Symmetry, triangle: Triangle, a: &Matrix<T>) -> Ldl<T> {
    println!("{route:?} {symmetry:?} {triangle:?} {}", a.rows());
    Ldl::factor(route.target, symmetry, triangle, &only(triangle, a), &route.ldl()).unwrap()
}

fn offers_all_that_lu_does<T: Scalar>() {
    let (mut picker, order, host) = (Picker::new(), 45, targets().last().unwrap());
    for &symmetry in symmetries::<T>() {
        let (a, b) = (indefinite::<T>(symmetry, order), random_matrix::<T>(order, 2, 1));
        let lu = Lu::factor(host, &a, &Default::default()).unwrap();
        let (rcond, determinant): (f64, _) =
            (lu.rcond().unwrap().into(), lu.determinant().unwrap().in_double());
        for (route, triangle) in ways().zip(TRIANGLES.into_iter().cycle()) {
            let ldl = factor(route.blocked(16), symmetry, triangle, &a);
            assert_ldl(symmetry, &a, &ldl);
            assert_eq!(ldl.device().is_some(), route.target.device().is_some());
            assert_eq!(ldl.inertia().is_none(), T::PRECISION.is_complex() && symmetry == Symmetry::Symmetric);
            for op in [Op::None, Op::Transpose, Op::Adjoint] {
                let mut x = Operand::new(route.target, picker.pick(STORAGES), &b);
                ldl.solve_in(route.target, op, x.view_mut()).unwrap();
                assert_solves(a.view().under(op), x.read().view(), b.view());
            }
            let inverse = ldl.inverse().unwrap();
            assert_solves(a.view(), inverse.view(), scaled_identity(order, T::ONE).view());
            assert_same(&inverse, &copy_of(inverse.view().under(symmetry.op())));
            let ratio = ldl.determinant().unwrap().in_double() / determinant;
            assert!((ratio - 1.0).norm() < 30.0 * eps::<T>() / rcond, "{ratio}");
            assert!((1.0 / 3.0..3.0).contains(&(ldl.rcond().unwrap().into() / rcond)));
            assert!((ldl.norm().into() / lu.norm().unwrap().into() - 1.0).abs() < 30.0 * eps::<T>());

            let mut x = ldl.solve(&b).unwrap();
            x[(3, 1)] += real(0.01);
            let stored = Operand::new(route.target, picker.pick(STORAGES), &only(triangle, &a));
            let bounds = ldl.refine(stored.view(), &b, &mut x).unwrap();
            assert!(bounds[1].steps > 0 && bounds[1].backward < 30.0 * eps::<T>(), "{bounds:?}");
        }
    }
}

fn counts_eigenvalues_by_sign<T: Scalar>() {
    // A reflection of a diagonal matrix, with every third eigenvalue negative and sizes from 1 to 100.
    let (order, v) = (60, |i| random::<T>(4)(i, 0));
    let length: f64 = (0..order).map(|i| widen(v(i)).norm_sqr()).sum();
    let q =
        matrix(order, order, |i, j| real::<T>(f64::from(i == j)) - v(i) * v(j).conj() * real(2.0 / length));
    let value =
        |i: usize| real::<T>(100f64.powf(i as f64 / 59.0) * if i.is_multiple_of(3) { -1.0 } else { 1.0 });
    let known = mirrored(Symmetry::Hermitian, order, |i, j| {
        (0..order).map(|k| q[(i, k)] * value(k) * q[(j, k)].conj()).sum()
    });
    let padded =
        matrix(order + 2, order + 2, |i, j| if i < 2 || j < 2 { T::ZERO } else { known[(i - 2, j - 2)] });
    let cases = [
        (known, inertia(40, 20, 0)),
        (padded, inertia(40, 20, 2)),
        (saddle_point(41, 18), inertia(41, 18, 0)),
    ];
    for (a, expected) in cases {
        for (route, triangle) in ways().zip(TRIANGLES.into_iter().cycle()) {
            let ldl = factor(route.blocked(11), Symmetry::Hermitian, triangle, &a);
            assert_ldl(Symmetry::Hermitian, &a, &ldl);
            assert_eq!(ldl.inertia(), expected);
            let is_singular = expected.unwrap().zero > 0;
            assert_eq!(ldl.zero_pivot(), is_singular.then_some(0));
            assert_eq!(matches!(ldl.solve(&a), Err(Error::Singular { .. })), is_singular);
            assert_eq!(ldl.determinant().unwrap().sign() == T::ZERO, is_singular);
        }
    }
}

#[test]
fn works_at_both_ends_of_the_range() {
    let (a, b) = (indefinite::<f64>(Symmetry::Symmetric, 20), random_matrix::<f64>(20, 1, 1));
    let times = |a: &Matrix<f64>, factor: f64| matrix(a.rows(), a.cols(), |row, col| a[(row, col)] * factor);
    for (route, factor_of_two) in
        ways().flat_map(|route| [1022, -1000].map(|power| (route, 2f64.powi(power))))
    {
        let plain = factor(route, Symmetry::Symmetric, Triangle::Lower, &a);
        let scaled =
            Ldl::factor_owned(route.target, Symmetry::Symmetric, times(&a, factor_of_two), &route.ldl())
                .unwrap();
        assert_eq!(scaled.inertia(), plain.inertia());
        assert_solves(a.view(), scaled.solve(&times(&b, factor_of_two)).unwrap().view(), b.view());
    }
}

#[test]
fn reports_progress_and_can_be_cancelled() {
    let a = indefinite::<f64>(Symmetry::Symmetric, 60);
    for route in ways().map(|route| route.blocked(8)) {
        let (seen, run) = (Arc::new(Mutex::new(Vec::new())), |options| {
            Ldl::factor(route.target, Symmetry::Symmetric, Triangle::Lower, &a, &options).map(drop)
        });
        let noted = seen.clone();
        run(route.ldl().progress(move |done| noted.lock().unwrap().push(done))).unwrap();
        let seen = seen.lock().unwrap();
        assert!(seen.len() > 3 && seen.is_sorted() && seen.last() == Some(&1.0), "{seen:?}");
        assert_eq!(run(route.ldl().cancel_when(|| true)), Err(Error::Cancelled));
    }
}
