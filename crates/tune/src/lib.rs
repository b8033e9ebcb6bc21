//! Searching for a device's fastest parameters. Internal to Tephrite: run `tephrite tune` instead.

#![forbid(unsafe_code)]

mod jobs;
mod recipe;
mod search;
mod space;
mod trials;

use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use tephrite::{Context, Error, Result};
use tephrite_core::TuningFile;

pub use crate::jobs::{Job, KERNELS, Shape};
pub use crate::search::Outcome;
use crate::trials::{DeviceTrials, Limits};

/// With less time than this, a job would be over before it had compiled a few candidates.
const LEAST_SHARE: Duration = Duration::from_secs(20);

/// A run of jobs that share a budget, and store what they find as they go.
pub struct Tuner<'a> {
    file: TuningFile,
    limits: Limits<'a>,
}

impl<'a> Tuner<'a> {
    /// Starts the clock, and makes sure that the tuning file is understood and can be written.
    pub fn new(budget: Duration, interrupted: &'a AtomicBool) -> Result<Self> {
        let homeless =
            || Error::InvalidArgument("there is no home folder: name a file in TEPHRITE_TUNING".into());
        let file = TuningFile::locate().ok_or_else(homeless)?;
        file.store("", &[])?;
        Ok(Self { file, limits: Limits { start: Instant::now(), budget, interrupted } })
    }

    /// The tuning file.
    pub fn path(&self) -> PathBuf {
        self.file.path().to_owned()
    }

    /// Searches one job's parameters within its share of the time, which the `later` jobs have to share. `progress` gets the
    /// fraction of the budget that is spent. There is no outcome if the time ran out before anything was compared.
    pub fn run(
        &self,
        cx: &Context,
        job: &Job,
        later: &[Job],
        progress: &dyn Fn(f64),
    ) -> Result<Option<Outcome>> {
        let claims = job.weight() + later.iter().map(Job::weight).sum::<u32>();
        let share = (self.limits.left() / claims * job.weight()).max(LEAST_SHARE);
        let Some((mut trials, space)) = DeviceTrials::new(cx, job, &self.file, self.limits, share, progress)?
        else {
            return Ok(None);
        };
        search::search(&mut trials, &space)
    }
}
