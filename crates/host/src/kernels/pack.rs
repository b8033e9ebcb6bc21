//! Rearranging memory: transposition, and packing into the strips that the product kernel streams.

use tephrite_core::{MatMut, MatRef, Scalar};

/// `target := source'`, for column-major views.
pub(super) fn transpose<T: Scalar>(source: MatRef<T>, mut target: MatMut<T>) {
    /// Few enough columns at a time that they share a cache set without evicting each other.
    const GROUP: usize = 8;
    /// Few enough rows at a time that the lines written stay in the cache and the TLB until they are full.
    const BAND: usize = 64;
    assert!(!source.is_row_major() && !target.is_row_major() && source.t().shape() == target.shape());
    let (rows, cols) = source.shape();
    let (from, from_ld) = (source.as_ptr(), source.strides().1);
    let (to, to_ld) = (target.as_mut_ptr(), target.view().strides().1);
    // SAFETY: the loops below keep `row` and `col` within the shape of both views.
    let move_entry =
        |row: usize, col: usize| unsafe { *to.add(col + row * to_ld) = *from.add(row + col * from_ld) };

    for top in (0..rows).step_by(BAND) {
        let band = top..rows.min(top + BAND);
        for first in (0..cols / GROUP).map(|group| group * GROUP) {
            for row in band.clone() {
                (0..GROUP).for_each(|offset| move_entry(row, first + offset));
            }
        }
        for col in cols - cols % GROUP..cols {
            band.clone().for_each(|row| move_entry(row, col));
        }
    }
}

/// Stores each `height` rows of `source` as a column-major strip, one strip after another.
#[inline(always)]
pub(super) fn pack<T: Scalar>(source: MatRef<T>, height: usize, packed: &mut [T]) {
    /// Columns read side by side, so that their cache misses overlap.
    const GROUP: usize = 8;
    let (rows, depth) = source.shape();
    if source.is_row_major() {
        for (top, strip) in (0..rows).step_by(height).zip(packed.chunks_exact_mut(height * depth)) {
            let count = height.min(rows - top);
            let strip = MatMut::from_column_major(strip, count, depth, height).expect("the strip fits");
            transpose(source.part(top..top + count, ..).t(), strip);
        }
        return;
    }
    for first in (0..depth).step_by(GROUP) {
        let count = GROUP.min(depth - first);
        let columns: [&[T]; GROUP] =
            std::array::from_fn(|col| source.column_slice(first + col.min(count - 1)));
        for top in (0..rows).step_by(height) {
            let places = packed[top * depth + first * height..].chunks_exact_mut(height);
            for (column, place) in columns[..count].iter().zip(places) {
                // The first arm has a constant length, and compiles to a few vector moves.
                match column.get(top..top + height) {
                    Some(whole) => place.copy_from_slice(whole),
                    None => place[..rows - top].copy_from_slice(&column[top..]),
                }
            }
        }
    }
}
