//! The solver that chooses its method and judges its result, and what all factorizations have in common.

use tephrite::Triangle::{Lower, Upper};
use tephrite::{
    BatchMut, BatchRef, Cholesky, Context, Doubt, Effort, Error, Factorization, Lu, Matrix, Method,
    MixedRoute, Op, Options, Placement, Qr, Scalar, SolveOptions, Structure, batched, invert, solve,
};
use tephrite_testing::{assert_solves, eps, in_each_precision, nan, random, widen};

use crate::lu_solves::{OPS, applied};
use crate::support::*;

in_each_precision!(
    the_method_suits_the_matrix,
    a_singular_matrix_is_doubted_whatever_its_entries,
    systems_at_the_ends_of_the_range_are_solved,
    every_factorization_solves_inverts_and_estimates,
);

fn plain() -> SolveOptions {
    SolveOptions::default()
}

fn the_method_suits_the_matrix<T: Scalar>() {
    let (mut picker, order) = (Picker::new(), 70);
    let (general, definite) = (random_matrix::<T>(order, order, 1), hermitian::<T>(order));
    let keep = |keeps: fn(usize, usize) -> bool| {
        matrix(order, order, |row, col| if keeps(row, col) { definite[(row, col)] } else { T::ZERO })
    };
    let (lower, diagonal) = (keep(|row, col| row >= col), keep(|row, col| row == col));
    let indefinite = matrix(order, order, |row, col| general[(row, col)] + general[(col, row)].conj());
    let cases = [
        (&general, &general, Structure::Unknown, Method::Lu),
        (&definite, &definite, Structure::Unknown, Method::Cholesky),
        (&indefinite, &indefinite, Structure::Unknown, Method::Lu),
        (&lower, &lower, Structure::Unknown, Method::Substitution),
        (&diagonal, &diagonal, Structure::Unknown, Method::Substitution),
        (&lower, &lower, Structure::General, Method::Lu),
        (&only(Lower, &definite), &lower, Structure::Triangular(Lower), Method::Substitution),
        (&only(Lower, &definite), &diagonal, Structure::Diagonal, Method::Substitution),
        (&only(Upper, &definite), &definite, Structure::PositiveDefinite(Upper), Method::Cholesky),
        (&only(Upper, &indefinite), &indefinite, Structure::Hermitian(Upper), Method::Lu),
    ];
    let b = random_matrix(order, 2, 2);
    for (cx, (given, meant, structure, method)) in
        targets().iter().flat_map(|cx| cases.map(|case| (cx, case)))
    {
        println!("{cx:?} {structure:?} {method:?}");
        let (a, options) = (Operand::new(cx, picker.pick(STORAGES), given), plain().structure(structure));
        let (x, report) = solve(cx, a.view(), &b, &options).unwrap();
        assert_eq!((report.method, report.doubts), (method, vec![]));
        assert_solves(meant.view(), x.view(), b.view());

        let (inverse, _) = invert(cx, a.view(), &options).unwrap();
        assert_solves(meant.view(), inverse.view(), scaled_identity(order, T::ONE).view());
        if method == Method::Substitution {
            assert!((1..order).all(|col| (0..col).all(|row| inverse[(row, col)] == T::ZERO)));
        } else if *meant == copy_of(meant.view().adjoint()) {
            assert!(inverse == copy_of(inverse.view().adjoint()));
        }
        assert_same(&a.read(), given);
    }
}

fn a_singular_matrix_is_doubted_whatever_its_entries<T: Scalar>() {
    for (cx, seed) in targets().iter().flat_map(|cx| [0, 1, 2].map(|seed| (cx, seed))) {
        let factor = random_matrix::<T>(30, 60, seed);
        let (gram, b) = (naive_product(factor.view().adjoint(), factor.view()), filled(60, 1, T::ONE));
        match solve(cx, &gram, &b, &plain()) {
            Ok((_, report)) => assert!(matches!(report.doubts[..], [Doubt::Singular(_)]), "{report:?}"),
            Err(error) => assert!(matches!(error, Error::Singular { .. })),
        }
    }
}

