//! Row interchanges.

use tephrite_core::{MatMut, Scalar};

use crate::tasks::{FETCH_WORK, Grain, halfway};

/// Swaps rows `first + i` and `pivots[i]` for each `i` in turn, or from the last if `reverse`.
///
/// Rows count from 0.
pub fn swap_rows<T: Scalar>(a: MatMut<T>, pivots: &[u32], first: usize, reverse: bool) {
    if pivots.is_empty() || a.cols() == 0 {
        return;
    }
    let inside = first + pivots.len() <= a.rows() && pivots.iter().all(|&row| (row as usize) < a.rows());
    assert!(inside, "a pivot lies outside {a:?}");
    let swaps = Swaps { pivots, first, reverse };
    let grain = Grain::of(swaps.work(a.cols()));
    swaps.apply(a, grain);
}

/// The arguments of [`swap_rows`].
#[derive(Clone, Copy)]
pub(crate) struct Swaps<'a> {
    pivots: &'a [u32],
    first: usize,
    reverse: bool,
}

impl<'a> Swaps<'a> {
    pub fn forward(pivots: &'a [u32], first: usize) -> Self {
        Self { pivots, first, reverse: false }
    }

    pub fn work(self, cols: usize) -> usize {
        4 * FETCH_WORK * self.pivots.len() * cols
    }

    pub fn apply<T: Scalar>(self, mut a: MatMut<T>, grain: Grain) {
        let (cols, work) = (a.cols(), self.work(a.cols()));
        // Tasks that share rows of a row-major matrix need runs of several cache lines.
        if grain.splits(work) && cols >= if a.is_row_major() { 128 } else { 2 } {
            let (left, right) = a.split_cols(halfway(cols));
            grain.join(work, || self.apply(left, grain), || self.apply(right, grain));
        } else if a.is_row_major() {
            self.for_each(|i, j| {
                if i != j {
                    let (mut above, mut below) = a.view_mut().t().split_cols(i.max(j));
                    above.column_slice_mut(i.min(j)).swap_with_slice(below.column_slice_mut(0));
                }
            });
        } else {
            for col in 0..cols {
                let column = a.column_slice_mut(col);
                self.for_each(|i, j| column.swap(i, j));
            }
        }
    }

    #[inline]
    fn for_each(self, mut swap: impl FnMut(usize, usize)) {
        let pairs = self.pivots.iter().enumerate().map(|(i, &pivot)| (self.first + i, pivot as usize));
        if self.reverse {
            pairs.rev().for_each(|(i, j)| swap(i, j))
        } else {
            pairs.for_each(|(i, j)| swap(i, j))
        }
    }
}
