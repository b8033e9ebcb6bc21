//! Solutions in full precision from factors in single.

use tephrite::{
    Cholesky, Complex64, Context, DeviceMatrix, Error, Fallback, Matrix, MixedRoute, MixedSolver, Panel,
    Scalar, Triangle, lapack,
};
use tephrite_core::internal::*;
use tephrite_testing::{assert_cholesky, assert_lu, eps, in_each_precision, nan, norm, same_bits, widen};

use crate::support::*;
use crate::trust::hilbert;

in_each_precision!(well_conditioned_systems_are_refined, nan_is_never_taken_for_convergence);

/// Asserts LAPACK's criterion, with room for the rounding of the residual.
#[track_caller]
fn assert_converged<T: Scalar>(a: &Matrix<T>, x: &Matrix<T>, b: &Matrix<T>) {
    let (n, size) = (a.rows(), norm(a.rows(), a.rows(), |row, col| widen(a[(col, row)])));
    for col in 0..b.cols() {
        let product = |row| (0..n).map(|k| widen(a[(row, k)]) * widen(x[(k, col)])).sum::<Complex64>();
        let residual = norm(1, n, |_, row| widen(b[(row, col)]) - product(row));
        let bound = (n as f64).sqrt() * eps::<T>() * size * norm(1, n, |_, row| widen(x[(row, col)]));
        assert!(residual <= 2.0 * bound, "{residual} above {bound}");
    }
}

fn well_conditioned_systems_are_refined<T: Scalar>() {
    let mut picker = Picker::new();
    for cx in targets() {
        // The largest is split for the tensor cores.
        for (order, count) in cx.sizes(&[(0, 1), (1, 0), (7, 1), (130, 3)], &[(2301, 1)]) {
            println!("{cx:?} {order}");
            // The columns differ in size by more than the range of single precision, and one is zero.
            let sizes = if T::PRECISION.is_double() { [1e-100, 1e100, 0.0] } else { [1e-10, 1e10, 0.0] };
            let b = matrix(order, count, |row, col| {
                T::from_f64(sizes[col] * (row as f64 + 1.0).sin(), sizes[col])
            });
            let general = random_matrix::<T>(order, order, 1);
            let (mut a, mut x) = (
                Operand::new(cx, picker.pick(STORAGES), &general),
                Operand::new(cx, picker.pick(STORAGES), &b),
            );
            let mut pivots = vec![u32::MAX; order];
            let report =
                lapack::gesv_mixed(cx, a.view_mut(), &mut pivots, &b, x.view_mut(), &Default::default())
                    .unwrap();
            assert!(!matches!(report.route, MixedRoute::Fallback(_)) && report.steps < 20, "{report:?}");
            assert!(order < 130 || !T::PRECISION.is_double() || report.steps > 0);
            assert!(pivots.iter().enumerate().all(|(row, &pivot)| (row..order).contains(&(pivot as usize))));
            assert_converged(&general, &x.read(), &b);
            assert_same(&a.read(), &general);

            for triangle in TRIANGLES {
                let definite = hermitian::<T>(order);
                let a = Operand::new(cx, picker.pick(STORAGES), &only(triangle, &definite));
                let mut solver = MixedSolver::cholesky(cx, triangle, a.view(), &Default::default()).unwrap();
                let report = solver.solve(&b, x.view_mut()).unwrap();
                assert!(report.route == MixedRoute::Refinement && report.steps < 5, "{report:?}");
                assert_converged(&definite, &x.read(), &b);
                let in_full =
                    Cholesky::factor(cx, triangle, a.view(), &Default::default()).unwrap().rcond().unwrap();
                assert!((solver.rcond().unwrap().into() / in_full.into() - 1.0).abs() < 0.5);
            }
        }
    }
}

fn nan_is_never_taken_for_convergence<T: Scalar>() {
    for cx in targets() {
        let (finite, invalid) = (
            hermitian::<T>(20),
            matrix(20, 20, |row, col| if (row, col) == (3, 1) { nan() } else { real(f64::from(row == col)) }),
        );
        for (a, b) in [(&finite, &invalid), (&invalid, &finite)] {
            let mut x = filled(20, 20, T::ZERO);
            let report = MixedSolver::lu(cx, a, &Default::default()).unwrap().solve(b, &mut x).unwrap();
            assert_eq!(report.route, MixedRoute::Fallback(Fallback::OutOfRange));
            assert!(widen(x[(3, 1)]).is_nan());
        }
    }
}

