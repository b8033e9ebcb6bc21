//! Keeping the ranks in step when a device fails.
//!
//! A rank whose device has failed skips all further work on it, but still sends and receives every message, with
//! arbitrary contents. So nobody waits in vain. The others learn of it at the next agreement, and all stop there.
//! Nothing of the caller's is written but straight after an agreement.

use std::cell::{Cell, RefCell};
use std::time::Instant;

use tephrite_blas::take_over;
use tephrite_core::internal::*;
use tephrite_core::{Context, Error, Queue, Result, Scalar, notice};

use crate::{Grid, Position, Reals, Scope, Timing};

/// Some rank has failed, and all know it.
pub(crate) struct Stopped;

pub(crate) type Agreed<R = ()> = Result<R, Stopped>;

/// This rank among the others.
pub(crate) struct Team<'a> {
    pub cx: &'a Context,
    grid: &'a dyn Grid,
    /// Whether the drivers work on the transpose of the matrix, and so take the grid's columns for its rows.
    is_transposed: bool,
    has_failed: Cell<bool>,
    timing: &'a RefCell<Timing>,
}

impl<'a> Team<'a> {
    pub fn new(
        cx: &'a Context,
        grid: &'a dyn Grid,
        is_transposed: bool,
        timing: &'a RefCell<Timing>,
    ) -> Self {
        Self { cx, grid, is_transposed, has_failed: Cell::new(false), timing }
    }

    pub fn queue(&self) -> &'a Queue {
        self.cx.queue()
    }

    pub fn here(&self) -> Position {
        self.turned(self.grid.here())
    }

    /// Does work that may fail on this rank alone, and so must not send or receive.
    pub fn attempt<R>(&self, work: impl FnOnce() -> Result<R>) -> Option<R> {
        if self.has_failed.get() {
            return None;
        }
        let outcome = work().map_err(Error::in_a_copy);
        if let Err(error) = &outcome {
            self.has_failed.set(true);
            match error.is_of_resources() {
                true => take_over(self.queue(), error),
                false => notice!("{error}; the CPU takes over"),
            }
        }
        outcome.ok()
    }

    /// [`attempt`](Self::attempt), for work that waits for the device.
    pub fn awaiting<R>(&self, work: impl FnOnce() -> Result<R>) -> Option<R> {
        let (start, outcome) = (Instant::now(), self.attempt(work));
        self.timing.borrow_mut().awaiting_device += start.elapsed();
        outcome
    }

    pub fn agree(&self) -> Agreed {
        self.agree_on(Vec::new()).map(drop)
    }

    /// The sums of all ranks' words, unless any rank has failed.
    pub fn agree_on(&self, mut words: Vec<u32>) -> Agreed<Vec<u32>> {
        words.push(self.has_failed.get().into());
        self.messaging(0, || self.grid.sum(&mut words));
        if words.pop() == Some(0) { Ok(words) } else { Err(Stopped) }
    }

    pub fn lap(&self, phase: &'static str) {
        self.timing.borrow_mut().lap(phase);
    }

    pub fn send<T: Scalar>(&self, to: Position, entries: &[T]) {
        self.messaging(0, || self.grid.send(self.turned(to), bytemuck::cast_slice(entries)));
    }

    pub fn receive<T: Scalar>(&self, from: Position, entries: &mut [T]) {
        let bytes = size_of_val(entries);
        self.messaging(bytes, || self.grid.receive(self.turned(from), bytemuck::cast_slice_mut(entries)));
    }

    pub fn broadcast<T: Scalar>(&self, scope: Scope, root: Position, entries: &mut [T]) {
        let bytes = if root == self.here() { 0 } else { size_of_val(entries) };
        let (scope, words) = (self.on_grid(scope), bytemuck::cast_slice_mut(entries));
        self.messaging(bytes, || self.grid.broadcast(scope, self.turned(root), words));
    }

    pub fn sum_at<T: Scalar>(&self, root: Position, entries: &mut [T]) {
        let numbers = match T::PRECISION.is_double() {
            true => Reals::Double(bytemuck::cast_slice_mut(entries)),
            false => Reals::Single(bytemuck::cast_slice_mut(entries)),
        };
        self.messaging(0, || self.grid.sum_at(self.turned(root), numbers));
    }

    pub fn is_alone_in(&self, scope: Scope) -> bool {
        match (self.on_grid(scope), self.grid.shape()) {
            (Scope::Row, (_, ranks)) | (Scope::Column, (ranks, _)) => ranks == 1,
            (Scope::All, shape) => shape == (1, 1),
        }
    }

    fn messaging(&self, received_bytes: usize, pass: impl FnOnce()) {
        let start = Instant::now();
        pass();
        let mut timing = self.timing.borrow_mut();
        timing.in_messages += start.elapsed();
        timing.received_bytes += received_bytes;
    }

    fn turned(&self, (row, col): Position) -> Position {
        if self.is_transposed { (col, row) } else { (row, col) }
    }

    fn on_grid(&self, scope: Scope) -> Scope {
        match scope {
            Scope::Row if self.is_transposed => Scope::Column,
            Scope::Column if self.is_transposed => Scope::Row,
            scope => scope,
        }
    }
}
