//! The spellings of real and complex numbers.

use tephrite::Scalar;

/// A parsed value, which may be NaN or infinite.
#[derive(Clone, Copy)]
pub(crate) struct Number {
    pub re: f64,
    pub im: Option<f64>,
    pub decimal_comma: bool,
}

impl Number {
    pub fn is_finite(self) -> bool {
        self.re.is_finite() && self.im.is_none_or(f64::is_finite)
    }
}

pub(crate) fn parts<T: Scalar>(value: T) -> (f64, f64) {
    (value.re().into(), value.im().into())
}

pub(crate) fn is_finite<T: Scalar>(value: T) -> bool {
    let (re, im) = parts(value);
    re.is_finite() && im.is_finite()
}

/// A real number with a decimal point, as C or Fortran writes it.
#[inline]
pub(crate) fn parse_real(text: &str) -> Option<f64> {
    text.parse().ok().or_else(|| respell(text)?.parse().ok())
}

/// Rewrites `1D+00`, `1.0-100` and the typographic minus as Rust reads them.
fn respell(text: &str) -> Option<String> {
    if text.contains('\u{2212}') {
        let plain = text.replace('\u{2212}', "-");
        return respell(&plain).or(Some(plain));
    }
    if let Some(letter) = text.find(['D', 'd', 'Q', 'q']) {
        return Some([&text[..letter], "e", &text[letter + 1..]].concat());
    }
    // Fortran drops the letter only to make room for an exponent's third digit.
    let (mantissa, exponent) = text.split_at_checked(text.len().checked_sub(4)?)?;
    let is_exponent = matches!(exponent.as_bytes(), [b'+' | b'-', b'1'..=b'9', ..]);
    (is_exponent && mantissa.contains('.')).then(|| [mantissa, "e", exponent].concat())
}

/// Any number that a cell of a table may hold.
#[inline]
pub(crate) fn parse(text: &str) -> Option<Number> {
    match text.parse() {
        Ok(re) => Some(Number { re, im: None, decimal_comma: false }),
        Err(_) => parse_word(text).or_else(|| parse_other_spelling(text)),
    }
}

/// The imaginary unit, or a truth value as pandas, R and spreadsheets write it.
pub(crate) fn parse_word(text: &str) -> Option<Number> {
    let (re, im) = match text {
        "i" | "j" => (0.0, Some(1.0)),
        _ if text.eq_ignore_ascii_case("true") => (1.0, None),
        _ if text.eq_ignore_ascii_case("false") => (0.0, None),
        _ => return None,
    };
    Some(Number { re, im, decimal_comma: false })
}

fn parse_other_spelling(text: &str) -> Option<Number> {
    let bracketed = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')).map(str::trim);
    let inner = bracketed.unwrap_or(text);
    if let Some(sum) = inner.strip_suffix(['i', 'j', 'I', 'J']).or_else(|| inner.strip_suffix("im")) {
        return parse_sum(sum);
    }
    if let Some(pair) = bracketed {
        // A lone number in brackets is refused: accountants mean it to be negative.
        let (re, im) = pair.split_once(',')?;
        let (re, im) = (parse_real(re.trim())?, parse_real(im.trim())?);
        return Some(Number { re, im: Some(im), decimal_comma: false });
    }
    let (re, decimal_comma) = parse_with_either_mark(text)?;
    Some(Number { re, im: None, decimal_comma })
}

/// `1+2`, `1 + 2`, `1+-2`, `2` or `-`: a complex number without its final `i`.
fn parse_sum(text: &str) -> Option<Number> {
    let bytes = text.as_bytes();
    let operator = (1..bytes.len()).rev().find(|&at| {
        matches!(bytes[at], b'+' | b'-') && !matches!(bytes[at - 1], b'e' | b'E' | b'd' | b'D' | b'+')
    });
    let Some(at) = operator else {
        let (im, decimal_comma) = match text {
            "+" => (1.0, false),
            "-" | "\u{2212}" => (-1.0, false),
            _ => parse_with_either_mark(text)?,
        };
        return Some(Number { re: 0.0, im: Some(im), decimal_comma });
    };
    let (re, comma_in_re) = parse_with_either_mark(text[..at].trim_end())?;
    let (im, comma_in_im) = match text[at + 1..].trim_start() {
        // Spreadsheets write `4-i`.
        "" => (1.0, false),
        digits => parse_with_either_mark(digits)?,
    };
    let im = if bytes[at] == b'-' { -im } else { im };
    Some(Number { re, im: Some(im), decimal_comma: comma_in_re || comma_in_im })
}

/// The value, and whether its decimal mark is a comma.
fn parse_with_either_mark(text: &str) -> Option<(f64, bool)> {
    match text.split_once(',') {
        None => Some((parse_real(text)?, false)),
        Some((whole, fraction)) if fraction.starts_with(|c: char| c.is_ascii_digit()) => {
            Some((parse_real(&[whole, ".", fraction].concat())?, true))
        }
        Some(_) => None,
    }
}

pub(crate) fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether the digits could be grouped in thousands: `1,234`, `1.234,5` or `1 234 567`.
pub(crate) fn has_digit_groups(text: &str) -> bool {
    let text = text.trim_start_matches(['+', '-', '\u{2212}']);
    let Some(mark) = text.chars().find(|c| !c.is_ascii_digit()) else { return false };
    if !(mark.is_whitespace() || matches!(mark, ',' | '.' | '\'' | '\u{2019}')) {
        return false;
    }
    let (whole, fraction) = text.split_once(|c| c != mark && matches!(c, ',' | '.')).unwrap_or((text, "0"));
    let mut groups = whole.split(mark);
    is_digits(fraction)
        && groups.next().is_some_and(|first| matches!(first.len(), 1..=3) && !first.starts_with('0'))
        && groups.all(|group| group.len() == 3 && is_digits(group))
}

/// Why text that gave no finite number cannot be used, as the end of a sentence about it.
pub(crate) fn fault(text: &str) -> &'static str {
    let lowercase = text.to_ascii_lowercase();
    match parse(text).filter(|number| !number.is_finite()) {
        Some(_) if lowercase.contains("nan") => "is NaN; every entry must be finite",
        Some(_) if lowercase.contains("inf") => "is infinite; every entry must be finite",
        Some(_) => "overflows double precision",
        None if has_digit_groups(text) => "has thousands separators; save the numbers without them",
        None if text.chars().any(|c| c.is_numeric() && !c.is_ascii()) => "is not a number in ASCII digits",
        None => "is not a number",
    }
}
