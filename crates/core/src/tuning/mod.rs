//! Parameters that the tuning file or the tuner may set, in place of the built-in values.

mod file;
mod names;

use std::collections::{BTreeMap, HashMap};
use std::fmt::Display;
use std::sync::Mutex;

pub use self::file::TuningFile;
use crate::device::{Gpu, lock};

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
    /// The sets whose values broke a rule.
    pub refused: Vec<String>,
}

#[derive(Default)]
struct State {
    values: HashMap<String, usize>,
    /// What each set, with these built-in values, has come to.
    settled: HashMap<(String, Vec<usize>), Vec<usize>>,
    observation: Option<Observation>,
}

#[derive(Default)]
pub(crate) struct Tuning(Mutex<State>);

impl State {
    fn is_idle(&self) -> bool {
        self.values.is_empty() && self.observation.is_none()
    }

    fn read(&mut self, name: String, built_in: usize) -> usize {
        let value = self.values.get(&name).copied().unwrap_or(built_in);
        if let Some(observation) = &mut self.observation {
            observation.built_in.insert(name, built_in);
        }
        value
    }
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
    /// been set, that is reported once, and all take their built-in values.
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
        // The judge may run kernels, which read parameters themselves.
        drop(state);
        let verdict = if wanted == built_in { Ok(()) } else { judge(wanted) };
        let values = if verdict.is_ok() { wanted } else { built_in };

        let mut state = lock(&self.tuning.0);
        state.settled.insert(key, values.to_vec());
        match (verdict, &mut state.observation) {
            (Ok(()), _) => {}
            (Err(_), Some(observation)) => observation.refused.push(set.to_string()),
            (Err(reason), None) => {
                let changed = fields.iter().zip(wanted).filter(|((_, built_in), value)| built_in != value);
                let entries: Vec<_> =
                    changed.map(|((field, _), value)| format!("{set}.{field} = {value}")).collect();
                tracing::warn!("tuning: {} is not used: {reason}", entries.join(", "));
            }
        }
        values
    }

    /// Sets a tunable parameter, or restores the built-in value.
    pub fn tune(&self, name: &str, value: Option<usize>) {
        let mut state = lock(&self.tuning.0);
        match value {
            Some(value) => state.values.insert(name.to_owned(), value),
            None => state.values.remove(name),
        };
        state.settled.retain(|(set, _), _| !name.starts_with(set));
    }

    /// Whether the tuning file may hold this entry for this device.
    pub fn accepts(&self, name: &str, value: usize) -> bool {
        names::judge(self.device(), name, value).is_ok()
    }

    /// Runs `work`, and notes how it is tuned in place of reporting refusals.
    pub fn observe_tuning<R>(&self, work: impl FnOnce() -> R) -> (R, Observation) {
        {
            let mut state = lock(&self.tuning.0);
            state.settled.clear();
            state.observation = Some(Observation::default());
        }
        let result = work();
        (result, lock(&self.tuning.0).observation.take().unwrap_or_default())
    }
}
