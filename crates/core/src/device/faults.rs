//! Failures that tests inject, through `TEPHRITE_TEST_FAIL` or [`Context::inject_failures`].
//!
//! `allocation:N` and `launch:N` fail that operation from its Nth time on, counting from 1, and with `:once` only then.
//! A transfer counts as a launch. `largest:BYTES` refuses larger buffers, as drivers do. Commas join several.

use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use super::lock;
use crate::{Context, Error, Result};

/// The variable `TEPHRITE_TEST_<name>`. A release reads none that could harm a result.
pub fn test_switch(name: &str) -> Option<String> {
    // A card that stands in for another only gives up abilities, and is worth timing.
    (cfg!(debug_assertions) || ["CAPABILITY", "LARGE_LOCAL_MEMORY"].contains(&name))
        .then(|| std::env::var(format!("TEPHRITE_TEST_{name}")).ok())?
}

struct Fault {
    kind: String,
    number: u64,
    only_once: bool,
    seen: u64,
}

#[derive(Default)]
pub(super) struct Faults {
    any: AtomicBool,
    planned: Mutex<Vec<Fault>>,
    pub live_allocations: AtomicUsize,
}

impl Faults {
    /// Replaces the plan, and tells whether a fault of the last one has struck.
    pub fn plan(&self, plan: &str) -> Result<bool> {
        let parse = |fault: &str| {
            let (kind, number) = fault.trim_end_matches(":once").split_once(':')?;
            let (number, only_once) = (number.parse().ok()?, fault.ends_with(":once"));
            let is_known = ["allocation", "launch", "largest"].contains(&kind);
            is_known.then(|| Fault { kind: kind.into(), number, only_once, seen: 0 })
        };
        let faults: Option<Vec<_>> = plan.split_terminator(',').map(parse).collect();
        let faults = faults.ok_or_else(|| Error::InvalidArgument(format!("{plan:?} names no failure")))?;
        self.any.store(!faults.is_empty(), Relaxed);
        Ok(std::mem::replace(&mut *lock(&self.planned), faults)
            .iter()
            .any(|fault| fault.seen >= fault.number))
    }

    pub fn refuse_allocation(&self) -> bool {
        self.strikes("allocation")
    }

    pub fn refuse_buffer(&self, bytes: usize) -> bool {
        let is_exceeded = |fault: &Fault| fault.kind == "largest" && bytes as u64 > fault.number;
        self.any.load(Relaxed) && lock(&self.planned).iter().any(is_exceeded)
    }

    pub fn allow_launch(&self, label: &str) -> Result<()> {
        if self.strikes("launch") {
            Err(Error::Device(format!("{label} failed, as a test asked")))
        } else {
            Ok(())
        }
    }

    fn strikes(&self, kind: &str) -> bool {
        self.any.load(Relaxed)
            && lock(&self.planned).iter_mut().filter(|fault| fault.kind == kind).any(|fault| {
                fault.seen += 1;
                fault.seen == fault.number || fault.seen > fault.number && !fault.only_once
            })
    }
}

/// What tests of failures need of a context.
#[easy_ext::ext(FaultInjection)]
impl Context {
    /// Replaces the failures that are to be injected, and tells whether one of the earlier ones has struck.
    pub fn inject_failures(&self, plan: &str) -> Result<bool> {
        self.queue().lane().map_or(Ok(false), |(gpu, _)| {
            gpu.set_failed(false);
            gpu.faults.plan(plan)
        })
    }

    /// How many device and pinned allocations have an owner, for tests of leaks.
    pub fn live_allocations(&self) -> usize {
        self.queue().lane().map_or(0, |(gpu, _)| gpu.faults.live_allocations.load(Relaxed))
    }
}
