//! The built-in shapes.

use std::f64::consts::PI;

use super::Voxels;
use crate::Result;
use crate::error::{ensure, ensure_positive};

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
    /// Any particle, voxel by voxel.
    Voxels(Voxels),
}

impl Shape {
    pub(crate) fn check(&self) -> Result<()> {
        if let Self::Coated { core, centre } = *self {
            ensure!(
                (0.0..=1.0).contains(&core),
                "the core's relative diameter must be from 0 to 1, not {core}"
            );
            let reach = squared_length(centre).sqrt() + core / 2.0;
            ensure!(reach <= 0.5 + 1e-12, "the core must lie inside the sphere");
        }
        self.extents().into_iter().try_for_each(|extent| ensure_positive("a shape's aspect ratio", extent))
    }

    pub(crate) fn extents(&self) -> [f64; 3] {
        match self {
            Self::Sphere | Self::Coated { .. } => [1.0; 3],
            &Self::Box { y, z } | &Self::Ellipsoid { y, z } => [1.0, y, z],
            &Self::Cylinder { height } => [1.0, 1.0, height],
            Self::Voxels(voxels) => voxels.grid().map(|side| side as f64 / voxels.grid()[0] as f64),
        }
    }

    pub(crate) fn volume(&self) -> f64 {
        let bounding: f64 = self.extents().iter().product();
        match self {
            Self::Sphere | Self::Coated { .. } | Self::Ellipsoid { .. } => bounding * PI / 6.0,
            Self::Box { .. } => bounding,
            Self::Cylinder { .. } => bounding * PI / 4.0,
            Self::Voxels(voxels) => voxels.count() as f64 / (voxels.grid()[0] as f64).powi(3),
        }
    }

    /// A close lower bound on the number of voxels, found without making them.
    pub(crate) fn fewest_voxels(&self, cells_along_x: usize) -> usize {
        if let Self::Voxels(voxels) = self {
            return voxels.count();
        }
        // The voxels cover a shape that is one cell smaller on every side, and half of one that is thinner than that.
        let cells = cells_along_x as f64;
        let shrunk: f64 =
            self.extents().iter().map(|extent| (cells - 2.0 / extent).max(cells / 2.0)).product();
        ((self.volume() * shrunk) as usize).max(1)
    }

    pub(crate) fn domains(&self) -> usize {
        match self {
            Self::Coated { .. } => 2,
            Self::Voxels(voxels) => voxels.domains(),
            _ => 1,
        }
    }

    /// Whether reversing x or y, as `axis` says, is known to leave the shape as it is.
    pub(crate) fn has_mirror(&self, axis: usize) -> bool {
        match self {
            Self::Coated { centre, .. } => centre[axis] == 0.0,
            Self::Voxels(_) => false,
            _ => true,
        }
    }

    /// Whether a quarter turn about z is known to.
    pub(crate) fn has_quarter_turn(&self) -> bool {
        self.has_mirror(0) && self.has_mirror(1) && self.extents()[1] == 1.0
    }

    pub(crate) fn voxels(&self, grid: [usize; 3]) -> Result<Voxels> {
        if let Self::Voxels(voxels) = self {
            return Ok(voxels.clone());
        }
        Voxels::fill(grid, self.domains(), |offset| self.domain_at(offset.map(|u| u / grid[0] as f64)))
    }

    fn domain_at(&self, point: [f64; 3]) -> Option<u32> {
        let ([x, y, z], [_, depth, height]) = (point, self.extents());
        let is_inside = match self {
            Self::Box { .. } => y.abs() <= depth / 2.0 && z.abs() <= height / 2.0,
            Self::Cylinder { .. } => x * x + y * y <= 0.25 && z.abs() <= height / 2.0,
            _ => squared_length([x, y / depth, z / height]) <= 0.25,
        };
        let is_core = matches!(*self, Self::Coated { core, centre: [cx, cy, cz] }
            if squared_length([x - cx, y - cy, z - cz]) <= core * core / 4.0);
        is_inside.then_some(is_core.into())
    }
}

fn squared_length([x, y, z]: [f64; 3]) -> f64 {
    x * x + y * y + z * z
}
