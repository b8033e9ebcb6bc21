//! An open OpenCL device, and the state that its queues share.

use std::any::Any;
use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::Device;
use super::allocation::Spares;
use super::budget::Budget;
use super::cache::Entry;
use super::counters::CounterSupply;
use super::examination::{Record, examined};
use super::faults::Faults;
use super::handles::{During, RawContext};
use super::program::Programs;
use super::schedule::Schedule;
use super::turns::Turns;
use crate::profile::Profile;
use crate::trace::Trace;
use crate::tuning::Tuning;
use crate::{Element, Precision, Result};

/// The queue that prepares and releases memory, so that neither waits behind anyone's work.
pub(super) const HOUSEKEEPING: usize = 0;

type Finding = Box<dyn Any + Send + Sync>;

/// An open OpenCL device of any kind.
pub struct Gpu {
    device: Device,
    profile: Profile,
    record: Option<Record>,
    refused_threads: AtomicUsize,
    has_failed: AtomicBool,
    pub(super) turns: Turns,
    schedule: Mutex<Schedule>,
    pub(crate) budget: Arc<Budget>,
    pub(super) faults: Faults,
    pub(super) spares: Mutex<Spares>,
    pub(super) counters: Mutex<HashMap<usize, CounterSupply>>,
    pub(super) programs: Programs,
    pub(super) trace: Option<Arc<Trace>>,
    pub(crate) tuning: Tuning,
    findings: Mutex<HashMap<String, Finding>>,
    pub(super) raw: RawContext,
}

impl Gpu {
    pub(crate) fn open(
        device: Device,
        portable_only: bool,
        cap: Option<u64>,
        trace: Option<Arc<Trace>>,
    ) -> Result<Arc<Self>> {
        let raw = opencl3::context::context::create_context(
            &[device.id()],
            std::ptr::null(),
            None,
            std::ptr::null_mut(),
        );
        let raw = RawContext(raw.during(&format!("opening {}", device.name()))?);
        Self::in_context(raw, device, portable_only, cap, trace)
    }

    pub(crate) fn in_context(
        raw: RawContext,
        device: Device,
        portable_only: bool,
        cap: Option<u64>,
        trace: Option<Arc<Trace>>,
    ) -> Result<Arc<Self>> {
        let record = Record::of(&device);
        let mut gpu = Self::unexamined(raw.retained()?, examined(&raw, device, &record)?, trace)?;
        (gpu.budget, gpu.record) = (Budget::new(gpu.device.memory(), cap), Some(record));
        if portable_only {
            gpu.profile = gpu.profile.portable();
        }
        gpu.faults.plan(&super::test_switch("FAIL").unwrap_or_default())?;
        gpu.load_tuning();
        Ok(Arc::new(gpu))
    }

    pub(super) fn unexamined(raw: RawContext, device: Device, trace: Option<Arc<Trace>>) -> Result<Self> {
        let gpu = Self {
            raw,
            budget: Budget::new(device.memory(), None),
            faults: Faults::default(),
            profile: Profile::of(&device),
            device,
            record: None,
            refused_threads: AtomicUsize::new(0),
            has_failed: AtomicBool::new(false),
            turns: Turns::default(),
            schedule: Mutex::default(),
            spares: Mutex::default(),
            counters: Mutex::default(),
            programs: Programs::default(),
            trace,
            tuning: Tuning::default(),
            findings: Mutex::default(),
        };
        assert_eq!(gpu.take_lane()?, HOUSEKEEPING);
        Ok(gpu)
    }

    pub(crate) fn raw_context(&self) -> opencl3::types::cl_context {
        self.raw.0
    }

    /// What the driver says of the device.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// What its family can do.
    pub fn profile(&self) -> &Profile {
        &self.profile
    }

    /// Whether its kernels take their serial forms.
    pub fn is_serial(&self) -> bool {
        self.profile.limits.is_serial
    }

    /// Whether its arithmetic on `T` takes subnormal numbers for zero.
    pub fn flushes<T: Element>(&self) -> bool {
        self.device.traits.flushes_singles && !T::NEEDS_FP64
    }

    /// Whether a watchdog may reset it during a long launch.
    pub fn is_watched(&self) -> bool {
        self.device.traits.is_watched
    }

    /// If one of our kernels has turned out to run fewer threads than the device's limit, how many, and else 0.
    pub fn refused_threads(&self) -> usize {
        self.refused_threads.load(Ordering::Relaxed)
    }

