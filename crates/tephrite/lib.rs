//! Hybrid CPU+GPU dense solvers and BLAS on OpenCL.

pub use tephrite_core::{
    Complex32, Complex64, Diagonal, Element, Error, MatMut, MatRef, Matrix, Op, Precision, Real, Result,
    Scalar, Side, Triangle,
};
