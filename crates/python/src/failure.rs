//! Errors as Python's exceptions.

use pyo3::PyErr;
use pyo3::exceptions::{PyMemoryError, PyRuntimeError, PyValueError};
use tephrite::Error;

pyo3::import_exception!(numpy.linalg, LinAlgError);

pub trait Failure: Send {
    fn raised(self) -> PyErr;
}

impl Failure for Error {
    fn raised(self) -> PyErr {
        let message = self.to_string();
        match self {
            Self::Singular { .. }
            | Self::NotPositiveDefinite { .. }
            | Self::RankDeficient { .. }
            | Self::Overflow => LinAlgError::new_err(message),
            Self::Shape(_) | Self::InvalidArgument(_) | Self::NoSuchDevice(_) | Self::WrongMemory(_) => {
                PyValueError::new_err(message)
            }
            Self::NotFinite => PyValueError::new_err("array must not contain infs or NaNs"),
            Self::OutOfMemory { .. } => PyMemoryError::new_err(message),
            _ => PyRuntimeError::new_err(message),
        }
    }
}

impl Failure for tephrite_dda::Error {
    fn raised(self) -> PyErr {
        match self {
            Self::Tephrite(cause) => cause.raised(),
            Self::TooLarge(message) => PyMemoryError::new_err(message),
            other => PyValueError::new_err(other.to_string()),
        }
    }
}
