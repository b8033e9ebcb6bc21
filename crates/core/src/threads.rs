//! The CPU threads that Tephrite works with.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use rayon::{ThreadPool, ThreadPoolBuilder};

/// A process's pool. A forked child has the pool but not its threads, and adds a link of its own.
struct Link {
    process: u32,
    pool: ThreadPool,
    child: OnceLock<Box<Link>>,
}

/// A private pool, so that a caller's own rayon work cannot starve a panel or a transfer.
///
/// It has one thread for each core, or `RAYON_NUM_THREADS`.
pub fn pool() -> &'static ThreadPool {
    static FIRST: OnceLock<Box<Link>> = OnceLock::new();
    let process = std::process::id();
    let start = || {
        let pool = ThreadPoolBuilder::new().thread_name(|index| format!("tephrite-{index}")).build();
        Box::new(Link {
            process,
            pool: pool.expect("the operating system refused to start threads"),
            child: OnceLock::new(),
        })
    };
    let mut link = FIRST.get_or_init(start);
    while link.process != process {
        link = link.child.get_or_init(start);
    }
    &link.pool
}

static IS_SERIAL: AtomicBool = AtomicBool::new(false);

/// Keeps the CPU's routines on the calling thread from now on. It is safe to call straight after `fork`.
pub fn make_serial() {
    IS_SERIAL.store(true, Ordering::Relaxed);
}

static SERIAL_CONDITION: OnceLock<fn() -> bool> = OnceLock::new();

/// Keeps a job of the CPU's routines on its thread if the condition holds there. Only the first condition counts.
pub fn make_serial_when(condition: fn() -> bool) {
    SERIAL_CONDITION.get_or_init(|| condition);
}

/// How many threads may share a job. If only one may, do the job without [`pool`].
pub fn count() -> usize {
    let is_serial = IS_SERIAL.load(Ordering::Relaxed) || SERIAL_CONDITION.get().is_some_and(|holds| holds());
    if is_serial { 1 } else { pool().current_num_threads() }
}
