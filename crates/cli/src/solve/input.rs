//! The matrices that a command reads.

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use tephrite::{Context, Matrix, Scalar};
use tephrite_core::internal::*;
use tephrite_io::{AnyMatrix, ExpectedShape, Header, ReadOptions, Reader};

use crate::failure::{Failure, Result};
use crate::outputs::Files;
use crate::settings::{Settings, is_gpu};

#[derive(Args)]
pub struct Input {
    /// The matrix: .mtx, .npy, .csv, .tsv, .txt or .dat, with or without .gz
    pub a: PathBuf,
    /// Whether a first row that could be data, such as 0,1,2, is a header
    #[arg(long, value_enum)]
    header: Option<Answer>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Answer {
    Yes,
    No,
}

impl Input {
    /// Refuses outputs that cannot be written, or would replace an input or each other.
    pub fn check_files(&self, b: Option<&Path>, output: Option<&Path>, settings: &Settings) -> Result<()> {
        Files { a: &self.a, b, output, trace: settings.trace.as_deref() }.check()
    }

    fn options(&self) -> ReadOptions {
        ReadOptions::default().header(match self.header {
            None => Header::Auto,
            Some(Answer::Yes) => Header::Yes,
            Some(Answer::No) => Header::No,
        })
    }

    pub fn read_any_shape(&self, reader: &mut Reader, copies: usize) -> Result<AnyMatrix> {
        Ok(reader.read(&self.a, &self.options().room_for_copies(copies))?)
    }

    /// `advice` ends the message that refuses another shape.
    pub fn read_square(&self, reader: &mut Reader, copies: usize, advice: &str) -> Result<AnyMatrix> {
        let a = reader
            .read(&self.a, &self.options().room_for_copies(copies).expected_shape(ExpectedShape::Square))?;
        match a.shape() {
            (rows, cols) if rows == cols => Ok(a),
            (rows, cols) => Err(self
                .blame(Failure::bad_input(format_args!("A must be square, but is {rows} x {cols}{advice}")))),
        }
    }

    /// The right-hand sides for an A of `n` rows.
    pub fn read_b(&self, reader: &mut Reader, path: &Path, n: usize) -> Result<AnyMatrix> {
        let b = reader.read(path, &self.options().expected_shape(ExpectedShape::Rows(n)))?;
        let (rows, cols) = b.shape();
        if rows == n {
            return Ok(b);
        }
        let advice = if cols == n { "; put each right-hand side in a column" } else { "" };
        Err(Failure::bad_input(format_args!("B is {rows} x {cols}, but A has {n} rows{advice}"))
            .in_file(path))
    }

    pub fn blame(&self, failure: impl Into<Failure>) -> Failure {
        failure.into().in_file(&self.a)
    }

    /// Refuses work whose result, and factors unless a GPU has room for them, would not fit beside `a`.
    pub fn ensure_room<T: Scalar>(&self, cx: &Context, a: &Matrix<T>, result_bytes: usize) -> Result<()> {
        let bytes = size_of_val(a.as_slice());
        let stay_on_gpu = is_gpu(cx.device_for::<T>()) && bytes as u64 <= cx.plannable_device_bytes();
        let needed = if stay_on_gpu { 0 } else { bytes as u128 } + result_bytes as u128;
        Ok(tephrite_io::ensure_memory(needed).map_err(|error| error.in_file(&self.a))?)
    }
}
