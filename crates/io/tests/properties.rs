//! Seeded properties: round trips are exact, and no input causes a panic.

mod common;

use common::{read, read_with, written};
use proptest::collection::vec;
use proptest::num::{f32 as single, f64 as double};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use tephrite::{Complex32, Complex64, Matrix, Scalar};
use tephrite_io::{ExpectedShape, Header, Labels, ReadOptions};

const NAMES: &[&str] = &["a.mtx", "a.npy", "a.csv", "a.tsv", "a.txt", "a.dat.gz", "a.MTX.GZ", "a.npy.gz"];

const PIECES: &[&str] = &[
    "0", "1", "2", "1.5", "1,234", "0,1", "-", "+", "e9", "D", "i", "x", "é", "\u{2212}", "nan", "True",
    "id", "V1", "(", ")", "\"", "\"\"\n", "#", "# ", ",", ",", ";", "\t", " ", " ", "\u{a0}", "\n", "\n",
    "\n", "\r",
];

const MARKET_PIECES: &[&str] =
    &["1 ", "2 ", "1 2 ", "2 1 ", "0 ", "-1.5 ", "1e308 ", "4294967296 ", "% ", "x", "\n", "\n", "\n"];

fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() }
}

fn part() -> impl Strategy<Value = f64> {
    let finite = double::POSITIVE | double::NEGATIVE | double::NORMAL | double::SUBNORMAL | double::ZERO;
    let finite_single = single::POSITIVE | single::NEGATIVE | single::NORMAL;
    prop_oneof![finite, finite_single.prop_map(f64::from), (0..3).prop_map(f64::from)]
}

fn assert_round_trip<T: Scalar>(name: &str, parts: &[(f64, f64)], cols: usize, row_major: bool) {
    let limit = if T::PRECISION.is_double() { f64::MAX } else { f32::MAX.into() };
    let rows = parts.len() / cols;
    let entry = |&(re, im): &(f64, f64)| T::from_f64(re.clamp(-limit, limit), im.clamp(-limit, limit));
    let make = if row_major { Matrix::from_row_major } else { Matrix::from_column_major };
    let matrix = make(parts[..rows * cols].iter().map(entry).collect(), rows, cols).unwrap();
    let back = read(name, written(name, &matrix)).unwrap();
    assert_eq!(back.precision() == T::PRECISION, name.contains("npy") || T::PRECISION.is_double());
    let bits = |matrix: &Matrix<T>| -> Vec<[u64; 2]> {
        let entries = (0..rows * cols).map(|at| matrix[(at / cols, at % cols)]);
        entries.map(|entry| [entry.re(), entry.im()].map(|part| f64::to_bits(part.into()))).collect()
    };
    assert_eq!(back.shape(), matrix.shape());
    assert_eq!(bits(&back.into_matrix().unwrap()), bits(&matrix));
}

fn sample(name: &str) -> Vec<u8> {
    written(name, &common::matrix(&[[1.5, -2.0], [3e-9, 4.0]]))
}

#[test]
fn every_cut_of_a_binary_file_is_an_error() {
    for name in ["a.npy", "a.npy.gz", "a.csv.gz", "a.mtx.gz"] {
        let bytes = sample(name);
        for len in 0..bytes.len() {
            assert!(read(name, &bytes[..len]).is_err(), "{name} cut at {len}");
        }
    }
}

proptest! {
    #![proptest_config(seeded(120))]

    #[test]
    fn round_trips_keep_every_bit(
        name in select(NAMES), parts in vec((part(), part()), 4..13), cols in 1..5_usize, row_major: bool,
    ) {
        assert_round_trip::<f32>(name, &parts, cols, row_major);
        assert_round_trip::<f64>(name, &parts, cols, row_major);
        assert_round_trip::<Complex32>(name, &parts, cols, row_major);
        assert_round_trip::<Complex64>(name, &parts, cols, row_major);
    }

    #[test]
    fn listed_entries_are_summed_and_mirrored(
        entries in vec((0..3_usize, 0..3_usize, -9..9_i32), 0..8),
        (symmetry, mirrored) in select(&[("general", 0.0), ("symmetric", 1.0), ("skew-symmetric", -1.0)][..]),
    ) {
        let (mut text, mut expected) = (String::new(), [[0.0; 3]; 3]);
        for (row, col, value) in entries.into_iter().filter(|&(row, col, _)| mirrored == 0.0 || row > col) {
            text += &format!("{} {} {value}\n", row + 1, col + 1);
            expected[row][col] += f64::from(value);
            expected[col][row] += f64::from(value) * mirrored;
        }
        let head = format!("%%MatrixMarket matrix coordinate integer {symmetry}\n3 3 {}\n", text.lines().count());
        prop_assert_eq!(read("a.mtx", head + &text).unwrap(), common::real(&expected));
    }

    #[test]
    fn damaged_files_never_panic(name in select(NAMES), changes in vec(any::<(Index, u8)>(), 20)) {
        let intact = sample(name);
        for (place, byte) in changes {
            let mut bytes = intact.clone();
            bytes[place.index(intact.len())] = byte;
            if let Err(error) = read(name, bytes) {
                prop_assert!(!error.to_string().contains(char::is_control));
            }
        }
    }
}

proptest! {
    #![proptest_config(seeded(5000))]

    #[test]
    fn any_text_gives_a_matrix_or_one_line(
        pieces in vec(select(PIECES), 0..20), header in select(&[Header::Auto, Header::Yes, Header::No][..]),
        labels in select(&[Labels::Auto, Labels::Yes, Labels::No][..]),
        shape in select(&[ExpectedShape::Any, ExpectedShape::Square, ExpectedShape::Rows(2)][..]),
    ) {
        let options = ReadOptions::default().header(header).labels(labels).expected_shape(shape);
        match read_with("a.csv", pieces.concat(), &options) {
            Ok(matrix) => prop_assert!(matrix.shape().0 > 0 && matrix.shape().1 > 0),
            Err(error) => prop_assert!(!error.to_string().contains(char::is_control)),
        }
    }

    #[test]
    fn any_market_body_gives_its_shape_or_one_line(
        size in select(&["coordinate {} {}\n2 2 2", "array {} {}\n2 2"][..]),
        field in select(&["real", "integer", "complex", "pattern"][..]),
        symmetry in select(&["general", "symmetric", "skew-symmetric", "hermitian"][..]),
        pieces in vec(select(MARKET_PIECES), 0..10),
    ) {
        let head = size.replacen("{}", field, 1).replacen("{}", symmetry, 1);
        match read("a.mtx", format!("%%MatrixMarket matrix {head}\n{}", pieces.concat())) {
            Ok(matrix) => prop_assert_eq!(matrix.shape(), (2, 2)),
            Err(error) => prop_assert!(error.line().is_some() && !error.to_string().contains(char::is_control)),
        }
    }
}
