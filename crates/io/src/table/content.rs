//! The lines of a table that are neither blank nor comments.

use super::cell;
use crate::error::quote;
use crate::lines::Lines;
use crate::{Error, Result};

/// The layout is judged from this many lines, or from fewer if they are long.
const HEAD_LINES: usize = 500;
const HEAD_BYTES: usize = 1 << 20;
const FEWEST_HEAD_LINES: usize = 8;

pub(super) struct Line {
    pub number: u64,
    pub text: String,
}

pub(super) struct Content {
    lines: Lines,
    comments: Comments,
}

impl Content {
    pub fn new(lines: Lines) -> Self {
        Self { lines, comments: Comments::default() }
    }

    /// The first lines, of which there is at least one.
    pub fn head(&mut self) -> Result<Vec<Line>> {
        let (mut head, mut bytes) = (Vec::new(), 0);
        while head.len() < FEWEST_HEAD_LINES || (head.len() < HEAD_LINES && bytes < HEAD_BYTES) {
            let Some((number, text)) = self.lines.next()? else { break };
            if let Some(text) = self.comments.strip(number, text).map_err(|error| error.at_line(number))? {
                bytes += text.len();
                head.push(Line { number, text: text.to_owned() });
            }
        }
        if head.is_empty() {
            let is_empty = self.lines.number() == 0;
            return Err(Error::invalid(if is_empty {
                "the file is empty"
            } else {
                "the file has no numbers"
            }));
        }
        join_wrapped_cells(&mut head);
        Ok(head)
    }

    /// Visits the lines after the head.
    pub fn for_each(&mut self, mut visit: impl FnMut(u64, &str) -> Result<()>) -> Result<()> {
        while let Some((number, text)) = self.lines.next()? {
            if let Some(text) = self.comments.strip(number, text).map_err(|error| error.at_line(number))? {
                visit(number, text)?;
            }
        }
        Ok(())
    }

    /// The first row of empty cells below this line that has more content after it.
    pub fn gap_below(&self, line: u64) -> Option<u64> {
        self.comments.gaps.iter().copied().find(|&gap| gap > line)
    }
}

/// Spreadsheets keep the line breaks of a wrapped heading, inside its quotes.
fn join_wrapped_cells(head: &mut Vec<Line>) {
    const MOST_BREAKS: usize = 4;
    let has_odd_quotes = |line: &Line| line.text.matches('"').count() % 2 == 1;
    let mut at = 0;
    while at < head.len() {
        let opens_name = has_odd_quotes(&head[at])
            && head[at].text.rsplit_once('"').is_some_and(|(before, name)| {
                (before.is_empty() || before.ends_with([',', ';', '\t']))
                    && name.starts_with(char::is_alphabetic)
            });
        let mut below = head[at + 1..].iter().take(MOST_BREAKS);
        if opens_name && below.any(has_odd_quotes) {
            let next = head.remove(at + 1);
            head[at].text.extend([" ", &next.text]);
        } else {
            at += 1;
        }
    }
}

#[derive(Default)]
struct Comments {
    octave_variable_seen: bool,
    after_name: bool,
    /// The first row of empty cells since the last content, and those that content has followed.
    empty_row: Option<u64>,
    gaps: Vec<u64>,
}

impl Comments {
    /// The line without its comment, unless only blanks and separators remain.
    fn strip<'a>(&mut self, number: u64, text: &'a str) -> Result<Option<&'a str>> {
        let trimmed = text.trim();
        if is_comment(trimmed) {
            return self.refuse_other_formats(trimmed).map(|()| None);
        }
        // pandas writes the missing value of a single column as "".
        let is_bare = trimmed.chars().all(|c| c.is_whitespace() || matches!(c, ',' | ';' | '"' | '\u{1a}'));
        if is_bare && trimmed != "\"\"" {
            self.empty_row = self.empty_row.or(trimmed.contains([',', ';']).then_some(number));
            return Ok(None);
        }
        self.gaps.extend(self.empty_row.take());
        let remark = memchr::memchr(b'#', text.as_bytes()).filter(|&at| {
            text[at..].starts_with("# ") && text[..at].trim_end().ends_with(|c: char| c.is_ascii_digit())
        });
        Ok(Some(&text[..remark.unwrap_or(text.len())]))
    }

    /// Some comments say that the numbers below them are not the rows of one matrix.
    fn refuse_other_formats(&mut self, comment: &str) -> Result<()> {
        if comment.starts_with("%%MatrixMarket") {
            return Err(Error::invalid("this is a Matrix Market file; give it the extension .mtx"));
        }
        let after_name = std::mem::replace(&mut self.after_name, comment.starts_with("# name: "));
        let Some(octave_type) = comment.strip_prefix("# type: ").filter(|_| after_name) else {
            return Ok(());
        };
        let is_packed =
            ["sparse", "diagonal", "permutation", "range"].iter().any(|w| octave_type.contains(w));
        if std::mem::replace(&mut self.octave_variable_seen, true) || is_packed {
            let cause = format!("{} starts a packed or second Octave variable", quote(comment));
            return Err(Error::invalid(format!("{cause}; save one full matrix")));
        }
        Ok(())
    }
}

fn is_comment(line: &str) -> bool {
    if !line.starts_with('#') {
        return line.starts_with('%') || line.starts_with("```");
    }
    // A row may start with #N/A or ####, and a header with # for its column of row numbers.
    let (first, rest) = line.split_once([',', ';', '\t', ' ']).unwrap_or((line, ""));
    let is_cell_of_hashes = first.bytes().all(|byte| byte == b'#')
        && line[first.len()..].starts_with(if first.len() == 1 {
            &[',', ';'][..]
        } else {
            &[',', ';', '\t']
        })
        && !rest.is_empty();
    !(cell::is_spreadsheet_error(first) || is_cell_of_hashes)
}
