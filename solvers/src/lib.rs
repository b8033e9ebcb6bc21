//! The LU and Cholesky drivers. Internal to Tephrite: depend on `tephrite` instead.

#![forbid(unsafe_code)]

mod cholesky;
mod determinant;
mod inverse;
pub mod lapack;
mod look_ahead;
mod lu;
mod options;
mod owned;
mod progress;
mod route;
mod slabs;
mod update;

pub use cholesky::Cholesky;
pub use determinant::Determinant;
pub use lu::Lu;
pub use options::{CholeskyOptions, LuOptions, Panel};
pub use owned::OwnedMatrix;
pub use tephrite_host::PanelBackend;
