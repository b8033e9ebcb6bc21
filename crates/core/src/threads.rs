//! The CPU threads that Tephrite works with.

use std::sync::LazyLock;

use rayon::{ThreadPool, ThreadPoolBuilder};

/// A private pool, so that a caller's own rayon work cannot starve a panel or a transfer.
///
/// It has one thread for each core, or `RAYON_NUM_THREADS`.
pub fn pool() -> &'static ThreadPool {
    static POOL: LazyLock<ThreadPool> = LazyLock::new(|| {
        ThreadPoolBuilder::new()
            .thread_name(|index| format!("tephrite-{index}"))
            .build()
            .expect("the operating system refused to start threads")
    });
    &POOL
}
