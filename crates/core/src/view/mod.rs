//! Borrowed matrices and vectors in host, pinned or device memory.

mod arrays;
mod band;
mod batch;
mod foreign;
mod layout;
mod matrix_mut;
mod matrix_ref;
mod packed;
mod vector;

pub use band::{BandInternals, BandRef};
pub use batch::{BatchInternals, BatchMut, BatchRef};
pub use foreign::{ForeignMut, ForeignRef};
pub(crate) use layout::Layout;
pub use matrix_mut::MatMut;
pub use matrix_ref::{MatRef, MatrixInternals};
pub use packed::{PackedInternals, PackedMut, PackedMutInternals, PackedRef};
pub use vector::{VecMut, VecRef, VectorInternals};
