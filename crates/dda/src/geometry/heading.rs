//! The lines above the voxels. A damaged first voxel must not pass for one of them.

use crate::text::{Line, number};

/// What programs write in place of a number.
const MISSING: [&str; 8] = ["nan", "inf", "infinity", "na", "n/a", "<na>", "null", "none"];

/// Letters that are typed or scanned in place of digits.
const LOOKALIKES: [char; 4] = ['O', 'o', 'l', 'I'];

/// Whether the line cannot be a voxel of `width` numbers, not even a damaged one.
pub(super) fn is_title(line: Line, width: usize) -> bool {
    let fields: Vec<_> = line.fields().collect();
    let lacks_one_number = |parts: &[&str]| {
        parts.len() == width && parts.iter().copied().filter_map(number).count() + 1 == width
    };
    if fields.iter().any(|field| is_word(field)) {
        line.leading_numbers().count() < 3
            && !lacks_one_number(&fields)
            && !lacks_one_number(&line.columns().collect::<Vec<_>>())
    } else {
        !fields.into_iter().any(resembles_number)
    }
}

fn is_word(field: &str) -> bool {
    !resembles_number(field) && field.chars().filter(|c| c.is_alphabetic()).count() >= 3
}

fn resembles_number(field: &str) -> bool {
    let bare = field.trim_start_matches(|c: char| !c.is_alphanumeric());
    let rest = bare.trim_start_matches(LOOKALIKES);
    rest.starts_with(char::is_numeric)
        || field.starts_with('#')
        || rest.is_empty() && !bare.is_empty()
        || MISSING.iter().any(|mark| mark.eq_ignore_ascii_case(field.trim_start_matches(['-', '+'])))
}

/// Whether the line names columns x, y and z, but not where a row of `width` numbers has them, from `first` on.
pub(super) fn misplaces_axes(line: Line, first: usize, width: usize) -> bool {
    // A unit is no column.
    let names: Vec<_> =
        line.fields().filter(|field| !field.starts_with(['(', '['])).map(str::to_lowercase).collect();
    let column_of = |axis| {
        let is_axis = |part: &str| part.trim_start_matches(['i', 'j']) == axis;
        names.iter().position(|name| name.split(|c: char| !c.is_alphabetic()).any(is_axis))
    };
    let [Some(x), Some(y), Some(z)] = ["x", "y", "z"].map(column_of) else { return false };
    x > y || y > z || names.len() == width && [x, y, z] != [first, first + 1, first + 2]
}
