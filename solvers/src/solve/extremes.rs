//! Estimating the smallest and the largest singular value of a triangle as it grows, as Bischof does.
//!
//! Each has a vector `x` that makes `x' R` short or long. A new column only scales that and adds an entry, and the best
//! such choice is a singular vector of a triangle of order 2.

use tephrite_core::Scalar;

#[derive(Clone)]
struct Estimate<T> {
    value: f64,
    x: Vec<T>,
}

pub(super) struct Extremes<T>([Estimate<T>; 2]);

impl<T: Scalar> Extremes<T> {
    /// Of a triangle with no column.
    pub fn new() -> Self {
        Self([(); 2].map(|()| Estimate { value: 0.0, x: Vec::new() }))
    }

    /// Takes the next column, down to the diagonal, if the smallest value stays above zero and `is_enough` holds for it
    /// and the largest. It says whether it has.
    pub fn admits(&mut self, column: &[T], is_enough: impl FnOnce(f64, f64) -> bool) -> bool {
        let [smallest, largest] = [0, 1].map(|nth| self.0[nth].with(column, nth == 0));
        let is_admitted = smallest.value > 0.0 && is_enough(smallest.value, largest.value);
        if is_admitted {
            self.0 = [smallest, largest];
        }
        is_admitted
    }
}

impl<T: Scalar> Estimate<T> {
    fn with(&self, column: &[T], is_smallest: bool) -> Self {
        let size = |x: T| -> f64 { x.abs().into() };
        let phase = |x: T| if x == T::ZERO { T::ONE } else { over(x, size(x)) };
        let (value, last) = (self.value, column[self.x.len()]);
        if self.x.is_empty() {
            return Self { value: size(last), x: vec![T::ONE] };
        }
        let above: T = self.x.iter().zip(column).map(|(x, &entry)| x.conj() * entry).sum();
        let (corner, on) = (size(above), size(last));
        let larger = (value + on).hypot(corner) / 2.0 + (value - on).hypot(corner) / 2.0;
        let [first, corner, on] = [value, corner, on].map(|entry| entry / larger);
        let (sine, cosine) =
            ((2.0 * corner * on).atan2(first * first + corner * corner - on * on) / 2.0).sin_cos();
        let (old, new) = if is_smallest { (-sine, cosine) } else { (cosine, sine) };
        let scale = T::from_f64(old, 0.0) * phase(above);
        let x =
            self.x.iter().map(|&entry| entry * scale).chain([T::from_f64(new, 0.0) * phase(last)]).collect();
        Self { value: if is_smallest { value * on } else { larger }, x }
    }
}

/// Nothing over zero is zero.
pub(super) fn over<T: Scalar>(entry: T, divisor: f64) -> T {
    if divisor == 0.0 {
        T::ZERO
    } else {
        T::from_f64(entry.re().into() / divisor, entry.im().into() / divisor)
    }
}
