//! Matrix Market files, read into dense storage.

use std::io::{self, Write};

use tephrite::{MatRef, Matrix, Scalar};

use crate::error::{count_of_values, quote};
use crate::lines::Lines;
use crate::{AnyMatrix, Error, ReadOptions, Result, memory, number};

#[derive(Clone, Copy, PartialEq)]
enum Field {
    Real,
    Integer,
    Complex,
    Pattern,
}

#[derive(Clone, Copy, PartialEq)]
enum Symmetry {
    General,
    Symmetric,
    Skew,
    Hermitian,
}

#[derive(Clone, Copy)]
struct Banner {
    coordinate: bool,
    field: Field,
    symmetry: Symmetry,
}

struct Entry<T> {
    line: u64,
    row: usize,
    col: usize,
    value: T,
}

pub(crate) fn read(mut lines: Lines, options: &ReadOptions) -> Result<AnyMatrix> {
    let banner = loop {
        match lines.next()? {
            None => return Err(Error::invalid("the file is empty")),
            Some((_, text)) if text.trim().is_empty() => {}
            Some((line, text)) => break Banner::parse(text).map_err(|error| error.at_line(line))?,
        }
    };
    match banner.field {
        Field::Complex => read_body(lines, banner, options).map(AnyMatrix::C64),
        _ => read_body(lines, banner, options).map(AnyMatrix::F64),
    }
}

impl Banner {
    fn parse(text: &str) -> Result<Self> {
        let words: Vec<_> = text.split_whitespace().take(6).collect();
        let (storage, field, symmetry) = match words[..] {
            [tag, object, storage, field, symmetry]
                if tag.trim_start_matches('%').eq_ignore_ascii_case("MatrixMarket") =>
            {
                keyword(object, &[("matrix", ())])?;
                (storage, field, symmetry)
            }
            [tag, _, _, _, _, extra] if tag.starts_with('%') => {
                return Err(Error::invalid(format!("{} follows the banner's five words", quote(extra))));
            }
            _ => {
                let example = "'%%MatrixMarket matrix array real general'";
                return Err(Error::invalid(format!("{} is not a banner like {example}", quote(text))));
            }
        };
        let fields = [
            ("real", Field::Real),
            ("double", Field::Real),
            ("integer", Field::Integer),
            ("unsigned-integer", Field::Integer),
            ("complex", Field::Complex),
            ("pattern", Field::Pattern),
        ];
        let symmetries = [
            ("general", Symmetry::General),
            ("symmetric", Symmetry::Symmetric),
            ("skew-symmetric", Symmetry::Skew),
            ("hermitian", Symmetry::Hermitian),
        ];
        let coordinate = keyword(storage, &[("array", false), ("coordinate", true)])?;
        let field = keyword(field, &fields)?;
        if field == Field::Pattern && !coordinate {
            return Err(Error::invalid("a pattern matrix must be in coordinate format"));
        }
        Ok(Self { coordinate, field, symmetry: keyword(symmetry, &symmetries)? })
    }

    /// The shape, and the number of entries that follow.
    fn parse_size<T>(self, text: &str, copies: usize) -> Result<((usize, usize), u64)> {
        let sizes: Option<Vec<u64>> = text.split_whitespace().take(4).map(|size| size.parse().ok()).collect();
        let (rows, cols, listed) = match (sizes.as_deref(), self.coordinate) {
            (Some(&[rows, cols]), false) => (rows, cols, None),
            (Some(&[rows, cols, entries]), true) => (rows, cols, Some(entries)),
            _ => {
                let wanted = if self.coordinate { "rows, columns and entries" } else { "rows and columns" };
                return Err(Error::invalid(format!("{} should be the numbers of {wanted}", quote(text))));
            }
        };
        if self.symmetry != Symmetry::General && rows != cols {
            return Err(Error::invalid(format!("a matrix with symmetry cannot be {rows} x {cols}")));
        }
        let shape = memory::ensure_matrix_fits::<T>(rows, cols, copies)?;
        let in_array = match self.symmetry {
            Symmetry::General => rows * cols,
            Symmetry::Skew => rows * (rows - 1) / 2,
            Symmetry::Symmetric | Symmetry::Hermitian => rows * (rows + 1) / 2,
        };
        Ok((shape, listed.unwrap_or(in_array)))
    }

