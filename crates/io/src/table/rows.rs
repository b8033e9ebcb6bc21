//! Parsing the rows of data under a known layout.

use super::cell::{self, Kind};
use super::decimal::{self, DecimalMarks};
use super::heading::{Doubt, Heading};
use super::split::{Separator, Splitter};
use super::values::Values;
use crate::error::{count_of_values, quote};
use crate::{Error, Result, number};

pub(super) struct Rows<'a> {
    heading: &'a Heading,
    splitter: Splitter,
    marks: DecimalMarks,
    values: Values,
}

impl<'a> Rows<'a> {
    pub fn new(heading: &'a Heading) -> Self {
        let (splitter, values) =
            (Splitter::new(heading.layout.separator), Values::new(heading.layout.cols()));
        Self { heading, splitter, marks: DecimalMarks::default(), values }
    }

    pub fn push(&mut self, line: u64, text: &str) -> Result<()> {
        let could_be_header = self.values.shape().0 == 0
            && self.heading.doubt == Doubt::NoNames
            && self.heading.names < self.heading.layout.width;
        let advice = if could_be_header { "; if this line is a header, pass --header yes" } else { "" };
        match self.parse(line, text).map_err(|error| error.at_line(line))? {
            Ok(()) => Ok(()),
            Err(fault) => Err(Error::invalid(fault + advice).at_line(line)),
        }
    }

    /// Spreadsheets separate with semicolons where the comma is the decimal mark.
    pub fn shows_decimal_commas(&self) -> bool {
        self.marks.point.is_none()
            && (self.marks.comma_is_decimal || self.heading.layout.separator == Separator::Semicolon)
    }

    pub fn finish(self) -> Result<Values> {
        self.marks.check()?;
        Ok(self.values)
    }

    /// The inner error is a fault in the row's text.
    fn parse(&mut self, line: u64, text: &str) -> Result<Result<(), String>> {
        let layout = self.heading.layout;
        if memchr::memchr_iter(b'"', text.as_bytes()).count() % 2 == 1 {
            return Ok(Err(format!("a quote is not closed in {}", quote(text))));
        }
        let mut width = 0;
        let mut previous_real = None;
        for (index, cell) in self.splitter.cells(text).enumerate() {
            let column = index + 1;
            if index < layout.labels {
                if !self.heading.labels_are_declared && !cell::is_label(cell) {
                    return Ok(Err(stray_label(cell, column, self.heading.model_line)));
                }
            } else if index >= layout.width {
                if cell.is_empty() {
                    continue;
                }
            } else {
                let Some(number) = number::parse(cell).filter(|number| number.is_finite()) else {
                    return Ok(Err(unusable(cell, column)));
                };
                if let Some(real) = previous_real.filter(|_| number.im.is_some() && is_signed_imaginary(cell))
                {
                    let both = quote(&format!("{real} {cell}"));
                    return Ok(Err(format!("{both} may be one entry or two; write each in full, like 1+2i")));
                }
                previous_real =
                    (layout.separator == Separator::Blanks && number.im.is_none()).then_some(cell);
                self.marks.note(line, cell, number);
                self.values.push(number)?;
            }
            width = column;
        }
        Ok(if width == layout.width { Ok(()) } else { Err(self.ragged(text, width)) })
    }

    fn ragged(&self, text: &str, width: usize) -> String {
        let Heading { layout, model_line, .. } = *self.heading;
        let found = count_of_values(width.saturating_sub(layout.labels));
        let fault =
            format!("{} has {found}, but line {model_line} has {}", quote(text.trim()), layout.cols());
        if layout.separator != Separator::Comma {
            fault
        } else if width.max(layout.width) == 2 && !text.contains('.') {
            format!("{fault}; {}", decimal::ONE_COLUMN_ADVICE)
        } else if width > layout.width {
            format!("{fault}; a comma inside a number splits it")
        } else {
            fault
        }
    }
}

fn unusable(cell: &str, column: usize) -> String {
    if cell.is_empty() {
        format!("column {column} is empty; write 0 if zero is meant")
    } else {
        format!("{} in column {column} {}", quote(cell), number::fault(cell))
    }
}

fn stray_label(cell: &str, column: usize, model_line: u64) -> String {
    let sort = if Kind::of(cell) == Kind::Number { "is a number" } else { "looks like a number" };
    format!("{} in column {column} {sort}, but line {model_line} has none there", quote(cell))
}

/// `+2i` or `-2i`, which after a real number and a blank could be its imaginary part.
fn is_signed_imaginary(cell: &str) -> bool {
    cell.starts_with(['+', '-']) && number::parse_real(cell.trim_end_matches(char::is_alphabetic)).is_some()
}
