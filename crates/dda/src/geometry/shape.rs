//! A particle's form, as a user names it.

use super::Voxels;
use super::solids::{SOLIDS, Solid};
use crate::error::{ensure, ensure_positive};
use crate::{Error, Result};

/// A particle's form. Lengths are in units of its extent along x.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Shape {
    /// A homogeneous sphere.
    Sphere,
    /// A rectangular block.
    Box {
        /// Its extent along y.
        y: f64,
        /// Its extent along z.
        z: f64,
    },
    /// An ellipsoid whose axes are the lattice's.
    Ellipsoid {
        /// Its extent along y.
        y: f64,
        /// Its extent along z.
        z: f64,
    },
    /// A circular cylinder about z.
    Cylinder {
        /// Its extent along z.
        height: f64,
    },
    /// A sphere of the first material around one of the second.
    Coated {
        /// The inner sphere's diameter.
        core: f64,
        /// The inner sphere's centre, from the outer one's.
        centre: [f64; 3],
    },
    /// Any of ADDA's shapes, from [`Shape::named`].
    #[non_exhaustive]
    Named {
        /// Its name in `-shape`.
        name: &'static str,
        /// The numbers that follow the name.
        parameters: Vec<f64>,
    },
    /// Any particle, voxel by voxel.
    Voxels(Voxels),
}

/// What voxels are made from.
pub(super) enum Body<'a> {
    Solid(Solid),
    Voxels(&'a Voxels),
}

impl Shape {
    /// One of [`forms`](Self::forms), as in ADDA's `-shape`: `Shape::named("prism", &[6.0, 1.0])`.
    pub fn named(name: &str, parameters: &[f64]) -> Result<Self> {
        let name = Self::forms().map(|(name, _)| name).find(|known| *known == name).ok_or_else(|| {
            let names: Vec<_> = Self::forms().map(|(name, _)| name).collect();
            Error::InvalidArgument(format!("{name:?} is no shape; the shapes are {}", names.join(", ")))
        })?;
        solid(name, parameters).map(|_| Self::Named { name, parameters: parameters.to_vec() })
    }

    /// The name of each built-in shape, with those of its parameters.
    pub fn forms() -> impl Iterator<Item = (&'static str, &'static str)> {
        SOLIDS.iter().map(|&(name, parameters, _)| (name, parameters))
    }

    /// The number of refractive indices that the shape takes.
    pub fn domains(&self) -> Result<usize> {
        Ok(match self.body()? {
            Body::Solid(solid) => solid.domains,
            Body::Voxels(voxels) => voxels.domains(),
        })
    }

    pub(super) fn body(&self) -> Result<Body<'_>> {
        Ok(Body::Solid(match *self {
            Self::Sphere => solid("sphere", &[]),
            Self::Box { y, z } => solid("box", &[y, z]),
            Self::Ellipsoid { y, z } => solid("ellipsoid", &[y, z]),
            Self::Cylinder { height } => solid("cylinder", &[height]),
            Self::Coated { core, centre: [x, y, z] } => solid("coated", &[core, x, y, z]),
            Self::Named { name, ref parameters } => solid(name, parameters),
            Self::Voxels(ref voxels) => return Ok(Body::Voxels(voxels)),
        }?))
    }
}

fn solid(name: &str, parameters: &[f64]) -> Result<Solid> {
    let (_, usage, make) = SOLIDS.iter().find(|row| row.0 == name).expect("names come from the table");
    ensure!(parameters.iter().all(|number| number.is_finite()), "a shape's parameters must be finite");
    let solid = make(parameters).unwrap_or_else(|| {
        let usage = if usage.is_empty() { "no parameters" } else { usage };
        Err(Error::InvalidArgument(format!("the shape {name} takes {usage}, not {parameters:?}")))
    })?;
    solid.extents.into_iter().try_for_each(|extent| ensure_positive("a shape's aspect ratio", extent))?;
    Ok(solid)
}
