//! The matrices that a command reads.

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use tephrite::{Context, Matrix, Scalar};
use tephrite_core::placement::Work;
use tephrite_io::{AnyMatrix, ErrorKind, ExpectedShape, Header, Labels, ReadOptions, Reader};

use super::labels::{Labelled, Skipped};
use crate::console::Report;
use crate::failure::{Failure, Result};
use crate::outputs::Files;
use crate::settings::Settings;

#[derive(Args)]
pub struct Input {
    /// The matrix: .mtx, .npy, .csv, .tsv, .txt or .dat, with or without .gz; or - for standard input
    pub a: PathBuf,
    /// Whether a first row that could be data, such as 0,1,2, is a header
    #[arg(long, value_enum)]
    header: Option<Answer>,
    /// Whether a column of A that could be data, such as one that counts up, is row labels
    #[arg(long, value_enum)]
    labels: Option<Answer>,
    /// The row labels in the files read so far.
    #[arg(skip)]
    skipped: RefCell<Vec<Skipped>>,
}

#[derive(Args)]
pub struct RightHandSides {
    /// The right-hand sides, one in each column [default: A times a vector of ones]
    pub b: Option<PathBuf>,
    /// What --labels says of A, for B
    #[arg(long, value_enum, requires = "b")]
    b_labels: Option<Answer>,
}

#[derive(Args)]
pub struct SecondMatrix {
    /// A positive definite matrix, for the generalized problem A x = w B x
    pub b: Option<PathBuf>,
    /// What --labels says of A, for B
    #[arg(long, value_enum, requires = "b")]
    b_labels: Option<Answer>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Answer {
    Yes,
    No,
}

impl Answer {
    fn choose<T>(self, yes: T, no: T) -> T {
        if matches!(self, Self::Yes) { yes } else { no }
    }
}

impl Input {
    /// Refuses outputs that cannot be written, or would replace an input or each other.
    pub fn check_files(&self, b: Option<&Path>, output: Option<&Path>, settings: &Settings) -> Result<()> {
        Files { a: &self.a, b, output, trace: settings.trace.as_deref() }.check()
    }

    pub fn read_any_shape(&self, reader: &mut Reader, copies: usize) -> Result<AnyMatrix> {
        self.read(reader, &self.a, ("--labels", self.labels), ReadOptions::default().room_for_copies(copies))
    }

    /// `advice` ends the message that refuses another shape.
    pub fn read_square(&self, reader: &mut Reader, copies: usize, advice: &str) -> Result<AnyMatrix> {
        let options = ReadOptions::default().room_for_copies(copies).expected_shape(ExpectedShape::Square);
        let a = self.read(reader, &self.a, ("--labels", self.labels), options)?;
        match a.shape() {
            (rows, cols) if rows == cols => Ok(a),
            (rows, cols) => Err(self
                .blame(Failure::bad_input(format_args!("A must be square, but is {rows} x {cols}{advice}")))),
        }
    }

    /// The right-hand sides for an A of `n` rows, if a file holds them.
    pub fn read_b(&self, reader: &mut Reader, sides: &RightHandSides, n: usize) -> Result<Option<AnyMatrix>> {
        let Some(path) = &sides.b else { return Ok(None) };
        let options = ReadOptions::default().expected_shape(ExpectedShape::Rows(n));
        let b = self.read(reader, path, ("--b-labels", sides.b_labels), options)?;
        let (rows, cols) = b.shape();
        if rows == n {
            return Ok(Some(b));
        }
        let advice = if cols == n { "; put each right-hand side in a column" } else { "" };
        Err(Failure::bad_input(format_args!("B is {rows} x {cols}, but A has {n} rows{advice}"))
            .in_file(path))
    }

    /// A matrix of the same order `n` as A, if a file holds one.
    pub fn read_second(
        &self,
        reader: &mut Reader,
        second: &SecondMatrix,
        n: usize,
    ) -> Result<Option<AnyMatrix>> {
        let Some(path) = &second.b else { return Ok(None) };
        let options = ReadOptions::default().expected_shape(ExpectedShape::Square);
        let b = self.read(reader, path, ("--b-labels", second.b_labels), options)?;
        match b.shape() {
            shape if shape == (n, n) => Ok(Some(b)),
            (rows, cols) => {
                Err(Failure::bad_input(format_args!("B is {rows} x {cols}, but A is {n} x {n}"))
                    .in_file(path))
            }
        }
    }

    fn read(
        &self,
        reader: &mut Reader,
        path: &Path,
        (flag, labels): (&str, Option<Answer>),
        options: ReadOptions,
    ) -> Result<AnyMatrix> {
        let header = self.header.map_or(Header::Auto, |answer| answer.choose(Header::Yes, Header::No));
        let labels = labels.map_or(Labels::Auto, |answer| answer.choose(Labels::Yes, Labels::No));
        let matrix =
            reader.read(path, &options.header(header).labels(labels)).map_err(|error| {
                match error.kind() {
                    ErrorKind::AmbiguousLabels => Failure::bad_input(format_args!(
                        "{error}; {flag} yes skips it, and {flag} no takes it for data"
                    )),
                    _ => error.into(),
                }
            })?;
        if let Some(caution) = reader.caution() {
            tracing::warn!("{}: {caution}", path.display());
        }
        self.skipped.borrow_mut().extend(reader.row_labels().iter().map(|column| Skipped::new(path, column)));
        Ok(matrix)
    }

    /// The report, with the columns that were skipped as row labels.
    pub fn with_labels<R: Report>(&self, report: R) -> Labelled<R> {
        Labelled { row_labels: self.skipped.take(), report }
    }

    pub fn blame(&self, failure: impl Into<Failure>) -> Failure {
        failure.into().in_file(&self.a)
    }

    /// Refuses work whose result, and factors unless a GPU has room for them, would not fit beside `a`.
    pub fn ensure_room<T: Scalar>(&self, cx: &Context, a: &Matrix<T>, result_bytes: usize) -> Result<()> {
        self.ensure_memory(tephrite_solvers::host_bytes_of_factors(cx, a.view())?, result_bytes)
    }

    /// The same for other work, whose results have so many entries.
    pub fn ensure_room_for<T: Scalar>(&self, cx: &Context, work: Work, entries: usize) -> Result<()> {
        self.ensure_memory(
            tephrite_solvers::host_bytes_of::<T>(cx, work)?,
            entries.saturating_mul(size_of::<T>()),
        )
    }

    fn ensure_memory(&self, work_bytes: u64, result_bytes: usize) -> Result<()> {
        let needed = u128::from(work_bytes) + result_bytes as u128;
        Ok(tephrite_io::ensure_memory(needed).map_err(|error| error.in_file(&self.a))?)
    }
}
