//! Factoring a matrix in slabs of whole columns, so that transfers overlap the work and no buffer need hold it all.

mod in_core;
mod out_of_core;

use std::ops::Range;

use tephrite_core::{Context, MatMut, MatRef, Matrix, Queue, Result, Scalar, Triangle};

use self::in_core::in_core;
use self::out_of_core::out_of_core;
use crate::column_sums::ColumnSums;
use crate::look_ahead::LookAhead;
use crate::options::Settings;
use crate::owned::{OwnedMatrix, Stored};

/// All rows of some columns.
pub(crate) struct Slab<'a, T> {
    /// The first of the columns, which is also the row where they meet the diagonal.
    pub start: usize,
    pub columns: MatMut<'a, T>,
    /// Whether other slabs are being transferred meanwhile.
    pub during_transfers: bool,
}

/// A [`Slab`] that is only read.
#[derive(Clone, Copy)]
pub(crate) struct SlabRef<'a, T> {
    pub start: usize,
    pub columns: MatRef<'a, T>,
}

impl<'a, T: Scalar> Slab<'a, T> {
    pub fn whole(columns: MatMut<'a, T>) -> Self {
        Self { start: 0, columns, during_transfers: false }
    }

    pub fn view(&self) -> SlabRef<'_, T> {
        SlabRef { start: self.start, columns: self.columns.view() }
    }

    /// Cuts it before each of these columns of the matrix.
    fn cut(self, cuts: impl IntoIterator<Item = usize>) -> Vec<Self> {
        let (mut slabs, mut rest) = (Vec::new(), self);
        for cut in cuts {
            let (columns, later) = rest.columns.split_cols(cut - rest.start);
            slabs.push(Self { columns, ..rest });
            rest = Self { start: cut, columns: later, ..rest };
        }
        slabs.push(rest);
        slabs
    }
}

impl<'a, T: Scalar> SlabRef<'a, T> {
    pub fn whole(columns: MatRef<'a, T>) -> Self {
        Self { start: 0, columns }
    }

    pub fn of(matrix: MatRef<'a, T>, cols: Range<usize>) -> Self {
        Self { start: cols.start, columns: matrix.part(.., cols) }
    }

    pub fn cols(&self) -> Range<usize> {
        self.start..self.start + self.columns.cols()
    }

    /// The rows in which it meets the diagonal: none, if it lies to the right of that.
    pub fn diagonal_rows(&self) -> Range<usize> {
        self.start.min(self.columns.rows())..self.cols().end.min(self.columns.rows())
    }

    /// Copies what it has of a triangle of the matrix, or of all of it.
    pub fn copy_to(self, queue: &Queue, part: Option<Triangle>, mut to: MatMut<T>) -> Result<()> {
        let top = self.diagonal_rows().start;
        if part != Some(Triangle::Lower) {
            let above = if part.is_none() { to.rows() } else { top };
            queue.copy(self.columns.part(..above, ..), to.part_mut(..above, ..))?;
        }
        part.map_or(Ok(()), |part| {
            queue.copy_triangle(part, self.columns.part(top.., ..), to.part(top.., ..))
        })
    }
}

/// A factorization on the device that takes the slabs of a matrix from left to right.
pub(crate) trait Slabwise<T: Scalar>: Sized {
    /// The part of the matrix that it uses.
    const PART: Option<Triangle>;
    /// The storage order in which it is fastest.
    const ROW_MAJOR: bool;
    /// What it finds beside the factors.
    type Outcome;

    /// Takes all the memory that it needs beside the matrix, for aligned slabs of up to `widest` columns.
    fn new(cx: &Context, shape: (usize, usize), widest: usize, settings: &Settings) -> Result<Self>;
    fn schedule(&self) -> &LookAhead;
    /// Brings `slab` up to date with a factored one, as it has been with all before that.
    fn eliminate(&mut self, done: SlabRef<T>, slab: &mut Slab<T>) -> Result<()>;
    /// Factors a slab that is up to date.
    fn factor(&mut self, slab: &mut Slab<T>) -> Result<()>;
    /// Whether there is no use in going on. It may wait for the work so far.
    fn has_failed(&mut self) -> Result<bool>;
    /// Does to a factored slab, in any memory, what the later ones have made necessary.
    fn complete(&self, done: Slab<T>) -> Result<()>;
    /// Waits for the work.
    fn finish(self) -> Result<Self::Outcome>;
}

/// Factors a copy of `a`, which stays on the device if there is room, and else is in host memory.
pub(crate) fn factor_copy<T: Scalar, F: Slabwise<T>>(
    cx: &Context,
    a: MatRef<T>,
    settings: &Settings,
    sums: &mut ColumnSums,
) -> Result<(Stored<T>, F::Outcome)> {
    if let Some(factored) = in_core::<T, F>(cx, a, settings, sums)? {
        return Ok(factored);
    }
    let mut copy = Matrix::zeros(a.rows(), a.cols())?;
    let outcome = out_of_core::<T, F>(cx, Some(a), copy.view_mut(), settings, sums)?;
    Ok((OwnedMatrix::from(copy).into(), outcome))
}

/// Factors a copy of `a` on the device, and returns it. If there is no room for one, it factors `a` itself.
pub(crate) fn factor_copy_or_overwrite<T: Scalar, F: Slabwise<T>>(
    cx: &Context,
    a: MatMut<T>,
    settings: &Settings,
    sums: &mut ColumnSums,
) -> Result<(Option<Stored<T>>, F::Outcome)> {
    match in_core::<T, F>(cx, a.view(), settings, sums)? {
        Some((copy, outcome)) => Ok((Some(copy), outcome)),
        None => Ok((None, out_of_core::<T, F>(cx, None, a, settings, sums)?)),
    }
}
