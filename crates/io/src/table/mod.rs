//! Text tables. The first lines show the layout and the headings; the rest is streamed through it.

mod cell;
mod content;
mod decimal;
mod head;
mod heading;
mod labels;
mod layout;
mod rows;
mod split;
mod values;

use std::io::{self, Write};

use tephrite::{MatRef, Scalar};

use crate::lines::Lines;
use crate::{AnyMatrix, ExpectedShape, ReadOptions, Result, memory, number};
use content::Content;
use head::Head;
pub use labels::LabelColumn;
use layout::Layout;
use rows::Rows;

/// What reading a table shows, besides its matrix.
#[derive(Clone, Debug, Default)]
pub(crate) struct Findings {
    /// Known once some table has shown it.
    commas_are_decimal: Option<bool>,
    pub labels: Vec<LabelColumn>,
    pub caution: Option<String>,
}

pub(crate) fn read(
    lines: Lines,
    named_tsv: bool,
    options: &ReadOptions,
    findings: &mut Findings,
) -> Result<AnyMatrix> {
    let mut content = Content::new(lines);
    let lines = content.head()?;
    let (layout, model_line) = match decimal::single_column(&lines) {
        Some(found) if findings.commas_are_decimal == Some(true) => found,
        _ => Layout::find(&lines)?,
    };
    let mut head = Head::new(&lines, layout, options);
    head.find_heading();
    let body = &lines[head.body()];
    let two_columns = decimal::check_pairs(body, layout, head.names, named_tsv)?.filter(|_| {
        findings.commas_are_decimal.is_none() && matches!(options.expected_shape, ExpectedShape::Rows(_))
    });
    head.find_labels()?;

    let mut rows = Rows::new(&head, model_line);
    body.iter().try_for_each(|line| rows.push(line.number, &line.text))?;
    content.for_each(|number, text| rows.push(number, text))?;
    findings.commas_are_decimal = findings.commas_are_decimal.max(rows.commas_are_decimal());
    let totals = rows.totals.take().filter(|_| options.expected_shape == ExpectedShape::Any);
    let mut values = rows.finish()?;
    head.settle_header(&mut values)?;
    findings.labels = head.settle_labels(&mut values);
    // With any number of rows allowed, no shape shows that one was left out.
    let gap = body.first().and_then(|first| content.gap_below(first.number));
    let gap = gap.filter(|_| options.expected_shape == ExpectedShape::Any).map(|line| {
        format!("line {line} has only empty cells, so the rows below it move up; those of B must too")
    });
    let remark = if findings.labels.is_empty() { two_columns } else { totals };
    findings.caution = remark.into_iter().chain(gap).reduce(|one, other| format!("{one}; {other}"));

    let further_copies = values.bytes() as u128 * (options.copies - 1) as u128;
    memory::ensure_room(further_copies, "copying the matrix")?;
    values.into_matrix()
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
