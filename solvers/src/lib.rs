//! The LU, Cholesky, LDL, QR, eigenvalue and SVD drivers, and the solver that chooses among them. Internal to Tephrite: depend on `tephrite`
//! instead.

#![forbid(unsafe_code)]

pub mod batched;
mod checks;
mod cholesky;
mod determinant;
mod eigen;
mod elimination;
mod factorization;
mod factors;
mod fit;
mod flushing;
mod host_matrix;
mod inverse;
pub mod lapack;
mod ldl;
mod look_ahead;
mod lu;
mod mixed;
mod owned;
mod progress;
mod qr;
mod range;
pub mod residual;
mod site;
mod slabs;
mod solve;
mod spectral;
mod substitution;
mod survey;
mod svd;
mod system;
mod triangular;
mod trust;

pub use cholesky::Cholesky;
pub use determinant::Determinant;
pub use eigen::{Eigen, Pencil, Wanted};
pub use factorization::{Factorization, Magnitude};
pub use ldl::lapack::LdlOutcome;
pub use ldl::{Inertia, Ldl};
pub use lu::Lu;
pub use mixed::{Fallback, MixedReport, MixedRoute, MixedSolver};
pub use owned::{Operand, OwnedMatrix};
pub use qr::Qr;
pub use solve::{
    Doubt, Effort, Method, RankRule, Report, SolveOptions, Structure, determinant, ensure_hermitian,
    host_bytes_of, host_bytes_of_factors, invert, invert_into, solve, solve_into,
};
pub use svd::{SingularVectors, Svd};
pub use trust::drivers::Diagnosis;
pub use trust::refine::ErrorBounds;
pub use trust::scaling::Scaling;
