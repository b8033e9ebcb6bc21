//! Making sure that a comma or a point means what it was taken to mean.

use super::content::Line;
use super::layout::Layout;
use super::split::Separator;
use crate::error::quote;
use crate::number::{self, Number};
use crate::{Error, Result};

pub(super) const ONE_COLUMN_ADVICE: &str =
    "for one column with decimal commas, end each line with a semicolon or use decimal points";

/// The first value of each sort, with its line.
#[derive(Default)]
pub(super) struct DecimalMarks {
    pub point: Option<(u64, String)>,
    comma: Option<(u64, String)>,
    /// Whether some comma cannot be a thousands separator, which settles the others.
    pub comma_is_decimal: bool,
    point_is_decimal: bool,
}

impl DecimalMarks {
    #[inline]
    pub fn note(&mut self, line: u64, cell: &str, number: Number) {
        if number.decimal_comma {
            self.comma.get_or_insert_with(|| (line, quote(cell)));
            self.comma_is_decimal = self.comma_is_decimal || !number::has_digit_groups(cell);
        } else if !self.point_is_decimal && cell.contains('.') {
            self.point.get_or_insert_with(|| (line, quote(cell)));
            self.point_is_decimal = !number::has_digit_groups(cell);
        }
    }

    pub fn check(self, separator: Separator) -> Result<()> {
        let (line, cause) = match (self.comma, self.point) {
            (Some((line, comma)), Some((point_line, point))) => (
                line,
                format!(
                    "{comma} has a comma, but {point} on line {point_line} has a point; \
                 use one decimal mark and no thousands separators"
                ),
            ),
            (Some((line, comma)), None) if !self.comma_is_decimal => (
                line,
                format!(
                    "{comma} may have a decimal comma or a thousands separator; \
                 save the file with decimal points and no thousands separators"
                ),
            ),
            // Where spreadsheets separate with semicolons, they group digits with points.
            (None, Some((line, point))) if !self.point_is_decimal && separator == Separator::Semicolon => (
                line,
                format!(
                    "{point} may have a decimal point or a thousands separator; \
                 save the file without thousands separators, or if it has none, with commas between the columns"
                ),
            ),
            _ => return Ok(()),
        };
        Err(Error::invalid(cause).at_line(line))
    }
}

/// Whether a whole line is one number with a decimal comma.
fn is_one_decimal(text: &str) -> bool {
    !text.contains('.') && number::parse(text.trim()).is_some_and(|number| number.decimal_comma)
}

/// The layout of one column, with a line that has it, if there are commas and each could be a decimal one.
pub(super) fn single_column(head: &[Line]) -> Option<(Layout, u64)> {
    let mut with_comma = head.iter().filter(|line| line.text.contains(','));
    let model_line = with_comma.clone().next()?.number;
    let layout = Layout { separator: Separator::Semicolon, start: 0, end: 1, width: 1 };
    with_comma.all(|line| is_one_decimal(&line.text)).then_some((layout, model_line))
}

/// Lines like `1,5` are two columns, with a caution, unless something hints at one column with decimal commas.
pub(super) fn check_pairs(
    body: &[Line],
    layout: Layout,
    names: usize,
    named_tsv: bool,
) -> Result<Option<String>> {
    let is_pairs = layout.separator == Separator::Comma && layout.width == 2 && names != 2;
    if !is_pairs || !body.iter().all(|line| is_one_decimal(&line.text)) {
        return Ok(None);
    }
    let is_unlike_two_integers = |line: &&Line| {
        let (whole, fraction) = line.text.trim().split_once(',').unwrap_or_default();
        whole == "-0"
            || fraction.len() >= whole.len() + 5
            || matches!(fraction.as_bytes(), [b'0', b'0'..=b'9', ..])
    };
    let Some(line) =
        body.iter().find(is_unlike_two_integers).or(body.first().filter(|_| named_tsv || names == 1))
    else {
        return Ok(Some(format!(
            "{} was read as two columns; {ONE_COLUMN_ADVICE}",
            quote(body[0].text.trim())
        )));
    };
    let cause = format!(
        "{} may be one number or two; for two columns, name both in a header; {ONE_COLUMN_ADVICE}",
        quote(&line.text)
    );
    Err(Error::invalid(cause).at_line(line.number))
}
