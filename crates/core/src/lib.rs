//! Scalars, views, errors and the device layer. Internal to Tephrite: depend on `tephrite` instead.

mod error;
mod flags;
mod matrix;
mod memory;
mod scalar;
pub mod threads;
mod view;

pub use error::{Error, Result};
pub use flags::{Diagonal, Op, Side, Triangle};
pub use matrix::Matrix;
pub use num_complex::{Complex32, Complex64};
pub use scalar::{Element, Precision, Real, Scalar};
pub use view::{MatMut, MatRef};
