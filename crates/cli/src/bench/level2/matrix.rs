//! The matrix of a level 2 benchmark: its entries, and where they are stored. A triangle is always the lower one.

use std::ops::Range;

use tephrite::{Matrix, Scalar};

use crate::bench::case::{A, Case, ensure_memory, generate};
use crate::failure::Result;

const DEFAULT_BANDWIDTH: usize = 32;

#[derive(Clone, Copy, PartialEq)]
pub enum Storage {
    Dense,
    Banded,
    Packed,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Structure {
    General,
    Symmetric,
    Hermitian,
    Triangular,
}

#[derive(Clone, Copy)]
pub struct Form {
    storage: Storage,
    structure: Structure,
    pub rows: usize,
    pub cols: usize,
    /// The numbers of stored diagonals on each side.
    pub below: usize,
    pub above: usize,
}

impl Form {
    pub fn new(case: Case<'_>, storage: Storage, structure: Structure) -> Self {
        let (rows, general) = (case.n, structure == Structure::General);
        let cols = if general && storage == Storage::Dense { case.k_or(rows) } else { rows };
        let below =
            if storage == Storage::Banded { case.k_or(DEFAULT_BANDWIDTH).min(rows) } else { rows.max(cols) };
        Self { storage, structure, rows, cols, below, above: if general { below } else { 0 } }
    }

    pub fn stored_rows(self, col: usize) -> Range<usize> {
        col.saturating_sub(self.above)..self.rows.min(col + self.below + 1)
    }

    /// The indices that can go with `index` in an entry, on either side.
    pub fn neighbours(self, index: usize, len: usize) -> Range<usize> {
        index.saturating_sub(self.below)..len.min(index + self.below + 1)
    }

    pub fn entry<T: Scalar>(self, row: usize, col: usize) -> T {
        match self.structure {
            Structure::General => A.entry(row, col),
            Structure::Symmetric => A.entry(row.max(col), row.min(col)),
            Structure::Triangular if row < col => T::ZERO,
            Structure::Triangular | Structure::Hermitian => A.definite_entry(self.below, row, col),
        }
    }

    /// The index of a stored entry among the elements of [`stored`](Self::stored).
    pub fn place(self, row: usize, col: usize) -> usize {
        match self.storage {
            Storage::Dense => col * self.rows + row,
            Storage::Banded => col * (self.below + 1 + self.above) + self.above + row - col,
            Storage::Packed => col * self.rows + row - col * (col + 1) / 2,
        }
    }

    pub fn stored<T: Scalar>(self) -> Result<Matrix<T>> {
        let shape = match self.storage {
            Storage::Dense => return generate((self.rows, self.cols), |row, col| self.entry(row, col)),
            Storage::Banded => (self.below.saturating_add(self.above).saturating_add(1), self.cols),
            Storage::Packed => (self.rows.saturating_mul(self.rows.saturating_add(1)) / 2, 1),
        };
        ensure_memory::<T>(shape)?;
        let mut stored = Matrix::zeros(shape.0, shape.1)?;
        for col in 0..self.cols {
            self.stored_rows(col)
                .for_each(|row| stored.as_mut_slice()[self.place(row, col)] = self.entry(row, col));
        }
        Ok(stored)
    }
}
