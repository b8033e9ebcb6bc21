//! How an emulated product is cut to fit its workspace, and how long it takes.

use std::ops::Range;

use tephrite_core::profile::Profile;
use tephrite_core::{Precision, Scalar};

use super::moduli::moduli;
use crate::blocks;

/// The rows and the columns of a tile of C, which the guard passes or rejects as a whole.
pub(super) const TILE: [usize; 2] = [256, 128];
/// The deepest product whose sums fit 32 bits, also those of the magnitudes of two parts.
pub(super) const MOST_DEPTH: usize = 16384;
pub(super) const DEPTH_UNIT: usize = 128;
/// The 32-bit words of `Line` in `modular.cl`.
pub(super) const LINE_WORDS: usize = 4;
/// The sums of more tiles at once would not make the launches noticeably fewer.
const MOST_TILES: usize = 2048;

/// Some rows and some columns of tiles.
pub(super) type Tiles = [Range<usize>; 2];

/// The planes of residues, and those of magnitudes.
fn planes(precision: Precision) -> (usize, usize) {
    let parts = 1 + usize::from(precision.is_complex());
    (moduli(precision).len() * parts, parts)
}

/// The sizes of a workspace's parts. Pairs are for A and for B.
#[derive(Clone, Copy, Debug)]
pub(super) struct Layout {
    precision: Precision,
    /// The tiles down and across C.
    pub tiles: [usize; 2],
    /// The depth, with its padding.
    pub depth: usize,
    /// For how many of those tiles the planes are held at once.
    pub held: [usize; 2],
    /// For how many tiles the sums are.
    pub window: usize,
}

impl Layout {
    /// The best that fits so many words, if any does.
    pub fn within(
        precision: Precision,
        (rows, cols): (usize, usize),
        depth: usize,
        words: usize,
    ) -> Option<Self> {
        let (tiles, depth) =
            ([rows.div_ceil(TILE[0]), cols.div_ceil(TILE[1])], depth.next_multiple_of(DEPTH_UNIT));
        let mut layout =
            Self { precision, tiles, depth, held: tiles, window: MOST_TILES.min(tiles[0] * tiles[1]) };
        while layout.words() > words {
            let [.., left, right, sums] = layout.parts();
            // Smaller windows cost only launches, while planes that are not held may have to be made again.
            let [rows, cols] = &mut layout.held;
            let counts = [(left, rows), (2 * right, cols), (4 * sums, &mut layout.window)];
            let (_, count) =
                counts.into_iter().filter(|(_, count)| **count > 1).max_by_key(|&(size, _)| size)?;
            *count = count.div_ceil(2);
        }
        Some(layout)
    }

    /// The words of the planes of one side of a tile.
    pub fn block_words(&self, side: usize) -> usize {
        let (residues, magnitudes) = planes(self.precision);
        (residues + magnitudes) * TILE[side] * self.depth / 4
    }

    /// The words of the shifts, the lines of A and B, the verdicts, the planes of A and B, and the sums.
    pub fn parts(&self) -> [usize; 7] {
        let lines = |side: usize| self.tiles[side] * TILE[side] * LINE_WORDS;
        let held = |side: usize| self.held[side] * self.block_words(side);
        let sums = self.window * planes(self.precision).0 * TILE[0] * TILE[1] / 4;
        let verdicts = (self.tiles[0] * self.tiles[1]).next_multiple_of(DEPTH_UNIT);
        [self.depth, lines(0), lines(1), verdicts, held(0), held(1), sums]
    }

    pub fn words(&self) -> usize {
        self.parts().iter().sum()
    }

    /// The windows that cover these columns of tiles, each behind the tiles whose planes are held for it.
    pub fn windows(&self, cols: Range<usize>) -> Vec<(Tiles, Tiles)> {
        let pieces = |range: Range<usize>, most: usize| {
            let size = range.len().div_ceil(range.len().div_ceil(most).max(1)).max(1);
            blocks(range.len(), size).map(move |piece| range.start + piece.start..range.start + piece.end)
        };
        let mut windows = Vec::new();
        for held_rows in blocks(self.tiles[0], self.held[0]) {
            for held_cols in blocks(self.tiles[1], self.held[1]) {
                let wanted = held_cols.start.max(cols.start)..held_cols.end.min(cols.end);
                // Tasks that run together should share both operands.
                for rows in pieces(held_rows.clone(), (self.window / 16).max(1)) {
                    let across = pieces(wanted.clone(), self.window / rows.len());
                    windows.extend(
                        across.map(|cols| ([held_rows.clone(), held_cols.clone()], [rows.clone(), cols])),
                    );
                }
            }
        }
        windows
    }

    /// How many times the profile's rate for products a device's family reaches, if so many entries of the tiles are wanted.
    ///
    /// It rests on no measured rate, so that results repeat.
    pub fn speed<T: Scalar>(&self, profile: &Profile, multiplications: f64, entries: f64) -> f64 {
        /// The launches, and the ends of each at which the device is not full.
        const FIXED_SECONDS: f64 = 80e-6;
        /// Storing a tile's sums takes as long as multiplying to this depth.
        const STORING_DEPTH: f64 = 192.0;
        /// The share of the memory's speed that the other stages reach.
        const STREAMING: f64 = 0.85;

        let ((residues, magnitudes), units) = (planes(self.precision), profile.units as f64);
        let (products, depth) = ((residues + magnitudes * magnitudes) as f64, self.depth as f64);
        let moved = (2 * size_of::<T>() + residues + magnitudes) as f64;
        let [rows, cols] = [0, 1].map(|side| (self.tiles[side] * TILE[side]) as f64);
        let converted = (rows + cols) * depth;
        let windows = (entries / (self.window * TILE[0] * TILE[1]) as f64).ceil();
        let emulated = FIXED_SECONDS * (1.0 + windows / 2.0)
            + 2.0 * products * entries * (depth + STORING_DEPTH) / (units * profile.rates.unit_byte_products)
            + moved * (converted + entries) / (STREAMING * units * profile.rates.unit_bandwidth);
        2.0 * (magnitudes * magnitudes) as f64 * multiplications / profile.flops(self.precision) / emulated
    }
}
