//! Borrowed matrices and vectors in host, pinned or device memory.

mod band;
mod batch;
mod foreign;
mod layout;
mod matrix_mut;
mod matrix_ref;
mod packed;
mod vector;

pub use band::BandRef;
pub use batch::{BatchMut, BatchRef};
pub(crate) use layout::Layout;
pub use matrix_mut::MatMut;
pub use matrix_ref::MatRef;
pub use packed::{PackedMut, PackedRef};
pub use vector::{VecMut, VecRef};
