//! The field of one dipole at another, on the CPU. `cl/green.cl` is the device's form.

use std::f64::consts::{FRAC_PI_2, PI};

use tephrite::Complex64;

use crate::orientation::{Vector, dot};

const EULER_GAMMA: f64 = 0.577_215_664_901_532_9;

/// How two dipoles interact.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Interaction {
    /// As points: ADDA's `-int poi`.
    #[default]
    Point,
    /// As filtered coupled dipoles: `-int fcd`.
    Filtered,
}

impl Interaction {
    /// A column of Green's tensor across a distance that is not zero. Lengths are in cells.
    pub(crate) fn column(self, kd: f64, distance: Vector, column: usize) -> [Complex64; 3] {
        let r = dot(distance, distance).sqrt();
        let x = kd * r;
        let wave = Complex64::cis(x);
        let mut isotropic = wave * Complex64::new(x * x - 1.0, x);
        let mut radial = wave * Complex64::new(3.0 - x * x, -3.0 * x);
        if self == Self::Filtered {
            let y = PI * r;
            let (above, below) = (exponential_integral(y + x), exponential_integral(y - x));
            let (a, b) = (below.re - above.re, -above.im - below.im);
            let g0 = (a * wave.im + b * wave.re) / PI;
            let g2 = (x * (a * wave.re - b * wave.im) + 2.0 / 3.0 * (y * y.cos() - 4.0 * y.sin())) / PI - g0;
            isotropic -= g2 + x * x * g0;
            radial += 3.0 * g2 + x * x * g0;
        }
        let entry = |row| {
            radial * (distance[row] * distance[column] / (r * r)) + isotropic * f64::from(row == column)
        };
        [0, 1, 2].map(|row| entry(row) / (r * r * r))
    }
}

/// E1(i x) = -Ci(x) + i (Si(x) - pi / 2), for positive x.
fn exponential_integral(x: f64) -> Complex64 {
    let z = Complex64::new(0.0, x);
    if x < 2.0 {
        let (mut sum, mut power) = (Complex64::new(-EULER_GAMMA - x.ln(), -FRAC_PI_2), Complex64::ONE);
        for k in (1..25).map(f64::from) {
            power *= -z / k;
            sum -= power / k;
        }
        return sum;
    }
    // A continued fraction, whose error after n terms is about exp(-sqrt(8 n x)).
    let depths = (1..=4 + (200.0 / x) as u32).rev().map(f64::from);
    let tail = depths.fold(Complex64::ZERO, |tail, k| k * k / (z + 2.0 * k + 1.0 - tail));
    Complex64::cis(-x) / (z + 1.0 - tail)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_sine_and_cosine_integrals_are_scipys() {
        for (x, si, ci) in [
            (0.01, 0.009999944444611112, -4.027979520982392),
            (1.99, 1.600844723087052, 0.42504393908294014),
            (2.0, 1.605412976802695, 0.422980828774865),
            (7.5, 1.5106815309433859, 0.1156332032379343),
            (300.0, 1.5708810882137494, -0.0033321999185921118),
        ] {
            let error = exponential_integral(x) - Complex64::new(-ci, si - FRAC_PI_2);
            assert!(error.norm() < 2e-15, "{x}: {error}");
        }
    }
}
