//! What the drivers need of a message layer.

use std::hash::{DefaultHasher, Hash, Hasher};

use crate::Layout;

/// The row and the column of a rank in the grid.
pub type Position = (usize, usize);

/// The ranks that take part in a broadcast.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scope {
    /// Those in this rank's row of the grid.
    Row,
    /// Those in its column.
    Column,
    /// All of them.
    All,
}

/// Numbers to be added up.
pub enum Reals<'a> {
    /// In single precision.
    Single(&'a mut [f32]),
    /// In double precision.
    Double(&'a mut [f64]),
}

/// A grid of ranks, with the meaning that the BLACS give its messages. None is empty.
pub trait Grid {
    /// The numbers of its rows and columns.
    fn shape(&self) -> (usize, usize);
    /// This rank.
    fn here(&self) -> Position;
    /// Returns without waiting for the receiver. Messages between two ranks keep their order.
    fn send(&self, to: Position, words: &[u32]);
    /// Waits for the next message from a rank.
    fn receive(&self, from: Position, words: &mut [u32]);
    /// Gives the root's words to all in the scope.
    fn broadcast(&self, scope: Scope, root: Position, words: &mut [u32]);
    /// Gives every rank the sums over all ranks.
    fn sum(&self, words: &mut [u32]);
    /// Gives the root the sums over all ranks, and leaves the others' numbers arbitrary.
    fn sum_at(&self, root: Position, numbers: Reals);
}

/// Whether every rank has a proposal, and all have the same.
pub fn is_unanimous(grid: &dyn Grid, proposal: Option<impl Hash>) -> bool {
    let own = proposal.map_or(0, |proposal| fingerprint(proposal) | 1);
    from_every_rank(grid, [own]).iter().all(|&[other]| other == own) && own != 0
}

/// The pivots of the whole matrix, from those of each rank's rows.
pub fn all_pivots(grid: &dyn Grid, layout: Layout, own: &[u32]) -> Vec<u32> {
    let mut pivots = vec![0; layout.order()];
    if layout.cols.here == 0 {
        layout.rows.globals(0..layout.order()).zip(own).for_each(|(row, &pivot)| pivots[row] = pivot);
    }
    grid.sum(&mut pivots);
    pivots
}

/// Every rank's record.
pub(crate) fn from_every_rank<const N: usize>(grid: &dyn Grid, own: [u64; N]) -> Vec<[u64; N]> {
    let ((rows, cols), (row, col)) = (grid.shape(), grid.here());
    let mut records = vec![[0; N]; rows * cols];
    records[row * cols + col] = own;
    grid.sum(bytemuck::cast_slice_mut(records.as_flattened_mut()));
    records
}

/// It is the same in every process of one build.
pub(crate) fn fingerprint(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
