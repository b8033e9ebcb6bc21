//! Text tables. The first lines show the layout and the headings; the rest is streamed through it.

mod cell;
mod content;
mod decimal;
mod heading;
mod layout;
mod rows;
mod split;
mod values;

use std::io::{self, Write};

use tephrite::{MatRef, Scalar};

use crate::error::quote;
use crate::lines::Lines;
use crate::{AnyMatrix, Error, ErrorKind, ExpectedShape, ReadOptions, Result, memory, number};
use content::{Content, Line};
use heading::{Doubt, Heading};
use layout::Layout;
use rows::Rows;
use values::Values;

/// `commas_are_decimal` is what earlier files have shown, and takes in what this one shows.
pub(crate) fn read(
    lines: Lines,
    named_tsv: bool,
    options: &ReadOptions,
    commas_are_decimal: &mut bool,
) -> Result<AnyMatrix> {
    let mut content = Content::new(lines);
    let head = content.head()?;
    let layout = match decimal::single_column(&head).filter(|_| *commas_are_decimal) {
        Some(layout) => layout,
        None => Layout::find(&head)?,
    };
    let heading = Heading::find(&head, layout, options)?;
    let body = &head[heading.lines..];
    decimal::refuse_split_decimals(body, &heading, named_tsv)?;

    let mut rows = Rows::new(&heading);
    body.iter().try_for_each(|line| rows.push(line.number, &line.text))?;
    content.for_each(|number, text| rows.push(number, text))?;
    *commas_are_decimal |= rows.shows_decimal_commas();
    let mut values = rows.finish()?;
    settle(&heading, &head, &mut values, options)?;

    let further_copies = values.bytes() as u128 * (options.copies - 1) as u128;
    memory::ensure_room(further_copies, "copying the matrix")?;
    values.into_matrix()
}

/// Decides, now that the shape is known, what the first lines left open.
fn settle(heading: &Heading, head: &[Line], values: &mut Values, options: &ReadOptions) -> Result<()> {
    let doubt = heading.doubt;
    let whole @ (rows, cols) = values.shape();
    let decide = |line: &Line, with: (usize, usize), readings: &str| {
        options.wants_header(with, whole).ok_or_else(|| {
            let cause = format!(
                "{} may be {readings} ({} x {} or {rows} x {cols}); say which with --header yes|no",
                quote(line.text.trim()),
                with.0,
                with.1
            );
            Error::new(ErrorKind::AmbiguousHeader, cause).at_line(line.number)
        })
    };
    let (shorter, narrower) = ((rows - 1, cols), (rows, cols - 1));
    let row_is_header = match doubt {
        _ if rows == 1 => false,
        Doubt::ColumnNumbers(at) => decide(&head[at], shorter, "pandas' header or a row of data")?,
        Doubt::NoNames => options.calls_numbers_a_header(shorter, whole),
        _ => false,
    };
    let column_is_labels = match doubt {
        Doubt::ShortHeader(at) => {
            decide(&head[at], narrower, "a header, with row labels below it, or a title")?
        }
        Doubt::NamedIndex(at) => options
            .shape_wants_header(narrower, whole)
            .ok_or_else(|| undeclared_index("0").at_line(head[at].number))?,
        // With only the rows known, no shape would show up an index that was taken for data.
        _ => match (&heading.possible_index, options.expected_shape) {
            (Some(first), ExpectedShape::Rows(_)) => {
                return Err(undeclared_index(first).at_line(head[heading.lines].number));
            }
            _ => false,
        },
    };
    if let Doubt::Overruled(at) = doubt
        && options.shape_wants_header(whole, (rows + 1, cols)) == Some(false)
    {
        let Line { number, text } = &head[at];
        let cause =
            format!("{} must be data for the shape to fit, but is not a full row of numbers", quote(text));
        return Err(Error::invalid(cause).at_line(*number));
    }
    if row_is_header {
        values.drop_first_row();
    } else if column_is_labels {
        values.drop_first_column();
    }
    Ok(())
}

fn undeclared_index(first: &str) -> Error {
    Error::invalid(format!(
        "the first column may be row labels, such as pandas' index; if so, leave it out, or name only the other \
         columns in a header, as in ',b'; if it is data, add '.0' to its {}",
        quote(first)
    ))
}

/// Debug formatting gives the shortest exact digits, and `0.0` rather than a `0` that could be a header.
pub(crate) fn write<T: Scalar>(mut out: impl Write, separator: u8, matrix: MatRef<'_, T>) -> io::Result<()> {
    for row in 0..matrix.rows() {
        for col in 0..matrix.cols() {
            match number::parts(matrix.get(row, col)) {
                (re, im) if T::PRECISION.is_complex() => write!(out, "{re:?}{im:+?}j")?,
                (re, _) => write!(out, "{re:?}")?,
            }
            out.write_all(&[if col + 1 < matrix.cols() { separator } else { b'\n' }])?;
        }
    }
    Ok(())
}
