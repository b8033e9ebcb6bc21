//! `tephrite svd`.

use std::fmt;
use std::path::PathBuf;
use std::time::Instant;

use clap::{ArgGroup, Args};
use serde::Serialize;
use tephrite::{Context, Matrix, Scalar, SingularVectors, Svd};
use tephrite_core::placement::Work;
use tephrite_io::{AnyMatrix, Reader};

use super::input::Input;
use super::report::{Effort, Shown, describe, watched};
use super::spectrum::draw_singular_values;
use crate::console::{self, Report};
use crate::element::in_precision;
use crate::failure::Result;
use crate::outputs::check_results;
use crate::settings::Settings;

#[derive(Args)]
#[command(group = ArgGroup::new("vectors").multiple(true))]
pub struct Arguments {
    #[command(flatten)]
    input: Input,
    /// Write the singular values here, in the format that the extension names; - is standard output
    #[arg(short, long, value_name = "S")]
    output: Option<PathBuf>,
    /// Find the left vectors too, the columns of U in A = U S V^H, and write them here
    #[arg(long, value_name = "U", group = "vectors")]
    left: Option<PathBuf>,
    /// The same for the right vectors, the columns of V
    #[arg(long, value_name = "V", group = "vectors")]
    right: Option<PathBuf>,
    /// Make U and V square; otherwise they have one column for each value
    #[arg(long, requires = "vectors")]
    full: bool,
    /// The rank counts the values above this fraction of the largest [default: the size of rounding errors]
    #[arg(long, value_name = "FRACTION", value_parser = fraction, allow_hyphen_values = true)]
    cutoff: Option<f64>,
    /// Draw the singular values in this SVG file
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
    #[command(flatten)]
    settings: Settings,
}

#[derive(Serialize)]
#[serde(bound = "")]
struct Summary<'a, T: Scalar> {
    m: usize,
    n: usize,
    precision: char,
    #[serde(flatten)]
    effort: Effort,
    rank: usize,
    cutoff: f64,
    values: Vec<f64>,
    #[serde(skip)]
    shown: Shown<'a, T::Real>,
    #[serde(skip)]
    arguments: &'a Arguments,
}

fn fraction(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|value| (0.0..1.0).contains(value)).ok_or("it must be at least 0, and below 1")
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let Arguments { input, output, left, right, plot, settings, .. } = arguments;
    let results = [
        ("--output", "the singular values", output),
        ("--left", "the left vectors", left),
        ("--right", "the right vectors", right),
    ];
    check_results(&[("the matrix", Some(&input.a))], &results, plot, &settings.trace)?;
    let cx = settings.open(false)?;
    let a = input.read_any_shape(&mut Reader::default(), 1)?;
    in_precision!(a.precision(), decompose(&cx, a, arguments))
}

fn decompose<T: Scalar>(cx: &Context, a: AnyMatrix, arguments: &Arguments) -> Result<()> {
    let Arguments { input, output, left, right, full, cutoff, plot, settings } = arguments;
    let a: Matrix<T> = a.into_matrix().map_err(|error| error.in_file(&input.a))?;
    let ((m, n), asked) = (a.shape(), if *full { SingularVectors::Full } else { SingularVectors::Thin });
    let wanted = [left, right].map(|path| if path.is_some() { asked } else { SingularVectors::None });
    let counts =
        [(wanted[0], m), (wanted[1], n)].map(|(side, length)| side.count(length, m.min(n)).unwrap_or(0));
    input.ensure_room_for::<T>(cx, Work::svd::<T>((m, n), counts), m * counts[0] + n * counts[1])?;

    let start = Instant::now();
    let svd = watched(cx, "decomposing", |cx| Svd::factor(cx, wanted[0], wanted[1], &a, &Default::default()));
    let svd = svd.map_err(|error| input.blame(error))?;
    let mut v = Matrix::zeros(n, counts[1])?;
    svd.vh().map(|vh| cx.queue().copy(vh.adjoint(), &mut v)).transpose()?;
    let sides = [(left, svd.u_on_host()?), (right, Some(v))];
    let effort = Effort::new(cx, svd.device().is_some(), start.elapsed().as_secs_f64());

    let cutoff = cutoff.unwrap_or(Svd::<T>::default_cutoff((m, n)));
    let (rank, values) =
        (svd.rank(Some(cutoff)), Vec::from_iter(svd.values().iter().map(|&value| value.into())));
    let column = Matrix::from_column_major(svd.values().to_vec(), values.len(), 1)?;
    output.as_ref().map(|path| tephrite_io::write(path, &column)).transpose()?;
    for (path, found) in sides {
        path.as_ref().zip(found).map(|(path, found)| tephrite_io::write(path, &found)).transpose()?;
    }
    plot.as_ref().map(|path| draw_singular_values(path, &values, rank)).transpose()?;

    let (precision, shown) = (T::PRECISION.letter(), Shown { matrix: column, output: output.as_deref() });
    let summary = Summary::<T> { m, n, precision, effort, rank, cutoff, values, shown, arguments };
    console::print(&input.with_labels(summary), settings.json)?;
    settings.write_trace(settings.take_trace(cx)?)
}

impl<T: Scalar> Report for Summary<'_, T> {
    const FORMAT: &'static str = "tephrite-svd";
    const VERSION: u32 = 1;
}

impl<T: Scalar> fmt::Display for Summary<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self { rank, cutoff, values, arguments, .. }, count) = (self, self.values.len());
        writeln!(f, "matrix    {}", describe::<T>(self.m, self.n))?;
        self.effort.show(f, "divide and conquer")?;
        writeln!(
            f,
            "found     {count} singular values, from {:.6e} to {:.6e}",
            values[0],
            values[count - 1]
        )?;
        writeln!(f, "rank      {rank} (the values above {cutoff:.1e} times the largest)")?;
        for (line, path) in
            [("left", &arguments.left), ("right", &arguments.right), ("plot", &arguments.plot)]
        {
            path.as_ref().map_or(Ok(()), |path| writeln!(f, "{line:10}{}", path.display()))?;
        }
        write!(f, "values    {}", self.shown)
    }
}
