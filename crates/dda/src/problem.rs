//! What is to be computed.

use std::f64::consts::{PI, TAU};

use tephrite::Complex64;

use crate::error::{ensure, ensure_positive};
use crate::geometry::LONGEST_SIDE;
use crate::{Interaction, Orientation, Polarizability, Result, Shape};

const DEFAULT_GRID: f64 = 16.0;
const MOST_THETA_STEPS: usize = 100_000;

/// A particle's size, in the wavelength's unit.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Size {
    /// Its extent along x: ADDA's `-size`.
    Extent(f64),
    /// The radius of the sphere of the same volume: `-eq_rad`.
    EquivalentRadius(f64),
}

/// Whether a symmetry about the wave's direction may spare a solution, and half of the scattering plane.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Symmetry {
    /// Where a built-in shape has it.
    #[default]
    Auto,
    /// Never.
    Ignore,
    /// Always. It is an error unless the wave runs along z, and a quarter turn about z leaves the voxels as they are.
    Require,
}

/// A particle in a plane wave. The defaults are ADDA's.
///
/// Of the size, the grid and the dipoles per wavelength, at most two may be given.
#[derive(Clone, Debug)]
pub struct Problem {
    pub(crate) shape: Shape,
    pub(crate) indices: Vec<Complex64>,
    pub(crate) wavelength: f64,
    size: Option<Size>,
    cells_along_x: Option<usize>,
    cells_across: Option<[usize; 2]>,
    dipoles_per_wavelength: Option<f64>,
    corrects_volume: bool,
    pub(crate) polarizability: Polarizability,
    pub(crate) interaction: Interaction,
    pub(crate) orientation: Orientation,
    pub(crate) symmetry: Symmetry,
    pub(crate) theta_steps: Option<usize>,
}

impl Problem {
    /// The shape with a refractive index of 1.5, at a wavelength of 2 pi.
    pub fn new(shape: Shape) -> Self {
        Self {
            shape,
            indices: vec![Complex64::new(1.5, 0.0)],
            wavelength: TAU,
            size: None,
            cells_along_x: None,
            cells_across: None,
            dipoles_per_wavelength: None,
            corrects_volume: true,
            polarizability: Polarizability::default(),
            interaction: Interaction::default(),
            orientation: Orientation::Fixed([0.0; 3]),
            symmetry: Symmetry::default(),
            theta_steps: None,
        }
    }

    /// The refractive indices: one for each domain, relative to the medium. A positive imaginary part absorbs.
    #[must_use]
    pub fn refractive_indices(self, indices: impl IntoIterator<Item = Complex64>) -> Self {
        Self { indices: indices.into_iter().collect(), ..self }
    }

    /// The wavelength in the medium, in any unit.
    #[must_use]
    pub fn wavelength(self, wavelength: f64) -> Self {
        Self { wavelength, ..self }
    }

    /// The particle's size. Without it, that follows from the grid and the dipoles per wavelength.
    #[must_use]
    pub fn size(self, size: Size) -> Self {
        Self { size: Some(size), ..self }
    }

    /// The number of cells along x. The default is 16, or more where the size calls for it.
    #[must_use]
    pub fn grid(self, cells: usize) -> Self {
        Self { cells_along_x: Some(cells), cells_across: None, ..self }
    }

    /// The numbers of cells along x, y and z, in a box that may be wider and taller than the shape.
    #[must_use]
    pub fn grid_box(self, [x, y, z]: [usize; 3]) -> Self {
        Self { cells_along_x: Some(x), cells_across: Some([y, z]), ..self }
    }

    /// The resolution. The default is 10 times the largest modulus of the refractive indices.
    #[must_use]
    pub fn dipoles_per_wavelength(self, count: f64) -> Self {
        Self { dipoles_per_wavelength: Some(count), ..self }
    }

    /// Whether the voxels are scaled to have the volume of a shape whose size is given, as they are by default.
    #[must_use]
    pub fn volume_correction(self, corrects_volume: bool) -> Self {
        Self { corrects_volume, ..self }
    }

    /// The prescription for the polarisability. The default is the lattice dispersion relation.
    #[must_use]
    pub fn polarizability(self, polarizability: Polarizability) -> Self {
        Self { polarizability, ..self }
    }

    /// How dipoles interact. The default is as points.
    #[must_use]
    pub fn interaction(self, interaction: Interaction) -> Self {
        Self { interaction, ..self }
    }

    /// How the particle is turned. By default the wave runs along the lattice's z.
    #[must_use]
    pub fn orientation(self, orientation: Orientation) -> Self {
        Self { orientation, ..self }
    }

    /// Chooses whether a symmetry is used.
    #[must_use]
    pub fn symmetry(self, symmetry: Symmetry) -> Self {
        Self { symmetry, ..self }
    }

