//! Numbers as ADDA's files have them. Those can hold a hundred million, so nothing here allocates.

use std::fmt::{self, Display, Formatter};
use std::io::Write;

/// C's `%.10E`, or with the precision that the format gives.
pub struct Scientific(pub f64);

/// C's `%.10g`.
pub struct General(pub f64);

impl Display for Scientific {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match split(self.0, f.precision().unwrap_or(10), &mut [0; 32]) {
            Some((mantissa, exponent)) => write!(f, "{mantissa}E{exponent:+03}"),
            None => write!(f, "{}", self.0),
        }
    }
}

impl Display for General {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut space = [0; 32];
        let Some((mantissa, exponent)) = split(self.0, 9, &mut space) else { return write!(f, "{}", self.0) };
        let (signed, decimals) = mantissa.split_at(mantissa.len() - 10);
        let (sign, first) = signed.split_at(signed.len() - 1);
        let (whole, fraction) =
            decimals[1..].split_at(if (0..10).contains(&exponent) { exponent as usize } else { 0 });
        let fraction = fraction.trim_end_matches('0');
        let point = if fraction.is_empty() { "" } else { "." };
        match exponent {
            -4..0 => write!(f, "{sign}{}{first}{fraction}", &"0.000"[..(1 - exponent) as usize]),
            0..10 => write!(f, "{signed}{whole}{point}{fraction}"),
            _ => write!(f, "{signed}{point}{fraction}e{exponent:+03}"),
        }
    }
}

/// The mantissa and the exponent of a finite number.
fn split(value: f64, decimals: usize, space: &mut [u8; 32]) -> Option<(&str, i32)> {
    let mut rest = &mut space[..];
    write!(rest, "{value:.decimals$e}").ok()?;
    let length = 32 - rest.len();
    let (mantissa, exponent) = str::from_utf8(&space[..length]).ok()?.split_once('e')?;
    Some((mantissa, exponent.parse().ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_written_as_in_c() {
        let values = [0.0, 100.0, -1.23456789016, 9.99999999996e-5, -0.0125, 2.5e-5, 1e9, 1e10, -5.7e-118];
        let expected =
            ["0", "100", "-1.23456789", "0.0001", "-0.0125", "2.5e-05", "1000000000", "1e+10", "-5.7e-118"];
        assert_eq!(values.map(|value| General(value).to_string()), expected);
        let scientific = format!("{} {} {:.3}", Scientific(0.0), Scientific(-141.54791921), Scientific(2e-7));
        assert_eq!(scientific, "0.0000000000E+00 -1.4154791921E+02 2.000E-07");
    }
}
