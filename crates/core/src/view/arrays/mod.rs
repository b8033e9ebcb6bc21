//! Views of other crates' matrices.
//!
//! A feature names one version of its crate for good. A later version gets a feature of its own, such as
//! `ndarray-0_18`, and the same conversions for its types.

#[cfg(feature = "faer")]
mod faer;
#[cfg(feature = "nalgebra")]
mod nalgebra;
#[cfg(feature = "ndarray")]
mod ndarray;
