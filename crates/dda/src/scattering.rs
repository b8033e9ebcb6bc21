//! The results.

use std::time::Duration;

use tephrite::{Complex64, Device};

use crate::{Polarizability, Solver};

/// What [`solve`](crate::solve()) found. Lengths are in the wavelength's unit.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Scattering {
    /// The dipoles that stood for the particle.
    pub lattice: Lattice,
    /// The prescription that was used.
    pub polarizability: Polarizability,
    /// The mean over both polarisations, and over the orientations.
    pub unpolarized: CrossSections,
    /// For light polarised along the laboratory's X and Y, unless orientations were averaged.
    pub polarized: Option<[CrossSections; 2]>,
    /// In the laboratory's YZ plane: to 180 degrees where its halves are alike, and else round the circle.
    pub mueller: Vec<Mueller>,
    /// Present if the options asked for it.
    pub internal_field: Option<InternalField>,
    /// Whether the residual is within the tolerance. If not, the other results cannot be trusted.
    pub converged: bool,
    /// The largest relative residual of any incident wave, computed afresh from its solution.
    pub residual: f64,
    /// The solver that finished the work.
    pub solver: Solver,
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
}
