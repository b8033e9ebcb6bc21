//! Determinants, which overflow for quite ordinary matrices unless their exponent is kept apart.

use tephrite_core::{Real, Scalar};

/// A determinant of any size.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Determinant<T> {
    sign: T,
    /// The modulus is `fraction` times two to the `exponent`.
    fraction: f64,
    exponent: i64,
}

impl<T: Scalar> Determinant<T> {
    pub(crate) fn product(factors: impl IntoIterator<Item = T>) -> Self {
        let (mut re, mut im, mut exponent) = (1.0f64, 0.0f64, 0i64);
        let mut normalized = |re: f64, im: f64| {
            let (_, power) = libm::frexp(re.abs().max(im.abs()));
            exponent += i64::from(power);
            (libm::scalbn(re, -power), libm::scalbn(im, -power))
        };
        for factor in factors {
            let (x, y) = normalized(factor.re().into(), factor.im().into());
            (re, im) = match T::PRECISION.is_complex() {
                true => normalized(re * x - im * y, re * y + im * x),
                false => normalized(re * x, 0.0),
            };
        }
        let fraction = re.hypot(im);
        let sign = if fraction == 0.0 { T::ZERO } else { T::from_f64(re / fraction, im / fraction) };
        Self { sign, fraction, exponent }
    }

    /// The determinant over its modulus: 1, -1, or a point of the unit circle. It is zero for a singular matrix.
    pub fn sign(&self) -> T {
        self.sign
    }

    /// The natural logarithm of the modulus, which is minus infinity for a singular matrix.
    pub fn log_abs(&self) -> T::Real {
        // A fraction near one keeps the logarithm of a determinant near one accurate.
        let (fraction, exponent) = match self.fraction < std::f64::consts::FRAC_1_SQRT_2 {
            true => (2.0 * self.fraction, self.exponent - 1),
            false => (self.fraction, self.exponent),
        };
        T::Real::round_from(fraction.ln() + exponent as f64 * std::f64::consts::LN_2)
    }

    /// The determinant itself, which is infinite or zero if it lies outside the range of `T`.
    pub fn value(&self) -> T {
        let exponent = self.exponent.clamp(-9999, 9999) as i32;
        let scaled = |part: T::Real| libm::scalbn(part.into() * self.fraction, exponent);
        T::from_f64(scaled(self.sign.re()), scaled(self.sign.im()))
    }
}
