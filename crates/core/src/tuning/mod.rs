//! Parameters that the tuning file or the tuner may set, in place of the built-in values.

mod file;
mod names;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt::Display;
use std::sync::Mutex;

pub use self::file::TuningFile;
use crate::device::{Gpu, lock};
use crate::{Error, Result};

/// Why a set of parameters cannot be used, if it cannot.
pub type Verdict = Result<(), String>;

/// Returns the formatted reason as a [`Verdict`] unless the condition holds.
#[doc(hidden)]
#[macro_export]
macro_rules! require {
    ($holds:expr, $($reason:tt)+) => {
        if !$holds {
            return Err(format!($($reason)+));
        }
    };
}

/// What some work asked of the tuning.
#[derive(Default)]
pub struct Observation {
    /// Each parameter that it read, with its built-in value.
    pub built_in: BTreeMap<String, usize>,
    /// The sets whose values broke a rule, or made a kernel fail.
    pub refused: Vec<String>,
}

#[derive(Default)]
struct State {
    values: HashMap<String, usize>,
    /// What each set, with these built-in values, has come to.
    settled: HashMap<(String, Vec<usize>), Vec<usize>>,
    /// The sets whose values made a kernel fail, and are passed over.
    suspended: HashSet<String>,
    observation: Option<Observation>,
}

#[derive(Default)]
pub(crate) struct Tuning(Mutex<State>);

impl Tuning {
    /// Whether all parameters have their built-in values.
    pub fn is_idle(&self) -> bool {
        lock(&self.0).is_idle()
    }
}

impl State {
    fn is_idle(&self) -> bool {
        self.values.is_empty() && self.observation.is_none()
    }

    fn read(&mut self, name: String, built_in: usize) -> usize {
        let value = self
            .values
            .get(&name)
            .copied()
            .filter(|_| !self.suspended.contains(set_of(&name)))
            .unwrap_or(built_in);
        if let Some(observation) = &mut self.observation {
            observation.built_in.insert(name, built_in);
        }
        value
    }

    /// Tells whether this changes anything.
    fn suspend(&mut self, set: &str, wanted: bool) -> bool {
        self.settled.retain(|(settled, _), _| settled != set);
        if wanted { self.suspended.insert(set.to_owned()) } else { self.suspended.remove(set) }
    }

    fn refuse(&mut self, set: String, entries: &[String], reason: &str) {
        match &mut self.observation {
            Some(observation) => observation.refused.push(set),
            None => crate::notice!("tuning: {} is not used: {reason}", entries.join(", ")),
        }
    }
}

fn set_of(name: &str) -> &str {
    name.rsplit_once('.').map_or(name, |(set, _)| set)
}

impl Gpu {
    /// Takes the valid entries for this device from the tuning file, and reports the others.
    pub(crate) fn load_tuning(&self) {
        let entries = TuningFile::locate().map(|file| file.entries(self.device())).unwrap_or_default();
        lock(&self.tuning.0).values.extend(entries);
    }

    /// The value of a tunable parameter: `built_in`, unless it has been set.
    pub fn tuned(&self, name: impl Display, built_in: usize) -> usize {
        let mut state = lock(&self.tuning.0);
        if state.is_idle() { built_in } else { state.read(name.to_string(), built_in) }
    }

    /// The values of parameters that must suit each other, given with their built-in ones. If `judge` refuses what has
    /// been set, that is reported once, and all take their built-in values. It must not read parameters itself.
    pub fn tuned_set<const N: usize>(
        &self,
        set: impl Display,
        fields: [(&str, usize); N],
        judge: impl FnOnce([usize; N]) -> Verdict,
    ) -> [usize; N] {
        let (mut state, built_in) = (lock(&self.tuning.0), fields.map(|(_, value)| value));
        if state.is_idle() {
            return built_in;
        }
        let key = (set.to_string(), built_in.to_vec());
        if let Some(settled) = state.settled.get(&key) {
            return std::array::from_fn(|nth| settled[nth]);
        }
        let wanted = fields.map(|(field, value)| state.read(format!("{set}.{field}"), value));
        let verdict = if wanted == built_in { Ok(()) } else { judge(wanted) };
        let values = if verdict.is_ok() { wanted } else { built_in };
        state.settled.insert(key, values.to_vec());
        if let Err(reason) = verdict {
            let changed = fields.iter().zip(wanted).filter(|((_, built_in), value)| built_in != value);
            let entries: Vec<_> =
                changed.map(|((field, _), value)| format!("{set}.{field} = {value}")).collect();
            state.refuse(set.to_string(), &entries, &reason);
        }
        values
    }

    /// Runs `launch`, which reads the parameters of `set` and overwrites nothing if it fails. Where the driver cannot
    /// build or launch what they were tuned to, it runs again with the built-in values.
    pub fn with_fallback<R>(&self, set: impl Display, mut launch: impl FnMut() -> Result<R>) -> Result<R> {
        launch().or_else(|failure| self.fall_back(set, failure, launch))
    }

    /// Answers a failure by a retry with the built-in values of `set`, if it has others. If that works, they were to
    /// blame: they are reported once, and no longer used.
    pub fn fall_back<R>(
        &self,
        set: impl Display,
        failure: Error,
        retry: impl FnOnce() -> Result<R>,
    ) -> Result<R> {
        let (set, mut state) = (set.to_string(), lock(&self.tuning.0));
        let own = state.values.iter().filter(|(name, _)| set_of(name) == set);
        let mut entries: Vec<_> = own.map(|(name, value)| format!("{name} = {value}")).collect();
        if entries.is_empty() || !matches!(failure, Error::Device(_)) {
            return Err(failure);
        }
        let is_first = state.suspend(&set, true);
        drop(state);
        let outcome = retry();
        let mut state = lock(&self.tuning.0);
        if is_first && outcome.is_ok() {
            entries.sort();
            state.refuse(set, &entries, &failure.to_string());
        } else if is_first {
            state.suspend(&set, false);
        }
        outcome
    }

    /// Sets a tunable parameter, or restores the built-in value.
    pub fn tune(&self, name: &str, value: Option<usize>) {
        let mut state = lock(&self.tuning.0);
        match value {
            Some(value) => state.values.insert(name.to_owned(), value),
            None => state.values.remove(name),
        };
        state.suspend(set_of(name), false);
    }

    /// Whether the tuning file may hold this entry for this device.
    pub fn accepts(&self, name: &str, value: usize) -> bool {
        names::judge(self.device(), name, value).is_ok()
    }

    /// Runs `work` with every set judged afresh, and notes how it is tuned in place of reporting refusals.
    pub fn observe_tuning<R>(&self, work: impl FnOnce() -> R) -> (R, Observation) {
        {
            let mut state = lock(&self.tuning.0);
            state.settled.clear();
            state.suspended.clear();
            state.observation = Some(Observation::default());
        }
        let result = work();
        (result, lock(&self.tuning.0).observation.take().unwrap_or_default())
    }
}
