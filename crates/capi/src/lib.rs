//! `libtephrite_c.so`. Its interface is the headers in `include/`, and it has none in Rust.
//!
//! Every exported function is `unsafe` on one condition: that its arguments are what its header asks for.

mod clblas;
mod failure;
mod known_queues;
mod native;
mod notices;
mod order;
mod overlap;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// No update under these locks can stop half-way, so a panic elsewhere leaves the data valid.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Stores a result that the caller may have declined by passing NULL.
///
/// # Safety
/// `place` must be NULL, or valid for writing.
unsafe fn store<T>(place: *mut T, value: T) {
    if !place.is_null() {
        // SAFETY: the caller vouches for it.
        unsafe { place.write(value) }
    }
}
