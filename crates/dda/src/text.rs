//! A text file as numbered lines of fields.

use std::fmt::Display;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::{Error, Result};

/// The most that is taken from a pipe or a device, which may never end. It holds some 20 million voxels.
const LONGEST_STREAM: u64 = 256 << 20;

/// The memory for each byte of a file: the text, and the voxels that are made of it.
const MEMORY_PER_BYTE: u128 = 8;

/// What parts the columns of a table. Unlike spaces, two in a row leave a column empty.
const DELIMITERS: [char; 3] = [',', ';', '|'];

/// What a spreadsheet writes after `#` in place of a number.
const CELL_ERRORS: [&str; 7] = ["N/A", "DIV/0!", "VALUE!", "REF!", "NUM!", "NAME?", "NULL!"];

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
        let ensure_memory = |length: u64| {
            tephrite_io::ensure_memory(MEMORY_PER_BYTE * u128::from(length))
                .map_err(|error| empty.error(None, error))
        };
        let file = File::open(path).map_err(unreadable)?;
        let announced = file.metadata().map_err(unreadable)?.len();
        ensure_memory(announced)?;
        let (mut rest, mut bytes) = (file.take(announced + LONGEST_STREAM + 1), Vec::new());
        while rest.by_ref().take(announced.max(16 << 20)).read_to_end(&mut bytes).map_err(unreadable)? > 0 {
            ensure_memory((bytes.len() as u64).saturating_sub(announced))?;
        }
        if rest.limit() == 0 {
            let cause =
                format_args!("the stream goes on past {} MiB: save it as a file", LONGEST_STREAM >> 20);
            return Err(empty.error(None, cause));
        }
        let text = encoding_rs::UTF_8.decode(&bytes).0.replace("\r\n", "\n");
        drop(bytes);
        if text.contains('\0') {
            return Err(empty.error(None, "a zero byte shows that this is not text: save it as UTF-8"));
        }
        // Typeset text has a minus sign of its own.
        Ok(Self { path, text: text.replace('\u{2212}', "-") })
    }

    pub fn lines(&self) -> impl Iterator<Item = Line<'_>> + Clone {
        let lines = self.text.split(['\n', '\r']).zip(1..);
        lines
            .map(|(text, number)| Line { number, text: without_comment(text) })
            .filter(|line| line.fields().next().is_some())
    }

    pub fn error(&self, line: Option<usize>, cause: impl Display) -> Error {
        Error::File {
            path: self.path.to_owned(),
            line: line.map(|line| line as u64),
            cause: cause.to_string(),
        }
    }
}

impl<'a> Line<'a> {
    pub fn fields(self) -> impl Iterator<Item = &'a str> {
        let separates = |c: char| c.is_whitespace() || DELIMITERS.contains(&c) || matches!(c, '=' | '"');
        self.text.split(separates).filter(|field| !field.is_empty())
    }

    /// The empty columns before the first field. It is an error if the fields are not the columns from there on.
    pub fn margin(self) -> Result<usize, &'static str> {
        let Some(delimiter) = self.text.chars().find(|c| DELIMITERS.contains(c)) else { return Ok(0) };
        let mut columns = self.text.split(delimiter);
        let widths: Vec<_> = columns.clone().map(|text| Self { text, ..self }.fields().count()).collect();
        let margin = widths.iter().take_while(|&&width| width == 0).count();
        let end = widths.iter().rposition(|&width| width > 0).map_or(margin, |last| last + 1);
        let splits_quotes = columns.any(|text| text.matches('"').count() % 2 == 1);
        match &widths[margin..end] {
            filled if filled.contains(&0) => Err("has an empty column"),
            filled if splits_quotes || filled.len() > 1 && filled.iter().any(|&width| width > 1) => {
                Err("mixes separators, or has a comma within a number")
            }
            _ => Ok(margin),
        }
    }

    /// What stands between delimiters, if it is not blank.
    pub fn columns(self) -> impl Iterator<Item = &'a str> {
        self.text.split(DELIMITERS).map(|text| text.trim().trim_matches('"')).filter(|text| !text.is_empty())
    }

    pub fn leading_numbers(self) -> impl Iterator<Item = f64> {
        self.fields().map_while(number)
    }

    /// The line's beginning, for a message.
    pub fn quoted(self) -> String {
        format!("{:?}", self.text.trim().chars().take(60).collect::<String>())
    }
}

fn without_comment(text: &str) -> &str {
    match text.split_once('#') {
        Some((data, rest)) if !CELL_ERRORS.iter().any(|error| rest.starts_with(error)) => data,
        _ => text,
    }
}

pub(crate) fn number(field: &str) -> Option<f64> {
    field.parse().ok().filter(|value: &f64| value.is_finite())
}
