//! The plan of the FFTs along one axis.

use std::f64::consts::TAU;

use tephrite::{Complex64, Matrix};

use crate::Result;

/// An axis that is padded to twice a product of 2, 3, 5 and 7.
pub(super) struct Axis {
    pub cells: usize,
    pub half: usize,
    /// Those that transform each half.
    radices: Vec<usize>,
}

impl Axis {
    pub fn new(cells: usize) -> Self {
        let planned = |half| Some(Self { cells, half, radices: radices(half)? });
        (cells..).find_map(planned).expect("a power of two has radices")
    }

    pub fn length(&self) -> usize {
        2 * self.half
    }

    /// The frequencies from 0 to `half`.
    pub fn kept(&self) -> usize {
        self.half + 1
    }

    pub fn roots(&self) -> Vec<Complex64> {
        (0..self.length()).map(|k| Complex64::cis(-TAU * k as f64 / self.length() as f64)).collect()
    }

    /// As `fft.cl` reads them.
    pub fn stages(&self, lanes: usize) -> Vec<[u32; 4]> {
        let mut span = self.half;
        let stage = |&radix| {
            let root_step = self.length() / span;
            span /= radix;
            [radix as u32, (span * lanes) as u32, reciprocal(span * lanes), root_step as u32]
        };
        self.radices.iter().map(stage).collect()
    }

    /// The frequency that the FFT leaves at a position.
    fn frequency(&self, position: usize) -> usize {
        let (mut span, mut unit, mut frequency) = (self.length(), 1, 0);
        for radix in [2].iter().chain(&self.radices) {
            span /= radix;
            frequency += position / span % radix * unit;
            unit *= radix;
        }
        frequency
    }

    /// The frequencies from 0 to `half`, in the FFT's order, so that neighbouring threads read neighbouring entries
    /// of the spectrum.
    fn kept_frequencies(&self) -> Vec<usize> {
        let mut is_seen = vec![false; self.half + 1];
        let folded =
            (0..self.length()).map(|position| self.frequency(position)).map(|k| k.min(self.length() - k));
        folded.filter(|&k| !std::mem::replace(&mut is_seen[k], true)).collect()
    }

    /// For each position, twice its index among the kept frequencies, plus 1 if it has the negative of that one.
    pub fn folds(&self) -> Vec<u32> {
        let mut indices = vec![0; self.half + 1];
        self.kept_frequencies().into_iter().zip(0..).for_each(|(k, index)| indices[k] = index);
        let fold = |k: usize| 2 * indices[k.min(self.length() - k)] + u32::from(k > self.half);
        (0..self.length()).map(|position| fold(self.frequency(position))).collect()
    }

    /// Takes an even or odd function, given from 0 on, to its kept frequencies, over the length.
    pub fn symmetric_transform(&self, is_odd: bool) -> Result<Matrix<Complex64>> {
        let (roots, frequencies) = (self.roots(), self.kept_frequencies());
        let entry = |cell: usize, index: usize| match roots[cell * frequencies[index] % self.length()] {
            root if is_odd => root - root.conj(),
            _ if cell == 0 => Complex64::ONE,
            root => root + root.conj(),
        };
        Ok(Matrix::from_fn(self.cells, self.half + 1, |cell, index| {
            entry(cell, index) / self.length() as f64
        })?)
    }
}

/// For `quotient` in `fft.cl`, which is exact for numbers up to 2^15.
pub(super) fn reciprocal(divisor: usize) -> u32 {
    (1 << 31) / divisor as u32 + 1
}

/// Odd ones come last, where strides are short, as they spread over the banks of local memory.
fn radices(mut length: usize) -> Option<Vec<usize>> {
    let mut radices = Vec::new();
    for radix in [8, 4, 2, 7, 5, 3] {
        // 4 x 4 is cheaper than 8 x 2.
        while length.is_multiple_of(radix) && !(radix == 8 && length.trailing_zeros() == 4) {
            radices.push(radix);
            length /= radix;
        }
    }
    (length == 1).then_some(radices)
}
