//! Light scattering by the discrete dipole approximation, in ADDA's conventions.
//!
//! ```
//! use tephrite::{Complex64, Context};
//! use tephrite_dda::{Options, Problem, Shape, Size};
//!
//! let droplet = Problem::new(Shape::Sphere)
//!     .size(Size::EquivalentRadius(0.1))
//!     .wavelength(0.532)
//!     .refractive_indices([Complex64::new(1.33, 0.0)])
//!     .grid(6);
//! let light = tephrite_dda::solve(&Context::auto()?, &droplet, &Options::default())?;
//! assert!(light.converged);
//! println!("Qext = {}", light.unpolarized.q_ext);
//! # Ok::<(), tephrite_dda::Error>(())
//! ```
//!
//! The crate uses only the public API of `tephrite`, with OpenCL kernels of its own.

mod angles;
mod averaged;
mod averaging;
mod beam;
mod choices;
mod dense;
mod error;
mod far_field;
mod fft;
mod forces;
mod forecast;
mod geometry;
mod green;
mod options;
mod orientation;
mod oriented;
mod parameters;
mod plan;
mod polarizability;
mod problem;
mod quadrature;
mod scattering;
mod solve;
mod solver;
mod survey;
mod symmetry;
mod system;
mod text;
mod work;

pub use angles::{Cones, Directions, SolidAngle};
pub use averaging::Averaging;
pub use beam::Beam;
pub use choices::{Formulation, Iteration, Plane, Product, Size, Solver, Symmetry};
pub use error::{Error, Result};
pub use forecast::{Forecast, forecast};
pub use geometry::{Shape, Voxels};
pub use green::Interaction;
pub use options::{Event, Options};
pub use orientation::Orientation;
pub use polarizability::Polarizability;
pub use problem::Problem;
pub use scattering::{
    Amplitudes, ConeMean, CrossSections, Forces, InternalField, Lattice, Mueller, Scattered, Scattering,
    Timings,
};
pub use solve::{solve, spectrum};
