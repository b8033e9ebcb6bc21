//! What a cell appears to be, for telling headings and labels from data.

use crate::number;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Empty,
    /// Usable or not: NaN and `1,234.5` count.
    Number,
    /// A value that could also be a name: `i`, `j`, True or False.
    Spelt,
    /// Not a number, but likely to stand for one: `NA`, `#DIV/0!`, `1.5x`, `O.5`.
    Damaged,
    Word,
}

impl Kind {
    pub fn of(cell: &str) -> Self {
        if cell.is_empty() {
            Self::Empty
        } else if number::parse_word(cell).is_some() {
            Self::Spelt
        } else if number::parse(cell).is_some() || number::has_digit_groups(cell) {
            Self::Number
        } else if marks_missing_value(cell) || resembles_number(cell) {
            Self::Damaged
        } else {
            Self::Word
        }
    }
}

fn marks_missing_value(cell: &str) -> bool {
    const MARKS: [&str; 11] = ["na", "n/a", "<na>", "null", "none", "missing", "-", "?", ".", "∞", "-∞"];
    MARKS.iter().any(|mark| cell.eq_ignore_ascii_case(mark))
        || is_spreadsheet_error(cell)
        || cell.starts_with("Err:")
        // Fortran and spreadsheets fill a field that is too narrow for its value.
        || (cell.len() > 2 && cell.bytes().all(|byte| matches!(byte, b'*' | b'#')))
}

/// `#N/A`, `#DIV/0!`, `#NAME?` and their translations.
pub(super) fn is_spreadsheet_error(cell: &str) -> bool {
    cell.strip_prefix('#').is_some_and(|name| {
        let is_shouted = name.contains(char::is_uppercase) && !name.contains(char::is_lowercase);
        matches!(name, "N/A" | "N/D" | "NV") || (is_shouted && name.ends_with(['!', '?']))
    })
}

fn resembles_number(cell: &str) -> bool {
    let starts_with_digit = cell.chars().find(|c| c.is_alphanumeric()).is_some_and(char::is_numeric);
    let has_fraction = cell
        .as_bytes()
        .windows(3)
        .any(|three| matches!(three, [b'0'..=b'9' | b'O' | b'o' | b'l' | b'I', b'.' | b',', b'0'..=b'9']));
    // R prints its row and column numbers as [1,] and [,1].
    let is_r_index = cell.starts_with('[') && cell.ends_with(']');
    let is_damaged_fraction = has_fraction && cell.chars().filter(|c| c.is_alphabetic()).count() < 8;
    (starts_with_digit || is_damaged_fraction) && !is_r_index
}

/// Whether a cell at either end of a row can be passed over with no header to vouch for it.
pub(super) fn is_label(cell: &str) -> bool {
    let names_month = || matches!(cell.split(' ').collect::<Vec<_>>()[..], [_, month, year] if Kind::of(month) == Kind::Word && number::is_digits(year));
    let is_date_or_time = || {
        cell.contains(':') || (cell.matches(['-', '/', '.']).count() == 2 && cell.len() >= 8) || names_month()
    };
    match Kind::of(cell) {
        Kind::Empty | Kind::Word => true,
        Kind::Number | Kind::Spelt => false,
        Kind::Damaged => {
            is_date_or_time() && !cell.split(['-', '/']).any(|part| part.matches('.').count() == 1)
        }
    }
}

/// Whether the cells are exactly the whole numbers from `first` upwards.
pub(super) fn count_from<S: AsRef<str>>(first: u64, cells: impl IntoIterator<Item = S>) -> bool {
    let mut cells = cells.into_iter().peekable();
    cells.peek().is_some()
        && cells.zip(u128::from(first)..).all(|(cell, count)| cell.as_ref() == count.to_string())
}
