//! Particles as voxels on a cubic lattice.

mod file;
mod heading;
mod shape;
mod voxels;

pub use shape::Shape;
pub use voxels::Voxels;
pub(crate) use voxels::{LONGEST_SIDE, Voxel};
