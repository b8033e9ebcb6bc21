//! Least squares for matrices that may lack full rank.

use tephrite::{Context, Error, Method, RankRule, Report, SolveOptions};
use tephrite_testing::{in_each_precision, nan, random};

use super::*;

in_each_precision!(
    every_rule_finds_the_least_norm,
    dummies_beside_columns_in_other_units,
    constant_columns_have_rank_one
);

const RULES: [RankRule; 3] = [RankRule::UnitColumns, RankRule::Cutoff(1e-4), RankRule::Pivoted(1e-4)];

fn by(rule: RankRule) -> SolveOptions {
    SolveOptions::default().method(Method::Qr).rank_rule(rule).measure_residual(true)
}

fn solve<T: Scalar>(
    cx: &Context,
    a: &Matrix<T>,
    b: &Matrix<T>,
    options: &SolveOptions,
) -> (Matrix<T>, Report) {
    let (x, report) = tephrite::solve(cx, a, b, options).unwrap();
    assert_eq!(report.doubts, []);
    (x, report)
}

/// The terms of their sums all round the same way.
fn constant_columns_have_rank_one<T: Scalar>() {
    let shapes = [
        (250, 2),
        (1000, 2),
        (1900, 2),
        (3900, 3),
        (1000, 33),
        (5000, 33),
        (5000, 70),
        (3, 2000),
        (40, 1100),
    ];
    for cx in targets() {
        for (rows, cols) in cx.sizes(&shapes, &[(1000, 1000), (9000, 600), (300000, 100)]) {
            println!("{cx:?} {rows} x {cols}");
            let (a, b) =
                (matrix(rows, cols, |_, col| real::<T>([1.0, 2024.0][col % 2])), filled(rows, 1, T::ONE));
            let (x, report) = tephrite::solve(cx, &a, &b, &by(RankRule::UnitColumns)).unwrap();
            let squares: f64 = (0..cols).map(|col| widen(a[(0, col)]).norm_sqr()).sum();
            assert_eq!(report.rank, Some(1));
            assert_close(
                x.view(),
                matrix(cols, 1, |col, _| a[(0, col)] * real(1.0 / squares)).view(),
                rows.max(cols),
            );
            let refusal = tephrite::Qr::factor(cx, &a, &Default::default()).unwrap().solve(&b);
            assert!(matches!(refusal, Err(Error::RankDeficient { .. })));
        }
    }
}

fn every_rule_finds_the_least_norm<T: Scalar>() {
    let cases = [
        ((1, 1), 0),
        ((6, 3), 0),
        ((50, 20), 20),
        ((50, 20), 11),
        ((40, 40), 39),
        ((20, 50), 20),
        ((20, 50), 3),
    ];
    for cx in targets() {
        for (shape @ (rows, cols), rank) in cx.sizes(&cases, &[((900, 600), 400), ((200, 3000), 150)]) {
            let values = Vec::from_iter((0..rank).map(|nth| 2.0 - nth as f64 / rank as f64));
            let (a, b) = (with_singular_values::<T>(shape, &values), random_matrix::<T>(rows, 3, 1));
            let inverse =
                with_singular_values::<T>(shape, &Vec::from_iter(values.iter().map(|value| 1.0 / value)));
            let expected = product(inverse.view().adjoint(), b.view());
            let fitted = product(a.view(), expected.view());
            let left_over = |col| {
                (0..rows).map(|row| widen(b[(row, col)] - fitted[(row, col)]).norm_sqr()).sum::<f64>().sqrt()
            };
            for rule in RULES {
                println!("{cx:?} {shape:?} of rank {rank} by {rule:?}");
                let (x, report) = solve(cx, &a, &b, &by(rule).singular_values(true));
                assert_eq!(report.rank, Some(rank));
                assert_close(x.view(), expected.view(), rows.max(cols));
                let rounded = |found: &[f64]| Vec::from_iter(found.iter().map(|&x| T::from_f64(x, 0.0).re()));
                let all = [values.clone(), vec![0.0; rows.min(cols) - rank]].concat();
                assert_values(&rounded(&report.singular_values), &all, rows.max(cols), 2.0);
                let norms = Vec::from_iter((0..3).filter(|_| rows > rank).map(left_over));
                assert_values(&rounded(&report.residual_norms), &norms, rows, 1.0);
            }
        }
    }
}

