//! The results.

use std::time::Duration;

use rayon::prelude::*;
use tephrite::{Complex64, Device};

use crate::far_field::mueller_of;
use crate::{Polarizability, Product, Solver, Voxels};

/// What [`solve`](crate::solve()) found. Lengths are in the wavelength's unit, and pairs are for light polarised along
/// X and along Y. What the options did not ask for is empty.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Scattering {
    /// The dipoles that stood for the particle.
    pub lattice: Lattice,
    /// Their cells and domains.
    pub voxels: Voxels,
    /// The prescription that was used.
    pub polarizability: Polarizability,
    /// The mean over both polarisations, and over the orientations.
    pub unpolarized: CrossSections,
    /// For each polarisation, unless orientations were averaged.
    pub polarized: Option<[CrossSections; 2]>,
    /// In the problem's [`Plane`](crate::Plane): to 180 degrees where its halves are alike, and else round the circle.
    pub mueller: Vec<Mueller>,
    /// In the same directions, unless orientations were averaged.
    pub amplitudes: Vec<Amplitudes>,
    /// In those of [`Options::directions`](crate::Options::directions).
    pub in_directions: Vec<Amplitudes>,
    /// On those of [`Options::cones`](crate::Options::cones).
    pub on_cones: Vec<ConeMean>,
    /// By the rule of [`Options::solid_angle`](crate::Options::solid_angle).
    pub scattered: Option<[Scattered; 2]>,
    /// The radiation forces.
    pub forces: Option<[Forces; 2]>,
    /// The field in the particle.
    pub internal_field: Option<InternalField>,
    /// Each dipole's moment, in the lattice's axes and Gaussian units.
    pub moments: Option<[Vec<[Complex64; 3]>; 2]>,
    /// The incident field at each dipole, in the lattice's axes.
    pub incident_field: Option<[Vec<[Complex64; 3]>; 2]>,
    /// Whether a quarter turn about the wave is taken to give X from Y, so that ADDA writes no files for X.
    pub is_symmetric: bool,
    /// The estimated relative error of the extinction in an average over orientations.
    pub averaging_error: Option<f64>,
    /// Whether the residual is within the tolerance. If not, the other results cannot be trusted.
    pub converged: bool,
    /// The largest relative residual of any incident wave, computed afresh from its solution.
    pub residual: f64,
    /// The solver that finished the work.
    pub solver: Solver,
    /// The precision in which the FFT solver did so, if it was that.
    pub product: Option<Product>,
    /// Where it did so, unless that was the host.
    pub device: Option<Device>,
    /// The number of incident waves that were solved for. It is 1 where symmetry gave X from Y.
    pub solutions: usize,
    /// The iterations for all of them together.
    pub iterations: usize,
    /// Where the time went.
    pub timings: Timings,
    /// Decisions that the user should know of, such as a change of solver.
    pub notes: Vec<String>,
}

impl Scattering {
    /// The dipoles' places from the centre of the box, in the lattice's axes.
    pub fn positions(&self) -> Vec<[f64; 3]> {
        let place = |cell| self.voxels.offset(cell).map(|offset| offset * self.lattice.spacing);
        self.voxels.list().par_iter().map(|voxel| place(voxel.cell)).collect()
    }
}

/// A particle as dipoles.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Lattice {
    /// The sides of the box, in cells.
    pub grid: [usize; 3],
    /// The number of occupied cells.
    pub dipoles: usize,
    /// The side of a cell.
    pub spacing: f64,
    /// The wavelength over the spacing.
    pub dipoles_per_wavelength: f64,
    /// The radius of the sphere with the dipoles' volume.
    pub equivalent_radius: f64,
}

/// Areas, and efficiencies: the areas over that of a circle of the equivalent radius.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct CrossSections {
    /// The cross section for extinction.
    pub c_ext: f64,
    /// The efficiency for extinction.
    pub q_ext: f64,
    /// The cross section for absorption.
    pub c_abs: f64,
    /// The efficiency for absorption.
    pub q_abs: f64,
}

/// Bohren and Huffman's scattering matrix at one angle.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Mueller {
    /// The scattering angle, in degrees.
    pub theta: f64,
    /// The rows. They are not normalised: `s[0][0]` over k squared is the cross section per steradian.
    pub s: [[f64; 4]; 4],
}

/// Bohren and Huffman's amplitude matrix in one direction. Its phase is that about the centre of the box.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Amplitudes {
    /// The scattering angle, in degrees.
    pub theta: f64,
    /// The angle of the scattering plane from X towards Y, in degrees.
    pub phi: f64,
    /// S1 to S4.
    pub s: [Complex64; 4],
}

impl Amplitudes {
    /// The rows of the Mueller matrix.
    pub fn mueller(&self) -> [[f64; 4]; 4] {
        mueller_of(self.s)
    }
}

/// Means over phi at one scattering angle.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ConeMean {
    /// The scattering angle, in degrees.
    pub theta: f64,
    /// Those of the Mueller matrix times 1, cos 2 phi, sin 2 phi, cos 4 phi and sin 4 phi.
    pub means: [[[f64; 4]; 4]; 5],
    /// The estimated relative error of each.
    pub errors: [f64; 5],
}

/// Integrals of the scattered light. Vectors have components along X, Y and the wave.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Scattered {
    /// The cross section for scattering.
    pub c_sca: f64,
    /// The efficiency for scattering.
    pub q_sca: f64,
    /// The cross section times `g`.
    pub c_sca_g: [f64; 3],
    /// The mean direction of the scattered light. Its last component is the asymmetry parameter.
    pub g: [f64; 3],
}

/// The radiation force as cross sections, which are 8 pi times forces. They have components along X, Y and the wave.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Forces {
    /// The push of the incident wave.
    pub c_ext_a: [f64; 3],
    /// The momentum that the scattered light carries off.
    pub c_sca_g: [f64; 3],
    /// Their difference: the cross section for radiation pressure.
    pub c_pr: [f64; 3],
    /// The efficiency for radiation pressure.
    pub q_pr: [f64; 3],
    /// The force on each dipole, in the lattice's axes.
    pub on_dipoles: Option<Vec<[f64; 3]>>,
}

/// The electric field in the particle, for an incident amplitude of 1, in the lattice's axes.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct InternalField {
    /// The dipoles' places, from the centre of the box.
    pub positions: Vec<[f64; 3]>,
    /// The field at each, for light polarised along X and along Y.
    pub fields: [Vec<[Complex64; 3]>; 2],
}

/// Wall-clock times. On a first run they include the compiling of kernels.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Timings {
    /// Assembling and factoring the matrix, or transforming Green's tensor.
    pub preparation: Duration,
    /// Solving for the incident waves, and checking the solutions.
    pub solution: Duration,
    /// The scattered field.
    pub far_field: Duration,
    /// The forces.
    pub forces: Duration,
}
