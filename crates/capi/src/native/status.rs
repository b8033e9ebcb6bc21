//! `tephrite_status`.

use std::ffi::c_int;

use tephrite::{Error, Result};

use crate::failure::{Failure, guarded};

enum Status {
    InvalidArgument = 1,
    Singular,
    NotPositiveDefinite,
    OutOfMemory,
    NoDevice,
    Unsupported,
    DeviceFailure,
    Cancelled,
    PartlyOverwritten,
    InternalError,
    RankDeficient,
    IllConditioned,
    Overflow,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let (status, info) = match error {
            Error::Shape(_) | Error::InvalidArgument(_) | Error::WrongMemory(_) | Error::NotFinite => {
                (Status::InvalidArgument, 0)
            }
            Error::Singular { column, .. } => (Status::Singular, column + 1),
            Error::NotPositiveDefinite { column, .. } => (Status::NotPositiveDefinite, column + 1),
            Error::RankDeficient { index, .. } => (Status::RankDeficient, index + 1),
            Error::OutOfMemory { .. } => (Status::OutOfMemory, 0),
            Error::NoSuchDevice(_) => (Status::NoDevice, 0),
            Error::Unsupported(_) => (Status::Unsupported, 0),
            Error::Device(_) => (Status::DeviceFailure, 0),
            Error::Overflow => (Status::Overflow, 0),
            Error::Cancelled => (Status::Cancelled, 0),
            Error::PartlyOverwritten(_) => (Status::PartlyOverwritten, 0),
            _ => (Status::InternalError, 0),
        };
        Self { status: status as c_int, message: error.to_string(), info }
    }
}

/// As in LAPACK, it comes with all results, and an `info` past the last column.
pub fn ill_conditioned(order: usize, rcond: f64) -> Failure {
    let message = format!("the matrix is singular to working precision: rcond is {rcond:.1e}");
    Failure { status: Status::IllConditioned as c_int, message, info: order + 1 }
}

/// Runs the body of an exported function.
pub fn of(body: impl FnOnce() -> Result<()>) -> c_int {
    of_routine(|| Ok(body()?))
}

/// The same for a body that may have a status of its own.
pub fn of_routine(body: impl FnOnce() -> Result<(), Failure>) -> c_int {
    guarded(Status::InternalError as c_int, body)
}

pub fn invalid(message: impl Into<String>) -> Error {
    Error::InvalidArgument(message.into())
}
