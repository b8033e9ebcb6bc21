//! Dense, banded and packed matrices as `stored.cl` sees them.

use std::fmt;
use std::ops::Range;

use tephrite_core::internal::*;
use tephrite_core::{BandRef, Element, Launch, MatRef, PackedRef, Result, Triangle, ensure_shape};

/// Where each column starts.
#[derive(Clone, Copy)]
enum Scheme {
    Dense,
    Banded { diagonal_row: usize },
    Packed { triangle: Triangle, order: usize },
}

/// Which entries a matrix has, and where they lie in its storage. The fields describe it as it is stored.
#[derive(Clone, Copy)]
pub(super) struct Pattern {
    scheme: Scheme,
    origin: (usize, usize),
    pub rows: usize,
    pub cols: usize,
    /// The entries are those with `-above <= row - col <= below`.
    below: i64,
    above: i64,
    /// Whether the view is the transpose of what is stored.
    pub transposed: bool,
}

impl Pattern {
    fn new(scheme: Scheme, shape: (usize, usize), (below, above): (usize, usize), transposed: bool) -> Self {
        let [below, above] = [below, above].map(|width| width.min(i32::MAX as usize) as i64);
        Self { scheme, origin: (0, 0), rows: shape.0, cols: shape.1, below, above, transposed }.tightened()
    }

    /// Keeps the bandwidths within the matrix, and so within 32 bits.
    fn tightened(self) -> Self {
        let [rows, cols] = [self.rows, self.cols].map(|size| size.min(i32::MAX as usize) as i64);
        Self { below: self.below.clamp(-cols, rows), above: self.above.clamp(-rows, cols), ..self }
    }

    /// The numbers of rows and columns of the view.
    pub fn shape(&self) -> (usize, usize) {
        if self.transposed { (self.cols, self.rows) } else { (self.rows, self.cols) }
    }

    /// The number of diagonals, which no row or column has more entries than.
    pub fn width(&self) -> usize {
        (self.below + 1 + self.above).max(0) as usize
    }

    pub fn is_dense(&self) -> bool {
        matches!(self.scheme, Scheme::Dense)
    }

    /// A triangle of the view, with or without the diagonal.
    pub fn triangle(self, triangle: Triangle, with_diagonal: bool) -> Self {
        let edge = if with_diagonal { 0 } else { -1 };
        match (triangle == Triangle::Lower) != self.transposed {
            true => Self { above: edge, ..self },
            false => Self { below: edge, ..self },
        }
    }

    fn part(self, rows: Range<usize>, cols: Range<usize>) -> Self {
        let (rows, cols) = if self.transposed { (cols, rows) } else { (rows, cols) };
        assert!(rows.end <= self.rows && cols.end <= self.cols);
        let shift = rows.start as i64 - cols.start as i64;
        let (below, above) = (self.below - shift, self.above + shift);
        let origin = (self.origin.0 + rows.start, self.origin.1 + cols.start);
        Self { origin, rows: rows.len(), cols: cols.len(), below, above, ..self }.tightened()
    }

    /// The row and column that each entry has in the view, and its offset in storage whose columns are `ld` apart. They
    /// come in the order of their addresses.
    pub fn places(self, ld: usize) -> impl DoubleEndedIterator<Item = (usize, usize, usize)> {
        assert_eq!(self.origin, (0, 0));
        (0..self.cols).flat_map(move |col| {
            let within = |row: i64| row.clamp(0, self.rows as i64) as usize;
            let row_zero = match self.scheme {
                Scheme::Dense => col * ld,
                Scheme::Banded { diagonal_row } => col * ld + diagonal_row - col,
                Scheme::Packed { triangle: Triangle::Upper, .. } => col * (col + 1) / 2,
                Scheme::Packed { triangle: Triangle::Lower, order } => col * (2 * order - col - 1) / 2,
            };
            (within(col as i64 - self.above)..within(col as i64 + self.below + 1)).map(move |row| {
                if self.transposed { (col, row, row_zero + row) } else { (row, col, row_zero + row) }
            })
        })
    }

