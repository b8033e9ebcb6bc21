//! The types that matrices hold.

use std::fmt::{Debug, Display, LowerExp};
use std::iter::Sum;
use std::ops::{Add, AddAssign, Div, Mul, MulAssign, Neg, Sub, SubAssign};

use num_complex::{Complex32, Complex64};

pub(crate) mod sealed {
    pub trait Sealed: bytemuck::Pod {
        /// Defines `T` in `prelude.cl`.
        const KERNEL_DEFINE: &'static str;
        const IS_COMPLEX: bool = false;
        const NEEDS_FP64: bool = false;
        /// The complex conjugate; any other element is returned as it is.
        fn conjugated(self) -> Self {
            self
        }
    }
}

/// What can be stored and copied: the [`Scalar`] types, [`f16`](half::f16), and `u32` for indices.
///
/// This trait and those built on it are sealed: they cannot be implemented elsewhere, and may gain items.
pub trait Element: sealed::Sealed + Copy + Default + PartialEq + Debug + Send + Sync + 'static {}

/// One of the four arithmetic types, as a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Precision {
    /// `f32`, BLAS's `s`.
    F32,
    /// `f64`, BLAS's `d`.
    F64,
    /// [`Complex32`], BLAS's `c`.
    C32,
    /// [`Complex64`], BLAS's `z`.
    C64,
}

impl Precision {
    /// Whether values have an imaginary part.
    pub const fn is_complex(self) -> bool {
        matches!(self, Self::C32 | Self::C64)
    }

    /// Whether the parts are `f64`.
    pub const fn is_double(self) -> bool {
        matches!(self, Self::F64 | Self::C64)
    }

    /// The letter that starts BLAS's names for this type.
    pub const fn letter(self) -> char {
        match self {
            Self::F32 => 's',
            Self::F64 => 'd',
            Self::C32 => 'c',
            Self::C64 => 'z',
        }
    }
}

/// What the routines compute with: `f32`, `f64`, [`Complex32`] and [`Complex64`].
pub trait Scalar:
    Element
    + Display
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Neg<Output = Self>
    + AddAssign
    + SubAssign
    + MulAssign
    + Sum
{
    /// The type of the real and imaginary parts.
    type Real: Real;
    /// The type of the same kind in single precision.
    type Single: Scalar;
    /// This type as a value.
    const PRECISION: Precision;
    /// Zero.
    const ZERO: Self;
    /// One.
    const ONE: Self;

    /// Makes a value from its parts. A real type drops `im`.
    fn from_parts(re: Self::Real, im: Self::Real) -> Self;
    /// The real part.
    fn re(self) -> Self::Real;
    /// The imaginary part, which is zero in a real type.
    fn im(self) -> Self::Real;
    /// The modulus, without overflow on the way.
    fn abs(self) -> Self::Real;
    /// `self / divisor`, without the overflow of the schoolbook complex formula.
    fn divide(self, divisor: Self) -> Self;

    /// Makes a value with no imaginary part.
    #[inline]
    fn from_real(re: Self::Real) -> Self {
        Self::from_parts(re, Self::Real::ZERO)
    }

    /// Rounds the parts to this precision. A real type drops `im`.
    #[inline]
    fn from_f64(re: f64, im: f64) -> Self {
        Self::from_parts(Self::Real::round_from(re), Self::Real::round_from(im))
    }

    /// The complex conjugate.
    #[inline]
    fn conj(self) -> Self {
        self.conjugated()
    }

    /// `|re| + |im|`, by which BLAS and LAPACK rank pivots.
    #[inline]
    fn abs1(self) -> Self::Real {
        if Self::PRECISION.is_complex() { self.re().abs() + self.im().abs() } else { self.abs() }
    }
}

/// `f32` or `f64`.
pub trait Real: Scalar<Real = Self> + PartialOrd + Div<Output = Self> + Into<f64> + LowerExp {
    /// The unit roundoff: half the distance from one to the next value.
    const UNIT_ROUNDOFF: Self;
    /// The smallest normal value, whose reciprocal does not overflow.
    const MIN_POSITIVE: Self;

