//! clBLAS's enumerations, and the other parameters that are passed by value.

use std::ffi::c_int;

use cl3::types::cl_mem;
use tephrite::{Complex32, Complex64, Diagonal, Op, Side, Triangle};

use super::status::{Refusal, Result};
pub use crate::order::Order;

/// Where a triangle of `A` lies in `op(A)`.
pub fn triangle_after(op: Op, triangle: Triangle) -> Triangle {
    if op == Op::None { triangle } else { triangle.transposed() }
}

/// What a parameter of an exported function means.
pub trait Parameter: Sized {
    type InC;

    fn decode(value: Self::InC) -> Result<Self>;
}

macro_rules! enumerations {
    ($($name:literal $type:ty = $values:expr;)*) => {$(
        impl Parameter for $type {
            type InC = c_int;

            fn decode(value: c_int) -> Result<Self> {
                let unknown = || Refusal::invalid_value(format!("{value} is not a {}", $name));
                $values.get(value as usize).copied().ok_or_else(unknown)
            }
        }
    )*};
}

enumerations! {
    "clblasOrder" Order = [Order::RowMajor, Order::ColumnMajor];
    "clblasTranspose" Op = [Op::None, Op::Transpose, Op::Adjoint];
    "clblasUplo" Triangle = [Triangle::Upper, Triangle::Lower];
    "clblasDiag" Diagonal = [Diagonal::Unit, Diagonal::NonUnit];
    "clblasSide" Side = [Side::Left, Side::Right];
}

macro_rules! plain {
    ($($type:ty),*) => {$(
        impl Parameter for $type {
            type InC = Self;

            fn decode(value: Self) -> Result<Self> {
                Ok(value)
            }
        }
    )*};
}

// `cl_float2` and `cl_double2` are passed in the same registers as a structure of the two parts.
plain!(usize, f32, f64, Complex32, Complex64, cl_mem);
