//! The parts that the reports of `solve` and its kin share.

use std::fmt;
use std::path::Path;

use serde::{Serialize, Serializer};
use tephrite::{Context, Doubt, Matrix, Method, Options, Scalar};
use tephrite_solvers::residual::widen;

use crate::console::Progress;
use crate::settings::device_name;

const SHOWN_ROWS: usize = 12;
const SHOWN_COLUMNS: usize = 4;

/// Who did the work, and what it took.
#[derive(Serialize)]
pub struct Effort {
    device: String,
    seconds: f64,
    peak_device_bytes: u64,
}

/// A result: the file that holds it, or else its first entries.
pub struct Shown<'a, T> {
    pub matrix: Matrix<T>,
    pub output: Option<&'a Path>,
}

impl Effort {
    pub fn new(cx: &Context, used_device: bool, seconds: f64) -> Self {
        let device = device_name(cx.device().filter(|_| used_device));
        Self { device, seconds, peak_device_bytes: cx.peak_device_bytes() }
    }

    pub fn show(&self, f: &mut fmt::Formatter<'_>, method: &str) -> fmt::Result {
        writeln!(f, "device    {}\nmethod    {method}\ntime      {:.6} s", self.device, self.seconds)
    }
}

/// Runs `work` under a progress bar.
pub fn watched<R>(cx: &Context, task: &'static str, work: impl FnOnce(&Context) -> R) -> R {
    let progress = Progress::new(task);
    work(&cx.with(&Options::default().progress(progress.callback())))
}

pub fn warn_of(doubts: &[Doubt]) {
    doubts.iter().for_each(|doubt| tracing::warn!("{doubt}"));
}

pub fn name_of(method: Method) -> &'static str {
    match method {
        Method::Lu => "LU",
        Method::Cholesky => "Cholesky",
        Method::Ldl => "LDL",
        Method::Qr => "QR",
        _ => "substitution",
    }
}

pub fn serialize_method<S: Serializer>(method: &Method, serializer: S) -> Result<S::Ok, S::Error> {
    name_of(*method).to_lowercase().serialize(serializer)
}

pub fn describe<T: Scalar>(rows: usize, cols: usize) -> String {
    let field = if T::PRECISION.is_complex() { "complex" } else { "real" };
    let width = if T::PRECISION.is_double() { "double" } else { "single" };
    format!("{rows} x {cols}, {field}, {width} precision")
}

impl<T: Scalar> fmt::Display for Shown<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(path) = self.output {
            return write!(f, "{}", path.display());
        }
        let (rows, cols) = (self.matrix.rows().min(SHOWN_ROWS), self.matrix.cols().min(SHOWN_COLUMNS));
        write!(
            f,
            "({}; -o FILE saves it)",
            if (rows, cols) == self.matrix.shape() { "rounded" } else { "in part" }
        )?;
        for row in 0..rows {
            writeln!(f)?;
            for col in 0..cols {
                match widen(self.matrix[(row, col)]) {
                    z if T::PRECISION.is_complex() => {
                        write!(f, "{:>30}", format!("{:.6e}{:+.6e}i", z.re, z.im))?
                    }
                    z => write!(f, "{:>16.6e}", z.re)?,
                }
            }
        }
        Ok(())
    }
}
