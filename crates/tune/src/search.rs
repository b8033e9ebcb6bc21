//! Climbing from the values in use to faster ones, and deciding what is worth storing.

use std::collections::HashSet;

use tephrite::{Error, Result};

use crate::space::{Space, Values};

/// A gain counts if it shortens the time to this fraction.
const GAIN: f64 = 0.97;
/// Other work counts as no slower up to this fraction.
const NOISE: f64 = 1.02;
/// How many times two rivals take turns.
const ROUNDS: usize = 9;

/// Why a trial gave no result.
#[derive(Debug)]
pub enum Setback {
    /// The library refuses the values: they break a rule, or the driver cannot build or launch their kernel.
    Invalid,
    /// The work failed, or its result is wrong.
    Failed(Error),
    /// The budget is spent, or the user interrupted.
    Stopped,
}

impl From<Error> for Setback {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Work {
    /// The job's own work, made to use the parameters.
    Forced,
    /// The same, with the library's own choice among kernels.
    Main,
    /// Other work that the parameters bear on.
    Other(usize),
}

/// What the search needs of a device.
pub trait Trials {
    fn other_works(&self) -> usize;
    /// Whether the file has values that the parameters cannot take, for which the built-in ones are in use.
    fn has_invalid_entries(&self) -> bool;
    /// Whether the job's share of the time allows another candidate.
    fn has_time(&self) -> bool;
    /// Checks the result of the job's own work, or of everything that the parameters bear on.
    fn check(&mut self, values: &Values, everything: bool) -> Result<(), Setback>;
    fn seconds(&mut self, values: &Values, work: Work) -> Result<f64, Setback>;
    fn store(&mut self, values: &Values) -> Result<()>;
}

/// What a search came to.
#[derive(Debug, Default, PartialEq)]
pub struct Outcome {
    /// The candidates that were built.
    pub tried: usize,
    /// Those of them that failed as they ran, or gave a wrong result.
    pub failed: usize,
    /// The time of the built-in values over that of the newly stored ones, if any were stored.
    pub speedup: Option<f64>,
    /// Whether earlier entries were unusable, or slower than the built-in values, and were set back to those.
    pub reset: bool,
}

/// The times of one rival over the other's, rising.
struct Ratios([f64; ROUNDS]);

impl Ratios {
    /// Taking turns, and changing who goes first, cancels drift in the clocks and the load.
    fn of(trials: &mut impl Trials, rivals: [&Values; 2], work: Work) -> Result<Self, Setback> {
        let mut ratios = [0.0; ROUNDS];
        for (round, ratio) in ratios.iter_mut().enumerate() {
            let mut seconds = [0.0; 2];
            for nth in [round % 2, 1 - round % 2] {
                seconds[nth] = trials.seconds(rivals[nth], work)?;
            }
            *ratio = seconds[0] / seconds[1];
        }
        ratios.sort_by(f64::total_cmp);
        Ok(Self(ratios))
    }

    fn median(&self) -> f64 {
        self.0[ROUNDS / 2]
    }

    /// By a margin, and in all rounds but one.
    fn show_a_gain(&self) -> bool {
        self.median() <= GAIN && self.0[ROUNDS - 2] < 1.0
    }
}

struct Search<'a, T> {
    trials: &'a mut T,
    space: &'a Space,
    best: Values,
    stored: Values,
    outcome: Outcome,
}

/// Each improvement is stored as soon as it is confirmed, so that stopping loses nothing. There is no outcome if it
/// stops before the first candidate.
pub fn search(trials: &mut impl Trials, space: &Space) -> Result<Option<Outcome>> {
    let (best, stored) = (space.in_use.clone(), space.in_use.clone());
    let mut search = Search { trials, space, best, stored, outcome: Outcome::default() };
    match search.run() {
        Err(Setback::Failed(error)) => Err(error),
        Err(_) if search.outcome == Outcome::default() => Ok(None),
        _ => Ok(Some(search.outcome)),
    }
}

