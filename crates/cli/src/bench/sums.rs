//! Judging a computed sum against one formed accurately on the CPU.

use std::ops::Range;

use tephrite::{Complex64, Float, Scalar, f16};

use super::case::Check;
use tephrite_solvers::residual::{RATIO_LIMIT, unit_roundoff, widen};

/// A sum of terms, and the sum of their sizes.
#[derive(Clone, Copy)]
pub struct Sum {
    pub value: Complex64,
    bound: f64,
}

impl Sum {
    pub fn of(terms: impl IntoIterator<Item = Complex64>) -> Self {
        let terms = terms.into_iter().map(|value| Self { value, bound: value.l1_norm() });
        terms.fold(Self { value: Complex64::ZERO, bound: 0.0 }, Self::plus)
    }

    /// Pairwise, so that its own error stays near one roundoff.
    pub fn over(range: Range<usize>, term: &(impl Fn(usize) -> Complex64 + Sync)) -> Self {
        if range.len() <= 32 {
            return Self::of(range.map(term));
        }
        let middle = range.start.midpoint(range.end);
        let (first, second) =
            rayon::join(|| Self::over(range.start..middle, term), || Self::over(middle..range.end, term));
        first.plus(second)
    }

    pub fn plus(self, other: Self) -> Self {
        Self { value: self.value + other.value, bound: self.bound + other.bound }
    }

    /// The error of `computed`, in roundoffs of the terms' sizes.
    pub fn ratio<T: Scalar>(self, computed: T) -> f64 {
        let error = (widen(computed) - self.value).l1_norm();
        if error == 0.0 { 0.0 } else { error / (unit_roundoff::<T>() * self.bound) }
    }

    /// The same, allowing for one more rounding if `T` is narrower than its arithmetic.
    pub fn stored_ratio<T: Float>(mut self, computed: T) -> f64 {
        if size_of::<T>() < size_of::<T::Wide>() {
            let size = self.value.l1_norm().max(f16::MIN_POSITIVE.to_f64());
            self.bound += size * f16::EPSILON.to_f64() / 2.0 / unit_roundoff::<T::Wide>();
        }
        self.ratio(computed.widened())
    }

    pub fn check<T: Scalar>(self, computed: T) -> Check {
        Check::below(RATIO_LIMIT, self.ratio(computed))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_lost_term_of_a_million_fails_and_so_does_nan() {
        let sum = Sum::over(0..1_000_000, &|_| Complex64::new(0.1, 0.0));
        assert_eq!(
            [1e5, 1e5 - 0.1, f64::NAN].map(|computed| sum.check(computed).passed),
            [true, false, false]
        );
    }

    #[test]
    fn a_half_may_be_rounded_once_but_not_summed_in_half_precision() {
        let sum = Sum::over(0..8192, &|i| Complex64::new(if i % 2 == 0 { 0.251 } else { -0.25 }, 0.0));
        let passes = |computed| sum.stored_ratio(f16::from_f32(computed)) < RATIO_LIMIT;
        assert_eq!([4.096, 4.0].map(passes), [true, false]);
    }
}
