//! Cutting a long pass over host memory into runs, between which the caller can cancel.

use std::ops::Range;

use crate::Result;
use crate::settings::Settings;

/// Even where they lie in fresh pages, so many entries take only a fraction of a second.
pub const ENTRIES_OF_A_RUN: usize = 1 << 23;
/// A shorter pass does not ask at all. A longer one does, as a driver may make many in a row.
const FEWEST_WATCHED: usize = 1 << 16;
/// A matrix with columns too long for so many in a run is cut into rows.
const FEWEST_COLUMNS: usize = 32;

impl Settings {
    /// Has `pass` take `0..len`, of which each item has so many `entries`. Unless the caller may cancel, it is one run.
    pub fn in_runs(
        &self,
        len: usize,
        entries: usize,
        mut pass: impl FnMut(Range<usize>) -> Result<()>,
    ) -> Result<()> {
        if self.cancel_when.is_none() || len.saturating_mul(entries) < FEWEST_WATCHED {
            return pass(0..len);
        }
        let step = ENTRIES_OF_A_RUN.div_ceil(entries);
        (0..len).step_by(step).try_for_each(|start| {
            self.ensure_wanted()?;
            pass(start..len.min(start + step))
        })
    }

    /// The same for the rows and columns of a matrix. The blocks are whole columns if those are short enough.
    pub fn in_blocks(
        &self,
        (rows, cols): (usize, usize),
        mut pass: impl FnMut(Range<usize>, Range<usize>) -> Result<()>,
    ) -> Result<()> {
        match rows <= ENTRIES_OF_A_RUN / FEWEST_COLUMNS {
            true => self.in_runs(cols, rows, |run| pass(0..rows, run)),
            false => self.in_runs(rows, cols, |run| pass(run, 0..cols)),
        }
    }
}
