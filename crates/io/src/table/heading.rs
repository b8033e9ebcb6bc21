//! Telling titles and headers from data.

use super::cell::{self, Kind};
use super::content::Line;
use super::head::Head;
use super::layout::{Layout, Tally};
use super::split::Separator;
use super::values::Values;
use crate::error::quote;
use crate::{Error, ErrorKind, Header, Result};

/// What only the shape or the caller can settle. The fields index the head's lines.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Doubt {
    None,
    /// No header was found, so the first row could be one made of numbers.
    NoNames,
    /// The first row is like `0,1,2` or `i,j`.
    NamesOrData(usize),
    /// This line looks like faulty data, and was skipped on the caller's word.
    Overruled(usize),
}

impl Head<'_> {
    /// Finds the first line of data. The last line is data in any case.
    pub fn find_heading(&mut self) {
        let layout = self.layout;
        for at in 0..self.lines.len() - 1 {
            let width = self.tally(at).width;
            let is_last = self.numbers_labelled_columns(at);
            if !is_last && !self.is_caption(at, !self.headers.is_empty()) {
                let values = Tally::of(self.data(at)).values();
                let is_faulty = values < layout.cols() || width > layout.width;
                // A line of units such as `-,-` may follow the names.
                let is_first = (self.headers.is_empty() || values == 0) && self.doubt == Doubt::None;
                if !(is_faulty && is_first && self.options.header == Header::Yes) {
                    break;
                }
                self.doubt = Doubt::Overruled(at);
            }
            if width == layout.width || width == layout.end {
                self.headers.push(at);
            }
            (self.first, self.names) = (at + 1, width);
            if is_last {
                break;
            }
        }
        let at = self.first;
        // A named column with no values is missing data, unlike a trailing separator.
        let is_named = (layout.width + 1..=self.cells(at).count()).contains(&self.names);
        if is_named && layout.separator != Separator::Blanks && layout.end == layout.width {
            (self.layout.end, self.layout.width) = (self.names, self.names);
        }
        if self.headers.is_empty() && self.doubt == Doubt::None && self.body().len() > 1 {
            let is_spelt = Tally::of(self.data(at)).spelt == layout.cols() && !self.has_spelt_values(at);
            let is_doubtful = is_spelt || self.counts_from(0, at, layout.start);
            self.doubt = if is_doubtful { Doubt::NamesOrData(at) } else { Doubt::NoNames };
        }
    }

    /// Decides about the first row, now that the shape is known.
    pub fn settle_header(&self, values: &mut Values) -> Result<()> {
        let ((rows, cols), Self { lines: head, options, .. }) = (values.shape(), self);
        let by_shape = |with: usize, without: usize| {
            let given = |cols| options.shape_wants((with, cols), (without, cols));
            given(cols).or(self.spare_column.and(given(cols - 1)))
        };
        let is_header = match self.doubt {
            Doubt::NamesOrData(at) => options.wants_header(by_shape(rows - 1, rows)).ok_or_else(|| {
                let (text, fewer) = (quote(head[at].text.trim()), rows - 1);
                let cause = format!(
                    "{text} may be a header or a row of data ({fewer} or {rows} rows); say which with --header yes|no"
                );
                Error::new(ErrorKind::AmbiguousHeader, cause).at_line(head[at].number)
            })?,
            Doubt::NoNames => options.calls_numbers_a_header(by_shape(rows - 1, rows)),
            Doubt::Overruled(at) if by_shape(rows, rows + 1) == Some(false) => {
                let Line { number, text } = &head[at];
                let fault = "must be data for the shape to fit, but is not a full row of numbers";
                return Err(Error::invalid(format!("{} {fault}", quote(text))).at_line(*number));
            }
            _ => false,
        };
        if is_header {
            values.drop_first_row();
        }
        Ok(())
    }

    /// Whether a line has `i`, `j`, True or False above another of them, which shows that it is no name.
    fn has_spelt_values(&self, at: usize) -> bool {
        self.data(at)
            .zip(self.data(at + 1))
            .any(|pair| (Kind::of(pair.0), Kind::of(pair.1)) == (Kind::Spelt, Kind::Spelt))
    }

    /// Whether a line is a header of numbers, as the row labels below it show.
    fn numbers_labelled_columns(&self, at: usize) -> bool {
        let Layout { start, width, .. } = self.layout;
        let (tally, corner) = (self.tally(at), Kind::of(self.cell(at, 0)));
        let has_text_labels = start > 0 && !self.cell(at + 1, 0).is_empty();
        if tally.numbers == 0 || width < 2 {
            false
        } else if tally.width + 1 == width {
            self.counts_from(0, at, 0) && (has_text_labels || self.has_index(at + 1, 0))
        } else if tally.width != width {
            false
        } else if has_text_labels {
            corner == Kind::Empty
        } else {
            let is_numbered_from_one = corner == Kind::Empty && width > 2 && self.counts_from(1, at, 1);
            matches!(corner, Kind::Empty | Kind::Word)
                && (self.counts_from(0, at, 1) || is_numbered_from_one)
                && self.has_index(at + 1, is_numbered_from_one.into())
        }
    }

    /// Whether the rows count up from `first`, or have whole numbers beside fractions, as after sorting.
    fn has_index(&self, from: usize, first: u64) -> bool {
        cell::count_from(first, self.column(from, 0)) || (self.has_fractions(from) && self.is_whole(from, 0))
    }

    /// Whether a line is a label and one value among words, as in `top,about 5`.
    fn is_labelled_remark(&self, at: usize) -> bool {
        let layout = self.layout;
        let holds_number = self.cell(at, layout.start).split(' ').any(|word| Kind::of(word) == Kind::Number);
        layout.has_labels() && layout.cols() == 1 && !self.cell(at, 0).is_empty() && holds_number
    }

    /// Whether a line above the data is a title or header, and cannot be a row with one fault.
    fn is_caption(&self, at: usize, below_header: bool) -> bool {
        let layout @ Layout { separator, start, width, .. } = self.layout;
        let (own_layout, own) = Layout::of_line(&self.lines[at].text);
        let is_mostly_numbers = own_layout.start == 0
            && own.numbers > own.words + own.damaged + own_layout.width - own_layout.end;
        let (whole, data) = (self.tally(at), Tally::of(self.data(at)));
        if is_mostly_numbers || whole.width == 0 {
            return false;
        }
        if whole.width == width {
            let is_prose = separator == Separator::Blanks && data.words > data.values() + data.damaged;
            let is_named = whole.numbers == 0
                && data.words > 0
                && !self.has_spelt_values(at)
                && !(below_header && self.is_labelled_remark(at));
            let is_above_names = width == 1 && Kind::of(self.cell(at + 1, 0)) == Kind::Word;
            return is_prose || is_named || (is_above_names && whole.values() == 0);
        }
        // Blanks cut a label such as New York in two.
        let has_longer_label = own_layout.separator == separator
            && own.values() == layout.cols()
            && (own_layout.start > 0) == (start > 0)
            && layout.has_labels()
            && !self.cell(at + 1, 0).is_empty()
            && self.tally(at + 1).values() > 0;
        let starts_with_word = Kind::of(self.cell(at, 0)) == Kind::Word;
        let is_short_row =
            start > 0 && data.words == 0 && (below_header || data.values() + 1 == layout.cols());
        match whole.numbers {
            _ if has_longer_label => false,
            0 if whole.words == 0 && whole.spelt > 0 => false,
            0 => !(is_short_row && below_header),
            1 if starts_with_word => !is_short_row,
            numbers => whole.words + whole.spelt >= numbers.max(2),
        }
    }
}
