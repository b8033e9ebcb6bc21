//! Transposes in place, and row swaps.

use tephrite::{DeviceMatrix, MatRef, Scalar, blas};
use tephrite_testing::{in_each_precision, random};

use crate::support::*;

in_each_precision!(transposes_in_place, swaps_follow_their_order);

fn transposes_in_place<T: Scalar>() {
    for target in targets() {
        for order in target.sizes(&[0, 1, 2, 31, 32, 33, 100], &[1025]) {
            let values = random_matrix::<T>(order, order, 1);
            for layout in LAYOUTS {
                println!("{target:?} {order} {layout:?}");
                let mut a = Operand::on_device(target, layout, &values);
                blas::transpose_in_place(target.queue(), a.view_mut()).unwrap();
                assert_same(&a.read(), &copy_of(values.view().t()));
            }
        }
    }
}

/// Pivots as LU makes them; the same row every time; and any row, above or below.
fn pivot_patterns(rows: usize, first: usize, count: usize) -> [Vec<u32>; 3] {
    let below = |bound: usize, i: usize| (random::<f64>(4)(i, 0).abs() * bound as f64) as usize % bound;
    let patterns: [&dyn Fn(usize) -> usize; 3] =
        [&|i| first + i + below(rows - first - i, i), &|_| rows - 1, &|i| below(rows, i)];
    patterns.map(|pattern| (0..count).map(|i| pattern(i) as u32).collect())
}

fn swaps_follow_their_order<T: Scalar>() {
    let small =
        [[4, 0, 0, 2], [5, 3, 5, 0], [1, 1, 0, 1], [9, 1, 2, 7], [70, 133, 10, 33], [1200, 5, 0, 1200]];
    let mut picker = Picker::new();
    for target in targets() {
        for [rows, cols, first, count] in target.sizes(&small, &[[2100, 700, 100, 512], [5000, 2, 0, 5000]]) {
            let values = random_matrix::<T>(rows, cols, 1);
            for pivots in pivot_patterns(rows, first, count) {
                let mut order: Vec<usize> = (0..rows).collect();
                pivots.iter().enumerate().for_each(|(i, &pivot)| order.swap(first + i, pivot as usize));
                let swapped = matrix(rows, cols, |row, col| values[(order[row], col)]);
                let there = DeviceMatrix::copy_of(target, pivots.as_slice()).unwrap();
                for pivots in [MatRef::from(pivots.as_slice()), there.view()] {
                    for layout in [false, true].map(|row_major| picker.pick(LAYOUTS).row_major(row_major)) {
                        println!(
                            "{target:?} {rows} x {cols} {layout:?}, on device: {}",
                            pivots.is_on_device()
                        );
                        let mut a = Operand::on_device(target, layout, &values);
                        blas::swap_rows(target.queue(), a.view_mut(), pivots, first).unwrap();
                        assert_same(&a.read(), &swapped);
                        blas::unswap_rows(target.queue(), a.view_mut(), pivots, first).unwrap();
                        assert_same(&a.read(), &values);
                    }
                }
            }
        }
    }
}