fn systems_at_the_ends_of_the_range_are_solved<T: Scalar>() {
    let (huge, tiny) = if T::PRECISION.is_double() { (1022, -1060) } else { (126, -140) };
    let power = |exponent: i32| real::<T>(2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2));
    let scaled = |a: &Matrix<T>, by| matrix(a.rows(), a.cols(), |row, col| a[(row, col)] * power(by));
    let general = from_rows::<T, 3>(&[[2.0, 1.0, -3.0], [1.0, -2.0, 2.0], [3.0, 1.0, -1.0]]);
    let definite = from_rows::<T, 3>(&[[3.0, -1.0, 1.0], [-1.0, 3.0, 0.0], [1.0, 0.0, 2.0]]);
    let tall = from_rows::<T, 3>(&[[2.0, 1.0, -3.0], [1.0, -2.0, 2.0], [3.0, 1.0, -1.0], [1.0, 1.0, 1.0]]);
    let ones = filled(3, 1, T::ONE);
    for (cx, a) in targets().iter().flat_map(|cx| [&general, &definite, &tall].map(|a| (cx, a))) {
        let b = naive_product(a.view(), ones.view());
        for exponent in [huge, tiny] {
            println!("{cx:?} {a:?} {exponent}");
            let (x, report) = solve(cx, &scaled(a, exponent), &scaled(&b, exponent), &plain()).unwrap();
            assert_near(&x, &ones, 32.0);
            assert_eq!(report.doubts, []);
        }
        assert_eq!(solve(cx, &scaled(a, tiny), &b, &plain()).err(), Some(Error::Overflow));
        assert_eq!(solve(cx, &scaled(a, huge), &scaled(&b, tiny), &plain()).err(), Some(Error::Overflow));
        let spoiled = matrix(a.rows(), 3, |row, col| if row == 2 { nan() } else { a[(row, col)] });
        assert_eq!(solve(cx, &spoiled, &b, &plain()).err(), Some(Error::NotFinite));
    }
}

fn every_factorization_solves_inverts_and_estimates<T: Scalar>() {
    let (a, b) = (hermitian::<T>(40), random_matrix(40, 2, 1));
    for cx in targets() {
        let lu = Lu::factor(cx, &a, &Default::default()).unwrap();
        let cholesky = Cholesky::factor(cx, Upper, &a, &Default::default()).unwrap();
        let qr = Qr::factor(cx, &a, &Default::default()).unwrap();
        let (rcond, log_abs) = (lu.rcond_in(cx).unwrap(), lu.determinant().unwrap().log_abs().into());
        for factors in [&lu as &dyn Factorization<T>, &cholesky, &qr] {
            for op in OPS {
                let mut x = b.clone();
                factors.solve_in(cx, op, x.view_mut()).unwrap();
                assert_solves(applied(op, &a), x.view(), b.view());
            }
            assert_solves(
                a.view(),
                factors.inverse_in(cx).unwrap().view(),
                scaled_identity(40, T::ONE).view(),
            );
            assert!((factors.rcond_in(cx).unwrap() / rcond - 1.0).abs() < 0.01);
            let determinant = factors.determinant_in(cx).unwrap();
            assert!((determinant.log_abs().into() / log_abs - 1.0f64).abs() < 100.0 * eps::<T>());
            assert!((widen(determinant.sign()) - 1.0).norm() < 1000.0 * eps::<T>());
            let refusal = factors.solve_in(cx, Op::None, filled(39, 1, T::ONE).view_mut());
            assert!(matches!(refusal, Err(Error::Shape(_))));
        }
    }
}

#[test]
fn growth_is_doubted_by_the_factors_and_repaired_by_the_solver() {
    let wilkinson =
        matrix(70, 70, |row, col| if row == col || col == 69 { 1.0 } else { -f64::from(row > col) });
    let b = random_matrix(70, 1, 1);
    for cx in targets() {
        let doubts = Lu::factor(cx, &wilkinson, &Default::default()).unwrap().doubts().unwrap();
        assert_eq!(doubts, [Doubt::Growth(2f64.powi(69) / 70.0)]);
        let (x, report) = solve(cx, &wilkinson, &b, &plain()).unwrap();
        assert_eq!((report.method, report.doubts), (Method::Qr, vec![]));
        assert_solves(wilkinson.view(), x.view(), b.view());
    }
}

