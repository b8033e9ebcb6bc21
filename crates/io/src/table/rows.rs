//! Parsing the rows of data under a known layout.

use super::cell::{self, Kind};
use super::decimal::{self, DecimalMarks};
use super::head::Head;
use super::heading::Doubt;
use super::layout::Tally;
use super::split::{Separator, Splitter};
use super::values::Values;
use crate::error::{count_of_values, quote};
use crate::{Error, Result, number};

pub(super) struct Rows<'a> {
    head: &'a Head<'a>,
    /// The number of a line that has the layout.
    model_line: u64,
    splitter: Splitter,
    marks: DecimalMarks,
    values: Values,
    /// A caution, if the last row so far is labelled as a spreadsheet's totals are.
    pub totals: Option<String>,
}

impl<'a> Rows<'a> {
    pub fn new(head: &'a Head<'a>, model_line: u64) -> Self {
        let (splitter, values) = (Splitter::new(head.layout.separator), Values::new(head.layout.cols()));
        Self { head, model_line, splitter, marks: DecimalMarks::default(), values, totals: None }
    }

    pub fn push(&mut self, line: u64, text: &str) -> Result<()> {
        let Head { doubt, names, first, layout, .. } = *self.head;
        let could_be_header = self.values.shape().0 == 0
            && ((doubt == Doubt::NoNames && names < layout.width)
                || Tally::of(self.head.data(first)).values() == 0);
        let advice = if could_be_header { "; if this line is a header, pass --header yes" } else { "" };
        match self.parse(line, text).map_err(|error| error.at_line(line))? {
            Ok(()) => Ok(()),
            Err(fault) => Err(Error::invalid(fault + advice).at_line(line)),
        }
    }

    /// Spreadsheets separate with semicolons where the comma is the decimal mark.
    pub fn commas_are_decimal(&self) -> Option<bool> {
        let layout = self.head.layout;
        if self.marks.point.is_some() {
            Some(false)
        } else if self.marks.comma_is_decimal || layout.separator == Separator::Semicolon {
            Some(true)
        } else {
            (layout.separator == Separator::Comma && layout.width > 1).then_some(false)
        }
    }

    pub fn finish(self) -> Result<Values> {
        self.marks.check(self.head.layout.separator)?;
        Ok(self.values)
    }

    /// The inner error is a fault in the row's text.
    fn parse(&mut self, line: u64, text: &str) -> Result<Result<(), String>> {
        let layout = self.head.layout;
        if memchr::memchr_iter(b'"', text.as_bytes()).count() % 2 == 1 {
            return Ok(Err(format!("a quote is not closed in {}", quote(text))));
        }
        self.totals = None;
        let mut width = 0;
        let mut previous_real = None;
        for (index, cell) in self.splitter.cells(text).enumerate() {
            let column = index + 1;
            if index >= layout.width {
                if cell.is_empty() {
                    continue;
                }
            } else if !(layout.start..layout.end).contains(&index) {
                // Lettered rows come to i and j, and under a header a label such as 2nd is no faulty number.
                let is_name = || {
                    matches!(cell, "i" | "j")
                        || (Kind::of(cell) == Kind::Damaged && !self.head.headers.is_empty())
                };
                if ["total", "totals", "grand total", "sum", "all", "mean", "average"]
                    .iter()
                    .any(|word| cell.eq_ignore_ascii_case(word))
                {
                    self.totals =
                        Some(format!("line {line}: the last row, {}, was read as data", quote(cell)));
                }
                if !(self.head.labels_are_declared || cell::is_label(cell) || is_name()) {
                    return Ok(Err(stray_label(cell, column, self.model_line)));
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
        let (layout, model_line) = (self.head.layout, self.model_line);
        let (found, wanted) =
            (count_of_values(width.saturating_sub(layout.start)), layout.width - layout.start);
        let fault = format!("{} has {found}, but line {model_line} has {wanted}", quote(text.trim()));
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
    let sort = if Kind::of(cell) == Kind::Damaged { "looks like a number" } else { "is a number" };
    format!("{} in column {column} {sort}, but line {model_line} has none there", quote(cell))
}

/// `+2i` or `-i`, which after a real number and a blank could be its imaginary part.
fn is_signed_imaginary(cell: &str) -> bool {
    let factor = cell.trim_end_matches(char::is_alphabetic);
    cell.starts_with(['+', '-']) && (factor.len() == 1 || number::parse_real(factor).is_some())
}
