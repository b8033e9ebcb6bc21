//! A table's first lines, cut into cells, and what they have shown so far. Lines and columns are given by index.

use std::ops::Range;

use super::cell;
use super::content::Line;
use super::heading::Doubt;
use super::layout::{Layout, Tally};
use super::split::Splitter;
use crate::{ReadOptions, number};

pub(super) struct Head<'a> {
    pub lines: &'a [Line],
    /// Each line's cells in one string, and where they start and end.
    cells: Vec<(String, Vec<usize>)>,
    pub options: &'a ReadOptions,
    pub layout: Layout,
    /// The first line of data, and those above it that have a cell for each column.
    pub first: usize,
    pub headers: Vec<usize>,
    /// The number of cells in the line above the data.
    pub names: usize,
    pub doubt: Doubt,
    /// Whether labels may be numbers, on the word of the header or the caller.
    pub labels_are_declared: bool,
    /// A column that is labels if the matrix is square without it.
    pub spare_column: Option<usize>,
}

impl<'a> Head<'a> {
    pub fn new(lines: &'a [Line], layout: Layout, options: &'a ReadOptions) -> Self {
        let mut splitter = Splitter::new(layout.separator);
        let cut = |line: &Line| {
            splitter.cells(&line.text).fold((String::new(), vec![0]), |(text, mut ends), cell| {
                ends.push(text.len() + cell.len());
                (text + cell, ends)
            })
        };
        let (cells, headers, doubt) = (lines.iter().map(cut).collect(), Vec::new(), Doubt::None);
        Self {
            lines,
            cells,
            options,
            layout,
            first: 0,
            headers,
            names: 0,
            doubt,
            labels_are_declared: false,
            spare_column: None,
        }
    }

    pub fn cells(&self, at: usize) -> impl Iterator<Item = &str> {
        let (text, ends) = &self.cells[at];
        ends.windows(2).map(|ends| &text[ends[0]..ends[1]])
    }

    pub fn cell(&self, at: usize, col: usize) -> &str {
        let (text, ends) = &self.cells[at];
        ends.get(col..col + 2).map_or("", |ends| &text[ends[0]..ends[1]])
    }

    /// The cells in the columns of data.
    pub fn data(&self, at: usize) -> impl Iterator<Item = &str> {
        self.cells(at).take(self.layout.end).skip(self.layout.start)
    }

    pub fn tally(&self, at: usize) -> Tally {
        Tally::of(self.cells(at))
    }

    pub fn body(&self) -> Range<usize> {
        self.first..self.lines.len()
    }

    pub fn column(&self, from: usize, col: usize) -> impl Iterator<Item = &str> {
        (from..self.lines.len()).map(move |at| self.cell(at, col))
    }

    /// Whether a line counts up from `first`, after `skipped` cells.
    pub fn counts_from(&self, first: u64, at: usize, skipped: usize) -> bool {
        cell::count_from(first, self.cells(at).take(self.layout.end).skip(skipped))
    }

    pub fn is_whole(&self, from: usize, col: usize) -> bool {
        self.column(from, col).all(number::is_digits)
    }

    /// Whether all data after the first column has a decimal mark.
    pub fn has_fractions(&self, at: usize) -> bool {
        self.data(at).skip(1).all(|cell| cell.contains(['.', ',']))
    }
}