/// The intercept is the sum of the three dummies, so the least norm shares their mean out.
fn dummies_beside_columns_in_other_units<T: Scalar>() {
    let noise = |row, col| random::<f64>(1)(row, col);
    for (cx, rows) in targets().iter().flat_map(|cx| [(cx, 300), (cx, 20000)]) {
        let a = matrix(rows, 6, |row, col| {
            real::<T>(match col {
                0 => 1.0,
                1..=3 => f64::from(row % 3 == col - 1),
                4 => 1.7e18 * (1.0 + 0.5 * noise(row, 4)),
                _ => 1e-15 * noise(row, 5),
            })
        });
        let expected = [3.0, -1.0, 1.0, 3.0, 2e-18, 5e15];
        let b = product(a.view(), matrix(6, 1, |row, _| real::<T>(expected[row])).view());
        let (x, report) = solve(cx, &a, &b, &by(RankRule::UnitColumns));
        assert_eq!((report.rank, report.singular_values), (Some(5), vec![]));
        for (found, expected) in x.as_slice().iter().zip(expected) {
            assert!((widen(*found) / expected - 1.0).norm() < 3000.0 * eps::<T>(), "{x:?}");
        }
        assert_eq!(solve(cx, &a, &b, &by(RankRule::Cutoff(eps::<T>()))).1.rank, Some(1));
    }
}

#[test]
fn a_duration_is_seen_to_be_the_difference_of_two_timestamps() {
    // All are whole multiples of 1024, so the dependence is exact.
    let steps = |row, col, most: f64| (random::<f64>(1)(row, col) * most).round() * 1024.0;
    let (start, duration) = (|row| 1.7e18 + steps(row, 0, 1e13), |row| steps(row, 1, 1e9));
    let a = matrix(500, 4, |row, col| {
        [start(row), start(row) + duration(row), duration(row), steps(row, 2, 9.0) / 1024.0][col]
    });
    // It is orthogonal to the null vector (1, -1, 1, 0).
    let expected = matrix(4, 1, |row, _| [-1e-13, 1e-13 + 1e-18, 2e-13 + 1e-18, 0.5][row]);
    let b = matrix(500, 1, |row, _| 1e-18 * start(row) + (3e-13 + 2e-18) * duration(row) + 0.5 * a[(row, 3)]);
    for cx in targets() {
        let (x, report) = solve(cx, &a, &b, &by(RankRule::UnitColumns));
        assert_eq!(report.rank, Some(3));
        assert!(
            x.as_slice().iter().zip(expected.as_slice()).all(|(x, y)| (x / y - 1.0).abs() < 1e-6),
            "{x:?}"
        );
    }
}

#[test]
fn redundant_timestamps_share_their_coefficient_and_leave_the_intercept_alone() {
    for (cx, (rows, step)) in
        targets().iter().flat_map(|cx| [(20, 6e10), (50, 6e10), (333, 1e14)].map(|case| (cx, case)))
    {
        let time = |row: usize| 1.7e18 + row as f64 * step;
        let a = matrix(rows, 4, |row, col| [1.0, time(row), 2.0 * time(row), time(row) / 2f64.powi(30)][col]);
        let (x, report) =
            solve(cx, &a, &matrix(rows, 1, |row, _| 2.0 + 0.5 * row as f64), &by(RankRule::UnitColumns));
        let share = 0.1 / step;
        let expected = [2.0 - 0.85e18 / step, share, 2.0 * share, share / 2f64.powi(30)];
        assert_eq!(report.rank, Some(2));
        assert!(x.as_slice().iter().zip(expected).all(|(x, y)| (x / y - 1.0).abs() < 1e-6), "{x:?}");
    }
}

#[test]
fn a_wide_system_with_graded_columns_is_met_row_by_row() {
    for (cx, seed) in targets().iter().flat_map(|cx| (0..40).map(move |seed| (cx, seed))) {
        let entry = random::<f64>(seed);
        let (a, b) =
            (matrix(4, 7, |row, col| entry(row, col) * 1e18f64.powf(entry(9, col))), random_matrix(4, 1, 99));
        let (x, _) = solve(cx, &a, &b, &by(RankRule::UnitColumns));
        let fitted = product(a.view(), x.view());
        assert!(
            (0..4).all(|row| (fitted[(row, 0)] - b[(row, 0)]).abs() < 1e-9),
            "{seed}: {fitted:?} for {b:?}"
        );
    }
}

