//! Factoring a matrix in slabs of whole columns, so that transfers overlap the work and no buffer need hold it all.

mod delivery;
mod in_core;
mod out_of_core;

use std::ops::Range;

use tephrite_core::{Context, MatMut, MatRef, Queue, Result, Scalar, Triangle};

pub(crate) use self::delivery::deliver;
pub(crate) use self::in_core::in_core;
pub(crate) use self::out_of_core::out_of_core;
use crate::look_ahead::LookAhead;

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

/// What a factorization finds beside the factors.
#[derive(Clone, Debug, Default)]
pub(crate) struct Outcome {
    /// Those of LU.
    pub pivots: Vec<u32>,
    /// The column of the first pivot that is zero, or for Cholesky not positive.
    pub failure: Option<usize>,
}

/// A factorization on the device that takes the slabs of a matrix from left to right, and its twin on the CPU.
pub(crate) trait Slabwise<T: Scalar>: Sized {
    /// The part of the matrix that it uses.
    const PART: Option<Triangle>;
    /// The storage order in which it is fastest.
    const ROW_MAJOR: bool;

    /// Takes all the memory that it needs beside the matrix, for aligned slabs of up to `widest` columns.
    fn new(cx: &Context, shape: (usize, usize), widest: usize) -> Result<Self>;
    fn schedule(&self) -> &LookAhead;
    /// Brings `slab` up to date with a factored one, as it has been with all before that.
    fn eliminate(&mut self, done: SlabRef<T>, slab: &mut Slab<T>) -> Result<()>;
    /// Factors a slab that is up to date.
    fn factor(&mut self, slab: &mut Slab<T>) -> Result<()>;
    /// Does to a factored slab what the later ones have made necessary.
    fn complete(&self, done: Slab<T>) -> Result<()>;
    /// Waits for the panels so far, and tells what they have found.
    fn outcome(&mut self) -> Result<Outcome>;
    /// Waits for all the work.
    fn finish(self) -> Result<Outcome>;

    /// Whether [`in_place`](Self::in_place) takes this device matrix.
    fn works_in_place(a: MatRef<T>) -> bool;
    /// Factors a device matrix. With `ROW_MAJOR`, a column-major one is left transposed.
    fn in_place(cx: &Context, a: MatMut<T>) -> Result<Outcome>;
    /// Factors a host matrix on the CPU. Its first `done` columns are factored already, with this outcome.
    fn on_host(cx: &Context, a: MatMut<T>, done: usize, outcome: Outcome) -> Result<Outcome>;
}
