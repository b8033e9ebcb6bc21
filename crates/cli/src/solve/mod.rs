//! `tephrite solve`, and its kin `invert`, `det`, `eig` and `svd`.

pub mod det;
pub mod eig;
mod input;
pub mod invert;
mod labels;
mod report;
mod spectrum;
mod summary;
pub mod svd;

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use tephrite::{Context, Error, Inertia, Ldl, Matrix, Scalar, SolveOptions, Symmetry, Triangle, blas};
use tephrite_io::{AnyMatrix, Reader};

use crate::console;
use crate::element::in_precision;
use crate::failure::{Cause, Failure, Result};
use crate::settings::{Settings, is_gpu};
use input::{Input, RightHandSides};
use report::{Effort, Shown, warn_of, watched};
use summary::Summary;

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    sides: RightHandSides,
    /// Write the solution here, in the format that the extension names; - is standard output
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

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
enum Method {
    /// Substitution for a triangle; Cholesky for a Hermitian matrix; LU otherwise, or LDL where that is faster
    #[default]
    Auto,
    /// LU with partial pivoting
    Lu,
    /// Cholesky, for a Hermitian positive definite matrix
    Cholesky,
    /// LDL, for a symmetric or Hermitian matrix; it reports the inertia
    Ldl,
    /// Householder QR, for any shape and rank: of the best fits, the one with the least norm
    Qr,
}

impl Arguments {
    fn options(&self) -> SolveOptions {
        let method = match self.method {
            Method::Auto => tephrite::Method::Auto,
            Method::Lu => tephrite::Method::Lu,
            Method::Cholesky => tephrite::Method::Cholesky,
            Method::Ldl => tephrite::Method::Ldl,
            Method::Qr => tephrite::Method::Qr,
        };
        let effort = match self {
            Self { refine: true, .. } => tephrite::Effort::Refined,
            Self { mixed: true, .. } => tephrite::Effort::Mixed,
            _ => tephrite::Effort::Plain,
        };
        SolveOptions::default().method(method).effort(effort).measure_residual(true)
    }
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

    let solved = watched(cx, "solving", |cx| tephrite::solve(cx, &a, &b, &arguments.options()));
    let (x, report) = solved.map_err(|error| match error {
        Error::NotHermitian { .. } => {
            input.blame(Failure::new(Cause::Unsolvable, format_args!("{error}; use --method lu")))
        }
        Error::Singular { .. } if arguments.method == Method::Ldl => match inertia_of(cx, &a) {
            Some(Inertia { positive, negative, zero }) => input.blame(Failure::new(
                Cause::Unsolvable,
                format_args!("{error}; its inertia is {positive} positive, {negative} negative, {zero} zero"),
            )),
            None => input.blame(error),
        },
        _ => input.blame(error),
    })?;
    warn_of(&report.doubts);
    output.as_ref().map(|path| tephrite_io::write(path, &x)).transpose()?;
    let effort = Effort::new(cx, report.used_device, report.seconds);
    let summary = Summary::new(a.shape(), Shown { matrix: x, output: output.as_deref() }, effort, report);
    console::print(&input.with_labels(summary), settings.json)?;
    settings.write_trace(settings.take_trace(cx)?)
}

fn inertia_of<T: Scalar>(cx: &Context, a: &Matrix<T>) -> Option<Inertia> {
    tephrite_solvers::ensure_hermitian(a.view()).ok()?;
    Ldl::factor(cx, Symmetry::Hermitian, Triangle::Lower, a, &Default::default()).ok()?.inertia()
}

fn row_sums<T: Scalar>(a: &Matrix<T>) -> Result<Matrix<T>> {
    let (ones, mut sums) = (Matrix::from_fn(a.cols(), 1, |_, _| T::ONE)?, Matrix::zeros(a.rows(), 1)?);
    blas::gemm(Context::host().queue(), T::ONE, a, &ones, T::ZERO, &mut sums)?;
    if !tephrite_solvers::residual::is_finite(&sums) {
        return Err(Failure::bad_input("A times a vector of ones overflows; give a right-hand side"));
    }
    Ok(sums)
}
