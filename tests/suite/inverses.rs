//! Inverses and determinants.

use tephrite::{Cholesky, Complex64, Diagonal, Error, Lu, MatRef, Matrix, Panel, Scalar, Triangle, lapack};
use tephrite_core::internal::*;
use tephrite_testing::{PASS, eps, in_each_precision, is_marker, nan, norm, widen};

use crate::support::*;

in_each_precision!(
    getri_inverts_in_any_memory,
    potri_inverts_one_triangle,
    trtri_keeps_to_its_triangle,
    factor_objects_give_whole_inverses,
    a_zero_on_the_diagonal_leaves_the_matrix_alone,
    determinants_of_known_factors,
    determinants_outlast_overflow_and_underflow,
);

/// Asserts that `left right - I` is as small as LAPACK's testers demand, in some of its columns.
fn assert_inverses<T: Scalar>(left: MatRef<T>, right: MatRef<T>) {
    let order = left.rows();
    let size = |a: MatRef<T>| norm(order, order, |row, col| widen(a.get(row, col)));
    let cols: Vec<_> = (0..order).rev().step_by(order / 200 * 16 + 1).collect();
    let error = norm(order, cols.len(), |row, i| {
        let sum: Complex64 = (0..order).map(|k| widen(left.get(row, k)) * widen(right.get(k, cols[i]))).sum();
        sum - f64::from(row == cols[i])
    });
    assert!(error <= PASS * order as f64 * eps::<T>() * size(left) * size(right), "{error}");
    assert!(error < 0.5, "{error}");
}

/// Each target with narrow blocks and with the default ones, at each order, in changing storage.
fn cases() -> Vec<(Route, usize, Storage)> {
    let (mut picker, mut cases) = (Picker::new(), Vec::new());
    for route in targets().iter().flat_map(|target| Route::new(target, Panel::Auto).and_blocked()) {
        for order in route.target.sizes(&[0, 1, 2, 33, 97], &[700]) {
            cases.push((route, order, picker.pick(STORAGES)));
        }
    }
    cases
}

fn getri_inverts_in_any_memory<T: Scalar>() {
    for (route, order, storage) in cases() {
        println!("{route:?} {order} {storage:?}");
        let (a, mut pivots) = (random_matrix::<T>(order, order, 1), vec![0; order]);
        let mut x = Operand::new(route.target, storage, &a);
        lapack::getrf(route.target, x.view_mut(), &mut pivots, &route.lu()).unwrap();
        lapack::getri(route.target, x.view_mut(), &pivots, &route.lu()).unwrap();
        assert_inverses(x.read().view(), a.view());
    }
}

fn potri_inverts_one_triangle<T: Scalar>() {
    for ((route, order, storage), triangle) in cases().into_iter().zip(TRIANGLES.into_iter().cycle()) {
        println!("{route:?} {order} {storage:?} {triangle:?}");
        let a = hermitian::<T>(order);
        let mut x = Operand::new(route.target, storage, &only(triangle, &a));
        lapack::potrf(route.target, triangle, x.view_mut(), &route.cholesky()).unwrap();
        lapack::potri(route.target, triangle, x.view_mut(), &route.cholesky()).unwrap();
        let x = x.read();
        let whole = matrix(order, order, |row, col| {
            assert_eq!(is_marker(x[(row, col)]), !triangle.contains(row, col));
            if triangle.contains(row, col) { x[(row, col)] } else { x[(col, row)].conj() }
        });
        assert!((0..order).all(|i| x[(i, i)] == x[(i, i)].conj()));
        assert_inverses(a.view(), whole.view());
    }
}

fn trtri_keeps_to_its_triangle<T: Scalar>() {
    let kinds = TRIANGLES.into_iter().flat_map(|part| [(part, Diagonal::Unit), (part, Diagonal::NonUnit)]);
    for ((route, order, storage), (triangle, diagonal)) in
        cases().into_iter().flat_map(|case| [case; 4]).zip(kinds.cycle())
    {
        println!("{route:?} {order} {storage:?} {triangle:?} {diagonal:?}");
        let is_stored =
            |row, col| triangle.contains(row, col) && (row != col || diagonal == Diagonal::NonUnit);
        let dominant = hermitian::<T>(order);
        let a = matrix(order, order, |row, col| match is_stored(row, col) {
            true => dominant[(row, col)] * real(1.0 / order as f64),
            false => nan(),
        });
        let mut x = Operand::new(route.target, storage, &a);
        lapack::trtri(route.target, triangle, diagonal, x.view_mut(), &route.lu()).unwrap();
        let completed = |stored: &Matrix<T>| {
            matrix(order, order, |row, col| {
                assert_eq!(is_marker(stored[(row, col)]), !is_stored(row, col));
                if is_stored(row, col) { stored[(row, col)] } else { real(f64::from(row == col)) }
            })
        };
        assert_inverses(completed(&a).view(), completed(&x.read()).view());
    }
}

