//! Reading files that a test spells out.

#![allow(dead_code, reason = "each test program uses only some of these")]

use tephrite::{Complex64, Matrix, Scalar};
use tephrite_io::{AnyMatrix, ReadOptions, Result};

pub fn read_with(name: &str, contents: impl AsRef<[u8]>, options: &ReadOptions) -> Result<AnyMatrix> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    std::fs::write(&path, contents).unwrap();
    tephrite_io::read(&path, options)
}

pub fn read(name: &str, contents: impl AsRef<[u8]>) -> Result<AnyMatrix> {
    read_with(name, contents, &ReadOptions::default())
}

/// The bytes of the file that `write` makes.
pub fn written<T: Scalar>(name: &str, matrix: &Matrix<T>) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    tephrite_io::write(&path, matrix).unwrap();
    std::fs::read(path).unwrap()
}

pub fn matrix<T: Scalar, const COLS: usize>(rows: &[[T; COLS]]) -> Matrix<T> {
    Matrix::from_row_major(rows.concat(), rows.len(), COLS).unwrap()
}

pub fn real<const COLS: usize>(rows: &[[f64; COLS]]) -> AnyMatrix {
    AnyMatrix::F64(matrix(rows))
}

pub fn complex<const COLS: usize>(rows: &[[(f64, f64); COLS]]) -> AnyMatrix {
    let rows: Vec<_> = rows.iter().map(|row| row.map(|(re, im)| Complex64::new(re, im))).collect();
    AnyMatrix::C64(matrix(&rows))
}

#[track_caller]
pub fn assert_all_give(name: &str, files: &[&str], expected: &AnyMatrix) {
    let wrong: Vec<_> =
        (files.iter().map(|file| (file, read(name, file).map_err(|error| error.to_string()))))
            .filter(|(_, result)| result.as_ref() != Ok(expected))
            .map(|(file, result)| format!("{file:?} gave {result:?}"))
            .collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// Each file must fail with a message that names it and holds the given text.
#[track_caller]
pub fn assert_all_fail(name: &str, cases: &[(impl AsRef<[u8]>, &str)]) {
    let mut wrong = Vec::new();
    for (file, cause) in cases {
        let result = read(name, file).map_err(|error| error.to_string());
        if !result.as_ref().is_err_and(|message| message.contains(name) && message.contains(cause)) {
            wrong
                .push(format!("{:?} gave {result:?}, not {cause:?}", String::from_utf8_lossy(file.as_ref())));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