    /// The row at which an array file starts a column.
    fn first_row(self, col: usize) -> usize {
        match self.symmetry {
            Symmetry::General => 0,
            Symmetry::Skew => col + 1,
            Symmetry::Symmetric | Symmetry::Hermitian => col,
        }
    }

    /// The value on a line, after its place if it gives one.
    fn parse_entry<T: Scalar>(self, text: &str, shape: (usize, usize)) -> Result<(Option<[usize; 2]>, T)> {
        let mut words = text.split_whitespace();
        let miscount = || {
            let parts = usize::from(self.field != Field::Pattern) + usize::from(self.field == Field::Complex);
            let wanted = parts + 2 * usize::from(self.coordinate);
            let found = count_of_values(text.split_whitespace().count());
            Error::invalid(format!("{} has {found}, but the banner calls for {wanted}", quote(text)))
        };
        let mut word = || words.next().ok_or_else(miscount);
        let place = match self.coordinate {
            true => Some([parse_index(word()?, "row", shape.0)?, parse_index(word()?, "column", shape.1)?]),
            false => None,
        };
        let re = if self.field == Field::Pattern { 1.0 } else { parse_value(word()?)? };
        let im = if self.field == Field::Complex { parse_value(word()?)? } else { 0.0 };
        if words.next().is_some() {
            return Err(miscount());
        }
        if self.field == Field::Integer && re.fract() != 0.0 {
            return Err(Error::invalid(format!("{re:?} is a fraction, but the banner says integer")));
        }
        Ok((place, T::from_f64(re, im)))
    }
}

fn keyword<T: Copy>(word: &str, choices: &[(&str, T)]) -> Result<T> {
    let choice = choices.iter().find(|(name, _)| word.eq_ignore_ascii_case(name));
    choice.map(|&(_, meaning)| meaning).ok_or_else(|| {
        let names: Vec<_> = choices.iter().map(|&(name, _)| name).collect();
        Error::invalid(format!("{} in the banner should be {}", quote(word), names.join(" or ")))
    })
}

fn parse_index(word: &str, axis: &str, len: usize) -> Result<usize> {
    match word.parse::<usize>() {
        Ok(index) if (1..=len).contains(&index) => Ok(index - 1),
        _ => Err(Error::invalid(format!("the {axis} {} is not an index from 1 to {len}", quote(word)))),
    }
}

fn parse_value(word: &str) -> Result<f64> {
    number::parse_real(word).filter(|value| value.is_finite()).ok_or_else(|| {
        let has_comma = word.contains(',');
        let fault = if has_comma { "has a comma; write numbers like 1234.5" } else { number::fault(word) };
        Error::invalid(format!("{} {fault}", quote(word)))
    })
}

/// A line without its comment, unless nothing is left.
fn content(text: &str) -> Option<&str> {
    // A percent sign that touches a number is left for the parser to refuse.
    let comment = text.find('%').filter(|&at| at == 0 || text[..at].ends_with(char::is_whitespace));
    Some(text[..comment.unwrap_or(text.len())].trim()).filter(|text| !text.is_empty())
}

