//! `tephrite solve`.

mod least_squares;
mod method;
mod report;
mod symmetry;

use std::path::{Path, PathBuf};
use std::time::Instant;

use clap::{Args, ValueEnum};
use tephrite::{Context, Matrix, Scalar, blas};
use tephrite_io::{AnyMatrix, ExpectedShape, Header, ReadOptions, Reader};

use crate::failure::{Cause, Failure, Result};
use crate::fit::Fit;
use crate::settings::{Settings, is_gpu};
use crate::{accuracy, console, in_precision};
use method::{Method, Solution};
use report::Summary;

#[derive(Args)]
pub struct Arguments {
    /// The matrix: .mtx, .npy, .csv, .tsv, .txt or .dat, with or without .gz
    a: PathBuf,
    /// The right-hand sides, one in each column [default: A times a vector of ones]
    b: Option<PathBuf>,
    /// Write the solution here, in the format that the extension names
    #[arg(short, long, value_name = "X")]
    output: Option<PathBuf>,
    /// The factorization
    #[arg(long, value_enum, default_value_t)]
    method: Method,
    /// Whether a first row that could be data, such as 0,1,2, is a header
    #[arg(long, value_enum)]
    header: Option<Answer>,
    #[command(flatten)]
    settings: Settings,
}

#[derive(Clone, Copy, ValueEnum)]
enum Answer {
    Yes,
    No,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    arguments.output.as_ref().map(tephrite_io::check_output).transpose()?;
    let cx = arguments.settings.open(false)?;
    let options = ReadOptions::default().header(match arguments.header {
        None => Header::Auto,
        Some(Answer::Yes) => Header::Yes,
        Some(Answer::No) => Header::No,
    });
    // A stays for the residual, so its factors need room too unless they lie on a GPU.
    let copies = if is_gpu(cx.device()) { 1 } else { 2 };
    let mut reader = Reader::default();
    let a = read_a(&mut reader, &arguments.a, arguments.method, options.clone().room_for_copies(copies))?;
    let b = arguments.b.as_ref().map(|path| read_b(&mut reader, path, a.shape().0, options)).transpose()?;
    let precision = b.as_ref().map_or(a.precision(), |b| a.common_precision(b));
    in_precision!(precision, solve(&cx, a, b, arguments))
}

fn read_a(reader: &mut Reader, path: &Path, method: Method, options: ReadOptions) -> Result<AnyMatrix> {
    if method == Method::Qr {
        return Ok(reader.read(path, &options)?);
    }
    let a = reader.read(path, &options.expected_shape(ExpectedShape::Square))?;
    match a.shape() {
        (rows, cols) if rows == cols => Ok(a),
        (rows, cols) => {
            let cause =
                format!("A must be square, but is {rows} x {cols}; for least squares, use --method qr");
            Err(Failure::bad_input(cause).in_file(path))
        }
    }
}

fn read_b(reader: &mut Reader, path: &Path, n: usize, options: ReadOptions) -> Result<AnyMatrix> {
    let b = reader.read(path, &options.expected_shape(ExpectedShape::Rows(n)))?;
    let (rows, cols) = b.shape();
    if rows == n {
        return Ok(b);
    }
    let advice = if cols == n { "; put each right-hand side in a column" } else { "" };
    Err(Failure::bad_input(format_args!("B is {rows} x {cols}, but A has {n} rows{advice}")).in_file(path))
}

fn solve<T: Scalar>(cx: &Context, a: AnyMatrix, b: Option<AnyMatrix>, arguments: &Arguments) -> Result<()> {
    let Arguments { a: path, output, settings, .. } = arguments;
    let a: Matrix<T> = a.into_matrix().map_err(|error| error.in_file(path))?;
    let b = match b {
        Some(b) => b.into_matrix()?,
        None => row_sums(&a).map_err(|failure| failure.in_file(path))?,
    };
    let factor_bytes = if is_gpu(cx.device_for::<T>()) { 0 } else { size_of_val(a.as_slice()) };
    tephrite_io::ensure_memory(factor_bytes as u128 + size_of_val(b.as_slice()) as u128)
        .map_err(|error| error.in_file(path))?;

    let start = Instant::now();
    let solution = arguments.method.solve(cx, &a, &b, settings).map_err(|failure| failure.in_file(path))?;
    let seconds = start.elapsed().as_secs_f64();
    let timeline = settings.take_trace(cx)?;
    let fit = (a.rows() > a.cols()).then(|| Fit::of(a.view(), &solution.x, &b)).transpose()?;
    let residual = judge(&a, &solution, &b, fit.as_ref()).map_err(|failure| failure.in_file(path))?;

    settings.write_trace(timeline)?;
    output.as_ref().map(|path| tephrite_io::write(path, &solution.x)).transpose()?;
    console::print(
        &Summary::new(solution, seconds, residual, output.as_deref()).of_rows(a.rows(), fit),
        settings.json,
    )
}

fn row_sums<T: Scalar>(a: &Matrix<T>) -> Result<Matrix<T>> {
    let (ones, mut sums) = (Matrix::from_fn(a.cols(), 1, |_, _| T::ONE)?, Matrix::zeros(a.rows(), 1)?);
    blas::gemm(Context::host().queue(), T::ONE, a, &ones, T::ZERO, &mut sums)?;
    if !accuracy::is_finite(&sums) {
        return Err(Failure::bad_input("A times a vector of ones overflows; give a right-hand side"));
    }
    Ok(sums)
}

/// The scaled residual of a solution that can be used.
fn judge<T: Scalar>(
    a: &Matrix<T>,
    Solution { x, .. }: &Solution<T>,
    b: &Matrix<T>,
    fit: Option<&Fit>,
) -> Result<f64> {
    let residual = fit.map_or_else(|| accuracy::solve_ratio(a.view(), x, b), |fit| Ok(fit.ratio))?;
    if !residual.is_finite() {
        let cause = "the solution or the factors leave the range of this precision: \
                     the matrix is nearly singular, or the system needs scaling";
        return Err(Failure::new(Cause::Unsolvable, cause));
    }
    let limit = accuracy::solve_ratio_limit(a.cols());
    if residual >= limit {
        tracing::warn!(
            "the scaled residual {residual:.1e} is not below {limit:.0}: the solution is inaccurate"
        );
    }
    Ok(residual)
}
