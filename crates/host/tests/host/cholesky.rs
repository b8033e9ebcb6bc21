use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use tephrite_core::Scalar;
use tephrite_host::potrf;
use tephrite_testing::{
    PASS, Padded, assert_cholesky, eps, in_each_precision, is_marker, nan, positive_definite, widen,
};

use crate::BACKENDS;

in_each_precision!(agrees_with_lapack, stops_at_the_first_bad_pivot);

fn agrees_with_lapack<T: Scalar>() {
    for n in [0, 1, 2, 9, 64, 131, 193, 610] {
        let lower = positive_definite::<T>(n);
        let mut expected = Padded::from_fn(n, n, false, lower);
        assert_eq!(expected.lapack_potrf(), None);
        for (&backend, row_major) in BACKENDS.iter().flat_map(|backend| [(backend, false), (backend, true)]) {
            let mut l = Padded::from_fn(n, n, row_major, |row, col| match lower(row, col) {
                diagonal if row == col => T::from_parts(diagonal.re(), nan()),
                entry => entry,
            });
            let done = AtomicUsize::new(0);
            let ascend = |cols| {
                assert!(done.swap(cols, Relaxed) < cols);
                std::ops::ControlFlow::Continue(())
            };
            assert_eq!(potrf(l.view_mut(), backend, &ascend), None);
            assert_eq!(done.into_inner(), n);
            l.assert_gaps_untouched();
            for col in 0..n {
                assert!((0..col).all(|row| is_marker(l.at(row, col))));
                let difference = |row| widen(l.at(row, col) - expected.at(row, col)).norm();
                assert!((col..n).all(|row| difference(row) < PASS * eps::<T>() * widen(l.at(col, col)).re));
            }
            assert_cholesky(Padded::from_fn(n, n, false, lower).view(), l.view());
        }
    }
}

fn stops_at_the_first_bad_pivot<T: Scalar>() {
    for &backend in BACKENDS {
        let failed_column = |n, entry: &dyn Fn(usize, usize) -> T| {
            potrf(Padded::from_fn(n, n, false, entry).view_mut(), backend, tephrite_host::UNWATCHED)
        };
        assert_eq!(failed_column(2, &|_, _| nan()), Some(0));
        assert_eq!(failed_column(2, &|_, _| T::ONE), Some(1));
        for (bad, value) in [(0, T::ZERO), (63, -T::ONE), (64, nan()), (299, T::ZERO)] {
            let lower = positive_definite(300);
            let entry = |row, col| if row == col && row >= bad { value } else { lower(row, col) };
            assert_eq!(failed_column(300, &entry), Some(bad));
        }
    }
}
