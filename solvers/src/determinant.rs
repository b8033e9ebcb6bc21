//! Determinants, which overflow for quite ordinary matrices unless their exponent is kept apart.

use tephrite_core::{Complex64, Real, Scalar};

/// A determinant of any size.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Determinant<T> {
    sign: T,
    /// The value is `re + i im` times two to the `exponent`.
    re: f64,
    im: f64,
    exponent: i64,
}

impl<T: Scalar> Determinant<T> {
    /// That of a triangle with this diagonal.
    pub fn product(factors: impl IntoIterator<Item = T>) -> Self {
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
        let sign = match fraction {
            0.0 => T::ZERO,
            f64::INFINITY if !T::PRECISION.is_complex() => T::from_f64(re.signum(), 0.0),
            _ => T::from_f64(re / fraction, im / fraction),
        };
        Self { sign, re, im, exponent }
    }

    /// That of a matrix whose LU has this diagonal and these pivots.
    pub fn of_lu(diagonal: impl IntoIterator<Item = T>, pivots: &[u32]) -> Self {
        let signed =
            |(i, (entry, &pivot)): (usize, (T, &u32))| if pivot as usize == i { entry } else { -entry };
        Self::product(diagonal.into_iter().zip(pivots).enumerate().map(signed))
    }

    pub(crate) fn times_power_of_two(self, exponent: i64) -> Self {
        Self { exponent: self.exponent + exponent, ..self }
    }

    /// The determinant over its modulus: 1, -1, or a point of the unit circle. It is zero for a singular matrix.
    pub fn sign(&self) -> T {
        self.sign
    }

    /// The natural logarithm of the modulus, which is minus infinity for a singular matrix.
    pub fn log_abs(&self) -> T::Real {
        // A fraction near one keeps the logarithm of a determinant near one accurate.
        let (fraction, exponent) = match self.re.hypot(self.im) {
            small if small < std::f64::consts::FRAC_1_SQRT_2 => (2.0 * small, self.exponent - 1),
            fraction => (fraction, self.exponent),
        };
        T::Real::round_from(fraction.ln() + exponent as f64 * std::f64::consts::LN_2)
    }

    /// The determinant itself, which is infinite or zero if it lies outside the range of `T`.
    pub fn value(&self) -> T {
        T::from_f64(self.in_double().re, self.in_double().im)
    }

    /// The same in double precision, whose range is wider than that of single.
    pub fn in_double(&self) -> Complex64 {
        let exponent = self.exponent.clamp(-9999, 9999) as i32;
        // Adding zero clears the sign of a singular matrix's.
        Complex64::new(libm::scalbn(self.re + 0.0, exponent), libm::scalbn(self.im + 0.0, exponent))
    }
}
