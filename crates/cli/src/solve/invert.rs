//! `tephrite invert`.

use std::fmt;
use std::path::PathBuf;

use clap::Args;
use serde::Serialize;
use tephrite::{Context, Matrix, Method, Scalar, SolveOptions};
use tephrite_io::{AnyMatrix, Reader};

use super::input::Input;
use super::report::{Effort, Shown, describe, name_of, serialize_method, warn_of, watched};
use crate::console::{self, Report};
use crate::element::in_precision;
use crate::failure::Result;
use crate::settings::Settings;

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    input: Input,
    /// Write the inverse here, in the format that the extension names; - is standard output
    #[arg(short, long, value_name = "X")]
    output: Option<PathBuf>,
    #[command(flatten)]
    settings: Settings,
}

#[derive(Serialize)]
#[serde(bound = "")]
struct Summary<'a, T> {
    n: usize,
    precision: char,
    #[serde(serialize_with = "serialize_method")]
    method: Method,
    #[serde(flatten)]
    effort: Effort,
    rcond: Option<f64>,
    #[serde(skip)]
    inverse: Shown<'a, T>,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    arguments.input.check_files(None, arguments.output.as_deref(), &arguments.settings)?;
    let cx = arguments.settings.open(false)?;
    let a = arguments.input.read_square(&mut Reader::default(), 2, "")?;
    in_precision!(a.precision(), invert(&cx, a, arguments))
}

fn invert<T: Scalar>(
    cx: &Context,
    a: AnyMatrix,
    Arguments { input, output, settings }: &Arguments,
) -> Result<()> {
    let a: Matrix<T> = a.into_matrix().map_err(|error| error.in_file(&input.a))?;
    input.ensure_room(cx, &a, size_of_val(a.as_slice()))?;
    let options = SolveOptions::default().measure_residual(true);
    let (x, report) =
        watched(cx, "inverting", |cx| tephrite::invert(cx, &a, &options)).map_err(|e| input.blame(e))?;
    warn_of(&report.doubts);
    output.as_ref().map(|path| tephrite_io::write(path, &x)).transpose()?;
    let inverse = Shown { matrix: x, output: output.as_deref() };
    let summary = Summary {
        n: a.rows(),
        precision: T::PRECISION.letter(),
        method: report.method,
        effort: Effort::new(cx, report.used_device, report.seconds),
        rcond: report.rcond,
        inverse,
    };
    console::print(&input.with_labels(summary), settings.json)?;
    settings.write_trace(settings.take_trace(cx)?)
}

impl<T: Scalar> Report for Summary<'_, T> {
    const FORMAT: &'static str = "tephrite-invert";
    const VERSION: u32 = 1;
}

impl<T: Scalar> fmt::Display for Summary<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "matrix    {}", describe::<T>(self.n, self.n))?;
        self.effort.show(f, name_of(self.method))?;
        self.rcond.map_or(Ok(()), |rcond| writeln!(f, "rcond     {rcond:.1e}"))?;
        write!(f, "inverse   {}", self.inverse)
    }
}
