//! Letting onto the device only as many calls at once as its memory has room for.
//!
//! A call plans with the memory that is free when it starts, so another must not take much of it later.

use std::cell::Cell;
use std::collections::VecDeque;
use std::marker::PhantomData;
use std::sync::{Condvar, Mutex, PoisonError};
use std::thread::{self, ThreadId};
use std::time::Duration;

use super::{Gpu, lock};
use crate::Result;

/// Calls may run together while their operands take no more than one part in so many. The rest is for workspace.
const SHARED_PART: u64 = 4;
const BETWEEN_QUESTIONS: Duration = Duration::from_millis(50);

thread_local! {
    /// A call makes others, and a rayon thread takes up other jobs while it waits. Neither may wait for itself.
    static HAS_TURN: Cell<bool> = const { Cell::new(false) };
}

#[derive(Default)]
pub(super) struct Turns {
    line: Mutex<Line>,
    moved: Condvar,
}

#[derive(Default)]
struct Line {
    taken: u64,
    /// First come, first served, so that a stream of small calls cannot keep a large one out.
    waiting: VecDeque<ThreadId>,
}

/// A thread's right to plan with the device's memory, until this is dropped.
pub struct Turn<'g>(&'g Turns, u64, PhantomData<*const ()>);

impl Gpu {
    /// Waits for room, unless this thread has its turn already. A call that is larger than the shared part has the
    /// device alone. Waiting ends if `ensure_wanted` fails.
    pub fn take_turn(&self, bytes: u64, ensure_wanted: impl Fn() -> Result<()>) -> Result<Option<Turn<'_>>> {
        if HAS_TURN.get() {
            return Ok(None);
        }
        let (turns, me, shared) = (&self.turns, thread::current().id(), self.budget.limit / SHARED_PART);
        let bytes = bytes.clamp(1, shared.max(1));
        let must_wait =
            |line: &mut Line| line.waiting[0] != me || line.taken > 0 && line.taken + bytes > shared;
        lock(&turns.line).waiting.push_back(me);
        let admitted = loop {
            let waited = turns.moved.wait_timeout_while(lock(&turns.line), BETWEEN_QUESTIONS, must_wait);
            let (mut line, wait) = waited.unwrap_or_else(PoisonError::into_inner);
            if !wait.timed_out() {
                line.taken += bytes;
                break Ok(());
            }
            drop(line);
            if let Err(cancelled) = ensure_wanted() {
                break Err(cancelled);
            }
        };
        lock(&turns.line).waiting.retain(|&waiting| waiting != me);
        turns.moved.notify_all();
        admitted?;
        HAS_TURN.set(true);
        Ok(Some(Turn(turns, bytes, PhantomData)))
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        HAS_TURN.set(false);
        lock(&self.0.line).taken -= self.1;
        self.0.moved.notify_all();
    }
}
