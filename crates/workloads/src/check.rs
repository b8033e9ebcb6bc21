//! Judging results on the CPU.

use std::ops::Range;

use rayon::prelude::*;
use tephrite::{Complex64, Context, Float, MatRef, Matrix, MixedReport, Result, Scalar, f16};
use tephrite_solvers::residual::{self, RATIO_LIMIT, solve_ratio, solve_ratio_limit, worse};

use crate::operand::{Place, place_at};
use crate::random::Random;

/// The verdict on a run.
#[derive(Clone, Copy, Debug)]
pub struct Check {
    /// The error in roundoffs, or the number of wrong entries.
    pub residual: f64,
    /// Whether that is small enough.
    pub passed: bool,
    /// Whether the library passed over the device, as it may for a system in host memory.
    pub went_to_host: bool,
    /// How a solve in mixed precision went.
    pub mixed: Option<MixedReport>,
}

/// Which entries of a result are compared.
#[derive(Clone, Copy, PartialEq)]
pub enum Coverage {
    All,
    /// All of a small result; of a large one the corners, where tiles are partial, and a random few.
    Sample,
}

impl Check {
    pub(crate) fn below(limit: f64, residual: f64) -> Self {
        Self { residual, passed: residual < limit, went_to_host: false, mixed: None }
    }

    pub(crate) fn of_ratio(ratio: f64) -> Self {
        Self::below(RATIO_LIMIT, ratio)
    }

    pub(crate) fn of_solve<T: Scalar>(a: MatRef<'_, T>, x: &Matrix<T>, b: &Matrix<T>) -> Result<Self> {
        Ok(Self::below(solve_ratio_limit(a.rows()), solve_ratio(&Context::host(), a, x, b)?))
    }

    pub(crate) fn of_wrong(extent: Place, is_wrong: &(dyn Fn(Place) -> bool + Sync)) -> Self {
        let indices = (0..extent.iter().product()).into_par_iter();
        Self::below(1.0, indices.filter(|&index| is_wrong(place_at(extent, index))).count() as f64)
    }

    pub(crate) fn of_worst(extent: Place, coverage: Coverage, ratio: &(dyn Fn(Place) -> f64 + Sync)) -> Self {
        const SAMPLES: usize = 2048;
        let len: usize = extent.iter().product();
        let is_sampled = coverage == Coverage::Sample && len > SAMPLES;
        let place = |nth: usize| match nth {
            _ if !is_sampled => place_at(extent, nth),
            0..8 => [0, 1, 2].map(|axis| (nth >> axis & 1) * (extent[axis] - 1)),
            _ => place_at(extent, Random(0).bits(nth, 0) as usize % len),
        };
        let ratios = (0..if is_sampled { SAMPLES } else { len }).into_par_iter().map(|nth| ratio(place(nth)));
        Self::of_ratio(ratios.reduce(|| 0.0, worse))
    }

    /// The verdict on two results together.
    pub(crate) fn and(self, other: Self) -> Self {
        Self { residual: worse(self.residual, other.residual), passed: self.passed && other.passed, ..self }
    }
}

pub fn unit_roundoff<T: Float>() -> f64 {
    residual::unit_roundoff::<T::Wide>()
}

pub fn widen<T: Float>(value: T) -> Complex64 {
    residual::widen(value.widened())
}

pub fn conjugate_if(wanted: bool, value: Complex64) -> Complex64 {
    if wanted { value.conj() } else { value }
}

/// The ratio of an entry that a routine must leave alone.
pub fn untouched<T: Float>(before: Complex64, computed: T) -> f64 {
    if widen(computed) == before { 0.0 } else { f64::INFINITY }
}

/// A sum of terms, formed accurately, and the sum of their sizes.
#[derive(Clone, Copy)]
pub struct Sum {
    pub value: Complex64,
    bound: f64,
}

impl Sum {
    pub fn of(terms: impl IntoIterator<Item = Complex64>) -> Self {
        terms.into_iter().fold(Self { value: Complex64::ZERO, bound: 0.0 }, Self::plus)
    }

    /// Pairwise, so that its own error stays near one roundoff.
    pub fn over(range: Range<usize>, term: &(dyn Fn(usize) -> Complex64 + Sync)) -> Self {
        if range.len() <= 32 {
            return Self::of(range.map(term));
        }
        let middle = range.start.midpoint(range.end);
        let (first, second) =
            rayon::join(|| Self::over(range.start..middle, term), || Self::over(middle..range.end, term));
        Self { value: first.value + second.value, bound: first.bound + second.bound }
    }

    pub fn plus(self, term: Complex64) -> Self {
        Self { value: self.value + term, bound: self.bound + term.l1_norm() }
    }

    /// The error of `computed`, in roundoffs of the terms' sizes. A half may be rounded once more.
    pub fn ratio<T: Float>(self, computed: T) -> f64 {
        let (error, mut unit) = ((widen(computed) - self.value).l1_norm(), unit_roundoff::<T>() * self.bound);
        if size_of::<T>() < size_of::<T::Wide>() {
            unit += self.value.l1_norm().max(f16::MIN_POSITIVE.to_f64()) * f16::EPSILON.to_f64() / 2.0;
        }
        if error == 0.0 { 0.0 } else { error / unit }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_lost_term_of_a_million_fails_and_so_does_nan() {
        let sum = Sum::over(0..1_000_000, &|_| Complex64::new(0.1, 0.0));
        let passes = |computed: f64| Check::of_worst([1; 3], Coverage::All, &|_| sum.ratio(computed)).passed;
        assert_eq!([1e5, 1e5 - 0.1, f64::NAN].map(passes), [true, false, false]);
    }

    #[test]
    fn a_half_may_be_rounded_once_but_not_summed_in_half_precision() {
        let sum = Sum::over(0..8192, &|i| Complex64::new(if i % 2 == 0 { 0.251 } else { -0.25 }, 0.0));
        let passes = |computed| sum.ratio(f16::from_f32(computed)) < RATIO_LIMIT;
        assert_eq!([4.096, 4.0].map(passes), [true, false]);
    }

    #[test]
    fn a_sample_has_the_last_corner() {
        let ratio = |place| if place == [999, 899, 2] { 31.0 } else { 1.0 };
        assert_eq!(Check::of_worst([1000, 900, 3], Coverage::Sample, &ratio).residual, 31.0);
    }
}