#[test]
fn a_wide_matrix_keeps_its_small_columns() {
    let a = from_rows::<f64, 4>(&[[1e18, 1.0, 0.0, 0.0], [1e18, 0.0, 1.0, 1.0], [1e18, 0.0, 0.0, 0.0]]);
    for cx in targets() {
        let (x, report) = solve(cx, &a, &from_rows(&[[3.0], [5.0], [1.0]]), &by(RankRule::UnitColumns));
        assert_eq!(report.rank, Some(3));
        assert_values(&[x[(0, 0)] * 1e18, x[(1, 0)], x[(2, 0)], x[(3, 0)]], &[1.0, 2.0, 2.0, 2.0], 4, 2.0);
    }
}

#[test]
fn a_cutoff_drops_the_values_at_or_below_it() {
    let (a, b) = (with_singular_values::<f64>((30, 4), &[1.0, 1e-2, 1e-4, 1e-6]), random_matrix(30, 1, 1));
    for (cx, (cutoff, rank)) in targets()
        .iter()
        .flat_map(|cx| [(0.0, 4), (0.99e-6, 4), (1.01e-6, 3), (0.1, 1)].map(|case| (cx, case)))
    {
        let (x, report) = solve(cx, &a, &b, &by(RankRule::Cutoff(cutoff)));
        let inverse = with_singular_values::<f64>((30, 4), &[1.0, 1e2, 1e4, 1e6][..rank]);
        assert_eq!(report.rank, Some(rank));
        assert_close(x.view(), product(inverse.view().t(), b.view()).view(), 1_000_000);
    }
}

#[test]
fn pivoting_finds_the_rank_that_lapack_does() {
    let values = Vec::from_iter((0..24).map(|nth| 0.5f64.powi(nth)));
    let (a, b) = (with_singular_values::<f64>((30, 24), &values), random_matrix::<f64>(30, 1, 1));
    for cutoff in [0.9, 1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-7] {
        let (mut factors, mut expected, mut work) = (a.clone(), b.clone(), vec![0.0; 9000]);
        let (mut pivots, mut rank, mut info, sizes) = ([0i32; 24], [-1], [-1], [30, 24, 1, 9000]);
        let [m, n, count, room] = sizes.each_ref().map(address);
        let [left, right, work] = [factors.as_mut_slice(), expected.as_mut_slice(), &mut work]
            .map(|x| x.as_mut_ptr().cast_const().cast());
        let [pivots, found, status] =
            [&mut pivots[..], &mut rank, &mut info].map(|x| x.as_mut_ptr().cast_const().cast());
        // SAFETY: these are the routine's arguments, and the sizes describe the arrays.
        unsafe {
            call_fortran::<()>(
                "dgelsy",
                &[m, n, count, left, m, right, m, pivots, address(&cutoff), found, work, room, status],
            )
        };
        let (x, report) = solve(&Context::host(), &a, &b, &by(RankRule::Pivoted(cutoff)));
        assert_eq!(report.rank, Some(rank[0] as usize));
        assert_close(x.view(), expected.view().part(..24, ..), (1.0 / cutoff) as usize);
    }
}

#[test]
fn the_ends_of_the_range_and_bad_input() {
    let (cx, ones) = (device(), |rows, cols, scale| filled::<f64>(rows, cols, scale));
    for (rule, scale) in RULES.into_iter().flat_map(|rule| extreme_scales::<f64>().map(|scale| (rule, scale)))
    {
        for (rows, cols) in [(5, 4), (3, 4)] {
            let (x, report) =
                solve(cx, &ones(rows, cols, scale), &ones(rows, 1, scale), &by(rule).singular_values(true));
            assert_values(x.as_slice(), &[0.25; 4], 4, 1.0);
            assert!((report.singular_values[0] / scale / ((rows * cols) as f64).sqrt() - 1.0).abs() < 1e-10);
        }
        let refused = tephrite::solve(cx, &ones(5, 4, nan()), &ones(5, 1, 1.0), &by(rule));
        assert_eq!(refused.err(), Some(Error::NotFinite));
    }
    let refused = tephrite::solve(cx, &ones(5, 4, 1.0), &ones(5, 1, 1.0), &by(RankRule::Cutoff(f64::NAN)));
    assert!(matches!(refused, Err(Error::InvalidArgument(_))));
}
