//! Random numbers as a function of their place, so that any thread can make or check any entry.

use tephrite::{Float, Scalar};

/// An endless matrix whose parts are uniform between -1 and 1. The number tells one from another.
#[derive(Clone, Copy)]
pub struct Random(pub u64);

pub const A: Random = Random(1);
pub const B: Random = Random(2);
pub const C: Random = Random(3);

impl Random {
    #[inline]
    pub fn bits(self, row: usize, col: usize) -> u64 {
        split_mix(split_mix(self.0 << 48 ^ col as u64).wrapping_add(row as u64))
    }

    #[inline]
    pub fn entry<T: Float>(self, row: usize, col: usize) -> T {
        let centred = |bits: u64| bits as i64 as f64 / i64::MAX as f64;
        let bits = self.bits(row, col);
        T::nearest(centred(bits), centred(split_mix(bits)))
    }

    /// An entry of a Hermitian positive definite matrix of order `n`.
    #[inline]
    pub fn definite_entry<T: Float>(self, n: usize, row: usize, col: usize) -> T {
        match row.cmp(&col) {
            // The rest has eigenvalues within 1.7 sqrt(n). A far larger diagonal would hide errors in the rest.
            std::cmp::Ordering::Equal => T::nearest(3.0 * (n as f64).sqrt(), 0.0),
            std::cmp::Ordering::Greater => self.entry(row, col),
            std::cmp::Ordering::Less => T::narrowed(self.entry::<T>(col, row).widened().conj()),
        }
    }
}

/// The output of the SplitMix64 generator at a given step.
#[inline]
fn split_mix(step: u64) -> u64 {
    let bits = step.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}
