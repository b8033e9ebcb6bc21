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
}

fn failure(error: Error) -> Failure {
    let (status, info) = match error {
        Error::Shape(_) | Error::InvalidArgument(_) | Error::WrongMemory(_) => (Status::InvalidArgument, 0),
        Error::Singular { column } => (Status::Singular, column + 1),
        Error::NotPositiveDefinite { column } => (Status::NotPositiveDefinite, column + 1),
        Error::RankDeficient { index, .. } => (Status::RankDeficient, index + 1),
        Error::OutOfMemory { .. } => (Status::OutOfMemory, 0),
        Error::NoSuchDevice(_) => (Status::NoDevice, 0),
        Error::Unsupported(_) => (Status::Unsupported, 0),
        Error::Device(_) => (Status::DeviceFailure, 0),
        Error::Cancelled => (Status::Cancelled, 0),
        Error::PartlyOverwritten(_) => (Status::PartlyOverwritten, 0),
        _ => (Status::InternalError, 0),
    };
    Failure { status: status as c_int, message: error.to_string(), info }
}

/// Runs the body of an exported function.
pub fn of(body: impl FnOnce() -> Result<()>) -> c_int {
    guarded(Status::InternalError as c_int, || body().map_err(failure))
}

pub fn invalid(message: impl Into<String>) -> Error {
    Error::InvalidArgument(message.into())
}
