//! The one meeting for each column, at which members agree on the pivot and learn its row.
//!
//! Even and odd columns have separate slots. A member can write for column `j + 2` only after all have
//! written for `j + 1`, and so have finished reading `j`.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};

use crossbeam::utils::CachePadded;
use tephrite_core::Scalar;

use crate::wait::{nap, wait_until};

/// Unused words between rows, so that no two share a cache line or a pair of them.
const GAP_WORDS: usize = 16;

#[derive(Default)]
struct Nomination {
    /// One more than the column that the rest is valid for.
    round: AtomicUsize,
    size_bits: AtomicU64,
    row: AtomicUsize,
}

pub(crate) struct Exchange {
    nominations: Vec<[CachePadded<Nomination>; 2]>,
    /// Each member's nominated row and, after those, the row on the diagonal.
    words: Vec<AtomicU64>,
    words_per_row: usize,
    abandoned: AtomicBool,
}

/// Each entry takes whole words.
const fn words_per_entry<T>() -> usize {
    size_of::<T>().div_ceil(size_of::<u64>())
}

impl Exchange {
    pub fn new<T: Scalar>(members: usize, cols: usize) -> Self {
        let words_per_row = cols * words_per_entry::<T>() + GAP_WORDS;
        Self {
            nominations: (0..members).map(|_| Default::default()).collect(),
            words: (0..2 * (members + 1) * words_per_row).map(|_| AtomicU64::new(0)).collect(),
            words_per_row,
            abandoned: AtomicBool::new(false),
        }
    }

    pub fn seat(&self, member: usize) -> Seat<'_> {
        Seat { exchange: self, member }
    }

    fn diagonal_slot(&self) -> usize {
        self.nominations.len()
    }

    fn places<T>(&self, slot: usize, col: usize) -> impl Iterator<Item = &[AtomicU64]> {
        let start = (2 * slot + col % 2) * self.words_per_row;
        self.words[start..start + self.words_per_row - GAP_WORDS].chunks_exact(words_per_entry::<T>())
    }

    fn write_row<T: Scalar>(&self, slot: usize, col: usize, entries: impl Iterator<Item = T>) {
        for (place, entry) in self.places::<T>(slot, col).zip(entries) {
            let mut words = [0_u64; 2];
            bytemuck::cast_slice_mut(&mut words)[0] = entry;
            place.iter().zip(words).for_each(|(word, value)| word.store(value, Relaxed));
        }
    }

    fn read_row<T: Scalar>(&self, slot: usize, col: usize) -> impl Iterator<Item = T> {
        self.places::<T>(slot, col).map(|place| {
            let mut words = [0_u64; 2];
            words.iter_mut().zip(place).for_each(|(value, word)| *value = word.load(Relaxed));
            bytemuck::cast_slice(&words)[0]
        })
    }
}

/// One member's access to the exchange. Dropped in a panic, it releases those who wait for that member.
pub(crate) struct Seat<'a> {
    exchange: &'a Exchange,
    member: usize,
}

impl Seat<'_> {
    /// Shows the row that the pivot row will displace. Its owner does so before nominating.
    pub fn show_diagonal_row<T: Scalar>(&self, col: usize, entries: impl Iterator<Item = T>) {
        self.exchange.write_row(self.exchange.diagonal_slot(), col, entries);
    }

    /// The row that the pivot row displaces, after [`elect`](Self::elect).
    pub fn diagonal_row<T: Scalar>(&self, col: usize) -> impl Iterator<Item = T> {
        self.exchange.read_row(self.exchange.diagonal_slot(), col)
    }

    /// Publishes this member's best candidate for the pivot of `col`, with the entries of its row.
    pub fn nominate<T: Scalar>(&self, col: usize, size: f64, row: usize, entries: impl Iterator<Item = T>) {
        self.exchange.write_row(self.member, col, entries);
        let nomination = &self.exchange.nominations[self.member][col % 2];
        nomination.size_bits.store(size.to_bits(), Relaxed);
        nomination.row.store(row, Relaxed);
        nomination.round.store(col + 1, Release);
    }

    /// Waits for all nominations, and returns the row of the first largest, with its entries in `pivot_row`.
    pub fn elect<T: Scalar>(&self, col: usize, pivot_row: &mut [T]) -> usize {
        let (member, row) = self.winner(col);
        pivot_row
            .iter_mut()
            .zip(self.exchange.read_row(member, col))
            .for_each(|(place, entry)| *place = entry);
        row
    }

    fn winner(&self, col: usize) -> (usize, usize) {
        let Exchange { nominations, abandoned, .. } = self.exchange;
        let nominations = || nominations.iter().map(|pair| &pair[col % 2]);
        // Counting reads every slot each time, so that the cache misses overlap.
        let complete = || nominations().filter(|each| each.round.load(Acquire) != col + 1).count() == 0;
        wait_until(|| complete() || abandoned.load(Relaxed), nap);
        assert!(complete(), "another thread of the panel team panicked");

        let size = |nomination: &Nomination| f64::from_bits(nomination.size_bits.load(Relaxed));
        let best = nominations()
            .enumerate()
            .reduce(|best, next| if size(next.1) > size(best.1) { next } else { best });
        let (member, nomination) = best.expect("a team has members");
        (member, nomination.row.load(Relaxed))
    }
}

impl Drop for Seat<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.exchange.abandoned.store(true, Relaxed);
        }
    }
}
