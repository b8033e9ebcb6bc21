//! Waiting that is quick on idle cores and still makes way on crowded ones.

use std::time::{Duration, Instant};
use std::{hint, thread};

/// Covers the usual skew between members, and is all that is wasted when one of them has lost its core.
const SPIN: Duration = Duration::from_micros(30);
/// Covers the device's work between two panels.
const YIELD: Duration = Duration::from_millis(2);
const SPINS_PER_CLOCK_READING: usize = 64;

/// Spins, then yields, then calls `sleep` until `ready` holds.
pub(crate) fn wait_until(ready: impl Fn() -> bool, mut sleep: impl FnMut()) {
    let mut started = None;
    loop {
        for _ in 0..SPINS_PER_CLOCK_READING {
            if ready() {
                return;
            }
            hint::spin_loop();
        }
        if started.get_or_insert_with(Instant::now).elapsed() > SPIN {
            break;
        }
    }
    let started = Instant::now();
    while !ready() {
        if started.elapsed() < YIELD { thread::yield_now() } else { sleep() }
    }
}

/// A sleep for waits that nobody ends with an `unpark`.
pub(crate) fn nap() {
    thread::sleep(Duration::from_micros(50));
}
