//! The error type, and the quoting that keeps its message on one line.

use std::path::{Path, PathBuf};
use std::{fmt, io};

/// The result of reading, converting or writing a matrix.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The class of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The file's extension names no known format.
    UnknownFormat,
    /// The file cannot be opened, read or written.
    Io,
    /// The contents are malformed or truncated, or hold a value that cannot be used.
    Invalid,
    /// A row may or may not be a header; [`ReadOptions::header`](crate::ReadOptions::header) settles it.
    AmbiguousHeader,
    /// The matrix does not fit in memory.
    OutOfMemory,
    /// A column may or may not be row labels; [`ReadOptions::labels`](crate::ReadOptions::labels) settles it.
    AmbiguousLabels,
}

/// Why a call failed. It displays as one line: the file, the line in it, and the cause.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub struct Error {
    kind: ErrorKind,
    path: Option<PathBuf>,
    line: Option<u64>,
    cause: String,
}

impl Error {
    /// The class of the failure.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The line at fault in a text file, counted from 1.
    pub fn line(&self) -> Option<u64> {
        self.line
    }

    /// Names the file in the message, for an error from a call that takes no path.
    #[must_use]
    pub fn in_file(self, path: impl AsRef<Path>) -> Self {
        Self { path: Some(path.as_ref().to_owned()), ..self }
    }

    pub(crate) fn new(kind: ErrorKind, cause: impl Into<String>) -> Self {
        Self { kind, path: None, line: None, cause: cause.into() }
    }

    pub(crate) fn invalid(cause: impl Into<String>) -> Self {
        Self::new(ErrorKind::Invalid, cause)
    }

    pub(crate) fn at_line(self, line: u64) -> Self {
        Self { line: self.line.or(Some(line)), ..self }
    }

    /// A fault in the entry at a place counted from 0.
    pub(crate) fn in_entry(row: usize, col: usize, fault: &str) -> Self {
        Self::invalid(format!("the entry in row {}, column {} {fault}", row + 1, col + 1))
    }

    pub(crate) fn reading(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::UnexpectedEof => Self::invalid("the file is truncated"),
            // How flate2 reports a bad header, stream or checksum.
            io::ErrorKind::InvalidInput => Self::invalid(format!("the data is damaged: {error}")),
            _ => Self::new(ErrorKind::Io, format!("cannot be read: {error}")),
        }
    }

    pub(crate) fn writing(error: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Io, format!("cannot be written: {error}"))
    }

    pub(crate) fn from_core(error: tephrite::Error) -> Self {
        let is_memory = matches!(error, tephrite::Error::OutOfMemory { .. });
        Self::new(if is_memory { ErrorKind::OutOfMemory } else { ErrorKind::Invalid }, error.to_string())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(path) = &self.path {
            write!(f, "{}: ", one_line(&path.to_string_lossy()))?;
        }
        if let Some(line) = self.line {
            write!(f, "line {line}: ")?;
        }
        f.write_str(&one_line(&self.cause))
    }
}

pub(crate) fn one_line(text: &str) -> String {
    let mut line = String::new();
    for c in text.chars() {
        if c.is_control() || matches!(c, '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{feff}') {
            line.extend(c.escape_default());
        } else {
            line.push(c);
        }
    }
    line
}

/// The user's text in quotes, cut short if it is long.
pub(crate) fn quote(text: &str) -> String {
    const LONGEST: usize = 40;
    match text.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("'{}...'", &text[..end]),
        None => format!("'{text}'"),
    }
}

/// "1 value" or "2 values".
pub(crate) fn count_of_values(count: usize) -> String {
    format!("{count} value{}", if count == 1 { "" } else { "s" })
}
