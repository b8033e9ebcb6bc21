//! The box of cells, and their size, by ADDA's rules.

use std::f64::consts::PI;

use rayon::prelude::*;

use super::Voxels;
use super::shape::Body;
use super::voxels::{LONGEST_SIDE, Voxel};
use crate::error::ensure;
use crate::orientation::{Vector, combine};
use crate::symmetry::Symmetries;
use crate::{Error, Lattice, Problem, Result, Size};

const DEFAULT_CELLS: f64 = 16.0;

/// A step that is well above rounding, and along no surface.
const NUDGE: Vector = [1.0e-11, 1.37e-11, 1.93e-11];

pub(crate) struct Grid<'a> {
    problem: &'a Problem,
    body: Body<'a>,
    /// The sides before the voxels are subdivided.
    pub coarse: [usize; 3],
    pub sides: [usize; 3],
}

impl<'a> Grid<'a> {
    pub fn new(problem: &'a Problem) -> Result<Self> {
        let mut grid = Self { problem, body: problem.shape.body()?, coarse: [0; 3], sides: [0; 3] };
        grid.coarse = match grid.body {
            Body::Voxels(voxels) => grid.around_voxels(voxels.grid())?,
            Body::Solid(_) => grid.around_solid()?,
        };
        grid.sides = grid.coarse.map(|side| side.saturating_mul(problem.subdivision));
        let [x, y, z] = grid.sides;
        ensure!(
            grid.sides.iter().all(|side| (1..=LONGEST_SIDE).contains(side)),
            "the grid would be {x} x {y} x {z}, but each side must be from 1 to {LONGEST_SIDE}"
        );
        Ok(grid)
    }

    fn around_voxels(&self, [x, y, z]: [usize; 3]) -> Result<[usize; 3]> {
        let given = self.given([x, y, z]);
        ensure!(
            given[0] >= x && given[1] >= y && given[2] >= z,
            "the voxels need a grid of at least {x} x {y} x {z}"
        );
        ensure!(
            given[0] == x || !matches!(self.problem.size, Some(Size::Extent(_))),
            "the size could span the voxels' {x} cells along x or the grid's {}: leave out the grid",
            given[0]
        );
        Ok([x, y, z])
    }

    fn around_solid(&self) -> Result<[usize; 3]> {
        let Problem { cells_along_x, size, dipoles_per_wavelength, wavelength, subdivision, .. } =
            *self.problem;
        let along_x = match (cells_along_x, size) {
            (Some(cells), _) => cells as f64,
            (None, None) => DEFAULT_CELLS,
            (None, Some(size)) => {
                let cause = "this shape has no formula for its volume, so an equivalent radius needs a grid";
                let extent = extent(size, self.volume()).ok_or(Error::InvalidArgument(cause.into()))?;
                let resolved = (extent * self.problem.resolution() / wavelength / subdivision as f64).ceil();
                if dipoles_per_wavelength.is_some() { resolved } else { resolved.max(DEFAULT_CELLS) }
            }
        };
        let least @ [x, least_y, least_z] = self.unpadded(along_x);
        let [_, y, z] = self.given(least);
        ensure!(
            y >= least_y && z >= least_z,
            "the shape needs a grid of at least {x} x {least_y} x {least_z}"
        );
        Ok([x, y, z])
    }

    fn unpadded(&self, along_x: f64) -> [usize; 3] {
        match &self.body {
            Body::Solid(solid) => {
                [1.0, solid.extents[0], solid.extents[1]].map(|extent| (extent * along_x).round() as usize)
            }
            Body::Voxels(voxels) => voxels.grid(),
        }
    }

    /// The sides that were asked for, and `others` for the rest.
    pub fn given(&self, others: [usize; 3]) -> [usize; 3] {
        let [y, z] = self.problem.cells_across.unwrap_or([others[1], others[2]]);
        [self.problem.cells_along_x.unwrap_or(others[0]), y, z]
    }

    pub fn depends_on_the_indices(&self) -> bool {
        let Problem { size, cells_along_x, dipoles_per_wavelength, .. } = self.problem;
        let is_solid = matches!(self.body, Body::Solid(_));
        is_solid && size.is_some() && cells_along_x.is_none() && dipoles_per_wavelength.is_none()
    }

    pub fn cells(&self) -> usize {
        self.sides.into_iter().fold(1, usize::saturating_mul)
    }