    /// The arguments of `STORED` that follow the storage.
    pub fn add_to(self, launch: Launch) -> Launch {
        let (scheme, extent) = match self.scheme {
            Scheme::Dense => (0, 0),
            Scheme::Banded { diagonal_row } => (1, diagonal_row),
            Scheme::Packed { triangle: Triangle::Upper, order } => (2, order),
            Scheme::Packed { triangle: Triangle::Lower, order } => (3, order),
        };
        let sizes =
            [scheme, extent, self.origin.0, self.origin.1, self.rows, self.cols].map(|size| size as u32);
        sizes.into_iter().chain([self.below as u32, self.above as u32]).fold(launch, Launch::value)
    }

    /// Checks the lengths of the vectors that go with the view's rows and with its columns.
    pub fn ensure_fits(&self, for_rows: usize, for_cols: usize) -> Result<()> {
        let (rows, cols) = self.shape();
        ensure_shape!(
            (rows, cols) == (for_rows, for_cols),
            "{self} goes with vectors of {rows} and {cols} elements, not {for_rows} and {for_cols}"
        );
        Ok(())
    }

    pub fn ensure_square(&self) -> Result<()> {
        ensure_shape!(self.rows == self.cols, "{self} is not square");
        Ok(())
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a {} x {} matrix", self.shape().0, self.shape().1)
    }
}

/// A matrix that is only read.
#[derive(Clone, Copy)]
pub(super) struct Stored<'a, T> {
    /// It is column-major, and carries the conjugation.
    pub storage: MatRef<'a, T>,
    pub pattern: Pattern,
}

impl<'a, T: Element> Stored<'a, T> {
    pub fn dense(a: MatRef<'a, T>) -> Self {
        let storage = if a.is_row_major() { a.t() } else { a };
        Self {
            storage,
            pattern: Pattern::new(Scheme::Dense, storage.shape(), storage.shape(), a.is_row_major()),
        }
    }

    pub fn banded(a: BandRef<'a, T>) -> Self {
        let (storage, transposed) = a.into_storage();
        let stored = if transposed { a.t() } else { a };
        let scheme = Scheme::Banded { diagonal_row: stored.bandwidths().1 };
        Self { storage, pattern: Pattern::new(scheme, stored.shape(), stored.bandwidths(), transposed) }
    }

    pub fn packed(a: PackedRef<'a, T>) -> Self {
        let (storage, transposed) = a.into_storage();
        let (triangle, order) = (if transposed { a.t() } else { a }.triangle(), a.order());
        let square =
            Pattern::new(Scheme::Packed { triangle, order }, (order, order), (order, order), transposed);
        Self { storage, pattern: square.triangle(a.triangle(), true) }
    }

    /// All of a matrix in dense storage.
    pub fn as_dense(self) -> Option<MatRef<'a, T>> {
        self.pattern.is_dense().then(|| if self.pattern.transposed { self.storage.t() } else { self.storage })
    }

    pub fn t(self) -> Self {
        Self { pattern: Pattern { transposed: !self.pattern.transposed, ..self.pattern }, ..self }
    }

    pub fn conj(self) -> Self {
        Self { storage: self.storage.conj(), ..self }
    }

    pub fn triangle(self, triangle: Triangle, with_diagonal: bool) -> Self {
        Self { pattern: self.pattern.triangle(triangle, with_diagonal), ..self }
    }

    pub fn part(self, rows: Range<usize>, cols: Range<usize>) -> Self {
        Self { pattern: self.pattern.part(rows, cols), ..self }
    }

    /// Whether row 0 of every column lies on a 16-byte boundary.
    pub fn is_aligned(&self) -> bool {
        self.pattern.is_dense() && self.pattern.origin.0 == 0 && self.storage.is_aligned()
    }

    pub fn add_to(self, launch: Launch<'a>) -> Launch<'a> {
        self.pattern.add_to(launch.reads(self.storage))
    }
}
