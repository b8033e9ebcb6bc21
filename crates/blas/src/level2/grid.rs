//! Dividing a matrix among work-groups, so that tall, wide and narrow-banded ones all keep the device busy.

use tephrite_core::{Launch, Scalar};

use super::stored::Pattern;
use crate::packing::Packing;
use crate::vectors::VectorArguments;

/// `SET` in `column_walk.cl`.
const SET: usize = 4;
/// The most packs that a CPU's thread holds sums for.
pub(super) const LONGEST_RUN: usize = 128;
/// A thread's share is at least this many batches of loads, to be worth what it costs to start and to add up.
const FEWEST_BATCHES: usize = 4;

/// `GRID` in `stored.cl`.
#[derive(Clone, Copy)]
pub(super) struct Grid {
    lanes: usize,
    blocks: usize,
    /// How far the entries of one block extend in the other dimension.
    reach: usize,
    /// A multiple of `batch`.
    share: usize,
    batch: usize,
    /// The packs of rows that a thread of `matvec_n` has.
    pub run: usize,
}

impl Grid {
    /// Blocks of rows, as `matvec_n` takes them.
    pub fn of_rows<T: Scalar>(packing: &Packing<T>, a: &Pattern) -> Self {
        let (packs, per_row) = (a.rows.div_ceil(packing.per_pack()), a.width().min(a.cols));
        // Short rows need few teams, and few rows few lanes.
        let useful_teams = (per_row / (FEWEST_BATCHES * packing.depth)).max(1);
        let lanes =
            packing.tuned_power("lanes", 128, packing.threads).max(packing.threads >> useful_teams.ilog2());
        let lanes = lanes.min(packs.next_power_of_two());
        // Where a band's edge crosses a run, it goes entry by entry.
        let is_full = a.width() + 1 >= a.rows + a.cols;
        let longest =
            if is_full { LONGEST_RUN } else { (per_row / (16 * packing.per_pack())).clamp(1, LONGEST_RUN) };
        let run = if packing.is_serial() { packs.div_ceil(packs.div_ceil(longest)) } else { 1 };
        let height = lanes * run * packing.per_pack();
        let batch = packing.threads / lanes * packing.depth;
        Self { run, ..Self::new(lanes, a.rows.div_ceil(height), a.cols.min(a.width() + height), batch) }
    }

    /// Blocks of columns, as `column_walk.cl` takes them.
    pub fn of_columns<T: Scalar>(packing: &Packing<T>, a: &Pattern) -> Self {
        let (per_lane, per_column) = (packing.depth * packing.per_pack(), a.width().min(a.rows));
        // Up to a cache line's worth of lanes come before long runs for each.
        let useful =
            (per_column / (FEWEST_BATCHES * per_lane)).max((per_column / packing.per_pack()).clamp(1, 8));
        let lanes = packing.tuned_power("lanes", packing.threads, packing.threads).min(1 << useful.ilog2());
        let width = packing.threads / lanes * SET;
        let reach = a.rows.min(a.width() + width + packing.per_pack());
        Self::new(lanes, a.cols.div_ceil(width), reach, lanes * per_lane)
    }

    fn new(lanes: usize, blocks: usize, reach: usize, batch: usize) -> Self {
        Self { lanes, blocks, reach, share: reach.next_multiple_of(batch), batch, run: 1 }
    }

    /// Cuts the other dimension as well, if there are too few blocks for the device.
    pub fn shared_out<T: Scalar>(self, packing: &Packing<T>) -> Self {
        let wanted = (packing.enough_groups(if packing.is_serial() { 2 } else { 16 }) / self.blocks).max(1);
        let least = if packing.is_serial() { 1024 } else { FEWEST_BATCHES * self.batch };
        let shares = wanted.min(self.reach / least).max(1);
        Self { share: self.reach.div_ceil(shares).next_multiple_of(self.batch), ..self }
    }

    pub fn shares(&self) -> usize {
        self.reach.div_ceil(self.share)
    }

    pub fn groups(&self) -> usize {
        self.blocks * self.shares()
    }

    pub fn add_to(self, launch: Launch) -> Launch {
        launch.integers([self.lanes, self.blocks, self.share])
    }
}
