//! Factoring narrow panels and diagonal blocks on the device.

mod cholesky;
mod lu;

pub use lu::{NarrowLu, NarrowPanel};
