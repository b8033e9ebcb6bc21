//! Factoring narrow panels and diagonal blocks on the device.

mod cholesky;
mod ldl;
mod lu;
mod pivoted_qr;
mod qr;

pub use ldl::DeviceLdl;
pub(crate) use ldl::hermitian_flag;
pub use lu::{NarrowLu, NarrowPanel};
pub use pivoted_qr::PivotedColumns;
pub use qr::NarrowQr;
