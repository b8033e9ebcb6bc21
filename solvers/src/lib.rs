//! The LU, Cholesky and QR drivers. Internal to Tephrite: depend on `tephrite` instead.

#![forbid(unsafe_code)]

pub mod batched;
mod checks;
mod cholesky;
mod column_sums;
mod determinant;
mod factorization;
mod factors;
mod host_matrix;
mod inverse;
pub mod lapack;
mod look_ahead;
mod lu;
mod mixed;
mod options;
mod owned;
mod progress;
mod qr;
mod route;
mod slabs;
mod system;
mod trust;
mod update;

pub use cholesky::Cholesky;
pub use determinant::Determinant;
pub use lu::Lu;
pub use mixed::{Fallback, MixedReport, MixedRoute, MixedSolver};
pub use options::{CholeskyOptions, LuOptions, Panel};
pub use owned::OwnedMatrix;
pub use qr::{Qr, QrOptions};
pub use tephrite_host::PanelBackend;
pub use trust::drivers::Diagnosis;
pub use trust::refine::ErrorBounds;
pub use trust::scaling::Scaling;
