//! Matrix Market files.

mod common;

use common::{assert_all_fail, assert_all_give, complex, read_with, real};
use tephrite_io::{ErrorKind, ReadOptions};

macro_rules! mtx {
    ($rest:literal) => {
        concat!("%%MatrixMarket matrix ", $rest)
    };
}

#[test]
fn general_matrices() {
    let files = [
        mtx!("array real general\n% note\n\n2 3\n1\n0\n0\n2.0D0\n3\n0"),
        mtx!("ARRAY Integer General\r\n2\t3\r\n1\r\n0\r\n0\r\n2\r\n3\r\n0\r\n\r\n"),
        mtx!("coordinate real general\n2 3 4\n1 3 3\n2 2 0.5\n1 1 1 % note\n2 2 1.5\n"),
        mtx!("coordinate pattern general\n2 3 6\n1 1\n2 2\n2 2\n1 3\n1 3\n1 3\n"),
    ];
    assert_all_give("a.mtx", &files, &real(&[[1.0, 0.0, 3.0], [0.0, 2.0, 0.0]]));
}

#[test]
fn symmetries_fill_the_other_triangle() {
    let symmetric = [
        mtx!("array real symmetric\n2 2\n1\n2\n3\n"),
        mtx!("coordinate real symmetric\n2 2 3\n1 1 1\n1 2 2\n2 2 3\n"),
    ];
    assert_all_give("a.mtx", &symmetric, &real(&[[1.0, 2.0], [2.0, 3.0]]));
    let skew = [
        mtx!("array real skew-symmetric\n3 3\n1\n2\n3\n"),
        mtx!("coordinate integer skew-symmetric\n3 3 3\n2 1 1\n1 3 -2\n3 2 3\n"),
    ];
    assert_all_give("a.mtx", &skew, &real(&[[0.0, -1.0, -2.0], [1.0, 0.0, -3.0], [2.0, 3.0, 0.0]]));
    let hermitian = [
        mtx!("array complex hermitian\n2 2\n1 0\n2 5\n3 0\n"),
        mtx!("coordinate complex hermitian\n2 2 3\n1 1 1 0\n2 1 2 5\n2 2 3 0\n"),
    ];
    assert_all_give("a.mtx", &hermitian, &complex(&[[(1.0, 0.0), (2.0, -5.0)], [(2.0, 5.0), (3.0, 0.0)]]));
}

#[test]
fn a_large_symmetric_matrix_is_mirrored_everywhere() {
    let n = 70;
    let mut text = format!("{}{n} {n} {}\n", mtx!("coordinate real symmetric\n"), n * (n + 1) / 2);
    for row in 1..=n {
        text.extend((1..=row).map(|col| format!("{row} {col} {}\n", row * col)));
    }
    let expected = tephrite::Matrix::from_fn(n, n, |row, col| ((row + 1) * (col + 1)) as f64).unwrap();
    assert_eq!(common::read("a.mtx", text).unwrap().into_matrix::<f64>().unwrap(), expected);
}

#[test]
fn faults_are_named_with_their_line() {
    let cases = [
        ("", "empty"),
        ("2 2\n1\n", "line 1: '2 2' is not a banner"),
        (mtx!("array quaternion general\n"), "line 1: 'quaternion'"),
        (mtx!("array real general 2 2\n"), "line 1: '2' follows"),
        (mtx!("array pattern general\n"), "coordinate"),
        (mtx!("array real general\n"), "truncated"),
        (mtx!("array real general\n2 -2\n"), "line 2: '2 -2'"),
        (mtx!("array real general\n0 2\n"), "empty (0 x 2)"),
        (mtx!("array real symmetric\n2 3\n"), "cannot be 2 x 3"),
        (mtx!("array real general\n4000 4000\n1\n"), "line 3: the file is truncated: it holds 1 of"),
        (mtx!("array real general\n1 1\n1\n2\n"), "line 4: '2' is beyond"),
        (mtx!("array real general\n2 2\n1 2\n3 4\n"), "line 3: '1 2' has 2 values"),
        (mtx!("array complex general\n1 1\n1\n"), "line 3: '1' has 1 value"),
        (mtx!("array real general\n1 1\nnan\n"), "line 3: 'nan' is NaN"),
        (mtx!("array real general\n1 1\n1,5\n"), "line 3: '1,5' has a comma"),
        (mtx!("array integer general\n1 1\n1.5\n"), "line 3: 1.5 is a fraction"),
        (mtx!("coordinate real general\n2 2 1\n0 1 5\n"), "line 3: the row '0'"),
        (mtx!("coordinate real general\n2 2 1\n1 3 5\n"), "line 3: the column '3'"),
        (mtx!("coordinate real general\n1 1 2\n1 1 1e308\n1 1 1e308\n"), "line 4: the entry in row 1"),
        (mtx!("coordinate real symmetric\n2 2 2\n2 1 5\n1 2 5\n"), "column 2 mirrors"),
        (mtx!("coordinate real skew-symmetric\n2 2 1\n1 1 5\n"), "must be zero"),
        (mtx!("coordinate complex hermitian\n2 2 1\n1 1 5 1\n"), "must be real"),
        (mtx!("coordinate real general\n10000000 10000000 0\n"), "needs 727.6 TiB of memory"),
        (mtx!("array complex general\n18446744073709551615 18446744073709551615\n"), "of memory"),
    ];
    assert_all_fail("a.mtx", &cases);
}

#[test]
fn room_for_copies_is_checked() {
    let options = ReadOptions::default().room_for_copies(usize::MAX);
    for (name, text) in [("a.mtx", mtx!("array real general\n1 1\n5\n")), ("a.csv", "5\n")] {
        assert_eq!(read_with(name, text, &options).unwrap_err().kind(), ErrorKind::OutOfMemory);
    }
    assert!(tephrite_io::ensure_memory(32 << 20).is_ok());
    assert!(tephrite_io::ensure_memory(1 << 60).unwrap_err().to_string().contains("1.0 EiB"));
}
