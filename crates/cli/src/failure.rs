//! Why the program stops, and with which exit code.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use tephrite::Error;
use tephrite_core::internal::*;

pub type Result<T, E = Failure> = std::result::Result<T, E>;

#[derive(Clone, Copy, Debug)]
pub enum Cause {
    Unsolvable,
    BadInput,
    /// An option or environment variable.
    BadSetting,
    Device,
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

    /// Names the file, unless the fault lies elsewhere.
    pub fn in_file(self, path: &Path) -> Self {
        match self.cause {
            Cause::BadSetting | Cause::Device => self,
            cause => Self::new(cause, format_args!("{}: {}", path.display(), self.message)),
        }
    }

    pub fn report(self) -> ExitCode {
        // If even this cannot be written, the exit code still tells.
        writeln!(io::stderr(), "error: {}", self.message).ok();
        ExitCode::from(match self.cause {
            Cause::Unsolvable => 1,
            Cause::BadInput | Cause::BadSetting => 2,
            Cause::Device => 3,
        })
    }
}

pub fn unwritable(path: &Path) -> impl Fn(io::Error) -> Failure {
    move |error| Failure::bad_input(format_args!("cannot be written: {error}")).in_file(path)
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let error = error.in_a_copy();
        let cause = match error {
            Error::Singular { .. }
            | Error::NotHermitian { .. }
            | Error::NotPositiveDefinite { .. }
            | Error::RankDeficient { .. }
            | Error::Overflow => Cause::Unsolvable,
            Error::Shape(_) | Error::NotFinite | Error::OutOfMemory { .. } => Cause::BadInput,
            Error::InvalidArgument(_) | Error::NoSuchDevice(_) => Cause::BadSetting,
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_device_failure_exits_with_3_and_blames_no_file() {
        let failure = Failure::from(Error::Device("the driver gave up".into())).in_file(Path::new("a.csv"));
        assert_eq!(failure.message, "the driver gave up");
        assert_eq!(failure.report(), ExitCode::from(3));
    }
}
