//! A voxel's response to the field at it.

use std::f64::consts::PI;

use tephrite::Complex64;

use crate::orientation::{Vector, Wave};

/// The coefficients of the lattice dispersion relation.
const LDR: [f64; 3] = [1.891_531_652_987_079_7, -0.164_846_915_087_719_47, 1.770_000_401_932_137_2];

/// Two thirds of the mean of 1 / r over a unit cube.
const CUBE_SELF_TERM: f64 = 1.586_718_242_653_035_7;

/// The prescription for a voxel's polarisability.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Polarizability {
    /// Clausius and Mossotti's: ADDA's `-pol cm`.
    ClausiusMossotti,
    /// That with the radiative reaction: `rrc`.
    RadiativeReaction,
    /// The lattice dispersion relation: `ldr`. An average over orientations takes `AveragedLatticeDispersion`
    /// instead, as in ADDA.
    #[default]
    LatticeDispersion,
    /// That averaged over the incident polarisation: `ldr avgpol`.
    AveragedLatticeDispersion,
    /// The corrected relation, a diagonal tensor: `cldr`.
    CorrectedLatticeDispersion,
    /// That of filtered coupled dipoles: `fcd`.
    Filtered,
    /// That of the digitised Green's function: `dgf`.
    DigitizedGreen,
    /// That of the integrated Green's tensor, to second order: `igt_so`.
    IntegratedTensor,
    /// Lakhtakia's, for a sphere of the voxel's volume: `lak`.
    Lakhtakia,
}

impl Polarizability {
    /// Each prescription, with the words for it in ADDA's `-pol`.
    pub const NAMES: &[(&str, Self)] = &[
        ("cm", Self::ClausiusMossotti),
        ("rrc", Self::RadiativeReaction),
        ("ldr", Self::LatticeDispersion),
        ("ldr avgpol", Self::AveragedLatticeDispersion),
        ("cldr", Self::CorrectedLatticeDispersion),
        ("fcd", Self::Filtered),
        ("dgf", Self::DigitizedGreen),
        ("igt_so", Self::IntegratedTensor),
        ("lak", Self::Lakhtakia),
    ];

    /// All that the polarisability takes from the wave: the sum S of the dispersion relation, for each component.
    pub(crate) fn wave_terms(self, Wave { direction: s, polarization: e, .. }: Wave) -> Vector {
        match self {
            Self::LatticeDispersion => [(0..3).map(|axis| (s[axis] * e[axis]).powi(2)).sum(); 3],
            Self::AveragedLatticeDispersion => [(1.0 - s.iter().map(|s| s.powi(4)).sum::<f64>()) / 2.0; 3],
            Self::CorrectedLatticeDispersion => s.map(|s| s * s),
            _ => [0.0; 3],
        }
    }

    /// The voxel's volume over its polarisability.
    pub(crate) fn inverse(self, index: Complex64, kd: f64, wave_term: f64) -> Complex64 {
        let (permittivity, reaction) = (index * index, Complex64::new(0.0, radiative_reaction(kd)));
        let correction = match self {
            Self::ClausiusMossotti => Complex64::ZERO,
            Self::RadiativeReaction => reaction,
            Self::Filtered => {
                4.0 / 3.0 * kd * kd + radiative_reaction(kd) / PI * ((PI - kd) / (PI + kd)).ln() + reaction
            }
            Self::DigitizedGreen => (4.0 * PI / 3.0).cbrt() * kd * kd + reaction,
            Self::IntegratedTensor => CUBE_SELF_TERM * kd * kd + reaction,
            Self::Lakhtakia => 8.0 * PI / 3.0 * sphere_self_term(kd * (0.75 / PI).cbrt()),
            _ => (LDR[0] + (LDR[1] + LDR[2] * wave_term) * permittivity) * kd * kd + reaction,
        };
        4.0 * PI / 3.0 * (permittivity + 2.0) / (permittivity - 1.0) - correction
    }
}

/// (1 - ix) exp(ix) - 1. For small x that cancels, and rounding would pass for absorption.
fn sphere_self_term(x: f64) -> Complex64 {
    let z = Complex64::new(0.0, x);
    if x > 0.5 {
        return (1.0 - z) * z.exp() - 1.0;
    }
    let powers = (1..20).map(f64::from).scan(Complex64::ONE, |power, n| {
        *power *= z / n;
        Some((1.0 - n) * *power)
    });
    powers.sum()
}

pub(crate) fn radiative_reaction(kd: f64) -> f64 {
    2.0 / 3.0 * kd.powi(3)
}
