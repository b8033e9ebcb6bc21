//! Condition estimates, equilibration, refinement and error bounds.

use tephrite::blas::{Norm, lange};
use tephrite::{
    Cholesky, Complex64, Context, Error, ErrorBounds, Lu, MatRef, Matrix, Op, Panel, Real, Scalar, Triangle,
    lapack,
};
use tephrite_core::internal::*;
use tephrite_testing::{eps, in_each_precision, nan, norm, widen};

use crate::lu_solves::{OPS, applied};
use crate::support::*;

in_each_precision!(
    estimates_bracket_the_condition_number,
    factors_remember_the_norm,
    estimates_survive_both_ends_of_the_range,
    singular_and_invalid_matrices_are_not_trusted,
    scalings_are_powers_of_two_that_level_the_matrix,
    refinement_repairs_a_solution_and_bounds_its_error,
    bounds_survive_sums_that_overflow,
    refinement_overcomes_wilkinsons_growth,
    expert_drivers_see_through_bad_scaling,
);

fn one_norm<T: Scalar>(a: MatRef<T>) -> f64 {
    norm(a.rows(), a.cols(), |row, col| widen(a.get(row, col)))
}

/// From the whole inverse, in double precision.
fn exact_rcond<T: Scalar>(a: MatRef<T>) -> f64 {
    let wide = matrix(a.rows(), a.cols(), |row, col| widen(a.get(row, col)));
    let inverse =
        Lu::<Complex64>::factor(&Context::host(), &wide, &Default::default()).unwrap().inverse().unwrap();
    1.0 / (one_norm(a) * one_norm(inverse.view()))
}

#[track_caller]
fn assert_brackets(estimate: impl Into<f64>, exact: f64) {
    let estimate = estimate.into();
    assert!((0.9 * exact..3.0 * exact).contains(&estimate), "{estimate} for {exact}");
}

pub fn hilbert<T: Scalar>(order: usize) -> Matrix<T> {
    matrix(order, order, |row, col| real(1.0 / (row + col + 1) as f64))
}

/// Small whole numbers, so that products with small whole solutions are exact.
fn whole_numbers<T: Scalar>(a: &Matrix<T>) -> Matrix<T> {
    let whole = |x: T| T::from_f64((8.0 * x.re().into()).round(), (8.0 * x.im().into()).round());
    matrix(a.rows(), a.cols(), |row, col| whole(a[(row, col)]))
}

fn scaled<T: Scalar>(a: &Matrix<T>, factor: impl Fn(usize, usize) -> f64) -> Matrix<T> {
    matrix(a.rows(), a.cols(), |row, col| a[(row, col)] * real(factor(row, col)))
}

/// Asserts that each column's backward error is tiny, and that its forward bound holds and is below `useful`.
#[track_caller]
fn assert_bounded<T: Scalar>(bounds: &[ErrorBounds], x: &Matrix<T>, exact: &Matrix<T>, useful: f64) {
    assert_eq!(bounds.len(), x.cols());
    for (col, bounds) in bounds.iter().enumerate() {
        let largest = |entry: &dyn Fn(usize) -> T| norm(1, x.rows(), |_, row| widen(entry(row)));
        let error = largest(&|row| x[(row, col)] - exact[(row, col)]) / largest(&|row| x[(row, col)]);
        assert!(bounds.backward < 8.0 * eps::<T>(), "{bounds:?}");
        assert!(error <= bounds.forward && bounds.forward < useful, "{error} {bounds:?}");
    }
}

