//! Counting where calls went, for `TEPHRITE_STATS`.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64};

use crate::process::{say, variable};

pub enum Place {
    Device,
    Host,
}

/// The calls under one name. Those that were used form a list, with no lock that a fork could leave held.
pub struct Counts {
    pub routine: &'static str,
    calls: [AtomicU64; 2],
    is_listed: AtomicBool,
    next: AtomicPtr<Counts>,
}

static FIRST: AtomicPtr<Counts> = AtomicPtr::new(std::ptr::null_mut());

/// A forked child that calls nothing has nothing to say of the preload.
static IS_CHILD: AtomicBool = AtomicBool::new(false);

thread_local! {
    /// A host's `cblas_dgemm` may call `dgemm_`, which is ours again, and is not another call.
    static DELEGATED: Cell<&'static str> = const { Cell::new("") };
}

impl Counts {
    pub const fn new(routine: &'static str) -> Self {
        let calls = [AtomicU64::new(0), AtomicU64::new(0)];
        Self { routine, calls, is_listed: AtomicBool::new(false), next: AtomicPtr::new(std::ptr::null_mut()) }
    }

    pub fn add(&'static self, place: Place) {
        if DELEGATED.get() == self.routine {
            return;
        }
        self.calls[place as usize].fetch_add(1, Relaxed);
        if !self.is_listed.swap(true, Relaxed) {
            let _ = FIRST.fetch_update(AcqRel, Acquire, |first| {
                self.next.store(first, Relaxed);
                Some(std::ptr::from_ref(self).cast_mut())
            });
        }
    }

    pub fn while_delegating<R>(&self, call: impl FnOnce() -> R) -> R {
        let outer = DELEGATED.replace(self.routine);
        let result = call();
        DELEGATED.set(outer);
        result
    }
}

fn used() -> impl Iterator<Item = &'static Counts> {
    // SAFETY: the list holds only statics, which are never borrowed mutably.
    let follow = |link: &AtomicPtr<Counts>| unsafe { link.load(Acquire).as_ref() };
    std::iter::successors(follow(&FIRST), move |counts| follow(&counts.next))
}

pub fn are_wanted() -> bool {
    !["", "0", "no", "off", "false"].contains(&variable("TEPHRITE_STATS").as_str())
}

/// For a forked child.
pub fn clear() {
    IS_CHILD.store(true, Relaxed);
    used().flat_map(|counts| &counts.calls).for_each(|calls| calls.store(0, Relaxed));
}

/// Some OpenCL drivers start a linker for each kernel, which inherits the preload.
fn serves_a_driver() -> bool {
    let maps = std::fs::read_to_string(format!("/proc/{}/maps", std::os::unix::process::parent_id()));
    maps.is_ok_and(|maps| maps.contains("/libOpenCL.so") && maps.contains("/libtephrite_blas"))
}

pub extern "C" fn print() {
    let mut routines = BTreeMap::<_, [u64; 2]>::new();
    for counts in used() {
        let sums = routines.entry(counts.routine).or_default();
        sums.iter_mut().zip(&counts.calls).for_each(|(sum, calls)| *sum += calls.load(Relaxed));
    }
    if routines.is_empty() && !IS_CHILD.load(Relaxed) && are_wanted() && !serves_a_driver() {
        let program = std::fs::read_to_string("/proc/self/comm").unwrap_or_default();
        say(format_args!("loaded, but {} called none of its routines", program.trim_end()));
    }
    for (routine, [device, host]) in routines.into_iter().filter(|(_, sums)| *sums != [0, 0]) {
        say(format_args!("{routine} device={device} host={host}"));
    }
}
