//! Rows of the table of workloads, as the search times and checks them.

use std::time::{Duration, Instant};

use tephrite::{Error, Result};
use tephrite_workloads::{Case, Family, Row, Workload};

#[derive(Clone, Copy)]
pub struct Recipe<'a> {
    pub row: Row,
    pub case: Case<'a>,
}

pub struct Ready<'a> {
    recipe: Recipe<'a>,
    workload: Box<dyn Workload + 'a>,
}

impl<'a> Recipe<'a> {
    pub fn with(mut self, change: impl FnOnce(&mut Case<'a>)) -> Self {
        change(&mut self.case);
        self
    }

    /// Sets the work up, and runs it once.
    pub fn start(self) -> Result<Ready<'a>> {
        // Products and copies of whole numbers are exact, so every entry of their results can be checked quickly.
        let whole_numbers = self.row.family != Family::Solver;
        let mut workload = self.row.prepare(Case { whole_numbers, ..self.case })?;
        workload.run().map(|()| Ready { recipe: self, workload })
    }

    /// The same, and checks the result, which later exact ones are compared with.
    pub fn verified(self) -> Result<Ready<'a>> {
        let mut ready = self.start()?;
        let wrong = || Error::Device(format!("{} is wrong with the built-in values", self.row.name));
        ready.workload.check()?.passed.then_some(ready).ok_or_else(wrong)
    }
}

impl Ready<'_> {
    /// The time of one run, on average.
    pub fn time(&mut self, repeats: u32) -> Result<Duration> {
        let queue = self.recipe.case.cx.queue();
        queue.finish()?;
        let start = Instant::now();
        for _ in 0..repeats {
            // Only a factorization cannot go on from its own result. For the others, the copy would hide a gain.
            if self.recipe.row.family == Family::Solver {
                self.workload.restore()?;
            }
            self.workload.run()?;
        }
        queue.finish()?;
        Ok(start.elapsed() / repeats)
    }

    /// Runs the work afresh, and judges its result.
    pub fn is_right(&mut self) -> Result<bool> {
        self.workload.restore()?;
        self.workload.run()?;
        Ok(self.workload.check()?.passed)
    }
}
