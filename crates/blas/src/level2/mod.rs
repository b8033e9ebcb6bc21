//! BLAS level 2: operations on a matrix and vectors.

mod grid;
mod matvec;
mod on_host;
mod products;
mod rank_update;
mod stored;
mod substitute;
mod triangular;
mod updates;

pub use products::*;
pub use triangular::*;
pub use updates::*;
