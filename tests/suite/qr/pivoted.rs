//! QR with column pivoting, and the condition of R.

use tephrite::{Context, Error, Qr, Real, Triangle, lapack};
use tephrite_testing::{in_each_precision, nan, random};

use super::*;

in_each_precision!(the_diagonal_falls_for_every_shape_and_rank, columns_may_lie_anywhere_in_the_range);

/// `Q`, `R` and the order of the columns. It checks that the diagonal falls.
fn factor<T: Scalar>(
    cx: &Context,
    storage: Storage,
    a: &Matrix<T>,
    options: &QrOptions,
) -> (Matrix<T>, Matrix<T>, Vec<u32>) {
    let (mut there, count) = (Operand::new(cx, storage, a), a.rows().min(a.cols()));
    let (mut columns, mut tau) = (vec![u32::MAX; a.cols()], vec![nan(); count]);
    lapack::geqp3(cx, there.view_mut(), &mut columns, &mut tau, options).unwrap();
    let factors = there.read();
    let r = matrix(count, a.cols(), |row, col| if row <= col { factors[(row, col)] } else { T::ZERO });
    let mut q = copy_of(factors.view().part(.., ..count));
    lapack::ungqr(&Context::host(), &mut q, &tau).unwrap();

    let diagonal = Vec::from_iter((0..count).map(|i| r[(i, i)].abs().into()));
    let (slack, underflow) = (1.0 + 2000.0 * eps::<T>(), T::Real::MIN_POSITIVE.into());
    assert!(diagonal.is_sorted_by(|one, next| *next <= f64::max(one * slack, underflow)), "{diagonal:?}");
    assert!((0..a.cols() as u32).all(|col| columns.contains(&col)), "{columns:?}");
    (q, r, columns)
}

fn the_diagonal_falls_for_every_shape_and_rank<T: Scalar>() {
    let (mut picker, entry) = (Picker::new(), random::<T>(1));
    for cx in targets() {
        for shape @ (rows, cols) in
            cx.sizes(&[(0, 3), (1, 1), (1, 4), (5, 1), (70, 40), (37, 75)], &[(700, 300), (9000, 40)])
        {
            let low_rank = with_singular_values::<T>(shape, &[3.0, 2.0, 1.0][..rows.min(cols).min(3)]);
            let kinds: [Named<T>; 6] = [
                ("random", &entry),
                ("zero", &|_, _| T::ZERO),
                ("ones", &|_, _| T::ONE),
                ("of rank 3", &|row, col| low_rank[(row, col)]),
                ("with twins", &|row, col| entry(row, col / 2) + entry(row, col) * real(100.0 * eps::<T>())),
                ("with graded rows", &|row, col| entry(row, col) * real(0.6f64.powi(row.min(40) as i32))),
            ];
            for (kind, entry) in kinds {
                let (a, storage, width) =
                    (matrix(rows, cols, entry), picker.pick(STORAGES), picker.pick([5, 32]));
                println!("{cx:?} {shape:?} {kind}, in panels of {width}");
                let (q, r, columns) = factor(cx, storage, &a, &blocked(width));
                assert_qr(&matrix(rows, cols, |row, col| a[(row, columns[col] as usize)]), &q, &r);
            }
        }
    }
}

fn columns_may_lie_anywhere_in_the_range<T: Scalar>() {
    let [huge, small, _] = extreme_scales::<T>();
    let scales = [small, 1.0, huge / 16.0, small.sqrt() / 1024.0, huge.sqrt() * 1024.0];
    let plain = random_matrix::<T>(20, 5, 1);
    for cx in targets() {
        let mut a = matrix(20, 5, |row, col| plain[(row, col)] * real(scales[col]));
        let (q, r, columns) = factor(cx, STORAGES[0], &a, &QrOptions::default());
        assert_eq!(columns, [2, 4, 1, 3, 0]);
        let r = matrix(5, 5, |row, col| r[(row, col)] * real(1.0 / scales[columns[col] as usize]));
        assert_qr(&matrix(20, 5, |row, col| plain[(row, columns[col] as usize)]), &q, &r);

        a[(7, 3)] = real(f64::INFINITY);
        let mut there = Operand::on_device(cx, Layout::ODD, &a);
        let refused =
            lapack::geqp3(cx, there.view_mut(), &mut [0; 5], &mut [T::ZERO; 5], &QrOptions::default());
        assert_eq!(refused, Err(Error::NotFinite));
        assert_same(&there.read(), &a);
    }
}

#[test]
fn the_pivots_are_those_of_lapack() {
    let (a, mut expected) = (random_matrix::<f64>(90, 80, 1), [0i32; 80]);
    let (mut theirs, mut tau, mut work, mut info) = (a.clone(), [0.0; 80], vec![0.0; 9000], [-1]);
    let [m, n, room] = [90, 80, 9000];
    let [entries, tau, work] =
        [theirs.as_mut_slice(), &mut tau, &mut work].map(|x| x.as_mut_ptr().cast_const().cast());
    let [pivots, status] = [&mut expected[..], &mut info].map(|x| x.as_mut_ptr().cast_const().cast());
    let arguments =
        [address(&m), address(&n), entries, address(&m), pivots, tau, work, address(&room), status];
    // SAFETY: these are the routine's arguments, and the sizes describe the arrays.
    unsafe { call_fortran::<()>("dgeqp3", &arguments) };
    for cx in targets() {
        let (_, r, columns) = factor(cx, STORAGES[0], &a, &QrOptions::default());
        assert_eq!(columns, expected.map(|col| col as u32 - 1));
        assert_close(r.view().part(..1, ..), theirs.view().part(..1, ..), 90);
    }
}

#[test]
fn progress_rises_and_the_caller_can_cancel_at_any_point() {
    let a = random_matrix::<f64>(100, 100, 1);
    for cx in targets() {
        check_watching(|options| {
            lapack::geqp3(cx, &mut a.clone(), &mut [0; 100], &mut [0.0; 100], &options.block_size(8))
        });
    }
}

#[test]
fn r_has_a_condition_number() {
    // The triangle has the norm 5, and its inverse 2.
    let a = from_rows::<f64, 2>(&[[1.0, 3.0], [0.0, 2.0], [0.0, 0.0]]);
    for cx in targets() {
        let rcond = |a: MatRef<f64>| Qr::factor(cx, a, &QrOptions::default()).unwrap().rcond().unwrap();
        let of_triangle = lapack::trcon(cx, Triangle::Upper, a.view().part(..2, ..)).unwrap();
        assert_values(&[rcond(a.view()), rcond(a.view().t()), of_triangle], &[0.1; 3], 1, 0.1);
        assert_eq!(rcond(filled(3, 2, 0.0).view()), 0.0);
    }
}
