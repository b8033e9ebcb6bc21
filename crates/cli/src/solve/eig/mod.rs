//! `tephrite eig`.

mod subset;

use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Instant;

use clap::{Args, ValueEnum};
use serde::Serialize;
use tephrite::{Context, Eigen, Error, Matrix, Pencil, Scalar, Triangle, Wanted};
use tephrite_core::placement::Work;
use tephrite_io::{AnyMatrix, Reader};

use super::input::{Input, SecondMatrix};
use super::report::{Effort, Shown, describe, watched};
use super::spectrum::draw_eigenvalues;
use crate::console::{self, Report};
use crate::element::in_precision;
use crate::failure::{Cause, Failure, Result};
use crate::outputs::check_results;
use crate::settings::Settings;
use subset::Subset;

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    second: SecondMatrix,
    /// Write the eigenvalues here, in the format that the extension names; - is standard output
    #[arg(short, long, value_name = "W")]
    output: Option<PathBuf>,
    /// Find the eigenvectors too, and write them here, one in each column
    #[arg(long, value_name = "X")]
    vectors: Option<PathBuf>,
    /// Draw the eigenvalues in this SVG file
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
    #[command(flatten)]
    subset: Subset,
    /// The form of the problem with B, as LAPACK numbers it [default: 1]
    #[arg(long = "type", value_name = "TYPE", value_enum, requires = "b")]
    form: Option<Form>,
    #[command(flatten)]
    settings: Settings,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Form {
    /// A x = w B x
    #[default]
    #[value(name = "1")]
    AOverB = 1,
    /// A B x = w x
    #[value(name = "2")]
    ATimesB,
    /// B A x = w x
    #[value(name = "3")]
    BTimesA,
}

#[derive(Serialize)]
#[serde(bound = "")]
struct Summary<'a, T: Scalar> {
    n: usize,
    precision: char,
    #[serde(rename = "type")]
    form: Option<i64>,
    #[serde(flatten)]
    effort: Effort,
    first: Option<usize>,
    values: Vec<f64>,
    #[serde(skip)]
    shown: Shown<'a, T::Real>,
    #[serde(skip)]
    arguments: &'a Arguments,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let Arguments { input, second, output, vectors, plot, settings, .. } = arguments;
    let results = [("--output", "the eigenvalues", output), ("--vectors", "the eigenvectors", vectors)];
    check_results(
        &[("the matrix", Some(&input.a)), ("B", second.b.as_deref())],
        &results,
        plot,
        &settings.trace,
    )?;
    let (cx, mut reader) = (settings.open(false)?, Reader::default());
    let a = input.read_square(&mut reader, 1, "")?;
    let b = input.read_second(&mut reader, second, a.shape().0)?;
    let precision = b.as_ref().map_or(a.precision(), |b| a.common_precision(b));
    in_precision!(precision, diagonalise(&cx, a, b, arguments))
}

fn diagonalise<T: Scalar>(
    cx: &Context,
    a: AnyMatrix,
    b: Option<AnyMatrix>,
    arguments: &Arguments,
) -> Result<()> {
    let Arguments { input, second, output, vectors, plot, subset, form, settings } = arguments;
    let n = a.shape().0;
    let (wanted, first) = subset.of(Wanted::all(vectors.is_some()), n)?;
    let a = hermitian::<T>(a, &input.a)?;
    let b = b.zip(second.b.as_deref()).map(|(b, path)| hermitian::<T>(b, path)).transpose()?;
    let form = b.is_some().then_some(form.unwrap_or_default() as i64);
    let count = if vectors.is_some() { n } else { 0 };
    let work = if b.is_some() { Work::generalized_eigen::<T>(n, count) } else { Work::eigen::<T>(n, count) };
    input.ensure_room_for::<T>(cx, work, n * count)?;

    let (start, options) = (Instant::now(), Default::default());
    let eigen = watched(cx, "diagonalising", |cx| match b.as_ref().zip(form) {
        Some((b, form)) => {
            Eigen::generalized(cx, Pencil::try_from(form)?, &wanted, Triangle::Lower, &a, b, &options)
        }
        None => Eigen::factor(cx, &wanted, Triangle::Lower, &a, &options),
    });
    let eigen = eigen.map_err(|error| match (&error, &second.b) {
        (Error::NotPositiveDefinite { .. }, Some(path)) => Failure::from(error).in_file(path),
        _ => input.blame(error),
    })?;
    let found = eigen.vectors_on_host()?;
    let effort = Effort::new(cx, eigen.device().is_some(), start.elapsed().as_secs_f64());

    let values: Vec<f64> = eigen.values().iter().map(|&value| value.into()).collect();
    if values.is_empty() && [output, vectors, plot].iter().any(|path| path.is_some()) {
        return Err(Failure::new(
            Cause::Unsolvable,
            "no eigenvalue lies in that interval, so nothing was written",
        ));
    }
    let column = Matrix::from_column_major(eigen.values().to_vec(), values.len(), 1)?;
    output.as_ref().map(|path| tephrite_io::write(path, &column)).transpose()?;
    vectors.as_ref().zip(found).map(|(path, found)| tephrite_io::write(path, &found)).transpose()?;
    plot.as_ref().map(|path| draw_eigenvalues(path, &values, first, n)).transpose()?;

    let (precision, shown) = (T::PRECISION.letter(), Shown { matrix: column, output: output.as_deref() });
    let summary = Summary::<T> { n, precision, form, effort, first, values, shown, arguments };
    console::print(&input.with_labels(summary), settings.json)?;
    settings.write_trace(settings.take_trace(cx)?)
}

fn hermitian<T: Scalar>(matrix: AnyMatrix, path: &Path) -> Result<Matrix<T>> {
    let matrix: Matrix<T> = matrix.into_matrix().map_err(|error| error.in_file(path))?;
    tephrite_solvers::ensure_hermitian(matrix.view()).map_err(|error| Failure::from(error).in_file(path))?;
    Ok(matrix)
}

impl<T: Scalar> Report for Summary<'_, T> {
    const FORMAT: &'static str = "tephrite-eig";
    const VERSION: u32 = 1;
}

impl<T: Scalar> fmt::Display for Summary<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "matrix    {}", describe::<T>(self.n, self.n))?;
        self.effort.show(
            f,
            if self.form.is_some() { "Cholesky, divide and conquer" } else { "divide and conquer" },
        )?;
        write!(f, "found     {} of {} eigenvalues", self.values.len(), self.n)?;
        let [lowest, highest] = [self.values.first(), self.values.last()];
        let Some((lowest, highest)) = lowest.zip(highest) else { return Ok(()) };
        writeln!(f, ", from {lowest:.6e} to {highest:.6e}")?;
        for (line, path) in [("vectors", &self.arguments.vectors), ("plot", &self.arguments.plot)] {
            path.as_ref().map_or(Ok(()), |path| writeln!(f, "{line:10}{}", path.display()))?;
        }
        write!(f, "values    {}", self.shown)
    }
}
