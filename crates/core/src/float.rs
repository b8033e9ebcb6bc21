//! Floating-point elements, half precision among them.

use half::f16;

use crate::{Element, Scalar};

/// What can be scaled, added and converted: the [`Scalar`] types, and [`f16`](half::f16).
pub trait Float: Element {
    /// The type that arithmetic on these elements is done in: `f32` for `f16`, and otherwise the type itself.
    type Wide: Scalar;

    /// The same value in the type for arithmetic.
    fn widened(self) -> Self::Wide;

    /// The nearest element.
    fn narrowed(value: Self::Wide) -> Self;

    /// The nearest element to a value of another type. A real type drops `im`.
    fn nearest(re: f64, im: f64) -> Self;
}

impl<T: Scalar> Float for T {
    type Wide = T;

    #[inline]
    fn widened(self) -> T {
        self
    }

    #[inline]
    fn narrowed(value: T) -> T {
        value
    }

    #[inline]
    fn nearest(re: f64, im: f64) -> T {
        T::from_f64(re, im)
    }
}

impl Float for f16 {
    type Wide = f32;

    #[inline]
    fn widened(self) -> f32 {
        self.to_f32()
    }

    #[inline]
    fn narrowed(value: f32) -> Self {
        Self::from_f32(value)
    }

    /// `f16::from_f64` rounds twice. Rounding to odd on the way makes that harmless.
    fn nearest(re: f64, _: f64) -> Self {
        let single = re as f32;
        let toward_zero = single.to_bits() - u32::from(f64::from(single.abs()) > re.abs());
        Self::from_f32(f32::from_bits(toward_zero | u32::from(f64::from(single) != re)))
    }
}
