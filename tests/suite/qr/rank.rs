//! Which matrices count as rank deficient.

use tephrite::{Error, Op, Qr, Result, lapack};
use tephrite_core::internal::*;
use tephrite_testing::{in_each_precision, nan};

use super::*;

in_each_precision!(dependent_columns_and_rows_are_named, units_do_not_matter);

fn solve<T: Scalar>(target: &Target, a: MatRef<T>, options: &QrOptions) -> Result<Matrix<T>> {
    Qr::factor(target, a, options)?.solve(&random_matrix(a.rows(), 1, 9))
}

fn dependent_columns_and_rows_are_named<T: Scalar>() {
    let random = tephrite_testing::random::<T>(1);
    // Column 5 of each is a combination of those before it.
    let cases: [Named<T>; 4] = [
        ("zero", &|row, col| if col == 5 { T::ZERO } else { random(row, col) }),
        ("repeated", &|row, col| random(row, if col == 5 { 2 } else { col })),
        ("sum", &|row, col| {
            if col == 5 { random(row, 0) * real(0.3) + random(row, 4) } else { random(row, col) }
        }),
        ("indicators", &|row, col| {
            if col > 5 { random(row, col) } else { real((col == 0 || row % 5 + 1 == col).into()) }
        }),
    ];
    for target in targets() {
        for (rows, (name, entry)) in
            [20, 700, 60000].into_iter().flat_map(|rows| cases.map(|case| (rows, case)))
        {
            println!("{target:?} {rows} {name}");
            let a = matrix(rows, 20, entry);
            assert_eq!(solve(target, a.view(), &blocked(32)), Err(Error::rank_deficient(5, false)));
            if rows == 700 {
                let (mut wide, mut b) = (copy_of(a.view().t()), filled(rows, 1, T::ONE));
                let refusal = Error::rank_deficient(5, true);
                assert_eq!(solve(target, wide.view(), &blocked(32)), Err(refusal.clone()));
                assert_eq!(lapack::gels(target, Op::None, &mut wide, &mut b, &blocked(32)), Err(refusal));
                assert_eq!(b, filled(rows, 1, T::ONE));
            }
        }
    }
}

/// No entry on the diagonal of this R is small, yet its smallest singular value is about 2^-70.
#[test]
fn a_dependence_that_the_diagonal_hides_is_found() {
    let a = matrix(80, 70, |row, col| if row == col { 1.0 } else { -f64::from(row < col) });
    for target in targets() {
        let refusal = solve(target, a.view(), &blocked(32)).unwrap_err();
        assert!(refusal.to_string().contains("rank deficient: column"), "{refusal}");
        solve(target, a.view(), &blocked(32).rank_tolerance(0.0)).unwrap();
    }
}

fn units_do_not_matter<T: Scalar>() {
    let (a, most) = (random_matrix::<T>(90, 6, 2), if T::PRECISION.is_double() { 900 } else { 90 });
    for target in targets() {
        let expected = solve(target, a.view(), &blocked(32)).unwrap();
        for exponents in [[most; 2], [-most; 2], [most / 2, -most / 2]] {
            println!("{target:?} {exponents:?}");
            let scale = |col: usize| real::<T>(2f64.powi(exponents[col % 2]));
            let x = solve(target, matrix(90, 6, |row, col| a[(row, col)] * scale(col)).view(), &blocked(32))
                .unwrap();
            assert_close(matrix(6, 1, |row, _| x[(row, 0)] * scale(row)).view(), expected.view(), 10);
        }
    }
}

#[test]
fn the_tolerance_bounds_the_smallest_singular_value() {
    // Two columns at an angle of 1e-3 have a singular value of 7.07e-4.
    let a = from_rows::<f64, 2>(&[[1.0, 50.0], [0.0, 0.05], [0.0, 0.0]]);
    for target in targets() {
        solve(target, a.view(), &blocked(32).rank_tolerance(7.0e-4)).unwrap();
        let refusal = solve(target, a.view(), &blocked(32).rank_tolerance(7.2e-4));
        assert!(matches!(refusal, Err(Error::RankDeficient { .. })), "{refusal:?}");
    }
}

#[test]
fn nan_spreads_to_the_solution() {
    let a =
        matrix(
            600,
            5,
            |row, col| if (row, col) == (590, 2) { nan() } else { tephrite_testing::random(3)(row, col) },
        );
    for target in targets() {
        assert!(solve::<f64>(target, a.view(), &blocked(32)).unwrap()[(2, 0)].is_nan(), "{target:?}");
    }
}
