//! Letting onto the device only as many calls at once as its memory has room for.
//!
//! The routines plan with the memory that is free when they start, so another call must not take much of it later.
//! A forked child never comes here, where it could find the locks held: its device is closed.

use std::sync::{Condvar, Mutex};

/// Calls may run together while their operands take no more than one part in so many. The rest is for workspace.
const SHARED_PART: u64 = 4;

pub struct Admission {
    room: u64,
    /// Whoever waits for room holds this, so that a stream of small calls cannot keep a large one out.
    turn: Mutex<()>,
    taken: Mutex<u64>,
    freed: Condvar,
}

impl Admission {
    pub fn new(device_bytes: u64) -> Self {
        let room = device_bytes / SHARED_PART;
        Self { room, turn: Mutex::new(()), taken: Mutex::new(0), freed: Condvar::new() }
    }

    /// Waits for room. A call that is larger than all of it has the device alone.
    pub fn with_room<R>(&self, bytes: u64, call: impl FnOnce() -> R) -> R {
        let bytes = bytes.clamp(1, self.room.max(1));
        let turn = self.turn.lock().unwrap();
        let lacks_room = |taken: &mut u64| *taken > 0 && *taken + bytes > self.room;
        *self.freed.wait_while(self.taken.lock().unwrap(), lacks_room).unwrap() += bytes;
        drop(turn);
        let result = call();
        *self.taken.lock().unwrap() -= bytes;
        self.freed.notify_one();
        result
    }
}
