//! A share's way to the device and back.
//!
//! It stops in the inbox in large batches, and is transposed from or to there. A kernel for each small piece would
//! have to wait for this rank's turn on a shared device.

use std::ops::Range;

use tephrite_blas::blocks;
use tephrite_core::internal::*;
use tephrite_core::{MatMut, MatRef, PinnedMatrix, Result, Scalar, Triangle};

use crate::Layout;
use crate::flat::Patch;
use crate::post::to_fetch;
use crate::resident::Resident;

/// The pinned memory that takes a slab of the factors, unless one block of columns needs more.
const SLAB_BYTES: usize = 16 << 20;

/// Some global columns, and what this rank holds of them.
struct Slab {
    global: Range<usize>,
    rows: Range<usize>,
    cols: Range<usize>,
    /// Its place in the inbox, in the storage order of the host's share.
    staged: Patch,
}

impl<T: Scalar> Resident<'_, T> {
    pub(crate) fn upload(&mut self, a: MatRef<T>) {
        let cols = self.plan.layout.cols;
        for batch in blocks(cols.len, self.plan.batch() * cols.ranks) {
            let Slab { rows, cols, staged, .. } = self.slab(batch, 0, a);
            self.enqueue(|own, engine| {
                let (from, mut staged) = (a.part(rows.clone(), cols.clone()), own.inbox.at_mut(staged));
                let place = own.share.view_mut().part(rows, cols);
                let (from, place) = if a.is_row_major() { (from, place) } else { (from.t(), place.t()) };
                own.post.link.copy(from, &mut staged)?;
                engine.queue.copy(&staged, place)
            });
        }
        self.team.lap("upload");
    }

    /// Overwrites the share with the factors from left to right, and returns how many global columns that was.
    ///
    /// All ranks stop at the same block if one fails, and the later columns are as they were.
    pub(crate) fn deliver(&mut self, mut a: MatMut<T>) -> usize {
        let (team, Layout { rows, cols }, batch) = (self.team, self.plan.layout, self.plan.batch());
        let width =
            (cols.block * (SLAB_BYTES / size_of::<T>() / (rows.most() * cols.block)).max(1)).min(batch);
        let pinned = || PinnedMatrix::scratch(team.queue(), rows.count() * width.min(cols.count()), 1);
        let mut slots = team.attempt(|| Ok([pinned()?, pinned()?]));

        for batch in blocks(cols.len, batch * cols.ranks) {
            let mut slabs: Vec<Slab> = Vec::new();
            for part in blocks(batch.len(), width * cols.ranks) {
                let start = slabs.last().map_or(0, |last| last.staged.span().end);
                slabs.push(self.slab(batch.start + part.start..batch.start + part.end, start, a.view()));
            }
            self.enqueue(|own, engine| {
                slabs.iter().try_for_each(|slab| {
                    let part = own.share.view().part(slab.rows.clone(), slab.cols.clone());
                    engine
                        .queue
                        .copy(if a.is_row_major() { part } else { part.t() }, own.inbox.at_mut(slab.staged))
                })
            });
            for (nth, slab) in slabs.iter().enumerate() {
                let slots = slots.as_mut();
                let arrived = team.awaiting(|| self.fetch(slots.expect("nothing has failed"), &slabs, nth));
                if team.agree().is_err() {
                    return slab.global.start;
                }
                self.store(slab, arrived.expect("no rank has failed"), a.view_mut());
            }
        }
        team.lap("download");
        cols.len
    }

    /// Waits for one slab, while the next is on its way.
    fn fetch<'s>(
        &self,
        slots: &'s mut [PinnedMatrix<T>; 2],
        slabs: &[Slab],
        nth: usize,
    ) -> Result<MatRef<'s, T>> {
        if nth == 0 {
            // A kernel's failure must show before its results are trusted.
            self.team.queue().finish()?;
        }
        for fetched in to_fetch(nth, slabs.len()) {
            let staged = self.inbox.at(slabs[fetched].staged).t();
            self.post.link.copy(staged, slots[fetched % 2].reshaped(staged.rows(), staged.cols())?)?;
        }
        self.post.link.flush()?;
        let (lines, length) = self.inbox.at(slabs[nth].staged).shape();
        slots[nth % 2].reshaped(length, lines)?.into_view().on_host()
    }

    /// `arrived` is column-major, in the storage order of `a`.
    fn store(&self, slab: &Slab, arrived: MatRef<T>, a: MatMut<T>) {
        let (queue, Layout { rows, cols }) = (self.team.queue(), self.plan.layout);
        let from = if a.is_row_major() { arrived.t() } else { arrived };
        let mut to = a.part(slab.rows.clone(), slab.cols.clone());
        let stored = if self.plan.is_triangle {
            let firsts = cols.globals(slab.global.clone()).step_by(cols.block);
            blocks(slab.cols.len(), cols.block).zip(firsts).try_for_each(|(block, first)| {
                let top = rows.held(slab.global.start..first).len();
                let (from, to) = (from.part(top.., block.clone()), to.part_mut(top.., block));
                match rows.owner(first) == rows.here {
                    true => queue.copy_triangle(Triangle::Lower, from, to),
                    false => queue.copy(from, to),
                }
            })
        } else {
            queue.copy(from, to)
        };
        stored.expect("copies within host memory do not fail");
    }

    fn slab(&self, global: Range<usize>, start: usize, like: MatRef<T>) -> Slab {
        let Layout { rows, cols } = self.plan.layout;
        let top = if self.plan.is_triangle { global.start } else { 0 };
        let (rows, cols) = (rows.held(top..rows.len), cols.held(global.clone()));
        let shape = if like.is_row_major() { (rows.len(), cols.len()) } else { (cols.len(), rows.len()) };
        Slab { global, rows, cols, staged: Patch::dense(start, shape) }
    }
}
