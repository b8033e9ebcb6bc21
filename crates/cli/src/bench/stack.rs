//! Packed batches of random matrices, whose entries can be made again to check a result.

use rayon::prelude::*;
use tephrite::{BatchMut, BatchRef, Buffer, Complex64, Float, Op, Scalar};

use super::case::{Case, Check, ensure_memory};
use crate::failure::Result;
use crate::random::Random;

/// A row, a column and a member, or how many there are of each.
pub type Place = [usize; 3];

/// What a [`Stack`] first holds, as `op` shows it.
#[derive(Clone, Copy)]
pub struct Contents {
    pub source: Random,
    pub op: Op,
    pub extent: Place,
}

impl Contents {
    fn as_stored(self, [row, col, member]: Place) -> Place {
        if self.op == Op::None { [row, col, member] } else { [col, row, member] }
    }

    fn stored<T: Float>(self, index: usize) -> T {
        let entry: Complex64 = self.source.entry(index, 0);
        T::nearest(entry.re, entry.im)
    }

    pub fn at<T: Float>(self, place: Place) -> T::Wide {
        let ([row, col, member], [rows, cols, _]) = (self.as_stored(place), self.as_stored(self.extent));
        let entry = self.stored::<T>(row + rows * (col + cols * member)).widened();
        if self.op == Op::Adjoint { entry.conj() } else { entry }
    }
}

pub struct Stack<T> {
    pub contents: Contents,
    pub buffer: Buffer<T>,
}

impl<T: Float> Stack<T> {
    pub fn new(case: Case<'_>, source: Random, op: Op, extent: Place) -> Result<Self> {
        let (contents, [rows, cols, members]) = (Contents { source, op, extent }, extent);
        ensure_memory::<T>((rows, cols.saturating_mul(members)))?;
        let entries: Vec<T> =
            (0..rows * cols * members).into_par_iter().map(|i| contents.stored(i)).collect();
        Ok(Self { contents, buffer: Buffer::from_slice(case.cx, &entries)? })
    }

    pub fn stored_extent(&self) -> Place {
        self.contents.as_stored(self.contents.extent)
    }

    pub fn view(&self) -> tephrite::Result<BatchRef<'_, T>> {
        let [rows, cols, members] = self.stored_extent();
        let stored = self.buffer.batch(0, rows, cols, rows, rows * cols, members)?;
        Ok(match self.contents.op {
            Op::None => stored,
            Op::Transpose => stored.t(),
            Op::Adjoint => stored.adjoint(),
        })
    }

    /// The matrices as they are stored.
    pub fn view_mut(&mut self) -> tephrite::Result<BatchMut<'_, T>> {
        let [rows, cols, members] = self.stored_extent();
        self.buffer.batch_mut(0, rows, cols, rows, rows * cols, members)
    }

    /// Counts the wrong entries, taking the buffer as packed matrices of the contents' extent.
    pub fn check(&self, case: Case<'_>, expected: impl Fn(Place) -> T + Sync) -> Result<Check> {
        let [rows, cols, _] = self.contents.extent;
        let is_wrong =
            |&(i, entry): &(usize, T)| entry != expected([i % rows, i / rows % cols, i / (rows * cols)]);
        let wrong = self.buffer.to_vec(case.queue())?.into_par_iter().enumerate().filter(is_wrong).count();
        Ok(Check::below(1.0, wrong as f64))
    }
}
