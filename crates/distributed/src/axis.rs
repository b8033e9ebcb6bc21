//! The block-cyclic distribution.

use std::ops::Range;

/// The rows or the columns of a matrix, which are dealt in blocks to the rows or the columns of a grid.
///
/// A *global* index counts all of them, and a *local* one those that one rank holds.
#[derive(Clone, Copy, Debug)]
pub struct Axis {
    /// How many there are.
    pub len: usize,
    /// How many make a block.
    pub block: usize,
    /// The ranks along this side of the grid.
    pub ranks: usize,
    /// The rank that holds the first block.
    pub first: usize,
    /// This rank.
    pub here: usize,
}

/// How a matrix is dealt out.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    /// Its rows.
    pub rows: Axis,
    /// Its columns.
    pub cols: Axis,
}

impl Axis {
    /// The rank that holds a global index.
    pub fn owner(&self, global: usize) -> usize {
        (global / self.block + self.first) % self.ranks
    }

    /// The local indices of those in a global range that this rank holds.
    pub fn held(&self, global: Range<usize>) -> Range<usize> {
        self.held_by(self.here, global)
    }

    /// The global indices that this rank holds of a range, in order.
    pub fn globals(self, range: Range<usize>) -> impl Iterator<Item = usize> {
        self.globals_of(self.here, range)
    }

    /// How many this rank holds.
    pub fn count(&self) -> usize {
        self.held(0..self.len).end
    }

    /// The most that any rank holds.
    pub(crate) fn most(&self) -> usize {
        self.held_by(self.first, 0..self.len).end
    }

    /// Where its owner keeps a global index.
    pub(crate) fn local(&self, global: usize) -> usize {
        global / self.cycle() * self.block + global % self.block
    }

    /// The length in which every rank gets one block.
    pub(crate) fn cycle(&self) -> usize {
        self.block * self.ranks
    }

    pub(crate) fn held_by(&self, rank: usize, global: Range<usize>) -> Range<usize> {
        let before = |end: usize| {
            let in_last_cycle = (end % self.cycle()).saturating_sub(self.turn_of(rank) * self.block);
            end / self.cycle() * self.block + in_last_cycle.min(self.block)
        };
        before(global.start)..before(global.end)
    }

    pub(crate) fn globals_of(self, rank: usize, range: Range<usize>) -> impl Iterator<Item = usize> {
        let start = self.turn_of(rank) * self.block;
        self.held_by(rank, range)
            .map(move |local| local / self.block * self.cycle() + start + local % self.block)
    }

    fn turn_of(&self, rank: usize) -> usize {
        (rank + self.ranks - self.first) % self.ranks
    }
}

impl Layout {
    /// The shape of this rank's share.
    pub fn share(&self) -> (usize, usize) {
        (self.rows.count(), self.cols.count())
    }

    pub(crate) fn shape(&self) -> (usize, usize) {
        (self.rows.len, self.cols.len)
    }

    /// The length of the diagonal.
    pub(crate) fn order(&self) -> usize {
        self.rows.len.min(self.cols.len)
    }

    pub(crate) fn ranks(&self) -> usize {
        self.rows.ranks * self.cols.ranks
    }

    pub(crate) fn transposed_if(self, is_wanted: bool) -> Self {
        if is_wanted { Self { rows: self.cols, cols: self.rows } } else { self }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn indices_agree_with_dealing_the_blocks_out() {
        for (len, block, ranks, first) in [(23, 4, 3, 1), (5, 8, 4, 3), (12, 1, 2, 0), (9, 2, 1, 0)] {
            let mut hands = vec![Vec::new(); ranks];
            for (blocks, rank) in
                (0..len).collect::<Vec<_>>().chunks(block).zip((0..ranks).cycle().skip(first))
            {
                hands[rank].extend_from_slice(blocks);
            }
            for (here, hand) in hands.iter().enumerate() {
                let axis = Axis { len, block, ranks, first, here };
                assert!(hand.iter().enumerate().all(|(at, &i)| (axis.owner(i), axis.local(i)) == (here, at)));
                assert_eq!(axis.most(), hands.iter().map(Vec::len).max().unwrap());
                for start in 0..=len {
                    let later: Vec<_> = hand.iter().copied().filter(|&i| i >= start).collect();
                    assert_eq!(axis.globals(start..len).collect::<Vec<_>>(), later);
                }
            }
        }
    }
}
