//! CPU panels, and the routines that serve when there is no device. Internal to Tephrite: depend on
//! `tephrite` instead.
//!
//! Views must be ready for the CPU and their shapes must fit, or the call panics. Any of them may be
//! column-major or row-major. Large jobs run in [`tephrite_core::threads::pool`], and small ones on the
//! calling thread.

mod band;
mod batches;
mod cholesky;
mod copy;
mod crew;
mod gemm;
mod kernels;
#[cfg(feature = "lapack")]
mod lapack;
mod ldl;
mod lu;
mod merge;
mod panel;
mod pivoted_qr;
mod product;
mod qr;
mod scratch;
mod secular;
mod swap;
mod tasks;
mod trsm;
mod vectorised;
mod wait;

pub use band::{BandKind, WIDEST_BAND, apply_chase, chase};
pub use batches::for_each_member;
pub use cholesky::potrf;
pub use crew::{run_aside, share_briefly};
pub use gemm::{gemm, gemm_in_short_sums, gemmt};
pub use ldl::{LdlPanel, PairInverse, Pivot, PivotKind, Pivoting};
pub use lu::getrf;
pub use merge::Merge;
pub use panel::{PanelTeam, with_panel_team};
pub use pivoted_qr::pivoted_column;
pub use qr::{euclidean_norm, geqrt, inner_products};
pub use secular::{Root, Secular};
pub use swap::swap_rows;
pub use tephrite_core::PanelBackend;
pub use trsm::trsm;

/// Gets the number of finished columns after each block of a factorization, which it may break off.
pub type Report<'a> = &'a (dyn Fn(usize) -> std::ops::ControlFlow<()> + Sync);

/// For a factorization that nobody watches.
pub const UNWATCHED: Report = &|_| std::ops::ControlFlow::Continue(());
