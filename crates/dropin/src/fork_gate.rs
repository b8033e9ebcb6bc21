//! Making `fork` wait while the device opens.
//!
//! Loading a driver takes locks of the C library, such as that of the exit handlers, which a child would find held.

use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

/// The wait cannot be for good: the forking thread may hold a lock that the driver needs.
const PATIENCE: Duration = Duration::from_secs(10);

/// The thread that is forking or opening the device, or zero.
static HOLDER: AtomicI32 = AtomicI32::new(0);

pub extern "C" fn enter() {
    let (thread, start) = (this_thread(), Instant::now());
    // A driver may itself fork as it opens.
    let is_taken =
        || HOLDER.compare_exchange(0, thread, SeqCst, SeqCst).is_err_and(|holder| holder != thread);
    while is_taken() && start.elapsed() < PATIENCE {
        std::thread::sleep(Duration::from_millis(1));
    }
}

pub extern "C" fn leave() {
    let _ = HOLDER.compare_exchange(this_thread(), 0, SeqCst, SeqCst);
}

/// For a forked child, in which the holder does not exist.
pub fn forget() {
    HOLDER.store(0, SeqCst);
}

fn this_thread() -> libc::pid_t {
    // SAFETY: this only reads an identifier.
    unsafe { libc::gettid() }
}
