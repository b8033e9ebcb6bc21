use std::sync::Mutex;

use tephrite_core::{Real, Scalar};
use tephrite_host::{PanelBackend, getrf};
use tephrite_testing::{Padded, assert_lu, in_each_precision, nan, random};

use crate::BACKENDS;

in_each_precision!(agrees_with_lapack, completes_on_singular_matrices, handles_special_pivots);

fn factor<T: Scalar>(a: &mut Padded<T>, backend: PanelBackend) -> (Vec<u32>, Option<usize>) {
    let steps = a.view().rows().min(a.view().cols());
    let (mut pivots, reports) = (vec![u32::MAX; steps], Mutex::new(vec![0]));
    let first_zero = getrf(a.view_mut(), &mut pivots, backend, &|done| {
        reports.lock().unwrap().push(done);
        std::ops::ControlFlow::Continue(())
    });
    let reports = reports.into_inner().unwrap();
    assert!(reports.is_sorted_by(|a, b| a < b) && reports.last() == Some(&steps), "{reports:?}");
    a.assert_gaps_untouched();
    (pivots, first_zero)
}

pub fn assert_factors<T: Scalar>(a: impl Fn(usize, usize) -> T, lu: &Padded<T>, pivots: &[u32]) {
    let (m, n) = lu.view().shape();
    assert_lu(Padded::from_fn(m, n, false, a).view(), lu.view(), pivots);
}

fn agrees_with_lapack<T: Scalar>() {
    let small = [(0, 0), (0, 4), (4, 0), (1, 1), (1, 9), (9, 1), (8, 8), (33, 47), (47, 33), (129, 129)];
    let large = [(211, 211), (150, 700), (700, 150), (9000, 70), (770, 771)];
    for (m, n) in small.into_iter().chain(large) {
        let (expected, _) = Padded::from_fn(m, n, false, random::<T>(1)).lapack_getrf();
        for (&backend, row_major) in BACKENDS.iter().flat_map(|backend| [(backend, false), (backend, true)]) {
            let mut a = Padded::from_fn(m, n, row_major, random::<T>(1));
            let (pivots, first_zero) = factor(&mut a, backend);
            assert_eq!(first_zero, None);
            assert_factors(random(1), &a, &pivots);
            // In single precision, rounding can turn a near tie in a large matrix either way.
            if T::PRECISION.is_double() || m.max(n) < 50 {
                assert_eq!(pivots, expected, "{m}x{n}");
            }
        }
    }
}

fn completes_on_singular_matrices<T: Scalar>() {
    for &backend in BACKENDS {
        let mut ones = Padded::from_fn(3, 3, false, |_, _| T::ONE);
        let (pivots, first_zero) = factor(&mut ones, backend);
        assert_eq!((pivots.as_slice(), first_zero), ([0, 1, 2].as_slice(), Some(1)));
        assert_factors(|_, _| T::ONE, &ones, &pivots);

        for zero_cols in [[0, 299], [170, 250]] {
            let entry = |row, col| if zero_cols.contains(&col) { T::ZERO } else { random(1)(row, col) };
            let mut a = Padded::from_fn(300, 300, false, entry);
            let (pivots, first_zero) = factor(&mut a, backend);
            assert_eq!(first_zero, Some(zero_cols[0]));
            assert_factors(entry, &a, &pivots);
        }
    }
}

fn handles_special_pivots<T: Scalar>() {
    let pivot_of = |column: &[T]| {
        factor(&mut Padded::from_fn(column.len(), 1, false, |row, _| column[row]), PanelBackend::Native).0[0]
    };
    let real = |x: f64| T::from_f64(x, 0.0);
    assert_eq!(pivot_of(&[8.0, -7.0, 9.0, 5.0, 9.0].map(real)), 2);
    assert_eq!(pivot_of(&[T::ZERO; 3]), 0);
    assert_eq!(pivot_of(&[real(3.0), T::from_f64(2.0, 2.0)]), u32::from(T::PRECISION.is_complex()));
    assert_eq!(pivot_of(&[nan(), T::ONE]), 0);
    assert_eq!(pivot_of(&[T::ONE, nan(), real(2.0)]), 2);

    for n in [8, 250] {
        let all_nan = &mut Padded::from_fn(n, n, false, |_, _| nan::<T>());
        assert_eq!(factor(all_nan, PanelBackend::Native), ((0..n as u32).collect(), None));
    }

    let tiny = T::from_real(T::Real::MIN_POSITIVE) * real(1.0 / 256.0);
    let mut a = Padded::from_fn(2, 2, false, |row, col| if row == col { T::ZERO } else { tiny });
    assert_eq!(factor(&mut a, PanelBackend::Native), (vec![1, 1], None));
    assert_eq!([a.at(0, 0), a.at(1, 0), a.at(0, 1), a.at(1, 1)], [tiny, T::ZERO, T::ZERO, tiny]);
}