    /// Work under way has been cut to the present limit, so only later contexts can take the lower one.
    pub(super) fn note_refused_threads(&self, most: usize) {
        if self.tuning.is_idle() {
            self.refused_threads.store(most, Ordering::Relaxed);
            self.record.iter().for_each(|record| record.lower_threads(most));
        }
    }

    /// Whether this machine has never been asked this before, with these kernels and this driver.
    pub fn is_first_use(&self, name: String) -> bool {
        let mut is_first = false;
        let look = || {
            let kernels = format!("{:?}", (self.profile.instructions, self.profile.blocks));
            let key = [self.device.name(), self.device.driver(), &kernels, &name];
            let sources = tephrite_kernels::ALL.iter().flat_map(|source| source.files).copied();
            let entry = Entry::for_key(&key.into_iter().chain(sources).collect::<Vec<_>>());
            is_first = entry.load().is_none();
            if is_first {
                entry.store(&[]);
            }
            Ok(())
        };
        self.once(name.clone(), look).is_ok() && is_first
    }

    /// The profile with this device's own flop/s: those of the tuning file, or else what `measure` has found, once on
    /// each machine. A measurement counts only if it is far from the family's, so that noise moves no work.
    pub fn measured_profile(
        &self,
        precision: Precision,
        measure: impl FnOnce() -> Result<f64>,
    ) -> Result<Profile> {
        let (name, of_family) = (format!("{}gemm.gflops", precision.letter()), self.profile.flops(precision));
        let measured = || {
            let kernels = format!("{:?}", self.profile.instructions);
            let entry = Entry::for_key(&[self.device.name(), self.device.driver(), &kernels, &name]);
            match entry.load().and_then(|bytes| bytes.try_into().ok()) {
                Some(bytes) => Ok(f64::from_le_bytes(bytes)),
                None => measure().inspect(|flops| entry.store(&flops.to_le_bytes())),
            }
        };
        let flops = match self.tuned(&name, 0) {
            0 => Some(self.once(name.clone(), measured)?)
                .filter(|flops| !(0.5..2.0).contains(&(flops / of_family)))
                .unwrap_or(of_family),
            gflops => gflops as f64 * 1e9,
        };
        let mut profile = self.profile;
        profile.rates.unit_flops[usize::from(precision.is_double())] = flops / profile.units as f64;
        Ok(profile)
    }

    /// Whether it has failed for another cause than a lack of memory, after which it gets only work that demands it.
    pub fn has_failed(&self) -> bool {
        self.has_failed.load(Ordering::Relaxed)
    }

    /// Sets [`has_failed`](Self::has_failed).
    pub fn set_failed(&self, has_failed: bool) {
        self.has_failed.store(has_failed, Ordering::Relaxed);
    }

    /// The largest temporary buffer that may be taken only for speed.
    pub fn most_optional_bytes(&self) -> usize {
        self.budget.share(32)
    }

    /// The most that the workspaces of emulated products may take.
    pub fn most_workspace_bytes(&self) -> usize {
        (self.budget.limit / 6) as usize
    }

    /// `wanted` threads for a work-group, or the largest power of two below it that the device allows.
    pub fn group_size(&self, wanted: usize) -> usize {
        wanted.min(1 << self.device.max_group_size().ilog2())
    }

    /// Finds something out once for this device, such as the result of a self-check. After an error, it looks again.
    ///
    /// Threads that ask at the same time each look, and the first answer stands. None may wait for another: a caller's
    /// rayon thread takes up other jobs while it waits for ours, and those may ask again.
    pub fn once<V: Any + Clone + Send + Sync>(
        &self,
        name: String,
        find: impl FnOnce() -> Result<V>,
    ) -> Result<V> {
        let read = |finding: &Finding| finding.downcast_ref::<V>().expect("one name has one type").clone();
        if let Some(known) = lock(&self.findings).get(&name) {
            return Ok(read(known));
        }
        let found = Box::new(find()?);
        Ok(read(lock(&self.findings).entry(name).or_insert(found)))
    }

    pub(super) fn schedule(&self) -> MutexGuard<'_, Schedule> {
        lock(&self.schedule)
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        // Drivers do not survive a process that exits while they still compile or run its kernels.
        if !crate::fork::has_lost_opencl() {
            let _ = self.finish_all();
            self.release_spares();
        }
    }
}

/// No update under these locks can stop half-way, so a panic elsewhere leaves the data valid.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
