//! What is to be computed.

use std::f64::consts::TAU;

use tephrite::Complex64;

use crate::error::{ensure, ensure_positive};
use crate::{
    Beam, Formulation, Interaction, Orientation, Plane, Polarizability, Result, Shape, Size, Symmetry,
};

const MOST_THETA_STEPS: usize = 100_000;

/// A particle in a beam of light. The defaults are ADDA's.
///
/// Of the size, the grid and the dipoles per wavelength, at most two may be given.
#[derive(Clone, Debug)]
pub struct Problem {
    pub(crate) shape: Shape,
    /// By domain and axis.
    pub(crate) indices: Vec<[Complex64; 3]>,
    pub(crate) wavelength: f64,
    pub(crate) size: Option<Size>,
    pub(crate) cells_along_x: Option<usize>,
    pub(crate) cells_across: Option<[usize; 2]>,
    pub(crate) dipoles_per_wavelength: Option<f64>,
    pub(crate) corrects_volume: bool,
    pub(crate) subdivision: usize,
    pub(crate) polarizability: Polarizability,
    pub(crate) interaction: Interaction,
    pub(crate) orientation: Orientation,
    pub(crate) symmetry: Symmetry,
    pub(crate) theta_steps: Option<usize>,
    pub(crate) plane: Plane,
    pub(crate) formulation: Formulation,
    pub(crate) integration_limit: f64,
    pub(crate) integration_tolerance: f64,
    pub(crate) propagation: Option<[f64; 3]>,
    pub(crate) beam: Beam,
    pub(crate) beam_centre: [f64; 3],
}

impl Problem {
    /// The shape with a refractive index of 1.5, at a wavelength of 2 pi.
    pub fn new(shape: Shape) -> Self {
        Self {
            shape,
            indices: vec![[Complex64::new(1.5, 0.0); 3]],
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
            subdivision: 1,
            plane: Plane::default(),
            formulation: Formulation::default(),
            integration_limit: f64::INFINITY,
            integration_tolerance: 1.0,
            propagation: None,
            beam: Beam::default(),
            beam_centre: [0.0; 3],
        }
    }

    /// Another shape.
    #[must_use]
    pub fn shape(self, shape: Shape) -> Self {
        Self { shape, ..self }
    }

    /// The refractive indices: one for each domain, relative to the medium. A positive imaginary part absorbs.
    #[must_use]
    pub fn refractive_indices(self, indices: impl IntoIterator<Item = Complex64>) -> Self {
        self.anisotropic_indices(indices.into_iter().map(|index| [index; 3]))
    }

    /// The refractive indices of each domain along the lattice's x, y and z.
    #[must_use]
    pub fn anisotropic_indices(self, indices: impl IntoIterator<Item = [Complex64; 3]>) -> Self {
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

    /// Cuts each voxel into this many along each axis, as ADDA's `-jagged` does. The grid counts the uncut voxels.
    #[must_use]
    pub fn subdivision(self, subdivision: usize) -> Self {
        Self { subdivision, ..self }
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

    /// Limits [`Interaction::Integrated`] to dipoles that are at most this many cells apart.
    #[must_use]
    pub fn integration_limit(self, cells: f64) -> Self {
        Self { integration_limit: cells, ..self }
    }

    /// The relative error of [`Interaction::Integrated`], if that is to be below a hundredth of the solver's tolerance.
    #[must_use]
    pub fn integration_tolerance(self, integration_tolerance: f64) -> Self {
        Self { integration_tolerance, ..self }
    }

    /// How the results follow from the dipoles.
    #[must_use]
    pub fn formulation(self, formulation: Formulation) -> Self {
        Self { formulation, ..self }
    }

    /// The wave's direction in the laboratory, of any length. The default is z. The orientation must be fixed.
    #[must_use]
    pub fn propagation(self, direction: [f64; 3]) -> Self {
        Self { propagation: Some(direction), ..self }
    }

    /// The incident light. The default is a plane wave.
    #[must_use]
    pub fn beam(self, beam: Beam) -> Self {
        Self { beam, ..self }
    }

    /// The beam's focus, or the point where a plane wave has no phase, in the laboratory from the centre of the box.
    #[must_use]
    pub fn beam_centre(self, beam_centre: [f64; 3]) -> Self {
        Self { beam_centre, ..self }
    }

    /// Chooses the plane of [`Scattering::mueller`](crate::Scattering::mueller).
    #[must_use]
    pub fn plane(self, plane: Plane) -> Self {
        Self { plane, ..self }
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
        ensure_positive("the wavelength", self.wavelength)?;
        ensure!(!self.indices.is_empty(), "a refractive index is needed");
        for index in self.indices.as_flattened() {
            ensure!(index.norm() < 1e100, "the refractive index {index} is out of range");
            ensure!(
                index * index != Complex64::ONE,
                "a refractive index of 1 is the medium's: leave those voxels out, or give 1.00001"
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
        ensure!(self.subdivision > 0, "a voxel must be cut into 1 part or more");
        ensure!(self.integration_limit >= 0.0, "the limit of the integrated tensor must not be negative");
        ensure_positive("the tolerance of the integrated tensor", self.integration_tolerance)?;
        ensure!(
            self.polarizability != Polarizability::CorrectedLatticeDispersion
                || self.indices.iter().all(|&[x, y, z]| x == y && y == z),
            "the polarisability `cldr` is not defined for an anisotropic material"
        );
        let is_finite = |vector: [f64; 3]| vector.iter().all(|component| component.is_finite());
        ensure!(
            self.propagation.is_none_or(|direction| is_finite(direction) && direction != [0.0; 3]),
            "the wave's direction must be finite, and not zero"
        );
        ensure!(is_finite(self.beam_centre), "the beam's centre must be finite");
        Ok(())
    }

    /// The wave's, in the laboratory.
    pub(crate) fn direction(&self) -> [f64; 3] {
        self.propagation.unwrap_or([0.0, 0.0, 1.0])
    }

    /// The dipoles per wavelength that are asked for.
    pub(crate) fn resolution(&self) -> f64 {
        let largest = self.indices.as_flattened().iter().map(|index| index.norm()).fold(0.0, f64::max);
        self.dipoles_per_wavelength.unwrap_or(10.0 * largest)
    }

    /// The prescription that is used.
    pub(crate) fn prescription(&self) -> Polarizability {
        match (self.polarizability, &self.orientation) {
            (Polarizability::LatticeDispersion, Orientation::Average(_)) => {
                Polarizability::AveragedLatticeDispersion
            }
            (given, _) => given,
        }
    }
}