fn factor_objects_give_whole_inverses<T: Scalar>() {
    let (general, definite) = (random_matrix::<T>(150, 150, 1), hermitian::<T>(150));
    for target in targets() {
        let x = Lu::factor(target, &general, &Default::default()).unwrap().inverse().unwrap();
        assert_inverses(general.view(), x.view());
        for triangle in TRIANGLES {
            let cholesky =
                Cholesky::factor(target, triangle, &only(triangle, &definite), &Default::default());
            assert_inverses(definite.view(), cholesky.unwrap().inverse().unwrap().view());
        }
    }
}

fn a_zero_on_the_diagonal_leaves_the_matrix_alone<T: Scalar>() {
    let a = from_rows::<T, 3>(&[[2.0, 1.0, 1.0], [1.0, 0.0, 1.0], [1.0, 1.0, 0.0]]);
    for target in targets() {
        let (mut x, lower, singular) = (a.clone(), Triangle::Lower, Err(Error::singular(1)));
        assert_eq!(lapack::getri(target, &mut x, &[0, 1, 2], &Default::default()), singular);
        assert_eq!(lapack::potri(target, lower, &mut x, &Default::default()), singular);
        assert_eq!(lapack::trtri(target, lower, Diagonal::NonUnit, &mut x, &Default::default()), singular);
        assert_same(&x, &a);
    }
}

fn determinants_of_known_factors<T: Scalar>() {
    let unit = T::from_f64(0.6, 0.8);
    let exchanged = matrix(3, 3, |row, col| {
        real::<T>([[0.0, 2.0, 0.0], [4.0, 1.0, 0.0], [1.0, 1.0, 3.0]][row][col]) * unit
    });
    for target in targets() {
        let of = |a: &Matrix<T>| Lu::factor(target, a, &Default::default()).unwrap().determinant();
        let (found, expected) = (of(&exchanged).unwrap(), -24.0 * widen(unit).powi(3));
        assert!((widen(found.value()) / expected - 1.0).norm() < 16.0 * eps::<T>());
        assert!((widen(found.sign()) - expected / expected.norm()).norm() < 16.0 * eps::<T>());
        assert!((found.log_abs().into() - expected.norm().ln()).abs() < 16.0 * eps::<T>());

        let singular = of(&filled(2, 2, T::ONE)).unwrap();
        assert_eq!((singular.sign(), singular.value()), (T::ZERO, T::ZERO));
        assert_eq!(singular.log_abs().into(), f64::NEG_INFINITY);
        let empty = of(&filled(0, 0, T::ONE)).unwrap();
        assert_eq!((empty.value(), empty.log_abs().into()), (T::ONE, 0.0));
        assert!(matches!(of(&filled(2, 3, T::ONE)), Err(Error::Shape(_))));

        let definite = from_rows::<T, 2>(&[[4.0, 2.0], [2.0, 10.0]]);
        let cholesky = Cholesky::factor(target, Triangle::Upper, &definite, &Default::default()).unwrap();
        assert!((widen(cholesky.determinant().unwrap().value()) - 36.0).norm() < 200.0 * eps::<T>());
    }
}

fn determinants_outlast_overflow_and_underflow<T: Scalar>() {
    let of =
        |a: Matrix<T>| Lu::factor_owned(device(), a, &Default::default()).unwrap().determinant().unwrap();
    for (power, value) in [(30, f64::NEG_INFINITY), (-30, 0.0)] {
        let found = of(scaled_identity(101, real(-2f64.powi(power))));
        assert_eq!((found.sign(), found.value()), (-T::ONE, real(value)));
        assert!(
            (found.log_abs().into() / (101.0 * f64::from(power) * 2f64.ln()) - 1.0).abs() < 4.0 * eps::<T>()
        );
    }
    let there_and_back = |i| if i < 50 { 2f64.powi(100) } else { 2f64.powi(-100) };
    let found = of(matrix(100, 100, |row, col| real(if row == col { there_and_back(row) } else { 0.0 })));
    assert_eq!((found.value(), found.log_abs().into()), (T::ONE, 0.0));
}