impl<T: Trials> Search<'_, T> {
    fn run(&mut self) -> Result<(), Setback> {
        let built_in = &self.space.built_in;
        if self.trials.has_invalid_entries() {
            self.trials.store(&self.stored)?;
            self.outcome.reset = true;
        }
        self.trials.check(built_in, false)?;
        if self.stored != *built_in && self.earlier_values_lose()? {
            self.trials.store(built_in)?;
            (self.best, self.stored, self.outcome.reset) = (built_in.clone(), built_in.clone(), true);
        }
        let mut seen = HashSet::from([built_in.clone(), self.space.in_use.clone()]);
        'climb: loop {
            for candidate in self.space.around(&self.best) {
                if !self.trials.has_time() {
                    return Ok(());
                }
                if seen.insert(candidate.clone()) && self.try_out(candidate)? {
                    continue 'climb;
                }
            }
            return Ok(());
        }
    }

    fn earlier_values_lose(&mut self) -> Result<bool, Setback> {
        match [false, true].into_iter().try_for_each(|everything| self.trials.check(&self.stored, everything))
        {
            Ok(()) => {
                Ok(Ratios::of(self.trials, [&self.space.built_in, &self.stored], Work::Main)?.show_a_gain())
            }
            Err(Setback::Stopped) => Err(Setback::Stopped),
            Err(Setback::Invalid) => Ok(true),
            // Work that fails with any values, as for lack of memory, says nothing against these.
            Err(Setback::Failed(_)) => self.trials.check(&self.space.built_in, true).map(|()| true),
        }
    }

    /// Whether the candidate is the new best.
    fn try_out(&mut self, candidate: Values) -> Result<bool, Setback> {
        let speedup = match self.judge(&candidate) {
            Ok(Some(speedup)) => speedup,
            Ok(None) | Err(Setback::Invalid) => return Ok(false),
            Err(Setback::Stopped) => return Err(Setback::Stopped),
            Err(Setback::Failed(error)) => {
                tracing::debug!("the candidate {candidate:?} failed: {error}");
                self.outcome.failed += 1;
                // If the device no longer runs what it ran before, that is not the next candidate's fault.
                return self.trials.check(&self.best, false).map(|()| false);
            }
        };
        if speedup.is_some() {
            self.trials.store(&candidate)?;
            (self.stored, self.outcome.speedup) = (candidate.clone(), speedup);
        }
        self.best = candidate;
        Ok(true)
    }

    /// `Some` if the candidate beats the best, with its speedup if it is also worth storing.
    fn judge(&mut self, candidate: &Values) -> Result<Option<Option<f64>>, Setback> {
        let checked = self.trials.check(candidate, false);
        self.outcome.tried += usize::from(matches!(checked, Ok(()) | Err(Setback::Failed(_))));
        checked?;
        let mut least = [f64::INFINITY; 2];
        for nth in [0, 1, 0, 1] {
            least[nth] = least[nth].min(self.trials.seconds([candidate, &self.best][nth], Work::Forced)?);
        }
        tracing::debug!(
            "the candidate {candidate:?} takes {:.2} times as long as the best",
            least[0] / least[1]
        );
        if least[0] > GAIN * least[1]
            || !Ratios::of(self.trials, [candidate, &self.best], Work::Forced)?.show_a_gain()
        {
            return Ok(None);
        }
        self.confirm(candidate).map(Some)
    }

    /// Measures afresh, as users will run it.
    fn confirm(&mut self, candidate: &Values) -> Result<Option<f64>, Setback> {
        let built_in = &self.space.built_in;
        let ratios = Ratios::of(self.trials, [candidate, built_in], Work::Main)?;
        let has_rival = self.stored != *built_in;
        if !ratios.show_a_gain()
            || (has_rival && Ratios::of(self.trials, [candidate, &self.stored], Work::Main)?.median() >= 1.0)
        {
            return Ok(None);
        }
        self.trials.check(candidate, true)?;
        for nth in 0..self.trials.other_works() {
            if Ratios::of(self.trials, [candidate, built_in], Work::Other(nth))?.median() > NOISE {
                return Ok(None);
            }
        }
        Ok(Some(1.0 / ratios.median()))
    }
}

#[cfg(test)]
mod tests;
