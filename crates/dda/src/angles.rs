//! The directions in which scattered light is wanted.
//!
//! Theta is counted from the wave, and phi from its X polarisation towards Y. Both are in degrees.

use std::path::Path;

use crate::Result;
use crate::error::ensure;
use crate::parameters::{Section, Sections};
use crate::quadrature::Rule;
use crate::text::TextFile;

const SECTIONS: [&str; 3] = ["theta", "phi", "phi_integr"];
const MOST_ANGLES: f64 = 1e7;

/// Directions of scattering. The default is ADDA's: every 2 degrees in theta, and every 6 in phi from 0 to 360.
#[derive(Clone, Debug, PartialEq)]
pub struct Directions(Arrangement);

#[derive(Clone, Debug, PartialEq)]
enum Arrangement {
    Grid([Vec<f64>; 2]),
    Pairs(Vec<[f64; 2]>),
}

/// Cones about the wave, on which the Mueller matrix is averaged over phi. The default is ADDA's: every 2 degrees in
/// theta, with 32 steps in phi.
#[derive(Clone, Debug, PartialEq)]
pub struct Cones {
    pub(crate) thetas: Vec<f64>,
    pub(crate) phi: Rule,
}

/// A rule for integrating over all directions. The default is ADDA's: 65 nodes in the cosine of theta, and 32 in phi.
#[derive(Clone, Debug, PartialEq)]
pub struct SolidAngle {
    pub(crate) theta: Rule,
    pub(crate) phi: Rule,
}

impl Directions {
    /// Each theta with each phi, which runs fastest.
    pub fn grid(thetas: impl Into<Vec<f64>>, phis: impl Into<Vec<f64>>) -> Self {
        Self(Arrangement::Grid([thetas.into(), phis.into()]))
    }

    /// Theta and phi for each direction.
    pub fn pairs(pairs: impl Into<Vec<[f64; 2]>>) -> Self {
        Self(Arrangement::Pairs(pairs.into()))
    }

    /// Reads a file in the form of ADDA's `scat_params.dat`.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let file = TextFile::read(path.as_ref())?;
        let sections = Sections::new(&file, &SECTIONS)?;
        if is_grid(&sections)? {
            return Ok(Self::grid(angles(sections.get("theta")?)?, angles(sections.get("phi")?)?));
        }
        Ok(Self::pairs(sections.top.list("pairs", count(&sections.top)?)?))
    }

    /// The numbers of thetas and of phis, if the directions are a grid.
    pub fn shape(&self) -> Option<[usize; 2]> {
        if let Arrangement::Grid(axes) = &self.0 { Some(axes.each_ref().map(Vec::len)) } else { None }
    }

    pub(crate) fn count(&self) -> usize {
        match &self.0 {
            Arrangement::Grid([thetas, phis]) => thetas.len().saturating_mul(phis.len()),
            Arrangement::Pairs(pairs) => pairs.len(),
        }
    }

    pub(crate) fn list(&self) -> Vec<[f64; 2]> {
        match &self.0 {
            Arrangement::Grid([thetas, phis]) => each_with_each(thetas, phis),
            Arrangement::Pairs(pairs) => pairs.clone(),
        }
    }

    pub(crate) fn check(&self) -> Result<()> {
        match &self.0 {
            Arrangement::Grid(axes) => axes.iter().try_for_each(|angles| check(angles)),
            Arrangement::Pairs(pairs) => check(pairs.as_flattened()),
        }
    }
}

impl Default for Directions {
    fn default() -> Self {
        Self::grid(range(0.0, 180.0, 91), range(0.0, 360.0, 61))
    }
}

impl Cones {
    /// Those at these thetas, with 32 steps in phi.
    pub fn new(thetas: impl Into<Vec<f64>>) -> Self {
        Self { thetas: thetas.into(), phi: Rule::azimuthal(5) }
    }

    /// Reads the sections `theta:` and `phi_integr:` of a file in the form of ADDA's `scat_params.dat`.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let file = TextFile::read(path.as_ref())?;
        let sections = Sections::new(&file, &SECTIONS)?;
        if !is_grid(&sections)? {
            return Err(sections.top.error("a mean over phi needs `global_type=grid`"));
        }
        Ok(Self {
            thetas: angles(sections.get("theta")?)?,
            phi: Rule::read(sections.get("phi_integr")?, false)?,
        })
    }

    pub(crate) fn check(&self) -> Result<()> {
        check(&self.thetas)
    }
}

impl Default for Cones {
    fn default() -> Self {
        Self::new(range(0.0, 180.0, 91))
    }
}

impl SolidAngle {
    /// The whole sphere, with 2^`theta_stages` intervals in the cosine of theta and 2^`phi_stages` in phi. Each number
    /// is from 1 to 10, and the default has 6 and 5.
    pub fn new(theta_stages: usize, phi_stages: usize) -> Result<Self> {
        ensure!(
            [theta_stages, phi_stages].iter().all(|stages| (1..=10).contains(stages)),
            "a rule has from 1 to 10 stages"
        );
        Ok(Self { theta: Rule::polar(theta_stages), phi: Rule::azimuthal(phi_stages) })
    }

    /// Reads a file in the form of ADDA's `alldir_params.dat`. Its whole rule is used, whatever its `eps`.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let file = TextFile::read(path.as_ref())?;
        let sections = Sections::new(&file, &SECTIONS[..2])?;
        Ok(Self {
            theta: Rule::read(sections.get("theta")?, true)?,
            phi: Rule::read(sections.get("phi")?, false)?,
        })
    }
}

impl Default for SolidAngle {
    fn default() -> Self {
        Self { theta: Rule::polar(6), phi: Rule::azimuthal(5) }
    }
}

pub(crate) fn each_with_each(thetas: &[f64], phis: &[f64]) -> Vec<[f64; 2]> {
    thetas.iter().flat_map(|&theta| phis.iter().map(move |&phi| [theta, phi])).collect()
}

fn check(angles: &[f64]) -> Result<()> {
    ensure!(!angles.is_empty(), "the list of scattering angles is empty");
    ensure!(angles.iter().all(|angle| angle.is_finite()), "the scattering angles must be finite");
    Ok(())
}

fn is_grid(sections: &Sections) -> Result<bool> {
    Ok(sections.top.choice("global_type", ["pairs", "grid"])? == 1)
}

fn count(section: &Section) -> Result<usize> {
    let is_count = |count: f64| count.fract() == 0.0 && (1.0..=MOST_ANGLES).contains(&count);
    Ok(section.number("N", is_count, "a whole number from 1 to 10000000")? as usize)
}

fn angles(section: &Section) -> Result<Vec<f64>> {
    if section.choice("type", ["values", "range"])? == 0 {
        return Ok(section.list::<1>("values", count(section)?)?.into_flattened());
    }
    let end = |key| section.number(key, |angle| angle.abs() <= 1e6, "a number");
    Ok(range(end("min")?, end("max")?, count(section)?))
}

/// Both ends are included, and a single point is in the middle.
fn range(min: f64, max: f64, count: usize) -> Vec<f64> {
    match count {
        1 => vec![(min + max) / 2.0],
        _ => (0..count).map(|step| min + (max - min) * step as f64 / (count - 1) as f64).collect(),
    }
}