    /// The steps of the scattering angle from 0 to 180 degrees. The default is 90 to 720, rising with the grid.
    #[must_use]
    pub fn theta_steps(self, steps: usize) -> Self {
        Self { theta_steps: Some(steps), ..self }
    }

    pub(crate) fn check(&self) -> Result<()> {
        self.shape.check()?;
        ensure_positive("the wavelength", self.wavelength)?;
        let (needed, given) = (self.shape.domains(), self.indices.len());
        ensure!(
            given >= needed,
            "the shape needs {needed} refractive indices, one for each domain, but has {given}"
        );
        for index in &self.indices {
            ensure!(index.norm() < 1e100, "the refractive index {index} is out of range");
            ensure!(
                index * index != Complex64::ONE,
                "a refractive index of 1 is the medium's: leave those voxels out"
            );
        }
        if let Some(Size::Extent(size) | Size::EquivalentRadius(size)) = self.size {
            ensure_positive("the size", size)?;
        }
        ensure_positive("the number of dipoles per wavelength", self.resolution())?;
        let has_grid = self.cells_along_x.is_some() || matches!(self.shape, Shape::Voxels(_));
        ensure!(
            !(has_grid && self.size.is_some() && self.dipoles_per_wavelength.is_some()),
            "a size, the dipoles per wavelength and a grid (or a geometry file) cannot all be given"
        );
        if let Orientation::Fixed(angles) = self.orientation {
            ensure!(angles.iter().all(|angle| angle.is_finite()), "the Euler angles must be finite");
        }
        ensure!(
            self.theta_steps.is_none_or(|steps| (1..=MOST_THETA_STEPS).contains(&steps)),
            "the scattering angle takes from 1 to {MOST_THETA_STEPS} steps"
        );
        Ok(())
    }

    /// The sides of the box of voxels.
    pub(crate) fn sides(&self) -> Result<[usize; 3]> {
        if let Shape::Voxels(voxels) = &self.shape {
            let [x, y, z] = voxels.grid();
            let given = self.given_grid([x, y, z]);
            ensure!(
                given[0] >= x && given[1] >= y && given[2] >= z,
                "the voxels need a grid of at least {x} x {y} x {z}"
            );
            ensure!(
                given[0] == x || !matches!(self.size, Some(Size::Extent(_))),
                "the size could span the voxels' {x} cells along x or the grid's {}: leave out the grid",
                given[0]
            );
            return Ok([x, y, z]);
        }
        let resolved = |extent: f64| (extent * self.resolution() / self.wavelength).ceil();
        let along_x = match (self.cells_along_x, self.extent()) {
            (Some(cells), _) => cells as f64,
            (None, None) => DEFAULT_GRID,
            (None, Some(extent)) if self.dipoles_per_wavelength.is_some() => resolved(extent),
            (None, Some(extent)) => resolved(extent).max(DEFAULT_GRID),
        };
        let [x, least_y, least_z] = self.shape.extents().map(|extent| (extent * along_x).round() as usize);
        let [y, z] = self.cells_across.unwrap_or([least_y, least_z]);
        ensure!(
            y >= least_y && z >= least_z,
            "the shape needs a grid of at least {x} x {least_y} x {least_z}"
        );
        ensure!(
            [x, y, z].iter().all(|side| (1..=LONGEST_SIDE).contains(side)),
            "the grid would be {x} x {y} x {z}, but each side must be from 1 to {LONGEST_SIDE}"
        );
        Ok([x, y, z])
    }

    /// The sides that were asked for, and `others` for the rest.
    pub(crate) fn given_grid(&self, others: [usize; 3]) -> [usize; 3] {
        let [y, z] = self.cells_across.unwrap_or([others[1], others[2]]);
        [self.cells_along_x.unwrap_or(others[0]), y, z]
    }

    /// The distance between neighbouring dipoles.
    pub(crate) fn spacing(&self, cells_along_x: usize, dipoles: usize) -> f64 {
        match self.extent() {
            None => self.wavelength / self.resolution(),
            Some(extent) if self.corrects_volume => extent * (self.shape.volume() / dipoles as f64).cbrt(),
            Some(extent) => extent / cells_along_x as f64,
        }
    }

    fn extent(&self) -> Option<f64> {
        self.size.map(|size| match size {
            Size::Extent(extent) => extent,
            Size::EquivalentRadius(radius) => radius * (4.0 * PI / (3.0 * self.shape.volume())).cbrt(),
        })
    }

    fn resolution(&self) -> f64 {
        let largest = self.indices.iter().map(|index| index.norm()).fold(0.0, f64::max);
        self.dipoles_per_wavelength.unwrap_or(10.0 * largest)
    }
}
