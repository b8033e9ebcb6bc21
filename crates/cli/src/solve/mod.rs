//! `tephrite solve`, and its kin `invert` and `det`.

pub mod det;
mod input;
pub mod invert;
mod labels;
mod least_squares;
mod method;
mod report;
mod solution;
mod summary;
mod symmetry;
mod task;

use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use tephrite::{Context, Matrix, Scalar, blas};
use tephrite_io::{AnyMatrix, Reader};

use crate::element::in_precision;
use crate::failure::{Cause, Failure, Result};
use crate::fit::Fit;
use crate::settings::{Settings, is_gpu};
use crate::{accuracy, console};
use input::{Input, RightHandSides};
use method::Method;
use report::{Effort, Shown};
use solution::{Solution, warn_if_inaccurate};
use summary::Summary;
use task::Task;

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    sides: RightHandSides,
    /// Write the solution here, in the format that the extension names
    #[arg(short, long, value_name = "X")]
    output: Option<PathBuf>,
    /// The factorization
    #[arg(long, value_enum, default_value_t)]
    method: Method,
    /// Scale the matrix if it needs that, refine the solution, and bound its errors
    #[arg(long)]
    refine: bool,
    /// Factor in single precision, and refine the solution to full precision
    #[arg(long, conflicts_with = "refine")]
    mixed: bool,
    #[command(flatten)]
    settings: Settings,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let Arguments { input, method, .. } = arguments;
    if *method == Method::Qr && (arguments.refine || arguments.mixed) {
        return Err(Failure::bad_input("--refine and --mixed do not apply to --method qr"));
    }
    input.check_files(arguments.sides.b.as_deref(), arguments.output.as_deref(), &arguments.settings)?;
    let cx = arguments.settings.open(false)?;
    // A stays for the residual, so its factors need room too unless they lie on a GPU.
    let copies = if is_gpu(cx.device()) { 1 } else { 2 };
    let mut reader = Reader::default();
    let a = match method {
        Method::Qr => input.read_any_shape(&mut reader, copies)?,
        _ => input.read_square(&mut reader, copies, "; for least squares, use --method qr")?,
    };
    let b = input.read_b(&mut reader, &arguments.sides, a.shape().0)?;
    let precision = b.as_ref().map_or(a.precision(), |b| a.common_precision(b));
    in_precision!(precision, solve(&cx, a, b, arguments))
}

fn solve<T: Scalar>(cx: &Context, a: AnyMatrix, b: Option<AnyMatrix>, arguments: &Arguments) -> Result<()> {
    let Arguments { input, output, settings, .. } = arguments;
    let a: Matrix<T> = a.into_matrix().map_err(|error| error.in_file(&input.a))?;
    let b = match b {
        Some(b) => b.into_matrix()?,
        None => row_sums(&a).map_err(|failure| input.blame(failure))?,
    };
    input.ensure_room(cx, &a, size_of_val(b.as_slice()))?;

    let start = Instant::now();
    let Solution { x, method, device, trust } =
        factor_and_solve(cx, &a, &b, arguments).map_err(|failure| input.blame(failure))?;
    let (effort, timeline) = (Effort::since(start, cx, device), settings.take_trace(cx));
    let fit = (a.rows() > a.cols()).then(|| Fit::of(a.view(), &x, &b)).transpose()?;
    let residual = judge(&a, &x, &b, fit.as_ref()).map_err(|failure| input.blame(failure))?;
    if !trust.has_converged() {
        warn_if_inaccurate("solution", residual, a.cols());
    }
    trust.warn_if_doubtful::<T>("solution");

    output.as_ref().map(|path| tephrite_io::write(path, &x)).transpose()?;
    let summary = Summary {
        m: a.rows(),
        n: a.cols(),
        right_hand_sides: b.cols(),
        precision: T::PRECISION.letter(),
        method,
        effort,
        residual,
        residual_norms: fit.map(|fit| fit.residual_norms).unwrap_or_default(),
        trust,
        solution: Shown { matrix: x, output: output.as_deref() },
    };
    console::print(&input.with_labels(summary), settings.json)?;
    settings.write_trace(timeline?)
}

fn factor_and_solve<T: Scalar>(
    cx: &Context,
    a: &Matrix<T>,
    b: &Matrix<T>,
    arguments: &Arguments,
) -> Result<Solution<T>> {
    let Arguments { method, settings, .. } = arguments;
    let task = match arguments {
        Arguments { refine: true, .. } => Task::Refine(b),
        Arguments { mixed: true, .. } => Task::Mixed(b),
        _ => Task::Solve(b),
    };
    match method {
        Method::Auto => method::by_either(task, cx, a, settings),
        Method::Lu => Ok(task.by_lu(cx, a, settings)?),
        Method::Cholesky => {
            method::ensure_hermitian(a)?;
            Ok(task.by_cholesky(cx, a, settings)?.0)
        }
        Method::Qr => least_squares::solve(cx, a, b),
    }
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
fn judge<T: Scalar>(a: &Matrix<T>, x: &Matrix<T>, b: &Matrix<T>, fit: Option<&Fit>) -> Result<f64> {
    let residual = fit.map_or_else(|| accuracy::solve_ratio(a.view(), x, b), |fit| Ok(fit.ratio))?;
    if !residual.is_finite() {
        let cause = "the solution or the factors leave the range of this precision: \
                     the matrix is nearly singular, or the system needs scaling";
        return Err(Failure::new(Cause::Unsolvable, cause));
    }
    Ok(residual)
}
