use tephrite_core::{Complex64, Diagonal, Real, Scalar, Triangle};
use tephrite_host::{swap_rows, trsm};
use tephrite_testing::{PASS, Padded, eps, in_each_precision, nan, norm, random, widen};

in_each_precision!(trsm_leaves_a_small_residual, trsm_survives_extreme_diagonals, swaps_follow_their_order);

fn trsm_leaves_a_small_residual<T: Scalar>() {
    for (n, nrhs) in [(0, 2), (3, 0), (1, 1), (7, 3), (40, 1025), (131, 9), (300, 270), (1100, 1)] {
        for options in (0..32).filter(|options| n < 300 || options % 5 == 0) {
            let [upper, unit, a_row_major, b_row_major, conjugate] =
                [1, 2, 4, 8, 16].map(|bit| options & bit != 0);
            let triangle = if upper { Triangle::Upper } else { Triangle::Lower };
            // Small random triangles are very ill-conditioned; large ones are damped to keep x finite.
            let damping = T::from_f64(if n > 40 { 4.0 / n as f64 } else { 1.0 }, 0.0);
            let a = Padded::from_fn(n, n, a_row_major, |row, col| match row == col {
                true if !unit => random::<T>(1)(row, col) + T::from_f64(1.25, 0.0),
                false if triangle.contains(row, col) => damping * random(1)(row, col),
                _ => nan(),
            });
            let a = if conjugate { a.view().conj() } else { a.view() };
            let (alpha, b) = (T::from_f64(-0.5, 1.0), random::<T>(2));
            let mut x = Padded::from_fn(n, nrhs, b_row_major, b);
            trsm(triangle, if unit { Diagonal::Unit } else { Diagonal::NonUnit }, alpha, a, x.view_mut());
            x.assert_gaps_untouched();

            let entry = |row, col| match triangle.contains(row, col) {
                true if unit && row == col => Complex64::ONE,
                true => widen(a.get(row, col)),
                false => Complex64::ZERO,
            };
            let norm_a = norm(n, n, entry);
            for col in (0..nrhs).rev().step_by(1 + nrhs / 16).filter(|_| n > 0) {
                let ax = |row| (0..n).map(|i| entry(row, i) * widen(x.at(i, col))).sum::<Complex64>();
                let residual = norm(n, 1, |row, _| widen(alpha) * widen(b(row, col)) - ax(row));
                let ratio = residual / (eps::<T>() * norm_a * norm(n, 1, |row, _| widen(x.at(row, col))));
                assert!(ratio < PASS, "{n}x{nrhs} options {options} column {col}: {ratio}");
            }
        }
    }
}

fn trsm_survives_extreme_diagonals<T: Scalar>() {
    let smallest: f64 = T::Real::MIN_POSITIVE.into();
    for size in [smallest / 256.0, smallest.powf(0.65), smallest.powf(-0.65), 3.0 / smallest] {
        for nrhs in [1, 40] {
            let a = Padded::from_fn(1, 1, false, |_, _| T::from_f64(size, size));
            let mut x = Padded::from_fn(1, nrhs, false, |_, _| a.at(0, 0));
            trsm(Triangle::Upper, Diagonal::NonUnit, T::ONE, a.view(), x.view_mut());
            assert!((0..nrhs).all(|col| (widen(x.at(0, col)) - 1.0).norm() < 4.0 * eps::<T>()), "{size}");
        }
    }
}

#[test]
fn trsm_with_alpha_zero_reads_nothing() {
    let unreadable = Padded::from_fn(5, 5, false, |_, _| nan::<f64>());
    let mut x = unreadable.clone();
    trsm(Triangle::Lower, Diagonal::NonUnit, 0.0, unreadable.view(), x.view_mut());
    assert_eq!(norm(5, 5, |row, col| widen(x.at(row, col))), 0.0);
}

fn swaps_follow_their_order<T: Scalar>() {
    for (rows, cols, first, count) in [(4, 0, 0, 2), (5, 3, 5, 0), (9, 1, 2, 7), (300, 400, 10, 250)] {
        let pivots: Vec<u32> = (0..count).map(|i| ((i * i + 2) % rows) as u32).collect();
        let mut order: Vec<usize> = (0..rows).collect();
        pivots.iter().enumerate().for_each(|(i, &pivot)| order.swap(first + i, pivot as usize));
        for row_major in [false, true] {
            let original = Padded::from_fn(rows, cols, row_major, random::<T>(1));
            let swapped = Padded::from_fn(rows, cols, row_major, |row, col| original.at(order[row], col));
            let mut a = original.clone();
            swap_rows(a.view_mut(), &pivots, first, false);
            assert!(a.bytes() == swapped.bytes());
            swap_rows(a.view_mut(), &pivots, first, true);
            assert!(a.bytes() == original.bytes());
        }
    }
}

#[test]
#[should_panic(expected = "a pivot lies outside")]
fn a_pivot_beyond_the_last_row_is_refused() {
    swap_rows(Padded::from_fn(3, 2, false, random::<f64>(1)).view_mut(), &[3], 0, false);
}
