//! BLAS level 1: operations on vectors.

mod map;
pub(crate) mod on_host;
mod reduce;
mod reductions;
mod rotations;
mod shared_copy;
mod updates;

pub(crate) use map::{Map, scale_beside};
pub use reductions::*;
pub use rotations::*;
pub use shared_copy::threads_for_copy;
pub use updates::*;
