//! Telling titles and headers from data, and what a header says about row labels.

use std::collections::HashSet;

use super::cell::{self, Kind};
use super::content::Line;
use super::layout::{Layout, Tally};
use super::split::{Separator, Splitter};
use crate::error::quote;
use crate::{Error, Header, ReadOptions, Result, number};

/// What only the shape or the caller can settle. The fields index the head's lines.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Doubt {
    None,
    /// No header was found, so the first row could be one made of numbers.
    NoNames,
    /// The first row is 0, 1, 2, ...
    ColumnNumbers(usize),
    /// This line is one cell short, and the first column could be row numbers.
    ShortHeader(usize),
    /// The first column is 0, 1, 2, ... under a name on this line, as pandas writes a named index.
    NamedIndex(usize),
    /// This line looks like faulty data, and was skipped on the caller's word.
    Overruled(usize),
}

/// What lies above and beside the data.
pub(super) struct Heading {
    /// How many of the head's lines are not data. At least one line is left.
    pub lines: usize,
    pub layout: Layout,
    /// The number of a line that has this layout.
    pub model_line: u64,
    /// Whether a header shows that the labels are labels, even if they are numbers.
    pub labels_are_declared: bool,
    /// The number of cells in the line above the data.
    pub names: usize,
    pub doubt: Doubt,
    /// The first cell of data, if its column looks like row numbers that no header declares.
    pub possible_index: Option<String>,
}

impl Heading {
    pub fn find(head: &[Line], (layout, model_line): (Layout, u64), options: &ReadOptions) -> Result<Self> {
        let mut survey = Survey { head, layout, splitter: Splitter::new(layout.separator) };
        let mut heading = Self {
            lines: 0,
            layout,
            model_line,
            labels_are_declared: false,
            names: 0,
            doubt: Doubt::None,
            possible_index: None,
        };
        let mut headers = Vec::new();
        while heading.lines + 1 < head.len() {
            let at = heading.lines;
            let width = survey.tally(at, 0).width;
            let is_last = survey.numbers_labelled_columns(at);
            if !is_last && !survey.is_caption(at, !headers.is_empty()) {
                let tally = survey.tally(at, layout.labels);
                let is_faulty = tally.numbers < layout.cols() || width != layout.width;
                let is_first = headers.is_empty() && heading.doubt == Doubt::None;
                if !(is_faulty && is_first && options.header == Header::Yes) {
                    break;
                }
                heading.doubt = Doubt::Overruled(at);
            }
            if width == layout.width {
                headers.push(at);
            }
            (heading.lines, heading.names) = (at + 1, width);
            if is_last {
                break;
            }
        }
        heading.find_labels(&mut survey, &headers)?;
        if heading.layout.labels == 0 && layout.width > 1 && survey.looks_indexed(heading.lines) {
            heading.possible_index = Some(survey.cell(heading.lines, 0));
        }
        let has_header = !headers.is_empty() || heading.labels_are_declared;
        if !has_header && heading.doubt == Doubt::None {
            heading.doubt = match layout.labels > 0 && !survey.cell(heading.lines, 0).is_empty() {
                true => Doubt::None,
                false if survey.counts_from(0, heading.lines, layout.labels) => {
                    Doubt::ColumnNumbers(heading.lines)
                }
                false => Doubt::NoNames,
            };
        }
        Ok(heading)
    }

    fn find_labels(&mut self, survey: &mut Survey<'_>, headers: &[usize]) -> Result<()> {
        let first = self.lines;
        let row = &survey.head[first];
        // An empty corner in only one line of the header may be a missing unit or group name.
        let is_numbered = survey.rows_are_numbered(first);
        let corners = headers.iter().map(|&at| survey.corner(at, first));
        if let Some(corner) = if is_numbered { corners.max() } else { corners.min() } {
            self.declare_labels(corner);
            let column = survey.first_column(first);
            if self.layout.labels == 0
                && self.layout.width > 1
                && column.len() > 2
                && cell::count_from(0, column)
            {
                self.doubt = Doubt::NamedIndex(first - 1);
            }
        } else if self.names > 0 && self.names + 1 == self.layout.width {
            let header = &survey.head[first - 1].text;
            let is_from_r_or_pandas = header.trim_start().starts_with("V1")
                || survey.counts_from(0, first - 1, 0)
                || (row.text.starts_with('"') && row.text.matches('"').count() == 2);
            let leaves_corner_free = match self.layout.separator {
                Separator::Blanks => header.starts_with(' '),
                _ => self.names > 1,
            };
            if is_from_r_or_pandas {
                self.declare_labels(1);
            } else if self.layout.labels == 0
                && (survey.rows_are_numbered(first)
                    || (leaves_corner_free && survey.starts_with_indices(first)))
            {
                self.doubt = Doubt::ShortHeader(first - 1);
            }
        } else if first + 1 == survey.head.len() && self.layout.labels > 0 {
            let label = survey.cell(first, self.layout.labels - 1);
            if !label.is_empty() {
                let cause = format!("{} is not a number; if it is a label, add a header", quote(&label));
                return Err(Error::invalid(cause).at_line(row.number));
            }
        }
        if self.layout.separator != Separator::Blanks && self.names > self.layout.width {
            // A named column with no values is missing data, unlike a trailing separator.
            let cells = survey.splitter.cells(&row.text).count();
            self.layout.width = if cells >= self.names { self.names } else { self.layout.width };
        }
        Ok(())
    }

