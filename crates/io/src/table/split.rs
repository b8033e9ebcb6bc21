//! Cutting a line into cells.

use csv_core::{ReadFieldResult, Reader, ReaderBuilder};

use crate::number;

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub(super) enum Separator {
    Semicolon = b';',
    Tab = b'\t',
    Comma = b',',
    /// Any run of spaces and tabs.
    Blanks = b' ',
}

/// Stands between unquoted cells; no line can contain it.
const CELL_END: u8 = b'\n';

pub(super) struct Splitter {
    separator: Separator,
    /// Built on first use, as most tables have no quotes.
    csv: Option<Reader>,
    unquoted: Vec<u8>,
}

impl Splitter {
    pub fn new(separator: Separator) -> Self {
        Self { separator, csv: None, unquoted: Vec::new() }
    }

    /// The cells, without their quotes and surrounding blanks.
    pub fn cells<'a>(&'a mut self, line: &'a str) -> Cells<'a> {
        if self.separator != Separator::Blanks && line.contains('"') {
            Cells { rest: Some(self.unquote(line)), separator: CELL_END, has_pairs: false, left_of_word: 0 }
        } else {
            Cells {
                rest: Some(line),
                separator: self.separator as u8,
                has_pairs: line.contains('('),
                left_of_word: 0,
            }
        }
    }

    fn unquote(&mut self, line: &str) -> &str {
        let csv =
            self.csv.get_or_insert_with(|| ReaderBuilder::new().delimiter(self.separator as u8).build());
        csv.reset();
        self.unquoted.resize(line.len() + 1, 0);
        let (mut input, mut len) = (line.as_bytes(), 0);
        loop {
            let (result, read, written) = csv.read_field(input, &mut self.unquoted[len..]);
            (input, len) = (&input[read..], len + written);
            match result {
                ReadFieldResult::InputEmpty => {}
                ReadFieldResult::Field { record_end: false } => {
                    self.unquoted[len] = CELL_END;
                    len += 1;
                    // csv takes a quote literally if a space comes before it.
                    input = &input[input.iter().take_while(|&&byte| byte == b' ').count()..];
                }
                _ => break,
            }
        }
        str::from_utf8(&self.unquoted[..len]).expect("only whole characters were removed")
    }
}

pub(super) struct Cells<'a> {
    rest: Option<&'a str>,
    separator: u8,
    /// Whether there may be a Fortran pair, `(1.0,2.0)`, whose comma separates nothing.
    has_pairs: bool,
    /// The bytes up to the next blank, after a field that touches another. Knowing them keeps a run of such fields linear.
    left_of_word: usize,
}

impl<'a> Iterator for Cells<'a> {
    type Item = &'a str;

    #[inline]
    fn next(&mut self) -> Option<&'a str> {
        let rest = self.rest?;
        if self.separator == Separator::Blanks as u8 {
            let rest = rest.trim_start();
            let word = if self.left_of_word > 0 { self.left_of_word } else { end_of_first_word(rest) };
            let end = end_of_touching_field(&rest[..word]).unwrap_or_else(|| end_of_sum(rest, word));
            self.left_of_word = word.saturating_sub(end);
            let (cell, rest) = rest.split_at(end);
            self.rest = Some(rest);
            return (!cell.is_empty()).then(|| cell.trim_matches('"').trim());
        }
        let from = if self.has_pairs && self.separator == b',' { end_of_brackets(rest) } else { 0 };
        let end = memchr::memchr(self.separator, &rest.as_bytes()[from..]).map(|end| from + end);
        self.rest = end.map(|end| &rest[end + 1..]);
        Some(rest[..end.unwrap_or(rest.len())].trim())
    }
}

/// Where the brackets that open the text close, or 0.
fn end_of_brackets(text: &str) -> usize {
    let Some(inside) = text.trim_start().strip_prefix('(') else { return 0 };
    // Stopping at the next opening bracket keeps a line of unclosed ones linear.
    match memchr::memchr2(b'(', b')', inside.as_bytes()) {
        Some(at) if inside.as_bytes()[at] == b')' => text.len() - inside.len() + at + 1,
        _ => 0,
    }
}

fn end_of_word(text: &str, from: usize) -> usize {
    memchr::memchr2(b' ', b'\t', &text.as_bytes()[from..]).map_or(text.len(), |at| from + at)
}

/// A word has blanks only in quotes or brackets.
fn end_of_first_word(text: &str) -> usize {
    let enclosed = match text.as_bytes().first() {
        Some(b'"') => text[1..].find('"').map_or(0, |at| at + 2),
        Some(b'(') => end_of_brackets(text),
        _ => 0,
    };
    end_of_word(text, enclosed)
}

/// Where a cell ends whose first word ends at `end`: further on if it is as in `1 + 2i`.
fn end_of_sum(text: &str, end: usize) -> usize {
    let start_of_next = |from: usize| text.len() - text[from..].trim_start().len();
    let next = start_of_next(end);
    let after_operator = match (&text.as_bytes()[..end], &text.as_bytes()[next..]) {
        ([_, .., b'+' | b'-'], _) => next,
        (_, [b'+' | b'-', b' ', ..]) => start_of_next(next + 1),
        _ => return end,
    };
    let end_of_sum = end_of_word(text, after_operator);
    if text[after_operator..end_of_sum].ends_with(['i', 'j', 'I', 'J', 'm']) { end_of_sum } else { end }
}

/// A minus sign takes the last blank of a Fortran field, as in `0.1500E+01-0.2000E+01` or `1.500-2.000`.
#[inline]
fn end_of_touching_field(word: &str) -> Option<usize> {
    // A range such as 1.5-2.5 has fewer.
    const FEWEST_DECIMALS: usize = 3;
    let bytes = word.as_bytes();
    let end = memchr::memchr_iter(b'-', bytes).find(|&at| {
        let starts_mantissa =
            || word[at + 1..].trim_start_matches(|c: char| c.is_ascii_digit()).starts_with('.');
        at > 0 && bytes[at - 1].is_ascii_digit() && starts_mantissa()
    })?;
    let has_decimals = |field: &str| {
        field
            .split_once('.')
            .is_some_and(|(_, rest)| rest.bytes().take_while(u8::is_ascii_digit).count() >= FEWEST_DECIMALS)
    };
    let (field, rest) = word.split_at(end);
    let is_real = word.ends_with(|c: char| c.is_ascii_digit()) && number::parse_real(field).is_some();
    (is_real && has_decimals(field) && has_decimals(rest)).then_some(end)
}