fn estimates_bracket_the_condition_number<T: Scalar>() {
    let (mut picker, small) = (Picker::new(), if T::PRECISION.is_double() { 9 } else { 4 });
    for route in targets().iter().map(|target| Route::new(target, Panel::Gpu).blocked(8)) {
        let cx = route.target;
        let lopsided = scaled(&random_matrix::<T>(130, 130, 1), |row, _| if row == 7 { 100.0 } else { 1.0 });
        for a in [hilbert(small), lopsided, filled(1, 1, real(-3.0))] {
            let mut stored = Operand::new(cx, picker.pick(STORAGES), &a);
            assert_brackets(
                Lu::factor(cx, stored.view(), &route.lu()).unwrap().rcond().unwrap(),
                exact_rcond(a.view()),
            );
            lapack::getrf(cx, stored.view_mut(), &mut vec![0; a.rows()], &route.lu()).unwrap();
            for (which, as_one) in [(Norm::One, a.view()), (Norm::Infinity, a.view().t())] {
                let size = lange(cx.queue(), which, &a).unwrap();
                assert_brackets(lapack::gecon(cx, which, stored.view(), size).unwrap(), exact_rcond(as_one));
            }
        }
        for (a, triangle) in [hilbert(small), hermitian::<T>(130), hermitian(130)]
            .into_iter()
            .zip(TRIANGLES.into_iter().cycle())
        {
            let (mut stored, exact) =
                (Operand::new(cx, picker.pick(STORAGES), &only(triangle, &a)), exact_rcond(a.view()));
            let estimate =
                Cholesky::factor(cx, triangle, stored.view(), &route.cholesky()).unwrap().rcond().unwrap();
            assert_brackets(estimate, exact);
            let size = lapack::lanhe(cx, triangle, stored.view()).unwrap();
            assert!((size.into() / one_norm(a.view()) - 1.0).abs() < 30.0 * eps::<T>());
            lapack::potrf(cx, triangle, stored.view_mut(), &route.cholesky()).unwrap();
            let again: f64 = lapack::pocon(cx, triangle, stored.view(), size).unwrap().into();
            assert!((again / estimate.into() - 1.0).abs() < 0.01, "{again} {estimate}");
        }
    }
}

fn factors_remember_the_norm<T: Scalar>() {
    let (a, positive) = (random_matrix::<T>(210, 210, 1), hermitian::<T>(210));
    for target in targets() {
        let lu = Lu::factor(target, &a, &Default::default()).unwrap();
        let cholesky = Cholesky::factor(target, Triangle::Upper, &positive, &Default::default()).unwrap();
        for (found, of) in [(lu.norm(), &a), (cholesky.norm(), &positive)] {
            assert!((found.unwrap().into() / one_norm(of.view()) - 1.0).abs() < 30.0 * eps::<T>());
        }
        let wide = Lu::factor(target, a.view().part(..3, ..), &Default::default()).unwrap();
        assert!(matches!(wide.norm(), Err(Error::Shape(_))));
    }
}

fn estimates_survive_both_ends_of_the_range<T: Scalar>() {
    let (a, least): (_, f64) = (hilbert::<T>(4), T::Real::MIN_POSITIVE.into());
    for (target, size) in targets().iter().flat_map(|target| [(target, 1e4 * least), (target, 0.01 / least)])
    {
        let extreme = scaled(&a, |_, _| size);
        assert_brackets(
            Lu::factor(target, &extreme, &Default::default()).unwrap().rcond().unwrap(),
            exact_rcond(a.view()),
        );
    }
}

fn singular_and_invalid_matrices_are_not_trusted<T: Scalar>() {
    for target in targets() {
        let rcond = |a: &Matrix<T>| {
            Lu::factor(target, a, &Default::default()).unwrap().rcond().map(Into::<f64>::into)
        };
        assert_eq!(rcond(&filled(3, 3, T::ONE)), Ok(0.0));
        assert_eq!(rcond(&filled(0, 0, T::ONE)), Ok(1.0));
        assert!(rcond(&hilbert(20)).unwrap() < eps::<T>());
        assert!(rcond(&scaled_identity(3, nan())).unwrap().is_nan());
        assert!(matches!(rcond(&filled(2, 3, T::ONE)), Err(Error::Shape(_))));

        let (b, mut x) = (filled(3, 1, T::ONE), filled(3, 1, T::ONE));
        let mut gesvx = |a: &Matrix<T>| lapack::gesvx(target, Op::None, a, &b, &mut x, &Default::default());
        assert_eq!(gesvx(&from_rows(&[[1.0, 0.0, 2.0], [2.0, 0.0, 1.0], [0.0; 3]])), Err(Error::singular(1)));
        let invalid = gesvx(&scaled_identity(3, nan())).unwrap();
        assert!(
            invalid.rcond.is_nan()
                && invalid.bounds[0].backward.is_nan()
                && invalid.bounds[0].forward.is_nan()
        );
        let (empty, mut none) = (filled(0, 0, T::ONE), filled(0, 2, T::ONE));
        let diagnosis =
            lapack::gesvx(target, Op::None, &empty, &none.clone(), &mut none, &Default::default()).unwrap();
        assert_eq!((diagnosis.rcond, diagnosis.bounds.len(), diagnosis.bounds[1].forward), (1.0, 2, 0.0));
    }
}

