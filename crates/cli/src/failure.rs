//! Why the program stops, and with which exit code.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use tephrite::Error;

pub type Result<T, E = Failure> = std::result::Result<T, E>;

#[derive(Clone, Copy, Debug)]
pub enum Cause {
    Unsolvable = 1,
    BadInput = 2,
    Device = 3,
}

#[derive(Debug)]
pub struct Failure {
    cause: Cause,
    message: String,
}

impl Failure {
    pub fn new(cause: Cause, message: impl Display) -> Self {
        Self { cause, message: message.to_string() }
    }

    pub fn bad_input(message: impl Display) -> Self {
        Self::new(Cause::BadInput, message)
    }

    /// Names the file, unless the fault is the device's.
    pub fn in_file(self, path: &Path) -> Self {
        match self.cause {
            Cause::Device => self,
            cause => Self::new(cause, format_args!("{}: {}", path.display(), self.message)),
        }
    }

    pub fn report(self) -> ExitCode {
        // If even this cannot be written, the exit code still tells.
        writeln!(io::stderr(), "error: {}", self.message).ok();
        ExitCode::from(self.cause as u8)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let cause = match error {
            Error::Singular { .. } | Error::NotPositiveDefinite { .. } => Cause::Unsolvable,
            Error::Shape(_)
            | Error::InvalidArgument(_)
            | Error::OutOfMemory { .. }
            | Error::NoSuchDevice(_) => Cause::BadInput,
            _ => Cause::Device,
        };
        Self::new(cause, error)
    }
}

impl From<tephrite_io::Error> for Failure {
    fn from(error: tephrite_io::Error) -> Self {
        Self::bad_input(error)
    }
}
