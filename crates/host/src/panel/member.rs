//! One thread's part in the recursive LU of a panel.
//!
//! A member works on a private copy of its rows: the panel's own columns are often a power of two apart, and
//! would evict each other from the cache. It also collects every pivot row, and repeats the small triangular
//! solves on them, so that the pivot search is all that members have to meet for.

use std::ops::Range;

use tephrite_core::{Diagonal, MatMut, Scalar};

use super::exchange::Seat;
use crate::copy::copy;
use crate::kernels::Kernels;
use crate::product::subtract_in_scratch;
use crate::scratch::Scratch;
use crate::tasks::halfway;
use crate::trsm::Triangular;

pub(super) struct Member<'a, T> {
    /// This member's rows, which start at `first_row` of the panel.
    share: Scratch<T>,
    first_row: usize,
    /// One pivot row in each column: the transpose of the top of the factored panel.
    pivot_rows: Scratch<T>,
    pivots: &'a mut [u32],
    first_zero: Option<usize>,
    /// There is none for a member that works alone.
    seat: Option<Seat<'a>>,
}

impl<'a, T: Scalar> Member<'a, T> {
    /// Factors the rows of a panel from `first_row` on, and returns the column of the first zero pivot.
    pub fn factor(
        mut rows: MatMut<T>,
        first_row: usize,
        seat: Option<Seat<'a>>,
        pivots: &'a mut [u32],
    ) -> Option<usize> {
        let (steps, cols) = (pivots.len(), rows.cols());
        let share = Scratch::copy_of(rows.view());
        let mut member =
            Self { share, first_row, pivot_rows: Scratch::new(cols, steps), pivots, first_zero: None, seat };
        member.factor_columns(0..steps);
        if steps < cols {
            member.eliminate(0..steps, steps..cols);
        }

        let below = member.first_below(steps);
        copy(member.pivot_rows.view().t().part(..below, ..), rows.part_mut(..below, ..));
        copy(member.share.view().part(below.., ..), rows.part(below.., ..));
        member.first_zero
    }

    /// Where the share continues after the first `count` rows of the panel, which all belong to one member.
    fn first_below(&self, count: usize) -> usize {
        if self.first_row == 0 { count } else { 0 }
    }

    fn factor_columns(&mut self, cols: Range<usize>) {
        if cols.len() == 1 {
            return self.factor_column(cols.start);
        }
        let cut = cols.start + halfway(cols.len());
        self.factor_columns(cols.start..cut);
        self.eliminate(cols.start..cut, cut..cols.end);
        self.factor_columns(cut..cols.end);
    }

    /// Updates the columns `right` with the factored columns `left`, which end where those start.
    fn eliminate(&mut self, left: Range<usize>, right: Range<usize>) {
        let below = self.first_below(left.end);
        let (both, cut) = (left.start..right.end, left.len());
        let (l11, mut u12) = self.pivot_rows.view_mut().t().part(left, both.clone()).split_cols(cut);
        let (l21, a22) = self.share.view_mut().part(below.., both).split_cols(cut);
        Triangular::lower(l11.view(), Diagonal::Unit).solve_in_scratch(u12.view_mut());
        subtract_in_scratch(l21.view(), u12.view(), a22);
    }

    fn factor_column(&mut self, col: usize) {
        self.pivots[col] = self.swap_in_pivot_row(col) as u32;
        let (pivot, below) = (self.pivot_rows.column_mut(col)[col], self.first_below(col + 1));
        if pivot == T::ZERO {
            self.first_zero.get_or_insert(col);
        } else {
            Kernels::get().divide(&mut self.share.column_mut(col)[below..], pivot);
        }
    }

    /// The place in the share and the size of this member's best pivot for `col`.
    fn candidate(&mut self, col: usize) -> (usize, f64) {
        let start = self.first_below(col);
        let entries = &self.share.column_mut(col)[start..];
        let size = |offset: usize| Into::<f64>::into(entries[offset].abs1());
        // As in BLAS's search, a NaN wins on the diagonal, since nothing is larger, and nowhere else.
        let stays = self.first_row == 0 && size(0).is_nan();
        let offset = if stays { 0 } else { Kernels::get().first_largest(entries).unwrap_or(0) };
        (start + offset, size(offset))
    }

    /// Moves the pivot row of `col` to `pivot_rows`, and the diagonal's row to its place, which is returned.
    fn swap_in_pivot_row(&mut self, col: usize) -> usize {
        let (best, size) = self.candidate(col);
        let (rows, ld) = (self.share.rows(), self.share.ld());
        let (share, pivot_row) = (&mut *self.share, self.pivot_rows.column_mut(col));
        let Some(seat) = &self.seat else {
            for (column, entry) in share.chunks_exact_mut(ld).zip(pivot_row) {
                (*entry, column[best]) = (column[best], column[col]);
            }
            return best;
        };

        let entries = |row: usize| share.chunks_exact(ld).map(move |column| column[row]);
        if self.first_row == 0 {
            seat.show_diagonal_row(col, entries(col));
        }
        seat.nominate(col, size, self.first_row + best, entries(best));
        let winner = seat.elect(col, pivot_row);
        if (self.first_row..self.first_row + rows).contains(&winner) {
            share
                .chunks_exact_mut(ld)
                .zip(seat.diagonal_row(col))
                .for_each(|(column, entry)| column[best] = entry);
        }
        winner
    }
}