fn scalings_are_powers_of_two_that_level_the_matrix<T: Scalar>() {
    let size = |i: usize| 7f64.powi((i % 13) as i32 - 6);
    let (general, definite) = (
        scaled(
            &random_matrix::<T>(70, 45, 1),
            |row, col| if col == 3 { 0.0 } else { size(row) * size(col / 2) },
        ),
        scaled(&hermitian::<T>(40), |row, col| size(row) * size(col)),
    );
    for (target, storage) in
        targets().iter().flat_map(|target| [(target, STORAGES[1]), (target, STORAGES[17])])
    {
        let mut a = Operand::new(target, storage, &general);
        let scaling = lapack::geequ(target, a.view()).unwrap();
        assert!(scaling.rows.iter().chain(&scaling.cols).all(|&factor| factor.into().log2().fract() == 0.0));
        scaling.apply(target, None, a.view_mut()).unwrap();
        let a = a.read();
        let largest = |line: MatRef<T>| lange(target.queue(), Norm::Max, line).unwrap().into();
        assert!((0..70).all(|row| (1.0..2.0).contains(&largest(a.view().part(row..=row, ..)))));
        assert!((0..45).all(|col| (1.0..2.0).contains(&largest(a.view().part(.., col..=col))) != (col == 3)));

        let mut a = Operand::new(target, storage, &definite);
        let scaling = lapack::poequ(target, a.view()).unwrap();
        scaling.apply(target, Some(Triangle::Upper), a.view_mut()).unwrap();
        let a = a.read();
        assert!(
            (0..40).all(|i| (1.0..4.0).contains(&a[(i, i)].re().into())) && a[(5, 2)] == definite[(5, 2)]
        );
    }
}

fn refinement_repairs_a_solution_and_bounds_its_error<T: Scalar>() {
    let (mut picker, order) = (Picker::new(), 90);
    let (general, definite) =
        (whole_numbers(&random_matrix::<T>(order, order, 1)), whole_numbers(&hermitian::<T>(order)));
    let exact = whole_numbers(&random_matrix::<T>(order, 3, 2));
    // The middle column is right already.
    let spoilt = scaled(&exact, |row, col| if col == 1 { 1.0 } else { 1.0 + 0.01 * (row % 3) as f64 });
    for cx in targets() {
        let (mut factors, mut pivots) = (general.clone(), vec![0; order]);
        lapack::getrf(cx, &mut factors, &mut pivots, &Default::default()).unwrap();
        let lu = Lu::factor(cx, &general, &Default::default()).unwrap();
        for op in OPS {
            let (a, b) = (
                Operand::new(cx, picker.pick(STORAGES), &general),
                naive_product(applied(op, &general), exact.view()),
            );
            let mut x = Operand::new(cx, picker.pick(STORAGES), &spoilt);
            let bounds = match op {
                Op::Transpose => lapack::gerfs(cx, op, a.view(), &factors, &pivots, &b, x.view_mut()),
                _ => lu.refine(op, a.view(), &b, x.view_mut()),
            }
            .unwrap();
            assert_bounded(&bounds, &x.read(), &exact, 1e6 * eps::<T>());
            assert!(bounds[0].steps > 0 && bounds[1].steps == 0 && bounds[1].backward == 0.0, "{bounds:?}");
        }
        let b = naive_product(definite.view(), exact.view());
        for (triangle, memory) in
            TRIANGLES.into_iter().flat_map(|part| [(part, Memory::Pageable), (part, Memory::Device)])
        {
            let a = Operand::new(cx, (memory, picker.pick(LAYOUTS)), &only(triangle, &definite));
            let (mut x, mut factor) = (spoilt.clone(), definite.clone());
            let bounds = if memory == Memory::Device {
                Cholesky::factor(cx, triangle, a.view(), &Default::default()).unwrap().refine(
                    a.view(),
                    &b,
                    &mut x,
                )
            } else {
                lapack::potrf(cx, triangle, &mut factor, &Default::default()).unwrap();
                lapack::porfs(cx, triangle, a.view(), &factor, &b, &mut x)
            };
            assert_bounded(&bounds.unwrap(), &x, &exact, 3e3 * eps::<T>());
        }
    }
}

