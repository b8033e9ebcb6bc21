//! `tephrite-io`.

use std::fmt::{Debug, Display};
use std::path::Path;

use tephrite::{Complex32, Complex64, MatRef, Matrix, Precision, Scalar};
use tephrite_io::*;

types! {
    AnyMatrix []: [Clone + Debug + PartialEq + Send + Sync];
    Error []: [Debug + std::error::Error + Display + Send + Sync];
    ErrorKind []: [Clone + Copy + Debug + PartialEq + Eq + Send + Sync];
    ExpectedShape []: [Clone + Copy + Debug + Default + PartialEq + Eq + Send + Sync];
    Header []: [Clone + Copy + Debug + Default + PartialEq + Eq + Send + Sync];
    ReadOptions []: [Clone + Debug + Default + Send + Sync];
    Reader []: [Clone + Debug + Default + Send + Sync];
}

constants! {
    ErrorKind::UnknownFormat []: ErrorKind;
    ErrorKind::Io []: ErrorKind;
    ErrorKind::Invalid []: ErrorKind;
    ErrorKind::AmbiguousHeader []: ErrorKind;
    ErrorKind::OutOfMemory []: ErrorKind;
    ExpectedShape::Any []: ExpectedShape;
    ExpectedShape::Square []: ExpectedShape;
    Header::Auto []: Header;
    Header::Yes []: Header;
    Header::No []: Header;
}

functions! {
    AnyMatrix::F32 [] (value: Matrix<f32>) -> AnyMatrix;
    AnyMatrix::F64 [] (value: Matrix<f64>) -> AnyMatrix;
    AnyMatrix::C32 [] (value: Matrix<Complex32>) -> AnyMatrix;
    AnyMatrix::C64 [] (value: Matrix<Complex64>) -> AnyMatrix;
    AnyMatrix::shape [] (this: &AnyMatrix) -> (usize, usize);
    AnyMatrix::precision [] (this: &AnyMatrix) -> Precision;
    AnyMatrix::common_precision [] (this: &AnyMatrix, other: &AnyMatrix) -> Precision;
    AnyMatrix::into_matrix::<T> [T: Scalar] (this: AnyMatrix) -> Result<Matrix<T>>;
    Error::kind [] (this: &Error) -> ErrorKind;
    Error::line [] (this: &Error) -> Option<u64>;
    Error::in_file [] (this: Error, path: impl AsRef<Path>) -> Error;
    ExpectedShape::Rows [] (value: usize) -> ExpectedShape;
    ReadOptions::header [] (this: ReadOptions, header: Header) -> ReadOptions;
    ReadOptions::expected_shape [] (this: ReadOptions, expected_shape: ExpectedShape) -> ReadOptions;
    ReadOptions::room_for_copies [] (this: ReadOptions, copies: usize) -> ReadOptions;
    Reader::read [] (this: &mut Reader, path: impl AsRef<Path>, options: &ReadOptions) -> Result<AnyMatrix>;
    read [] (path: impl AsRef<Path>, options: &ReadOptions) -> Result<AnyMatrix>;
    check_output [] (path: impl AsRef<Path>) -> Result<()>;
    write::<T> ['a, T: Scalar] (path: impl AsRef<Path>, matrix: impl Into<MatRef<'a, T>>) -> Result<()>;
}

fn result<T>(result: Result<T>) -> std::result::Result<T, Error> {
    result
}
