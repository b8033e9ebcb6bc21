//! Numbers as ADDA's files have them.

/// C's `%.10E`.
pub fn scientific(value: f64) -> String {
    split(value, 10).map_or(value.to_string(), |(mantissa, exponent)| format!("{mantissa}E{exponent:+03}"))
}

/// C's `%.10g`.
pub fn general(value: f64) -> String {
    let trimmed = |digits: &str| digits.trim_end_matches('0').trim_end_matches('.').to_owned();
    match split(value, 9) {
        None => value.to_string(),
        Some((_, 9)) => format!("{value:.0}"),
        Some((_, exponent @ -4..9)) => trimmed(&format!("{value:.*}", (9 - exponent) as usize)),
        Some((mantissa, exponent)) => format!("{}e{exponent:+03}", trimmed(&mantissa)),
    }
}

fn split(value: f64, decimals: usize) -> Option<(String, i32)> {
    let text = format!("{value:.decimals$e}");
    let (mantissa, exponent) = text.split_once('e')?;
    Some((mantissa.to_owned(), exponent.parse().ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_written_as_in_c() {
        let values = [0.0, 100.0, -1.23456789016, 9.99999999996e-5, 2.5e-5, 1e9, 1e10, -5.7e-118];
        let expected = ["0", "100", "-1.23456789", "0.0001", "2.5e-05", "1000000000", "1e+10", "-5.7e-118"];
        assert_eq!(values.map(general), expected);
        assert_eq!([0.0, -141.54791921].map(scientific), ["0.0000000000E+00", "-1.4154791921E+02"]);
    }
}
