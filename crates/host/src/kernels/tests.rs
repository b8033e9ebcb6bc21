//! Every instruction set that this CPU has, where the public routines reach only the best.
//!
//! Entries are small integers, so that results are exact.

use tephrite_core::Matrix;

use super::*;

fn integers<T: Scalar>(rows: usize, cols: usize, seed: usize) -> Matrix<T> {
    let part = |index: usize| (index * index % 23) as f64 - 11.0;
    Matrix::from_fn(rows, cols, |row, col| T::from_f64(part(row + 5 * col + seed), part(3 * row + col)))
        .unwrap()
}

fn check_products<T: Scalar>(kernels: &Kernels<T>) {
    let alpha = T::from_f64(2.0, -3.0);
    for (rows, cols, depth) in [(1, 1, 1), (5, 3, 2), (48, 8, 33), (115, 15, 9)] {
        let (a, b, old) =
            (integers::<T>(rows, depth, 0), integers::<T>(depth, cols, 1), integers(rows, cols, 2));
        for options in 0..8 {
            let a = if options & 1 == 0 { a.view() } else { a.view().conj() };
            let b = if options & 2 == 0 { b.view() } else { b.view().conj() };
            let (left, right) = if options & 4 == 0 {
                (a.into(), b.into())
            } else {
                (kernels.pack_left(a), kernels.pack_right(b))
            };
            let mut c = old.clone();
            kernels.add_product(alpha, &left, &right, c.view_mut());
            let entry =
                |row, col| old[(row, col)] + alpha * (0..depth).map(|i| a.get(row, i) * b.get(i, col)).sum();
            assert_eq!(c, Matrix::from_fn(rows, cols, entry).unwrap());
        }
    }
}

fn check_columns<T: Scalar>(kernels: &Kernels<T>) {
    let (factor, nan) = (T::from_f64(2.0, -3.0), T::from_f64(f64::NAN, 0.0));
    for len in [0, 1, 7, 64, 151] {
        let x = integers::<T>(len, 1, 0).into_vec();
        let mut scaled = x.clone();
        kernels.scale(factor, &mut scaled);
        assert!(x.iter().zip(scaled).all(|(&x, scaled)| scaled == factor * x));

        assert_eq!(kernels.first_largest(&vec![nan; len]), None);
        for first in 0..len {
            let mut x = x.clone();
            (x[0], x[len / 2], x[len - 1]) = (nan, nan, T::from_f64(50.0, 50.0));
            x[first] = T::from_f64(-50.0, 50.0);
            assert_eq!(kernels.first_largest(&x), Some(first));
        }
    }
}

#[test]
fn every_supported_table_is_exact() {
    fn check<T: Scalar>() {
        Kernels::<T>::supported().iter().for_each(check_products);
        Kernels::<T>::supported().iter().for_each(check_columns);
    }
    check::<f32>();
    check::<f64>();
    check::<Complex32>();
    check::<Complex64>();
}
