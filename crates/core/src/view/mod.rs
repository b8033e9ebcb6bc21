//! Borrowed matrices and vectors in host, pinned or device memory.

mod batch;
mod layout;
mod matrix_mut;
mod matrix_ref;
mod vector;

pub use batch::{BatchMut, BatchRef};
pub(crate) use layout::Layout;
pub use matrix_mut::MatMut;
pub use matrix_ref::MatRef;
pub use vector::{VecMut, VecRef};