    /// The nearest value to `value`.
    fn round_from(value: f64) -> Self;
    /// The square root.
    fn sqrt(self) -> Self;
}

impl sealed::Sealed for u32 {
    const KERNEL_DEFINE: &'static str = "ELEMENT_U32";
}
impl Element for u32 {}

impl sealed::Sealed for half::f16 {
    const KERNEL_DEFINE: &'static str = "ELEMENT_F16";
}
impl Element for half::f16 {}

macro_rules! scalars {
    ($real:ident, $real_precision:ident, $complex:ident, $complex_precision:ident) => {
        impl sealed::Sealed for $real {
            const KERNEL_DEFINE: &'static str = concat!("ELEMENT_", stringify!($real_precision));
            const NEEDS_FP64: bool = Precision::$real_precision.is_double();
        }
        impl Element for $real {}

        impl Real for $real {
            const UNIT_ROUNDOFF: Self = $real::EPSILON / 2.0;
            const MIN_POSITIVE: Self = $real::MIN_POSITIVE;

            #[inline]
            fn round_from(value: f64) -> Self {
                value as $real
            }
            #[inline]
            fn sqrt(self) -> Self {
                $real::sqrt(self)
            }
        }

        impl Scalar for $real {
            type Real = Self;
            type Single = f32;
            const PRECISION: Precision = Precision::$real_precision;
            const ZERO: Self = 0.0;
            const ONE: Self = 1.0;

            #[inline]
            fn from_parts(re: Self, _: Self) -> Self {
                re
            }
            #[inline]
            fn re(self) -> Self {
                self
            }
            #[inline]
            fn im(self) -> Self {
                0.0
            }
            #[inline]
            fn abs(self) -> Self {
                $real::abs(self)
            }
            #[inline]
            fn divide(self, divisor: Self) -> Self {
                self / divisor
            }
        }

        impl sealed::Sealed for $complex {
            const KERNEL_DEFINE: &'static str = concat!("ELEMENT_", stringify!($complex_precision));
            const IS_COMPLEX: bool = true;
            const NEEDS_FP64: bool = Precision::$complex_precision.is_double();

            #[inline]
            fn conjugated(self) -> Self {
                Self::new(self.re, -self.im)
            }
        }
        impl Element for $complex {}

        impl Scalar for $complex {
            type Real = $real;
            type Single = Complex32;
            const PRECISION: Precision = Precision::$complex_precision;
            const ZERO: Self = Self::new(0.0, 0.0);
            const ONE: Self = Self::new(1.0, 0.0);

            #[inline]
            fn from_parts(re: $real, im: $real) -> Self {
                Self::new(re, im)
            }
            #[inline]
            fn re(self) -> $real {
                self.re
            }
            #[inline]
            fn im(self) -> $real {
                self.im
            }
            #[inline]
            fn abs(self) -> $real {
                self.re.hypot(self.im)
            }
            fn divide(self, divisor: Self) -> Self {
                // Smith's formula; halving first keeps its sums finite near the top of the range.
                let largest = self.re.abs().max(self.im.abs()).max(divisor.re.abs()).max(divisor.im.abs());
                let scale = if largest > $real::MAX / 2.0 { 0.5 } else { 1.0 };
                let (mut a, mut b) = (self * scale, divisor * scale);
                if b.re.abs() < b.im.abs() {
                    (a, b) = (Self::new(a.im, -a.re), Self::new(b.im, -b.re));
                }
                let ratio = b.im / b.re;
                Self::new(a.re + a.im * ratio, a.im - a.re * ratio) / (b.re + b.im * ratio)
            }
        }
    };
}

scalars!(f32, F32, Complex32, C32);
scalars!(f64, F64, Complex64, C64);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn complex_division_survives_both_ends_of_the_range() {
        for size in [1e-310, 1e-200, 1.0, 1e200, f64::MAX] {
            let z = Complex64::new(size, size);
            assert_eq!(z.divide(z), Complex64::ONE, "{size}");
        }
        assert_eq!(Complex64::new(-5.0, 10.0).divide(Complex64::new(1.0, 2.0)), Complex64::new(3.0, 4.0));
    }
}