fn bounds_survive_sums_that_overflow<T: Scalar>() {
    let top = 2f64.powi(if T::PRECISION.is_double() { 1022 } else { 126 });
    let a = from_rows::<T, 2>(&[[2.0, 1.0], [1.0, 2.0]]);
    let [exact, b] = [top, 3.0 * top].map(|entry| filled(2, 1, real::<T>(entry)));
    for cx in targets() {
        let (lu, mut x) = (Lu::factor(cx, &a, &Default::default()).unwrap(), scaled(&exact, |_, _| 0.875));
        let bounds = lu.refine(Op::None, &a, &b, &mut x).unwrap();
        assert!(x == exact && bounds[0].steps > 0 && bounds[0].forward < 100.0 * eps::<T>(), "{bounds:?}");
    }
}

fn refinement_overcomes_wilkinsons_growth<T: Scalar>() {
    let order = if T::PRECISION.is_double() { 45 } else { 20 };
    let a = matrix::<T>(order, order, |row, col| {
        real(if row == col || col == order - 1 { 1.0 } else { -f64::from(row > col) })
    });
    let exact = random_matrix(order, 1, 2);
    let b = naive_product(a.view(), exact.view());
    for target in targets() {
        let mut x = filled(order, 1, nan());
        let diagnosis = lapack::gesvx(target, Op::None, &a, &b, &mut x, &Default::default()).unwrap();
        assert_eq!(diagnosis.pivot_growth, 2f64.powi(order as i32 - 1));
        assert!(diagnosis.bounds[0].steps > 0 && !diagnosis.scaled_rows && !diagnosis.scaled_cols);
        assert_bounded(&diagnosis.bounds, &x, &exact, 1e4 * eps::<T>());
    }
}

fn expert_drivers_see_through_bad_scaling<T: Scalar>() {
    let (order, size) = (60, |i: usize| 2f64.powi((i * 7 % 41) as i32 - 20));
    let (dominant, unit) =
        (whole_numbers(&hermitian::<T>(order)), whole_numbers(&random_matrix::<T>(order, 2, 2)));
    for (cx, memory) in
        targets().iter().flat_map(|target| [(target, Memory::Pageable), (target, Memory::Device)])
    {
        let stored = |a: &Matrix<T>| Operand::new(cx, (memory, Layout::ODD), a);
        let a = scaled(&dominant, |row, col| size(row) * size(col + 5));
        assert!(Lu::factor(cx, &a, &Default::default()).unwrap().rcond().unwrap().into() < eps::<T>());
        for op in OPS {
            let exact = scaled(&unit, |row, _| 1.0 / size(if op == Op::None { row + 5 } else { row }));
            let (b, mut x) = (naive_product(applied(op, &a), exact.view()), stored(&unit));
            let found =
                lapack::gesvx(cx, op, stored(&a).view(), &b, x.view_mut(), &Default::default()).unwrap();
            assert!(found.scaled_rows && found.scaled_cols && found.rcond > 1e-6, "{found:?}");
            assert_eq!(found.used_device, cx.device().is_some());
            assert_bounded(&found.bounds, &x.read(), &exact, 1e4 * eps::<T>());
        }
        let (a, exact) =
            (scaled(&dominant, |row, col| size(row) * size(col)), scaled(&unit, |row, _| 1.0 / size(row)));
        for triangle in TRIANGLES {
            let (b, mut x) = (naive_product(a.view(), exact.view()), unit.clone());
            let a = stored(&only(triangle, &a));
            let found = lapack::posvx(cx, triangle, a.view(), &b, &mut x, &Default::default()).unwrap();
            assert!(found.scaled_rows && found.rcond > 0.01, "{found:?}");
            assert_bounded(&found.bounds, &x, &exact, 1e4 * eps::<T>());
        }
    }
}