#[test]
fn least_squares_gives_the_condition_of_r_and_no_doubt_for_a_column_of_small_units() {
    let a = from_rows::<f64, 2>(&[[0.0, 0.0], [1.0, 0.0], [0.0, 1e-20]]);
    for cx in targets() {
        let (_, report) = solve(cx, &a, &filled(3, 1, 1.0), &plain()).unwrap();
        assert!((report.rcond.unwrap() * 1e20 - 1.0).abs() < 1e-9 && report.doubts.is_empty(), "{report:?}");
    }
}

#[test]
fn every_member_of_a_batch_gets_its_own_verdict() {
    let members = [
        [2.0, 1.0, 4.0, 4.0],
        [1.0, 2.0, 2.0, 4.0],
        [0.1, 0.3, 0.3, 0.9 + 1e-16],
        [1e-320, 0.0, 0.0, 1e-320],
    ];
    for cx in targets() {
        let mut x = [6.0, 5.0, 1.0, 1.0, 1.0, 1.0, 1e-320, 2e-320];
        let a = BatchRef::from_column_major(members.as_flattened(), 2, 2, 2, 4, 4).unwrap();
        let b = BatchMut::from_column_major(&mut x, 2, 1, 2, 2, 4).unwrap();
        let verdicts = batched::solve(cx, a, b, &plain()).unwrap();
        let doubts: Vec<_> =
            verdicts.iter().map(|verdict| Some(verdict.as_ref().ok()?.doubts.len())).collect();
        assert_eq!(doubts, [Some(0), None, Some(1), Some(0)]);
        assert_eq!([&x[..4], &x[6..]].concat(), [1.0, 1.0, 1.0, 1.0, 1.0, 2.0]);
    }
}

/// With one full row and one large unknown, LAPACK's test in the infinity norm is far weaker than ours.
#[test]
fn mixed_precision_meets_the_bound_of_a_plain_solve() {
    let (order, entry) = (822, random::<f64>(3));
    let a = matrix(order, order, |row, col| match row.abs_diff(col) {
        0 => 1.0 + entry(row, col) / 2.0,
        1 => entry(row, col),
        _ => f64::from(row == 0),
    });
    let x = matrix(order, 1, |row, _| if row == 0 { 1.0 } else { entry(row, 0) * 1e-3 });
    let (b, options) =
        (naive_product(a.view(), x.view()), plain().effort(Effort::Mixed).measure_residual(true));
    for cx in targets() {
        let (x, report) = solve(cx, &a, &b, &options).unwrap();
        assert_eq!(report.mixed.unwrap().route, MixedRoute::Refinement);
        assert!(report.residual.unwrap() < 30.0, "{report:?}");
        assert_solves(a.view(), x.view(), b.view());
    }
}

#[test]
fn a_placement_holds_for_the_smallest_system() {
    let used_device = |cx: &Context| {
        solve(cx, &from_rows::<f64, 2>(&[[1.0, 2.0], [3.0, 4.0]]), &filled(2, 1, 1.0), &plain())
            .unwrap()
            .1
            .used_device
    };
    if is_child() {
        let cx = Context::new(&tephrite::ContextOptions::default()).unwrap();
        return assert!(
            !used_device(&cx) && used_device(&cx.with(&Options::default().placement(Placement::Device)))
        );
    }
    let placed = |placement| used_device(&device().with(&Options::default().placement(placement)));
    assert_eq!([Placement::Host, Placement::Device].map(placed), [false, true]);
    Child::of("solve::a_placement_holds_for_the_smallest_system")
        .env("TEPHRITE_DEVICE", device().device().unwrap().name())
        .env("TEPHRITE_PLACEMENT", "host")
        .run();
}
