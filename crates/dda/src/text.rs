//! A text file as numbered lines of fields.

use std::fmt::Display;
use std::fs;
use std::path::Path;

use crate::{Error, Result};

pub(crate) struct TextFile<'a> {
    path: &'a Path,
    text: String,
}

/// A line that has a field, without its comment.
#[derive(Clone, Copy)]
pub(crate) struct Line<'a> {
    pub number: usize,
    text: &'a str,
}

impl<'a> TextFile<'a> {
    pub fn read(path: &'a Path) -> Result<Self> {
        let empty = Self { path, text: String::new() };
        let unreadable = |error| empty.error(None, format_args!("cannot be read: {error}"));
        // The bytes, the text and what is made of it.
        let bytes = 4 * u128::from(fs::metadata(path).map_err(unreadable)?.len());
        tephrite_io::ensure_memory(bytes).map_err(|error| empty.error(None, error))?;
        let text = encoding_rs::UTF_8.decode(&fs::read(path).map_err(unreadable)?).0.replace("\r\n", "\n");
        if text.contains('\0') {
            return Err(empty.error(None, "a zero byte shows that this is not text: save it as UTF-8"));
        }
        Ok(Self { path, text })
    }

    pub fn lines(&self) -> impl Iterator<Item = Line<'_>> + Clone {
        let lines = self.text.split(['\n', '\r']).zip(1..);
        lines
            .map(|(text, number)| Line { number, text: text.split_once('#').map_or(text, |(data, _)| data) })
            .filter(|line| line.fields().next().is_some())
    }

    pub fn error(&self, line: Option<usize>, cause: impl Display) -> Error {
        Error::File { path: self.path.to_owned(), line, cause: cause.to_string() }
    }
}

impl<'a> Line<'a> {
    pub fn fields(self) -> impl Iterator<Item = &'a str> {
        let separates = |c: char| c.is_whitespace() || matches!(c, ',' | ';' | '=' | '"' | '|');
        self.text.split(separates).filter(|field| !field.is_empty())
    }

    pub fn leading_numbers(self) -> impl Iterator<Item = f64> {
        self.fields().map_while(number)
    }

    /// The line's beginning, for a message.
    pub fn quoted(self) -> String {
        format!("{:?}", self.text.trim().chars().take(60).collect::<String>())
    }
}

pub(crate) fn number(field: &str) -> Option<f64> {
    field.parse().ok().filter(|value: &f64| value.is_finite())
}