/// Single precision gets the second pivot of each of the first two blocks wrong by nearly a half.
fn with_misrounded_pivots<T: Scalar>(order: usize) -> Matrix<T> {
    let last_place = f64::from(f32::EPSILON);
    matrix(order, order, |row, col| match (row, col) {
        (1, 1) => T::from_f64(1.0 + 0.55 * last_place, 0.0),
        (3, 3) => T::from_f64(1.0 + 0.6 * last_place, 0.0),
        (0..2, 0..2) | (2..4, 2..4) => T::ONE,
        _ if row == col => T::from_f64(1.1, 0.3),
        _ if row < col && col >= 4 => T::from_f64(0.001 * (row as f64).sin(), 0.001 * (col as f64).cos()),
        _ => T::ZERO,
    })
}

fn gmres_takes_over<T: Scalar>() {
    let (a, b) = (with_misrounded_pivots::<T>(101), random_matrix(101, 2, 2));
    for cx in targets() {
        let mut x = b.clone();
        let report = MixedSolver::lu(cx, &a, &Default::default()).unwrap().solve(&b, &mut x).unwrap();
        assert!(report.route == MixedRoute::Gmres && report.steps < 30, "{report:?}");
        assert_converged(&a, &x, &b);
    }
}

#[test]
fn gmres_takes_over_where_refinement_is_slow() {
    gmres_takes_over::<f64>();
    gmres_takes_over::<Complex64>();
}

#[test]
fn each_fallback_leaves_the_factors_and_a_right_answer() {
    let order = 120;
    let (random, b) = (random_matrix::<f64>(order, order, 1), random_matrix(order, 1, 2));
    let decaying =
        matrix(order, order, |row, col| random[(row, col)] * 1e-13f64.powf(row as f64 / order as f64));
    let cases = [
        (naive_product(random.view().t(), decaying.view()), Fallback::SlowProgress),
        (matrix(order, order, |row, col| random[(row, col)] * 1e60), Fallback::OutOfRange),
        (
            matrix(order, order, |row, col| 1.0 + if row == col { 1e-10 } else { 0.0 }),
            Fallback::FactorizationFailed,
        ),
    ];
    for (cx, (a, reason)) in targets().iter().flat_map(|cx| cases.iter().map(move |case| (cx, case))) {
        let (mut factors, mut pivots, mut x) = (a.clone(), vec![0; order], b.clone());
        let report =
            lapack::gesv_mixed(cx, &mut factors, &mut pivots, &b, &mut x, &Default::default()).unwrap();
        assert!(report.route == MixedRoute::Fallback(*reason) && report.steps < 12, "{report:?}");
        assert_converged(a, &x, &b);
        assert_lu(a.view(), factors.view(), &pivots);

        let (mut solver, mut again) = (MixedSolver::lu(cx, a, &Default::default()).unwrap(), b.clone());
        assert_eq!(solver.solve(&b, &mut again), Ok(report));
        assert_eq!(
            solver.solve(&b, &mut again).map(|later| (later.route, later.steps)),
            Ok((report.route, 0))
        );
        assert_converged(a, &again, &b);
    }
}

#[test]
fn cholesky_falls_back_where_single_precision_is_indefinite() {
    let (a, b) = (hilbert::<f64>(11), random_matrix(11, 1, 2));
    for cx in targets() {
        let (mut factor, mut x) = (a.clone(), b.clone());
        let report =
            lapack::posv_mixed(cx, Triangle::Lower, &mut factor, &b, &mut x, &Default::default()).unwrap();
        assert_eq!(report.route, MixedRoute::Fallback(Fallback::FactorizationFailed));
        assert_converged(&a, &x, &b);
        assert_cholesky(a.view(), factor.view());

        let (mut singular, mut x) = (filled(11, 11, 1.0), b.clone());
        let refusal = lapack::gesv_mixed(cx, &mut singular, &mut [0; 11], &b, &mut x, &Default::default());
        assert!(refusal == Err(Error::singular(1)) && same_bits(x.as_slice(), b.as_slice()));
    }
}

#[test]
fn the_factors_take_half_a_copy_and_right_hand_sides_go_in_turns() {
    let (order, options) = (1000, Route::new(device(), Panel::Auto).blocked(32).lu());
    let cap = order as u64 * order as u64 * 8 * 7 / 4;
    let cx = Context::new(&device_options().device_memory(cap)).unwrap();
    let (values, b) = (hermitian::<f64>(order), random_matrix(order, 150, 2));
    let (a, mut x) = (DeviceMatrix::copy_of(&cx, &values).unwrap(), b.clone());
    let available = cx.available_device_bytes();
    let mut solver = MixedSolver::lu(&cx, &a, &options).unwrap();
    let held = (available - cx.available_device_bytes()) as f64 / (order * order * 8) as f64;
    assert!((0.5..0.53).contains(&held), "{held}");
    assert_eq!(solver.solve(&b, &mut x).unwrap().route, MixedRoute::Refinement);
    assert_converged(&values, &x, &b);
}
