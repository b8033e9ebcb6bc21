//! Where a matrix's entries lie in its memory.

use std::ops::{Bound, Range, RangeBounds};

use crate::{Error, Result, ensure_shape};

/// A matrix stored as lines of consecutive elements, `ld` apart: its columns, or its rows if `row_major`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Layout {
    pub offset: usize,
    pub rows: usize,
    pub cols: usize,
    pub ld: usize,
    pub row_major: bool,
}

impl Layout {
    /// A column-major layout with no padding.
    #[inline]
    pub fn packed(rows: usize, cols: usize) -> Self {
        Self { offset: 0, rows, cols, ld: rows.max(1), row_major: false }
    }

    /// A column-major layout, checked against memory of `len` elements.
    pub fn within(len: usize, offset: usize, rows: usize, cols: usize, ld: usize) -> Result<Self> {
        ensure_shape!(ld >= rows.max(1), "the leading dimension {ld} must be at least {}", rows.max(1));
        let span = if rows == 0 || cols == 0 { 0 } else { (cols as u128 - 1) * ld as u128 + rows as u128 };
        let needed = offset as u128 + span;
        ensure_shape!(
            needed <= len as u128,
            "the matrix needs {needed} elements, but its memory holds {len}"
        );
        Ok(Self { offset, rows, cols, ld, row_major: false })
    }

    /// The layout with these distances to the next row and column, unless there is none.
    pub fn strided(rows: usize, cols: usize, (down, across): (isize, isize)) -> Result<Self> {
        let by_columns = |rows: usize, cols: usize, down: isize, across: isize| {
            let ld = if cols == 1 { rows } else { usize::try_from(across).ok()? };
            ((rows == 1 || down == 1) && ld >= rows).then_some(Self { ld, ..Self::packed(rows, cols) })
        };
        if rows == 0 || cols == 0 {
            return Ok(Self::packed(rows, cols));
        }
        let by_rows = || by_columns(cols, rows, across, down).map(Self::transposed);
        by_columns(rows, cols, down, across).or_else(by_rows).ok_or_else(|| {
            Error::Shape(format!(
                "a {rows} x {cols} matrix with strides of {down} and {across} cannot be viewed in place: its rows or its \
                 columns must be consecutive, run forwards and not overlap, so pass a copy"
            ))
        })
    }

    pub fn strides(&self) -> (usize, usize) {
        if self.row_major { (self.ld, 1) } else { (1, self.ld) }
    }

    pub fn position(&self, row: usize, col: usize) -> usize {
        let (row_stride, col_stride) = self.strides();
        self.offset + row * row_stride + col * col_stride
    }

    #[inline]
    pub fn transposed(self) -> Self {
        Self { rows: self.cols, cols: self.rows, row_major: !self.row_major, ..self }
    }

    #[track_caller]
    pub fn part(self, rows: impl RangeBounds<usize>, cols: impl RangeBounds<usize>) -> Self {
        let (rows, cols) = (resolve(rows, self.rows), resolve(cols, self.cols));
        // An empty part keeps its parent's offset, which is known to lie inside the memory.
        let empty = rows.is_empty() || cols.is_empty();
        let offset = if empty { self.offset } else { self.position(rows.start, cols.start) };
        Self { offset, rows: rows.len(), cols: cols.len(), ..self }
    }
}

#[track_caller]
pub(super) fn resolve(range: impl RangeBounds<usize>, len: usize) -> Range<usize> {
    let start = match range.start_bound() {
        Bound::Included(&start) => start,
        Bound::Excluded(&start) => start.saturating_add(1),
        Bound::Unbounded => 0,
    };
    let end = match range.end_bound() {
        Bound::Included(&end) => end.saturating_add(1),
        Bound::Excluded(&end) => end,
        Bound::Unbounded => len,
    };
    assert!(start <= end && end <= len, "the range {start}..{end} does not lie within 0..{len}");
    start..end
}
