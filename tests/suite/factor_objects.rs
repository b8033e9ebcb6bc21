//! `Lu` and `Cholesky`.

use tephrite::{Cholesky, DeviceMatrix, Error, Lu, Matrix, Panel, Scalar, Triangle};
use tephrite_core::internal::*;
use tephrite_testing::{assert_cholesky, assert_lu, assert_solves, in_each_precision, permutation};

use crate::lu_solves::{OPS, applied};
use crate::support::*;

in_each_precision!(
    lu_solves_again_and_again,
    lu_offers_its_factors,
    cholesky_solves_and_offers_its_factor,
    both_take_owned_matrices
);

fn lu_solves_again_and_again<T: Scalar>() {
    let mut picker = Picker::new();
    for route in routes() {
        for order in route.target.sizes(&[0, 1, 70], &[1300]) {
            println!("{route:?} {order}");
            let a = random_matrix::<T>(order, order, 1);
            let stored = Operand::new(route.target, picker.pick(STORAGES), &a);
            let lu = Lu::factor(route.target, stored.view(), &route.lu()).unwrap();
            assert_same(&stored.read(), &a);
            drop(stored);
            for (op, count) in OPS.into_iter().zip([45, 1, 3]) {
                let b = random_matrix(order, count, 2);
                let mut x = Operand::new(route.target, picker.pick(STORAGES), &b);
                assert_solves(a.view(), lu.solve(x.view()).unwrap().view(), b.view());
                lu.solve_in_place(op, x.view_mut()).unwrap();
                assert_solves(applied(op, &a), x.read().view(), b.view());
            }
        }
    }
}

fn lu_offers_its_factors<T: Scalar>() {
    for route in routes() {
        for (rows, cols) in [(50, 50), (50, 37), (37, 50)] {
            println!("{route:?} {rows} x {cols}");
            let (stored, steps) = (random_matrix::<T>(cols, rows, 1), rows.min(cols));
            let a = stored.view().adjoint();
            let lu = Lu::factor(route.target, a, &route.blocked(32).lu()).unwrap();
            assert_eq!((lu.shape(), lu.zero_pivot()), ((rows, cols), None));
            assert_eq!(lu.device().is_some(), route.target.device().is_some());
            let (l, u) = (lu.l().unwrap(), lu.u().unwrap());
            let packed = matrix(rows, cols, |row, col| if row > col { l[(row, col)] } else { u[(row, col)] });
            assert_lu(a, packed.view(), lu.pivots());
            let identity = scaled_identity(steps, T::ONE);
            assert_same(
                &l,
                &matrix(rows, steps, |row, col| if row > col { &packed } else { &identity }[(row, col)]),
            );
            assert_same(
                &u,
                &matrix(steps, cols, |row, col| if row > col { &identity } else { &packed }[(row, col)]),
            );
            assert!(lu.permutation().into_iter().map(|row| row as usize).eq(permutation(rows, lu.pivots())));
        }
    }
}

#[test]
fn a_singular_lu_is_made_but_solves_nothing() {
    for route in routes() {
        let lu = Lu::factor(route.target, &filled(3, 3, 1.0), &route.lu()).unwrap();
        assert_eq!(lu.zero_pivot(), Some(1));
        assert_eq!(lu.solve(&filled(3, 1, 1.0)), Err(Error::singular(1)));
    }
}

fn cholesky_solves_and_offers_its_factor<T: Scalar>() {
    let mut picker = Picker::new();
    for (route, triangle) in routes().flat_map(|route| TRIANGLES.map(|triangle| (route, triangle))) {
        for order in route.target.sizes(&[0, 1, 70], &[1300]) {
            println!("{route:?} {triangle:?} {order}");
            let (a, b) = (hermitian::<T>(order), random_matrix(order, picker.pick([1, 3, 45]), 2));
            let stored = Operand::new(route.target, picker.pick(STORAGES), &only(triangle, &a));
            let cholesky =
                Cholesky::factor(route.target, triangle, stored.view(), &route.cholesky()).unwrap();
            assert_same(&stored.read(), &only(triangle, &a));
            assert_eq!(cholesky.order(), order);

            let l = cholesky.l().unwrap();
            assert_cholesky(a.view(), l.view());
            assert!((0..order).all(|col| (0..col).all(|row| l[(row, col)] == T::ZERO)));

            let mut x = Operand::new(route.target, picker.pick(STORAGES), &b);
            assert_solves(a.view(), cholesky.solve(x.view()).unwrap().view(), b.view());
            cholesky.solve_in_place(x.view_mut()).unwrap();
            assert_solves(a.view(), x.read().view(), b.view());
        }
    }
}

#[test]
fn an_indefinite_matrix_makes_no_cholesky() {
    for route in routes() {
        let outcome = Cholesky::factor(route.target, Triangle::Lower, &filled(2, 2, 1.0), &route.cholesky());
        assert_eq!(outcome.err(), Some(Error::not_positive_definite(1)));
    }
}

fn both_take_owned_matrices<T: Scalar>() {
    let (general, positive, b) = (random_matrix::<T>(70, 70, 1), hermitian::<T>(70), random_matrix(70, 2, 2));
    let by_rows = |a: &Matrix<T>| Matrix::from_row_major(copy_of(a.view().t()).into_vec(), 70, 70).unwrap();
    for route in routes() {
        println!("{route:?}");
        let (cx, options) = (route.target, route.lu());
        let there = |a: &Matrix<T>| DeviceMatrix::copy_of(cx, a).unwrap();
        let lus = [
            Lu::factor_owned(cx, general.clone(), &options),
            Lu::factor_owned(cx, by_rows(&general), &options),
            Lu::factor_owned(cx, there(&general), &options),
        ];
        lus.into_iter()
            .for_each(|lu| assert_solves(general.view(), lu.unwrap().solve(&b).unwrap().view(), b.view()));
        for triangle in TRIANGLES {
            let (stored, options) = (only(triangle, &positive), route.cholesky());
            for cholesky in [
                Cholesky::factor_owned(cx, triangle, by_rows(&stored), &options),
                Cholesky::factor_owned(cx, triangle, there(&stored), &options),
                Cholesky::factor_owned(cx, triangle, stored, &options),
            ] {
                assert_solves(positive.view(), cholesky.unwrap().solve(&b).unwrap().view(), b.view());
            }
        }
    }
}

#[test]
fn small_systems_go_to_a_gpu_only_when_asked() {
    let cx = &device().with(&tephrite::Options::default().placement(tephrite::Placement::Auto));
    for panel in [Panel::Auto, Panel::Cpu, Panel::Gpu] {
        let (route, a) = (Route::new(device(), panel), hermitian::<f32>(8));
        let on_device = panel != Panel::Auto || !device().is_gpu();
        assert_eq!(Lu::factor(cx, &a, &route.lu()).unwrap().device().is_some(), on_device);
        let cholesky = Cholesky::factor(cx, Triangle::Lower, &a, &route.cholesky()).unwrap();
        assert_eq!(cholesky.device().is_some(), on_device);
    }
}

#[test]
fn factors_outlive_their_context() {
    let cx = tephrite::Context::new(&device_options()).unwrap();
    let (a, b) = (random_matrix::<f64>(40, 40, 1), random_matrix(40, 1, 2));
    let lu = Lu::factor(&cx, &a, &Route::new(device(), Panel::Cpu).lu()).unwrap();
    drop(cx);
    assert_solves(a.view(), lu.solve(&b).unwrap().view(), b.view());
}
