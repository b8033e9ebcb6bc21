//! Finding a table's separator and columns from its first lines.

use super::cell::{self, Kind};
use super::content::Line;
use super::split::{Separator, Splitter};
use crate::error::quote;
use crate::{Error, Result};

/// This many cells are enough to show a line's separator.
const SAMPLED_CELLS: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Layout {
    pub separator: Separator,
    /// The data lies in the cells `start..end`. Those beside it are row labels, or an empty margin.
    pub start: usize,
    pub end: usize,
    /// The cells up to the last that is not empty, labels included.
    pub width: usize,
}

impl Layout {
    /// The layout under which most of the numbers lie, and the number of a line that has it.
    pub fn find(head: &[Line]) -> Result<(Self, u64)> {
        let mut votes: Vec<(Self, u64, usize)> = Vec::new();
        for line in head {
            let (layout, tally) = Self::of_line(&line.text);
            // Names that end in numbers, in a title, should not outweigh a small table.
            let weight = if tally.words > tally.numbers { 0 } else { 4 * tally.numbers + 2 * tally.spelt };
            let weight = weight + usize::from(tally.values() + tally.damaged > 0);
            match votes.iter_mut().find(|(other, ..)| *other == layout) {
                Some((.., total)) => *total += weight,
                None => votes.push((layout, line.number, weight)),
            }
        }
        votes.retain(|&(.., total)| total > 0);
        let Some(&(mut layout, line, _)) = votes.iter().max_by_key(|&&(.., total)| total) else {
            let cause = format!("no row of numbers was found; the text starts {}", quote(&head[0].text));
            return Err(Error::invalid(cause).at_line(head[0].number));
        };
        let with_blanks = Self { separator: Separator::Blanks, ..layout };
        if layout.width == 1 && layout.separator == Separator::Blanks {
            // In a single column, nothing shows that an unquoted comma is a decimal one.
            layout.separator = Separator::Comma;
        } else if layout.separator == Separator::Tab && votes.iter().any(|&(other, ..)| other == with_blanks)
        {
            layout = with_blanks;
        }
        Ok((layout, line))
    }

    /// The layout that one line suggests by itself, and what it holds between its labels.
    pub fn of_line(text: &str) -> (Self, Tally) {
        let separator = [Separator::Semicolon, Separator::Tab, Separator::Comma, Separator::Blanks]
            .into_iter()
            .filter(|&separator| separator == Separator::Blanks || text.contains(char::from(separator as u8)))
            .min_by_key(|&separator| {
                let tally = Tally::of(Splitter::new(separator).cells(text).take(SAMPLED_CELLS));
                (tally.values() == 0, tally.damaged + tally.words)
            })
            .unwrap_or(Separator::Blanks);
        let mut splitter = Splitter::new(separator);
        let mut layout = Self { separator, start: 0, end: 0, width: 0 };
        for (index, cell) in splitter.cells(text).enumerate().filter(|(_, cell)| !cell.is_empty()) {
            layout.width = index + 1;
            if !cell::is_label(cell) {
                (layout.start, layout.end) = (if layout.end == 0 { index } else { layout.start }, index + 1);
            }
        }
        (layout, Tally::of(splitter.cells(text).take(layout.end).skip(layout.start)))
    }

    pub fn cols(self) -> usize {
        self.end - self.start
    }

    pub fn has_labels(self) -> bool {
        self.cols() < self.width
    }

    pub fn label_columns(self) -> impl Iterator<Item = usize> {
        (0..self.start).chain(self.end..self.width)
    }
}

/// The counts of each kind of cell.
#[derive(Clone, Copy, Default)]
pub(super) struct Tally {
    pub numbers: usize,
    pub spelt: usize,
    pub damaged: usize,
    pub words: usize,
    /// The cells up to the last that is not empty.
    pub width: usize,
}

impl Tally {
    pub fn values(self) -> usize {
        self.numbers + self.spelt
    }

    pub fn of<'a>(cells: impl Iterator<Item = &'a str>) -> Self {
        let mut tally = Self::default();
        for (index, cell) in cells.enumerate() {
            match Kind::of(cell) {
                Kind::Empty => continue,
                Kind::Number => tally.numbers += 1,
                Kind::Spelt => tally.spelt += 1,
                Kind::Damaged => tally.damaged += 1,
                Kind::Word => tally.words += 1,
            }
            tally.width = index + 1;
        }
        tally
    }
}
