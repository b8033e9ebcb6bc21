//! BLAS level 1: operations on vectors.

mod map;
mod reduce;
mod reductions;
mod rotations;
mod updates;

pub use reductions::*;
pub use rotations::*;
pub use updates::*;