    fn declare_labels(&mut self, count: usize) {
        if count > 0 && (self.layout.labels..self.layout.width).contains(&count) {
            (self.layout.labels, self.labels_are_declared) = (count, true);
        }
    }
}

/// Questions about the head's lines, each given by its index.
struct Survey<'a> {
    head: &'a [Line],
    layout: Layout,
    splitter: Splitter,
}

impl Survey<'_> {
    fn cell(&mut self, at: usize, col: usize) -> String {
        self.splitter.cells(&self.head[at].text).nth(col).unwrap_or_default().to_owned()
    }

    fn tally(&mut self, at: usize, skipped: usize) -> Tally {
        Tally::of(self.splitter.cells(&self.head[at].text).skip(skipped))
    }

    fn counts_from(&mut self, first: usize, at: usize, skipped: usize) -> bool {
        let cells = self.splitter.cells(&self.head[at].text).take(self.layout.width);
        cell::count_from(first, cells.skip(skipped))
    }

    fn first_column(&mut self, from: usize) -> Vec<String> {
        (from..self.head.len()).map(|at| self.cell(at, 0)).collect()
    }

    fn rows_are_numbered(&mut self, from: usize) -> bool {
        let column = self.first_column(from);
        cell::count_from(0, &column) || cell::count_from(1, &column)
    }

    fn starts_with_indices(&mut self, from: usize) -> bool {
        self.first_column(from).iter().all(|cell| number::is_digits(cell))
    }

    /// Whether the rows count up from `start`, or have whole numbers beside fractions, as after sorting.
    fn has_index(&mut self, from: usize, start: usize) -> bool {
        let has_fractions =
            self.splitter.cells(&self.head[from].text).skip(1).all(|cell| cell.contains(['.', ',']));
        cell::count_from(start, self.first_column(from)) || (has_fractions && self.starts_with_indices(from))
    }

    /// Whether the rows count 0, 1, 2, ..., or start with distinct whole numbers where all else has fractions.
    fn looks_indexed(&mut self, from: usize) -> bool {
        let (column, width) = (self.first_column(from), self.layout.width);
        let has_fractions = self.head[from..].iter().all(|line| {
            self.splitter.cells(&line.text).take(width).skip(1).all(|cell| cell.contains(['.', ',']))
        });
        let is_distinct = || column.iter().collect::<HashSet<_>>().len() == column.len();
        match column.len() {
            ..=2 => has_fractions && cell::count_from(0, &column),
            _ => {
                cell::count_from(0, &column)
                    || (has_fractions && self.starts_with_indices(from) && is_distinct())
            }
        }
    }

    /// How many of a header's cells stand over row labels.
    fn corner(&mut self, at: usize, first_row: usize) -> usize {
        const INDEX_NAMES: [&str; 6] = ["unnamed: 0", "index", "idx", "id", "row", "#"];
        let name = self.cell(at, 0).to_ascii_lowercase();
        let names_index = INDEX_NAMES.contains(&name.as_str()) || self.counts_from(0, at, 1);
        if names_index && self.rows_are_numbered(first_row) {
            return 1;
        }
        self.splitter.cells(&self.head[at].text).take_while(|cell| cell.is_empty()).count()
    }

    /// Whether a line is a header of numbers, as the row labels below it show.
    fn numbers_labelled_columns(&mut self, at: usize) -> bool {
        let Layout { labels, width, .. } = self.layout;
        let tally = self.tally(at, 0);
        let corner = Kind::of(&self.cell(at, 0));
        let has_text_labels = labels > 0 && !self.cell(at + 1, 0).is_empty();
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
                && self.has_index(at + 1, usize::from(is_numbered_from_one))
        }
    }

    /// Whether a line is a label and one value among words, as in `top,about 5`.
    fn is_labelled_remark(&mut self, at: usize) -> bool {
        let Layout { labels, width, .. } = self.layout;
        let holds_number = self.cell(at, labels).split(' ').any(|word| Kind::of(word) == Kind::Number);
        labels > 0 && width == labels + 1 && !self.cell(at, 0).is_empty() && holds_number
    }

    /// Whether a line above the data is a title or header, and cannot be a row with one fault.
    fn is_caption(&mut self, at: usize, below_header: bool) -> bool {
        let Layout { separator, labels, width } = self.layout;
        let (own_layout, own) = Layout::of_line(&self.head[at].text);
        if own_layout.labels == 0 && own.numbers > own.words + own.damaged {
            return false;
        }
        let (whole, data) = (self.tally(at, 0), self.tally(at, labels));
        if whole.width == 0 {
            return false;
        }
        if whole.width == width {
            let is_prose = separator == Separator::Blanks && data.words > data.numbers + data.damaged;
            let is_named =
                data.numbers == 0 && data.words > 0 && !(below_header && self.is_labelled_remark(at));
            let is_above_names = width == 1 && Kind::of(&self.cell(at + 1, 0)) == Kind::Word;
            return is_prose || is_named || is_above_names;
        }
        let starts_with_word = Kind::of(&self.cell(at, 0)) == Kind::Word;
        let is_short_row =
            labels > 0 && data.words == 0 && (below_header || data.numbers + 1 == width - labels);
        match whole.numbers {
            0 => !(is_short_row && below_header),
            1 if starts_with_word => !is_short_row,
            numbers => whole.words >= numbers.max(2),
        }
    }
}
