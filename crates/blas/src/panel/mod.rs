//! Factoring narrow panels and diagonal blocks on the device.

mod cholesky;
mod lu;
mod qr;

pub use lu::{NarrowLu, NarrowPanel};
pub use qr::NarrowQr;
