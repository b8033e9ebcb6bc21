//! `imatcopy`.

use fastrand::Rng;
use tephrite::blas::{self, Rearrangement};
use tephrite::{Buffer, Complex64, Context, Float};
use tephrite_testing::widen;

use super::batches::*;
use super::for_each_float;
use crate::support::*;

for_each_float!(any_shape_moves_to_any_leading_dimension, squares_of_many_blocks_turn);

/// `paddings` go beyond the least leading dimensions. Without them, both are the larger of those.
fn check<T: Float>(
    cx: &Context,
    rng: &mut Rng,
    extent: Extent,
    transposes: bool,
    paddings: Option<[usize; 2]>,
    alpha: T::Wide,
) {
    let [rows, cols, members] = extent;
    let (new_rows, new_cols) = if transposes { (cols, rows) } else { (rows, cols) };
    let [ld, new_ld] = paddings
        .map_or([rows.max(new_rows); 2], |[old, new]| [rows + old, new_rows + new])
        .map(|ld| ld.max(1));
    let (offset, stride, conjugates) =
        (rng.usize(..3), (ld * cols).max(new_ld * new_cols) + rng.usize(..2), rng.bool());
    let change = Rearrangement::new(offset, rows, cols, ld, new_ld).batch(stride, members);
    let change = match (transposes, conjugates) {
        (false, false) => change,
        (false, true) => change.conj(),
        (true, false) => change.t(),
        (true, true) => change.adjoint(),
    };
    println!("  {change:?}, alpha {alpha}");

    let before: Vec<T> = (0..offset + stride * members).map(|_| whole(rng)).collect();
    let mut buffer = Buffer::from_slice(cx, &before).unwrap();
    blas::imatcopy(cx.queue(), alpha, &mut buffer, change).unwrap();

    // What only the old matrix took is unspecified.
    let (after, mut model) = (buffer.to_vec(cx.queue()).unwrap(), before.clone());
    let old = |[row, col, member]: Extent| offset + row + col * ld + member * stride;
    places(extent).for_each(|at| model[old(at)] = after[old(at)]);
    for at @ [row, col, member] in places(extent) {
        let (row, col) = if transposes { (col, row) } else { (row, col) };
        let value = exact(before[old(at)]);
        let value: Complex64 = widen(alpha) * if conjugates { value.conj() } else { value };
        model[offset + row + col * new_ld + member * stride] = rounded(value);
    }
    assert_holds(cx, &buffer, &model);
}

fn any_shape_moves_to_any_leading_dimension<T: Float>() {
    for_each_case(|cx, rng, extent| {
        let paddings = (rng.usize(..3) > 0).then(|| [rng.usize(..3), rng.usize(..3)]);
        let (transposes, alpha) = (rng.usize(..4) > 0, factor(rng));
        check::<T>(cx, rng, extent, transposes, paddings, alpha);
    });
}

fn squares_of_many_blocks_turn<T: Float>() {
    let rng = &mut Rng::with_seed(1);
    for cx in targets() {
        for (order, members) in cx.sizes(&[(3, 500), (65, 2), (128, 1), (130, 1), (200, 1)], &[(1025, 2)]) {
            for paddings in [None, Some([0, 1]), Some([2, 0])] {
                check::<T>(cx, rng, [order, order, members], true, paddings, real(-2.0));
            }
        }
    }
}

/// Each has more than the 16 MiB of a piece: in members, in columns, and in one column.
#[test]
fn large_matrices_move_in_pieces() {
    let rng = &mut Rng::with_seed(1);
    for cx in targets() {
        for (extent, transposes) in
            [([30, 20, 1800], true), ([1030, 1030, 1], true), ([1_050_000, 2, 1], false)]
        {
            for paddings in [[0, 3], [3, 0]] {
                check::<Complex64>(cx, rng, extent, transposes, Some(paddings), real(2.0));
            }
        }
    }
}

#[test]
fn groups_turn_row_major_matrices_of_differing_shapes() {
    for cx in targets() {
        let [mut wide, mut tall] =
            [6, 8].map(|len| Buffer::from_slice(cx, &[1., 2., 3., 4., 5., 6., 7., 8.][..len]).unwrap());
        let groups = [
            (1.0, &mut wide, Rearrangement::new(0, 3, 2, 3, 2).t()),
            (-1.0, &mut tall, Rearrangement::new(0, 2, 4, 2, 4).t()),
        ];
        blas::imatcopy_grouped::<f32>(cx.queue(), groups).unwrap();
        assert_holds(cx, &wide, &[1., 4., 2., 5., 3., 6.]);
        assert_holds(cx, &tall, &[-1., -3., -5., -7., -2., -4., -6., -8.]);
    }
}
