//! Particles as voxels on a cubic lattice.

mod file;
mod grid;
mod heading;
mod revolution;
mod shape;
mod solids;
mod voxels;

pub(crate) use grid::Grid;
pub use shape::Shape;
pub use voxels::Voxels;