    pub fn domains(&self) -> usize {
        match &self.body {
            Body::Solid(solid) => solid.domains,
            Body::Voxels(voxels) => voxels.domains(),
        }
    }

    /// Those that the shape is known to have.
    pub fn symmetries(&self) -> Symmetries {
        let Body::Solid(solid) = &self.body else { return Symmetries::NONE };
        let [x, y, _] = solid.mirrors;
        let unpadded = self.unpadded(self.coarse[0] as f64);
        Symmetries {
            // ADDA does not trust a mirror across an odd number of added layers.
            mirrors: [0, 1, 2]
                .map(|axis| solid.mirrors[axis] && (self.coarse[axis] - unpadded[axis]).is_multiple_of(2)),
            quarter_turn: x && y && solid.extents[0] == 1.0 && solid.is_alike_along_x_and_y,
        }
    }

    /// A close lower bound on the number of voxels, found without making them.
    pub fn fewest_voxels(&self) -> usize {
        let cells = self.coarse[0] as f64;
        let coarse = match &self.body {
            Body::Voxels(voxels) => voxels.count() as f64,
            Body::Solid(solid) => {
                // The voxels cover a shape that is one cell smaller on every side, and half of a thinner one.
                let [a, b] = solid.extents;
                let shrunk = [1.0, a, b].map(|extent| (cells - 2.0 / extent).max(cells / 2.0));
                solid.volume.unwrap_or(a * b / 4.0) * shrunk.iter().product::<f64>()
            }
        };
        (coarse.max(1.0) * (self.problem.subdivision as f64).powi(3)) as usize
    }

    pub fn voxels(&self) -> Result<Voxels> {
        // The list, and its copy while it is gathered.
        tephrite_io::ensure_memory(48 * self.fewest_voxels() as u128)
            .map_err(|error| Error::TooLarge(format!("the voxels do not fit: {error}")))?;
        let voxels = match &self.body {
            &Body::Voxels(voxels) => voxels.clone(),
            Body::Solid(solid) => Voxels::fill(self.coarse, solid.domains, |offset| {
                (solid.domain_at)(offset.map(|cells| cells / self.coarse[0] as f64))
            })?,
        };
        Ok(voxels.subdivided(self.problem.subdivision))
    }

    /// The uncut voxels whose centres lie on a surface.
    pub fn ties(&self, voxels: &Voxels) -> usize {
        let Body::Solid(solid) = &self.body else { return 0 };
        let parts = self.problem.subdivision as u32;
        let is_tie = |voxel: &&Voxel| {
            let centre = voxels
                .offset(voxel.cell)
                .map(|cells| (cells + f64::from(parts - 1) / 2.0) / self.sides[0] as f64);
            let leaves = |sign| (solid.domain_at)(combine(1.0, centre, sign, NUDGE)) != Some(voxel.domain);
            voxel.cell.iter().all(|cell| cell % parts == 0) && (leaves(1.0) || leaves(-1.0))
        };
        voxels.list().par_iter().filter(is_tie).count()
    }

    pub fn lattice(&self, dipoles: usize) -> Lattice {
        let (problem, count) = (self.problem, dipoles as f64);
        let spacing = match (problem.size, self.volume()) {
            (None, _) => problem.wavelength / problem.resolution(),
            (Some(size), volume) => {
                match (size, extent(size, volume), volume.filter(|_| problem.corrects_volume)) {
                    (_, Some(extent), Some(volume)) => extent * (volume / count).cbrt(),
                    (_, Some(extent), None) => extent / self.sides[0] as f64,
                    (Size::EquivalentRadius(radius) | Size::Extent(radius), None, _) => {
                        radius * (4.0 * PI / (3.0 * count)).cbrt()
                    }
                }
            }
        };
        Lattice {
            grid: self.sides,
            dipoles,
            spacing,
            dipoles_per_wavelength: problem.wavelength / spacing,
            equivalent_radius: spacing * (3.0 * count / (4.0 * PI)).cbrt(),
        }
    }

    fn volume(&self) -> Option<f64> {
        if let Body::Solid(solid) = &self.body { solid.volume } else { None }
    }
}

/// Along x, if it can be known before the voxels are counted.
fn extent(size: Size, volume: Option<f64>) -> Option<f64> {
    match size {
        Size::Extent(extent) => Some(extent),
        Size::EquivalentRadius(radius) => Some(radius * (4.0 * PI / (3.0 * volume?)).cbrt()),
    }
}
