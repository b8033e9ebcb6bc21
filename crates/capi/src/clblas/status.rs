//! `clblasStatus`, which extends OpenCL's error codes.

use std::ffi::c_int;

use cl3::error_codes::{
    CL_INVALID_CONTEXT, CL_INVALID_DEVICE, CL_INVALID_OPERATION, CL_INVALID_VALUE, CL_OUT_OF_RESOURCES,
    error_text,
};
use tephrite::Error;

use crate::failure::{Failure, guarded};

/// Each of these is the status for A, and those for the next operands follow it.
pub const INVALID_OPERAND: c_int = -1022;
pub const INVALID_LEADING_DIMENSION: c_int = -1016;
pub const INSUFFICIENT_MEMORY: c_int = -1011;

pub const INVALID_DIMENSION: c_int = -1017;
pub const INVALID_INC_X: c_int = -1013;
pub const INVALID_INC_Y: c_int = -1012;

/// A failure with one of clBLAS's statuses.
pub struct Refusal(Failure);

pub type Result<T = ()> = std::result::Result<T, Refusal>;

impl Refusal {
    pub fn new(status: c_int, message: impl Into<String>) -> Self {
        Self(Failure::new(status, message))
    }

    pub fn invalid_value(message: impl Into<String>) -> Self {
        Self::new(CL_INVALID_VALUE, message)
    }
}

impl From<Refusal> for Failure {
    fn from(refusal: Refusal) -> Self {
        refusal.0
    }
}

/// An OpenCL call's error code.
impl From<c_int> for Refusal {
    fn from(code: c_int) -> Self {
        Self::new(code, format!("OpenCL reported {} ({code})", error_text(code)))
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        let status = match error {
            Error::Shape(_) => INVALID_DIMENSION,
            Error::InvalidArgument(_) => CL_INVALID_VALUE,
            Error::WrongMemory(_) => CL_INVALID_CONTEXT,
            Error::NoSuchDevice(_) | Error::Unsupported(_) => CL_INVALID_DEVICE,
            _ => CL_OUT_OF_RESOURCES,
        };
        Self::new(status, error.to_string())
    }
}

/// Runs the body of an exported function.
pub fn of(body: impl FnOnce() -> Result) -> c_int {
    guarded(CL_INVALID_OPERATION, body)
}