fn read_body<T: Scalar>(mut lines: Lines, banner: Banner, options: &ReadOptions) -> Result<Matrix<T>> {
    let (shape, promised) = loop {
        let Some((line, text)) = lines.next()? else {
            return Err(Error::invalid("the file is truncated before its size line").at_line(lines.number()));
        };
        if let Some(text) = content(text) {
            break banner.parse_size::<T>(text, options.copies).map_err(|error| error.at_line(line))?;
        }
    };
    let mut matrix = Matrix::zeros(shape.0, shape.1).map_err(Error::from_core)?;
    // Scattered entries touch a page each. Holding them back lets a truncated file fail before that.
    let batch =
        if banner.coordinate { size_of_val(matrix.as_slice()) / 16 / size_of::<Entry<T>>() } else { 0 };
    let mut pending = Vec::new();
    let mut next_in_array = [banner.first_row(0), 0];
    let mut found = 0;
    while let Some((line, text)) = lines.next()? {
        let Some(text) = content(text) else { continue };
        if found == promised {
            let cause = format!("{} is beyond the {promised} entries of the size line", quote(text));
            return Err(Error::invalid(cause).at_line(line));
        }
        found += 1;
        let (place, value) = banner.parse_entry(text, shape).map_err(|error| error.at_line(line))?;
        let [row, col] = place.unwrap_or(next_in_array);
        next_in_array = if row + 1 < shape.0 { [row + 1, col] } else { [banner.first_row(col + 1), col + 1] };
        pending.push(Entry { line, row, col, value });
        if pending.len() > batch {
            pending.drain(..).try_for_each(|entry| entry.add_to(&mut matrix, banner.symmetry))?;
        }
    }
    if found < promised {
        let cause = format!("the file is truncated: it holds {found} of its {promised} entries");
        return Err(Error::invalid(cause).at_line(lines.number()));
    }
    pending.into_iter().try_for_each(|entry| entry.add_to(&mut matrix, banner.symmetry))?;
    match banner.symmetry {
        Symmetry::General => {}
        Symmetry::Symmetric => mirror(&mut matrix, |value| value),
        Symmetry::Skew => mirror(&mut matrix, |value: T| -value),
        Symmetry::Hermitian => mirror(&mut matrix, T::conj),
    }
    Ok(matrix)
}

impl<T: Scalar> Entry<T> {
    fn add_to(self, matrix: &mut Matrix<T>, symmetry: Symmetry) -> Result<()> {
        let Self { line, row, col, value } = self;
        let refuse = |fault| Err(Error::in_entry(row, col, fault).at_line(line));
        if symmetry != Symmetry::General && value != T::ZERO {
            if row != col && matrix[(col, row)] != T::ZERO {
                return refuse("mirrors an earlier one; list one triangle, or declare the matrix general");
            }
            if row == col && symmetry == Symmetry::Skew {
                return refuse("must be zero in a skew-symmetric matrix");
            }
            if row == col && symmetry == Symmetry::Hermitian && value != value.conj() {
                return refuse("must be real in a Hermitian matrix");
            }
        }
        let place = &mut matrix[(row, col)];
        // Adding to zero would lose the sign of a negative zero.
        *place = if *place == T::ZERO { value } else { *place + value };
        if number::is_finite(*place) { Ok(()) } else { refuse("overflows when its duplicates are summed") }
    }
}

/// Fills in the opposite of each entry, whichever triangle the file put it in.
fn mirror<T: Scalar>(matrix: &mut Matrix<T>, opposite: impl Fn(T) -> T) {
    // Narrow bands keep the strided side in cache.
    const BAND: usize = 32;
    let n = matrix.rows();
    for band in (0..n).step_by(BAND) {
        for row in band..n {
            for col in band..row.min(band + BAND) {
                let (lower, upper) = (matrix[(row, col)], matrix[(col, row)]);
                if lower != T::ZERO {
                    matrix[(col, row)] = opposite(lower);
                } else if upper != T::ZERO {
                    matrix[(row, col)] = opposite(upper);
                }
            }
        }
    }
}

pub(crate) fn write<T: Scalar>(mut out: impl Write, matrix: MatRef<'_, T>) -> io::Result<()> {
    let field = if T::PRECISION.is_complex() { "complex" } else { "real" };
    writeln!(out, "%%MatrixMarket matrix array {field} general\n{} {}", matrix.rows(), matrix.cols())?;
    for col in 0..matrix.cols() {
        for row in 0..matrix.rows() {
            match number::parts(matrix.get(row, col)) {
                (re, im) if T::PRECISION.is_complex() => writeln!(out, "{re:?} {im:?}")?,
                (re, _) => writeln!(out, "{re:?}")?,
            }
        }
    }
    Ok(())
}
