//! The crate's error type.

use std::path::PathBuf;

/// The result of any call of this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a problem could not be set up or solved. An iteration that does not converge is not an error: see
/// [`Scattering::converged`](crate::Scattering::converged).
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A value cannot be used, or values contradict each other.
    #[error("{0}")]
    InvalidArgument(String),
    /// A file cannot be read, or does not hold what it should.
    #[error("{}: {}{cause}", path.display(), line.map_or(String::new(), |line| format!("line {line}: ")))]
    #[non_exhaustive]
    File {
        /// The file.
        path: PathBuf,
        /// The line at fault, counted from 1.
        line: Option<u64>,
        /// What is wrong.
        cause: String,
    },
    /// The problem is too large for the memory, or needs an OpenCL device. No work has been done.
    #[error("{0}")]
    TooLarge(String),
    /// The linear algebra or the device failed.
    #[error(transparent)]
    Tephrite(#[from] tephrite::Error),
}

impl Error {
    pub(crate) fn is_out_of_memory(&self) -> bool {
        matches!(self, Self::Tephrite(tephrite::Error::OutOfMemory { .. }))
    }
}

/// Returns [`Error::InvalidArgument`] with a formatted message unless the condition holds.
macro_rules! ensure {
    ($holds:expr, $($message:tt)+) => {
        let holds: bool = $holds;
        if !holds {
            return Err($crate::Error::InvalidArgument(format!($($message)+)));
        }
    };
}
pub(crate) use ensure;

pub(crate) fn ensure_positive(name: &str, value: f64) -> Result<()> {
    ensure!(value > 0.0 && value.is_finite(), "{name} must be a positive number, not {value}");
    Ok(())
}
