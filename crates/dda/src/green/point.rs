//! Green's tensor of a point dipole, plain or filtered.

use std::f64::consts::{FRAC_PI_2, PI};

use tephrite::Complex64;

use crate::orientation::{Vector, dot};

const EULER_GAMMA: f64 = 0.577_215_664_901_532_9;

/// It is `isotropic` I + `radial` d d^T at the distance d.
pub(super) struct Tensor {
    isotropic: Complex64,
    radial: Complex64,
    distance: Vector,
}

impl Tensor {
    pub fn new(kd: f64, distance: Vector, is_filtered: bool) -> Self {
        let r = dot(distance, distance).sqrt();
        let x = kd * r;
        let wave = Complex64::cis(x);
        let mut isotropic = wave * Complex64::new(x * x - 1.0, x);
        let mut radial = wave * Complex64::new(3.0 - x * x, -3.0 * x);
        if is_filtered {
            let y = PI * r;
            let (above, below) = (exponential_integral(y + x), exponential_integral(y - x));
            let (a, b) = (below.re - above.re, -above.im - below.im);
            let g0 = (a * wave.im + b * wave.re) / PI;
            let g2 = (x * (a * wave.re - b * wave.im) + 2.0 / 3.0 * (y * y.cos() - 4.0 * y.sin())) / PI - g0;
            isotropic -= g2 + x * x * g0;
            radial += 3.0 * g2 + x * x * g0;
        }
        Self { isotropic: isotropic / r.powi(3), radial: radial / r.powi(5), distance }
    }

    pub fn entry(&self, row: usize, col: usize) -> Complex64 {
        self.radial * (self.distance[row] * self.distance[col]) + self.isotropic * f64::from(row == col)
    }
}

/// The gradient of `left` . G `right` for the plain tensor G, across a distance that is not zero.
pub(crate) fn gradient(
    kd: f64,
    distance: Vector,
    left: [Complex64; 3],
    right: [Complex64; 3],
) -> [Complex64; 3] {
    let r = dot(distance, distance).sqrt();
    let (x, n) = (kd * r, distance.map(|cells| cells / r));
    let [u, v] = [left, right].map(|p| p[0] * n[0] + p[1] * n[1] + p[2] * n[2]);
    let w = left[0] * right[0] + left[1] * right[1] + left[2] * right[2];
    let wave = Complex64::cis(x) / r.powi(4);
    let (near, far) =
        (wave * Complex64::new(3.0 - x * x, -3.0 * x), wave * Complex64::new(-x * x, x * x * x));
    let radial = near * (w - 5.0 * u * v) + far * (w - u * v);
    [0, 1, 2].map(|axis| near * (v * left[axis] + u * right[axis]) + radial * n[axis])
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
