//! The CPU threads that Tephrite works with.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{Builder, Scope, ScopedJoinHandle};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::{Error, Result, notice};

/// A process's pool, unless its threads could not start. A forked child has the pool but not its threads, and adds a
/// link of its own.
struct Link {
    process: u32,
    pool: Option<ThreadPool>,
    child: OnceLock<Box<Link>>,
}

/// A private pool, so that a caller's own rayon work cannot starve a panel or a transfer.
///
/// It has one thread for each core, or `RAYON_NUM_THREADS`. Where the system refuses those, it is the calling thread.
pub fn pool() -> &'static ThreadPool {
    thread_local! {
        static ITSELF: &'static ThreadPool = {
            let pool = ThreadPoolBuilder::new().num_threads(1).use_current_thread().build();
            Box::leak(Box::new(pool.expect("callers on another pool's threads ask `count` first")))
        };
    }
    shared_pool().unwrap_or_else(|| ITSELF.with(|pool| *pool))
}

fn shared_pool() -> Option<&'static ThreadPool> {
    static FIRST: OnceLock<Box<Link>> = OnceLock::new();
    let process = std::process::id();
    let start = || {
        let pool = ThreadPoolBuilder::new().thread_name(|index| format!("tephrite-{index}")).build();
        let pool =
            pool.inspect_err(|error| notice!("threads cannot start ({error}): the CPU's work runs on one"));
        Box::new(Link { process, pool: pool.ok(), child: OnceLock::new() })
    };
    let mut link = FIRST.get_or_init(start);
    while link.process != process {
        link = link.child.get_or_init(start);
    }
    link.pool.as_ref()
}

/// Starts a thread. If the system refuses, that counts as a lack of memory, after which the CPU does the work.
pub fn spawn<'scope, R: Send + 'scope>(
    scope: &'scope Scope<'scope, '_>,
    work: impl FnOnce() -> R + Send + 'scope,
) -> Result<ScopedJoinHandle<'scope, R>> {
    let refused =
        |_| Error::OutOfMemory { bytes: 0, place: "the system, which refuses another thread,".into() };
    Builder::new().spawn_scoped(scope, work).map_err(refused)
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
    if is_serial { 1 } else { available() }
}

/// The same for a job that waits for no thread to begin, and may be so brief that a system call would slow it.
pub fn count_for_brief_jobs() -> usize {
    static COUNT: OnceLock<usize> = OnceLock::new();
    if IS_SERIAL.load(Ordering::Relaxed) { 1 } else { *COUNT.get_or_init(available) }
}

/// The threads of the pool, which transfers use even where the CPU's routines must not.
pub(crate) fn available() -> usize {
    shared_pool().map_or(1, ThreadPool::current_num_threads)
}

/// `job` of each index below `count`, in order. They share the threads if together they touch many `entries`.
pub fn map<R: Send>(count: usize, entries: usize, job: impl Fn(usize) -> R + Send + Sync) -> Vec<R> {
    use rayon::prelude::*;
    if entries < 1 << 17 || self::count() == 1 {
        return (0..count).map(job).collect();
    }
    pool().install(|| (0..count).into_par_iter().map(job).collect())
}
