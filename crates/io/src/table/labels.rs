//! Telling row labels from data, in the columns at either edge.

use std::collections::HashSet;
use std::fmt;

use super::cell::{self, Kind};
use super::head::Head;
use super::heading::Doubt;
use super::split::Separator;
use super::values::Values;
use crate::error::{one_line, quote};
use crate::{Error, ErrorKind, ExpectedShape, Header, Labels, Result};

/// What pandas, R and people call a column of numbers that label rows, besides `Unnamed: N`.
const INDEX_NAMES: [&str; 9] = ["date", "index", "idx", "id", "row", "#", "rowname", "level_0", "...1"];

/// A column of a table that was skipped as row labels. It displays as `column 1 ('node': 'top', ...)`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LabelColumn {
    /// Its place in the file, counted from 1.
    pub number: usize,
    /// Its name in the header.
    pub name: Option<String>,
    /// The first label.
    pub first: String,
}

impl fmt::Display for LabelColumn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.name.as_ref().map(|name| quote(name) + ": ").unwrap_or_default();
        write!(f, "column {} ({}, ...)", self.number, one_line(&(name + &quote(&self.first))))
    }
}

impl Head<'_> {
    /// Narrows the layout's data to the columns that are not known to be labels.
    pub fn find_labels(&mut self) -> Result<()> {
        self.take_corner();
        self.check_words()?;
        self.labels_are_declared |= self.options.labels == Labels::Yes && self.layout.has_labels();
        if self.options.labels != Labels::No {
            while self.take_named(self.layout.end - 1)? || self.take_named(self.layout.start)? {}
            self.take_unnamed(self.layout.start)?;
        }
        Ok(())
    }

    /// Drops the spare column if that makes the matrix square, and gives all columns of labels.
    pub fn settle_labels(&mut self, values: &mut Values) -> Vec<LabelColumn> {
        let (rows, cols) = values.shape();
        if let Some(col) = self.spare_column.filter(|_| rows + 1 == cols) {
            values.drop_column(col - self.layout.start);
            self.skip(col);
        }
        self.layout.label_columns().filter_map(|col| self.describe(col)).collect()
    }

    /// Empty cells in the header's corner stand over labels. R and pandas may have no cell there at all.
    fn take_corner(&mut self) {
        let corners =
            self.headers.iter().map(|&at| self.cells(at).take_while(|cell| cell.is_empty()).count());
        // An empty corner in only one line of the header may be a missing unit or group name.
        let corner = if self.is_numbered(0) { corners.max() } else { corners.min() };
        let is_from_r_or_pandas = self.has_short_header()
            && (self.cell(self.first - 1, 0) == "V1"
                || self.counts_from(0, self.first - 1, 0)
                || self.is_alone_in_quotes());
        let count = corner.unwrap_or(is_from_r_or_pandas.into());
        if count > 0 && (self.layout.start..self.layout.end).contains(&count) {
            (self.layout.start, self.labels_are_declared) = (count, true);
        }
    }

    /// Words cannot be data, but those that repeat stand for data, which should not vanish.
    fn check_words(&self) -> Result<()> {
        let is_lone_row = self.body().len() == 1 && self.headers.is_empty() && !self.has_short_header();
        for col in
            self.layout.label_columns().filter(|&col| !self.labels_are_declared || col >= self.layout.end)
        {
            let mut seen = HashSet::new();
            let mut words = self.column(self.first, col).filter(|cell| Kind::of(cell) == Kind::Word);
            let Some(word) = words.find(|&word| is_lone_row || !seen.insert(word)).map(quote) else {
                continue;
            };
            let repeats = format!("repeats {word}, so it may hold categories, which count only as numbers");
            match self.options.labels {
                Labels::Yes => {}
                _ if is_lone_row => {
                    let cause = format!("{word} is not a number; if it is a label, add a header");
                    return Err(Error::invalid(cause).at_line(self.lines[self.first].number));
                }
                Labels::No => return Err(self.error(ErrorKind::Invalid, col, &repeats)),
                _ if self.options.expected_shape == ExpectedShape::Square => {}
                _ => return Err(self.error(ErrorKind::AmbiguousLabels, col, &repeats)),
            }
        }
        Ok(())
    }

    /// Whether a column of numbers was skipped for its name.
    fn take_named(&mut self, col: usize) -> Result<bool> {
        let names_index = |&at: &usize| {
            let name = self.cell(at, col).to_ascii_lowercase();
            INDEX_NAMES.contains(&name.as_str())
                || name.starts_with("unnamed: ")
                || (col == 0 && self.counts_from(0, at, 1))
        };
        // The mirror image of an empty corner.
        let lacks_name =
            self.has_short_header() && col == self.names && self.cells(self.first - 1).count() > col;
        let is_named = self.headers.iter().any(names_index);
        if self.layout.cols() == 1 || self.spare_column.is_some() {
            Ok(false)
        } else if self.is_numbered(col) && (is_named || (lacks_name && !self.is_numbered(0))) {
            self.skip(col);
            Ok(true)
        } else {
            Ok(is_named && self.suspect(col, "has a name that saved row labels have")?)
        }
    }

    /// Judges the first column by its values, unless labels precede it.
    fn take_unnamed(&mut self, col: usize) -> Result<()> {
        let has_labels = |col| self.describe(col).is_some();
        if self.layout.cols() == 1 || self.spare_column.is_some() || (0..col).any(has_labels) {
            return Ok(());
        }
        let (first, rows) = (self.first, self.body().len());
        let has_fractions = self.body().all(|at| self.has_fractions(at));
        let counts_up = |from: usize| {
            let start = self.column(from, col).next().and_then(|cell| cell.parse().ok());
            let is_telling = |&start: &u64| {
                self.lines.len() > from + 2 || (has_fractions && rows == 2 && from == first && start < 2)
            };
            start.filter(is_telling).is_some_and(|start| cell::count_from(start, self.column(from, col)))
        };
        let may_start_lower = matches!(
            (self.doubt, self.options.header),
            (Doubt::NamesOrData(_), _) | (Doubt::NoNames, Header::Yes)
        );
        // Right-hand sides seldom mix whole numbers with fractions, but the columns of a fit often do.
        let is_like_sorted_index = matches!(self.options.expected_shape, ExpectedShape::Rows(3..))
            && has_fractions
            && self.is_whole(first, col)
            && self.column(first, col).collect::<HashSet<_>>().len() == rows;
        let sign = if self.options.labels == Labels::Yes && !self.layout.label_columns().any(has_labels) {
            self.skip(col);
            return Ok(());
        } else if self.may_lack_corner() {
            // The caller may say instead whether the short line is a header or a title.
            match self.options.header {
                Header::Yes => self.skip(col),
                Header::No => {}
                Header::Auto => {
                    _ = self.suspect(col, "may be row labels, as the header is one name short")?
                }
            }
            return Ok(());
        } else if counts_up(first) || (may_start_lower && counts_up(first + 1)) {
            "counts up"
        } else if self.is_alone_in_quotes() && !self.column(first, col).any(|cell| cell.contains(',')) {
            "is alone in being quoted"
        } else if is_like_sorted_index {
            "has distinct whole numbers beside fractions"
        } else {
            return Ok(());
        };
        self.suspect(col, &format!("{sign}, so it may be row labels")).map(drop)
    }

    /// Leaves a column that could be data to the setting or the shape, and tells whether it was skipped.
    fn suspect(&mut self, col: usize, reason: &str) -> Result<bool> {
        match (self.options.labels, self.options.expected_shape) {
            (Labels::Yes, _) => self.skip(col),
            (_, ExpectedShape::Square) => self.spare_column = Some(col),
            _ => return Err(self.error(ErrorKind::AmbiguousLabels, col, reason)),
        }
        Ok(self.spare_column.is_none())
    }

    fn skip(&mut self, col: usize) {
        if col == self.layout.start {
            self.layout.start += 1
        } else {
            self.layout.end -= 1
        }
        self.labels_are_declared = true;
    }

    fn is_numbered(&self, col: usize) -> bool {
        [0, 1].into_iter().any(|start| cell::count_from(start, self.column(self.first, col)))
    }

    fn is_alone_in_quotes(&self) -> bool {
        let mut rows = self.lines[self.body()].iter();
        rows.all(|row| row.text.trim_start().starts_with('"') && row.text.matches('"').count() == 2)
    }

    fn has_short_header(&self) -> bool {
        self.headers.is_empty()
            && self.names > 0
            && self.names + 1 == self.layout.width
            && !self.labels_are_declared
    }

    fn may_lack_corner(&self) -> bool {
        let leaves_corner_free = || match self.layout.separator {
            Separator::Blanks => self.lines[self.first - 1].text.starts_with(' '),
            _ => self.names > 1,
        };
        self.has_short_header()
            && (self.is_numbered(0) || (leaves_corner_free() && self.is_whole(self.first, 0)))
    }

    /// An empty margin is not labels.
    fn describe(&self, col: usize) -> Option<LabelColumn> {
        let first = self.column(self.first, col).find(|cell| !cell.is_empty())?;
        let name = self.headers.iter().map(|&at| self.cell(at, col)).find(|name| !name.is_empty());
        Some(LabelColumn { number: col + 1, name: name.map(Into::into), first: first.into() })
    }

    fn error(&self, kind: ErrorKind, col: usize, fault: &str) -> Error {
        let column = self.describe(col).map(|column| column.to_string()).unwrap_or_default();
        Error::new(kind, format!("{column} {fault}")).at_line(self.lines[self.first].number)
    }
}
