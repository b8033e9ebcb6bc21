//! A host matrix that shows stray reads and writes.

use tephrite_core::{MatMut, MatRef, Scalar};

use crate::{is_marker, nan};

/// A matrix with a gap of NaN after each line.
#[derive(Clone)]
pub struct Padded<T> {
    data: Vec<T>,
    lines: usize,
    line_len: usize,
    ld: usize,
    row_major: bool,
}

impl<T: Scalar> Padded<T> {
    /// With a gap that makes odd leading dimensions of even sizes.
    pub fn from_fn(rows: usize, cols: usize, row_major: bool, entry: impl Fn(usize, usize) -> T) -> Self {
        Self::with_gap(rows, cols, row_major, 3, entry)
    }

    /// With `gap` elements after each line.
    pub fn with_gap(
        rows: usize,
        cols: usize,
        row_major: bool,
        gap: usize,
        entry: impl Fn(usize, usize) -> T,
    ) -> Self {
        let (lines, line_len) = if row_major { (rows, cols) } else { (cols, rows) };
        let ld = (line_len + gap).max(1);
        let mut data = vec![nan(); lines * ld];
        for (line, places) in data.chunks_mut(ld).enumerate() {
            for (index, place) in places[..line_len].iter_mut().enumerate() {
                *place = if row_major { entry(line, index) } else { entry(index, line) };
            }
        }
        Self { data, lines, line_len, ld, row_major }
    }

    /// Lends the matrix for reading.
    pub fn view(&self) -> MatRef<'_, T> {
        let view = MatRef::from_column_major(&self.data, self.line_len, self.lines, self.ld).unwrap();
        if self.row_major { view.t() } else { view }
    }

    /// Lends the matrix for writing.
    pub fn view_mut(&mut self) -> MatMut<'_, T> {
        let view = MatMut::from_column_major(&mut self.data, self.line_len, self.lines, self.ld).unwrap();
        if self.row_major { view.t() } else { view }
    }

    /// One entry.
    pub fn at(&self, row: usize, col: usize) -> T {
        self.data[if self.row_major { row * self.ld + col } else { col * self.ld + row }]
    }

    /// Takes the entries of a matrix of the same layout.
    pub fn reset_to(&mut self, other: &Self) {
        self.data.copy_from_slice(&other.data);
    }

    /// The memory, gaps included.
    pub fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(&self.data)
    }

    /// Panics if anything wrote between the lines.
    pub fn assert_gaps_untouched(&self) {
        assert!(self.data.chunks(self.ld).all(|line| line[self.line_len..].iter().all(|&x| is_marker(x))));
    }
}
