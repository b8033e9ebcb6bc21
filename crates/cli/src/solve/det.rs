//! `tephrite det`.

use std::fmt;

use clap::Args;
use serde::{Serialize, Serializer};
use tephrite::{Complex64, Context, Matrix, Method, Operand, Real, Scalar};
use tephrite_io::{AnyMatrix, Reader};
use tephrite_solvers::residual::widen;

use super::input::Input;
use super::report::{Effort, describe, name_of, warn_of, watched};
use crate::console::{self, Report};
use crate::element::in_precision;
use crate::failure::Result;
use crate::settings::Settings;

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    settings: Settings,
}

#[derive(Serialize)]
#[serde(bound = "")]
struct Summary<T: Scalar> {
    n: usize,
    precision: char,
    #[serde(skip)]
    method: Method,
    #[serde(flatten)]
    effort: Effort,
    rcond: f64,
    sign: Number<T>,
    /// JSON has no minus infinity, so that of a singular matrix is null.
    log_abs_det: f64,
    /// `None` outside the range of the precision.
    det: Option<Number<T>>,
}

/// In JSON, a complex one is a pair.
struct Number<T>(T);

pub fn run(arguments: &Arguments) -> Result<()> {
    arguments.input.check_files(None, None, &arguments.settings)?;
    let cx = arguments.settings.open(false)?;
    let a = arguments.input.read_square(&mut Reader::default(), 1, "")?;
    in_precision!(a.precision(), determinant(&cx, a, arguments))
}

fn determinant<T: Scalar>(
    cx: &Context,
    a: AnyMatrix,
    Arguments { input, settings }: &Arguments,
) -> Result<()> {
    let mut a: Matrix<T> = a.into_matrix().map_err(|error| error.in_file(&input.a))?;
    let found = watched(cx, "LU", |cx| tephrite::determinant(cx, Operand::disposable(&mut a)));
    let (found, report) = found.map_err(|error| input.blame(error))?;
    let effort = Effort::new(cx, report.used_device, report.seconds);
    let (method, rcond) = (report.method, report.rcond.expect("a determinant has one"));
    let (sign, value, log_abs_det) = (found.sign(), found.value(), found.log_abs().into());
    warn_of(&report.doubts);
    let is_in_range = sign == T::ZERO || widen(value).is_finite() && value.abs() >= T::Real::MIN_POSITIVE;
    let (n, precision, det) = (a.rows(), T::PRECISION.letter(), is_in_range.then_some(Number(value)));
    console::print(
        &input.with_labels(Summary {
            n,
            precision,
            method,
            effort,
            rcond,
            sign: Number(sign),
            log_abs_det,
            det,
        }),
        settings.json,
    )?;
    settings.write_trace(settings.take_trace(cx)?)
}

impl<T: Scalar> Serialize for Number<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        let Complex64 { re, im } = widen(self.0);
        if T::PRECISION.is_complex() { [re, im].serialize(serializer) } else { re.serialize(serializer) }
    }
}

impl<T: Scalar> Report for Summary<T> {
    const FORMAT: &'static str = "tephrite-det";
    const VERSION: u32 = 1;
}

impl<T: Scalar> fmt::Display for Summary<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "matrix    {}", describe::<T>(self.n, self.n))?;
        self.effort.show(f, name_of(self.method))?;
        writeln!(f, "rcond     {:.1e}", self.rcond)?;
        writeln!(f, "sign      {}", self.sign.0)?;
        writeln!(f, "log|det|  {}", self.log_abs_det)?;
        match self.det {
            Some(Number(z)) if T::PRECISION.is_complex() => write!(f, "det       {:e}{:+e}i", z.re(), z.im()),
            Some(Number(x)) => write!(f, "det       {:e}", x.re()),
            None => write!(f, "det       sign x 10^{:.6}", self.log_abs_det / std::f64::consts::LN_10),
        }
    }
}
