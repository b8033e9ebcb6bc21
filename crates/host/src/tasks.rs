//! How a job is cut into tasks for the thread pool.

use std::ops::{ControlFlow, Range};

use tephrite_core::threads::{self, pool};
use tephrite_core::{MatMut, Scalar};

use crate::product::blocks;

/// The least work that repays handing it to another thread: some tens of microseconds.
const SMALLEST_TASK: usize = 1 << 20;
/// Spare tasks let quick threads make up for slow ones.
const TASKS_PER_THREAD: usize = 4;
/// Fetching an entry from memory costs about as much as this many multiply-adds.
pub(crate) const FETCH_WORK: usize = 16;
/// The same for an entry that is copied, perhaps into a fresh page.
pub(crate) const COPY_WORK: usize = 256;
/// What even a slow core does in a fraction of a second.
const BRIEF_WORK: usize = 1 << 30;

/// The cost of an `m` x `k` by `k` x `n` product, in multiply-adds of `f64`.
pub(crate) fn product_work<T: Scalar>(m: usize, n: usize, k: usize) -> usize {
    let parts = if T::PRECISION.is_complex() { 2 } else { 1 };
    let per_entry = (m.min(n) * parts).max(FETCH_WORK);
    m.max(n).saturating_mul(k).saturating_mul(per_entry * size_of::<T>()) / size_of::<f64>()
}

/// The amount of work above which a task is halved. It never depends on timing, so neither do results.
#[derive(Clone, Copy)]
pub(crate) struct Grain(usize);

impl Grain {
    /// Keeps everything on the current thread.
    pub const SERIAL: Self = Self(usize::MAX);

    /// The grain that spreads `work` over the pool.
    pub fn of(work: usize) -> Self {
        match threads_for(work) {
            1 => Self::SERIAL,
            threads => Self((work / (threads * TASKS_PER_THREAD)).max(SMALLEST_TASK)),
        }
    }

    pub fn splits(self, work: usize) -> bool {
        work > self.0
    }

    /// Runs both halves of `work`, side by side if there is enough of it.
    pub fn join(self, work: usize, first: impl FnOnce() + Send, second: impl FnOnce() + Send) {
        if self.splits(work) {
            join_in_pool(&mut callable(first), &mut callable(second));
        } else {
            first();
            second();
        }
    }
}

/// Gives `job` each run of up to `width` columns, after the number of its first. Each costs so much `work`.
pub(crate) fn for_each_part<T: Scalar>(a: MatMut<T>, width: usize, work: usize, job: PartJob<T>) {
    fn halve<T: Scalar>(
        a: MatMut<T>,
        first: usize,
        shares @ (width, work, grain): (usize, usize, Grain),
        job: PartJob<T>,
    ) {
        let parts = a.cols().div_ceil(width);
        if parts == 1 {
            return job(first, a);
        }
        let (early, late) = a.split_cols(parts / 2 * width);
        let middle = first + early.cols();
        grain.join(parts * work, || halve(early, first, shares, job), || halve(late, middle, shares, job));
    }
    if a.cols() > 0 {
        let grain = Grain::of(a.cols().div_ceil(width) * work);
        halve(a, 0, (width, work, grain), job);
    }
}

type PartJob<'a, T> = &'a (dyn Fn(usize, MatMut<T>) + Sync);

/// Gives `job` brief runs of `0..len`, of which each item costs so much `work`, and asks between them whether to go on.
pub(crate) fn in_runs(
    len: usize,
    work: usize,
    goes_on: impl Fn() -> ControlFlow<()>,
    mut job: impl FnMut(Range<usize>),
) -> ControlFlow<()> {
    let whole = len.saturating_mul(work);
    let runs = if whole > BRIEF_WORK { whole.div_ceil(BRIEF_WORK * threads::count()) } else { 1 };
    blocks(len, len.div_ceil(runs).max(1)).try_for_each(|run| {
        if run.start > 0 {
            goes_on()?;
        }
        job(run);
        ControlFlow::Continue(())
    })
}

/// How many threads may share `work`.
pub(crate) fn threads_for(work: usize) -> usize {
    if work < 4 * SMALLEST_TASK { 1 } else { threads::count() }
}

/// Runs a job of many steps inside the pool, if it is large, so that it is handed over only once.
pub(crate) fn run(work: usize, job: impl FnOnce() + Send) {
    if threads_for(work) == 1 { job() } else { run_in_pool(&mut callable(job)) }
}

// Trait objects, so that rayon's machinery is compiled once and not for each closure and precision.
type Task<'a> = &'a mut (dyn FnMut() + Send);

fn callable(task: impl FnOnce() + Send) -> impl FnMut() + Send {
    let mut task = Some(task);
    move || task.take().expect("a task runs once")()
}

fn join_in_pool(first: Task, second: Task) {
    pool().join(first, second);
}

fn run_in_pool(job: Task) {
    pool().install(job);
}

/// Where to cut `len` in two: near the middle, and at the edge of a register tile where there is room.
pub(crate) fn halfway(len: usize) -> usize {
    match len {
        192.. => (len / 2 + 24) / 48 * 48,
        16.. => (len / 2 + 4) / 8 * 8,
        _ => len.next_power_of_two() / 2,
    }
}
