//! `C += alpha A B` on one thread, blocked for the caches around the register-tile kernel.

use std::ops::Range;

use tephrite_core::{MatMut, MatRef, Scalar};

use crate::copy::copy;
use crate::kernels::Kernels;
use crate::scratch::Scratch;

/// An operand that meets no more rows or columns than this is read in place: packing would not repay itself.
pub(crate) const THIN: usize = 8;
/// Operands up to this size stay in the first-level cache however they are strided.
const SMALL_BYTES: usize = 8 << 10;
/// A block of `A` stays in the second-level cache, and a strip of `B` of this depth in the first.
const BLOCK_DEPTH: usize = 256;
const BLOCK_COLUMN_BYTES: usize = 1152;
const BLOCK_COLS: usize = 1024;

/// Cuts `0..len` into ranges of `width`, and what is left.
pub(crate) fn blocks(len: usize, width: usize) -> impl Iterator<Item = Range<usize>> {
    (0..len).step_by(width).map(move |start| start..len.min(start + width))
}

/// `C += alpha A B`, for any layouts and conjugations.
pub(crate) fn add_product<T: Scalar>(alpha: T, a: MatRef<T>, b: MatRef<T>, c: MatMut<T>, longest_sum: usize) {
    if c.is_empty() || a.cols() == 0 {
        return;
    }
    // The kernel runs down columns. Follow the layout of whatever makes up most of the memory traffic.
    let transposed = match c.shape() {
        (rows, cols) if cols <= THIN.min(rows) && a.cols() > THIN => a.is_row_major(),
        (rows, _) if rows <= THIN && a.cols() > THIN => b.is_row_major(),
        _ => c.is_row_major(),
    };
    let (a, b, c) = if transposed { (b.t(), a.t(), c.t()) } else { (a, b, c) };
    if c.is_row_major() {
        let mut staged = Scratch::copy_of(c.view());
        add_by_blocks(alpha, a, b, staged.view_mut(), longest_sum);
        copy(staged.view(), c);
    } else {
        add_by_blocks(alpha, a, b, c, longest_sum);
    }
}

fn add_by_blocks<T: Scalar>(alpha: T, a: MatRef<T>, b: MatRef<T>, mut c: MatMut<T>, longest_sum: usize) {
    let kernels = Kernels::get();
    let is_small = |x: MatRef<T>| x.rows() * x.cols() * size_of::<T>() <= SMALL_BYTES;
    let pack_a = a.is_row_major() || (c.cols() > THIN && !is_small(a));
    let pack_b = c.rows() > THIN && !is_small(b);
    // An operand read in place is walked as a few long streams, which the hardware prefetches.
    let (block_rows, block_depth) = match c.shape() {
        (..=THIN, _) => (THIN, 8 * BLOCK_DEPTH),
        (_, ..=THIN) if !pack_a => (16 * BLOCK_COLUMN_BYTES / size_of::<T>(), 8),
        _ => (BLOCK_COLUMN_BYTES / size_of::<T>(), BLOCK_DEPTH),
    };

    for cols in blocks(c.cols(), BLOCK_COLS) {
        for depth in blocks(a.cols(), block_depth.min(longest_sum)) {
            let b = b.part(depth.clone(), cols.clone());
            let b = if pack_b { kernels.pack_right(b) } else { b.into() };
            for rows in blocks(c.rows(), block_rows) {
                let a = a.part(rows.clone(), depth.clone());
                let a = if pack_a { kernels.pack_left(a) } else { a.into() };
                kernels.add_product(alpha, &a, &b, c.part_mut(rows, cols.clone()));
            }
        }
    }
}

/// `C -= A B` where `A` and `C` are column-major parts of a [`Scratch`], which need no packing.
#[inline]
pub(crate) fn subtract_in_scratch<T: Scalar>(a: MatRef<T>, b: MatRef<T>, mut c: MatMut<T>) {
    let (kernels, b) = (Kernels::get(), b.into());
    if c.cols() <= THIN {
        return kernels.add_product(-T::ONE, &a.into(), &b, c);
    }
    for rows in blocks(c.rows(), BLOCK_COLUMN_BYTES / size_of::<T>()) {
        kernels.add_product(-T::ONE, &a.part(rows.clone(), ..).into(), &b, c.part_mut(rows, ..));
    }
}
