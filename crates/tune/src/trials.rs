//! Trying candidates on the device.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use tephrite::{Context, Error, Result};
use tephrite_core::TuningFile;
use tephrite_core::device::Gpu;
use tephrite_core::internal::*;

use crate::jobs::{Job, Plan};
use crate::recipe::{Ready, Recipe};
use crate::search::{Setback, Trials, Work};
use crate::space::{Space, Values};

/// Short work is repeated for this long in each measurement.
const MEASURED: Duration = Duration::from_millis(10);

/// When all tuning ends.
#[derive(Clone, Copy)]
pub struct Limits<'a> {
    pub start: Instant,
    pub budget: Duration,
    pub interrupted: &'a AtomicBool,
}

impl Limits<'_> {
    pub fn left(&self) -> Duration {
        if self.interrupted.load(Ordering::Relaxed) {
            Duration::ZERO
        } else {
            self.budget.saturating_sub(self.start.elapsed())
        }
    }
}

/// Work that is set up when it is first needed, with the built-in values.
struct Lazy<'a> {
    recipe: Recipe<'a>,
    ready: Option<(Ready<'a>, u32)>,
}

pub struct DeviceTrials<'a> {
    gpu: &'a Gpu,
    file: &'a TuningFile,
    limits: Limits<'a>,
    progress: &'a dyn Fn(f64),
    share: Duration,
    start: Instant,
    set: String,
    names: Vec<String>,
    forcing: Option<(&'static str, usize)>,
    /// What the context goes back to.
    stored: Values,
    /// The probe, the main work, the other timed works, and those that are only checked.
    works: Vec<Lazy<'a>>,
    other_works: usize,
}

const PROBE: usize = 0;
const MAIN: usize = 1;

impl<'a> DeviceTrials<'a> {
    /// `None` if the time runs out meanwhile.
    pub fn new(
        cx: &'a Context,
        job: &Job,
        file: &'a TuningFile,
        limits: Limits<'a>,
        share: Duration,
        progress: &'a dyn Fn(f64),
    ) -> Result<Option<(Self, Space)>> {
        let has_time = || !limits.left().is_zero();
        let Some(plan) = has_time().then(|| job.plan(cx, &has_time)).transpose()?.filter(|_| has_time())
        else {
            return Ok(None);
        };
        let Plan { fields, reach, forcing, probe, main, timed, checked } = plan;
        let gpu = cx.queue().gpu_for::<f32>().expect("jobs are made for devices");
        let other_works = timed.len();
        let works =
            [probe, main].into_iter().chain(timed).chain(checked).map(|recipe| Lazy { recipe, ready: None });
        let names = fields.iter().map(|(field, _)| format!("{job}.{field}")).collect();
        let (set, start, stored, works) = (job.to_string(), Instant::now(), Values::new(), works.collect());
        let mut trials = Self {
            gpu,
            file,
            limits,
            progress,
            share,
            start,
            set,
            names,
            forcing,
            stored,
            works,
            other_works,
        };

        let (probe, observation) = gpu.observe_tuning(|| trials.works[PROBE].recipe.start().map(drop));
        probe?;
        let unread = |name: &String| Error::Unsupported(format!("this work does not read {name}"));
        let built_in = trials
            .names
            .iter()
            .map(|name| observation.built_in.get(name).copied().ok_or_else(|| unread(name)));
        let built_in: Values = built_in.collect::<Result<_>>()?;
        // Observing brings back the file's values if the probe has made the library drop them.
        (trials.stored, _) = gpu.observe_tuning(|| {
            trials.names.iter().zip(&built_in).map(|(name, &value)| gpu.tuned(name, value)).collect()
        });
        let choices =
            fields.into_iter().zip(&trials.names).zip(&built_in).map(|(((_, choices), name), &built_in)| {
                choices(built_in).into_iter().filter(|&value| gpu.accepts(name, value)).collect()
            });
        let space = Space::new(choices.collect(), built_in, trials.stored.clone(), reach);
        Ok(Some((trials, space)))
    }

    fn apply(&self, values: Option<&Values>, forced: bool) {
        for (nth, name) in self.names.iter().enumerate() {
            self.gpu.tune(name, values.map(|values| values[nth]));
        }
        if let Some((name, value)) = self.forcing {
            self.gpu.tune(name, forced.then_some(value));
        }
    }

    fn go_on(&self) -> Result<(), Setback> {
        let left = self.limits.left();
        (self.progress)(1.0 - left.div_duration_f64(self.limits.budget));
        if left.is_zero() { Err(Setback::Stopped) } else { Ok(()) }
    }

    /// The work, and how often a measurement repeats it, with these values in force.
    fn work(&mut self, nth: usize, values: &Values, forced: bool) -> Result<(&mut Ready<'a>, u32), Setback> {
        if self.works[nth].ready.is_none() {
            self.go_on()?;
            self.apply(None, false);
            let mut workload = self.works[nth].recipe.verified()?;
            let once = workload.time(1)?;
            self.works[nth].ready =
                Some((workload, MEASURED.div_duration_f64(once).clamp(1.0, 1000.0) as u32));
        }
        self.go_on()?;
        self.apply(Some(values), forced);
        let (workload, repeats) = self.works[nth].ready.as_mut().expect("it was just set up");
        Ok((workload, *repeats))
    }
}

impl Trials for DeviceTrials<'_> {
    fn other_works(&self) -> usize {
        self.other_works
    }

    fn has_invalid_entries(&self) -> bool {
        self.names.iter().any(|name| self.file.has_invalid(self.gpu.device(), name))
    }

    fn has_time(&self) -> bool {
        self.start.elapsed() < self.share
    }

    fn check(&mut self, values: &Values, everything: bool) -> Result<(), Setback> {
        let gpu = self.gpu;
        for nth in if everything { MAIN + 1..self.works.len() } else { PROBE..MAIN + 1 } {
            let (workload, _) = self.work(nth, values, true)?;
            let (is_right, observation) = gpu.observe_tuning(|| workload.is_right());
            let is_right = is_right?;
            if observation.refused.contains(&self.set) {
                return Err(Setback::Invalid);
            }
            if !is_right {
                tracing::warn!("{} = {values:?} gave a wrong result, and is passed over", self.set);
                return Err(Error::Device(format!("{} gave a wrong result", self.set)).into());
            }
        }
        Ok(())
    }

    fn seconds(&mut self, values: &Values, work: Work) -> Result<f64, Setback> {
        let nth = if let Work::Other(nth) = work { MAIN + 1 + nth } else { MAIN };
        let (workload, repeats) = self.work(nth, values, work == Work::Forced)?;
        // The first run after a change pays for judging the values, and perhaps for compiling.
        if repeats > 1 {
            workload.time(1)?;
        }
        Ok(workload.time(repeats)?.as_secs_f64())
    }

    fn store(&mut self, values: &Values) -> Result<()> {
        let entries: Vec<_> = self.names.iter().cloned().zip(values.iter().copied()).collect();
        let storable: Vec<_> =
            entries.into_iter().map(|(name, value)| (name, value.min(i32::MAX as usize))).collect();
        self.file.store(self.gpu.device().name(), &storable)?;
        self.stored = values.clone();
        Ok(())
    }
}

impl Drop for DeviceTrials<'_> {
    fn drop(&mut self) {
        if !self.stored.is_empty() {
            self.apply(Some(&self.stored), false);
        }
    }
}
