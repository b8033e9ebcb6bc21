//! What `solve` prints, and the parts that `invert` and `det` share.

use std::fmt;
use std::path::Path;
use std::time::Instant;

use serde::Serialize;
use tephrite::{Context, Matrix, Scalar};

use super::method::Method;
use super::task::{Refinement, Trust};
use crate::accuracy::{solve_ratio_limit, widen, worse};
use crate::console::Report;

const SHOWN_ROWS: usize = 12;
const SHOWN_COLUMNS: usize = 4;

#[derive(Serialize)]
#[serde(bound = "")]
pub struct Summary<'a, T> {
    pub m: usize,
    pub n: usize,
    pub right_hand_sides: usize,
    pub precision: char,
    pub method: Method,
    #[serde(flatten)]
    pub effort: Effort,
    pub residual: f64,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub residual_norms: Vec<f64>,
    #[serde(flatten)]
    pub trust: Trust,
    #[serde(skip)]
    pub solution: Shown<'a, T>,
}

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
    pub fn since(start: Instant, cx: &Context, device: String) -> Self {
        Self { device, seconds: start.elapsed().as_secs_f64(), peak_device_bytes: cx.peak_device_bytes() }
    }

    pub fn show(&self, f: &mut fmt::Formatter<'_>, method: &str) -> fmt::Result {
        writeln!(f, "device    {}\nmethod    {method}\ntime      {:.6} s", self.device, self.seconds)
    }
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

impl<T: Scalar> Summary<'_, T> {
    fn method_name(&self) -> &'static str {
        match self.method {
            Method::Cholesky => "Cholesky",
            Method::Qr if self.m > self.n => "QR, least squares",
            Method::Qr if self.m < self.n => "QR, least norm",
            Method::Qr => "QR",
            Method::Auto | Method::Lu => "LU",
        }
    }
}

impl<T: Scalar> Report for Summary<'_, T> {
    const FORMAT: &'static str = "tephrite-solve";
    const VERSION: u32 = 1;
}

impl<T: Scalar> fmt::Display for Summary<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { m, n, right_hand_sides, residual, trust, .. } = self;
        let (plural, largest) = if *right_hand_sides == 1 { ("", "") } else { ("s", "largest ") };
        writeln!(f, "system    {}, {right_hand_sides} right-hand side{plural}", describe::<T>(*m, *n))?;
        self.effort.show(f, self.method_name())?;
        trust.mixed.map_or(Ok(()), |route| writeln!(f, "mixed     {route}"))?;
        match trust.has_converged() {
            true => writeln!(
                f,
                "residual  {residual:.2} (scaled; it meets LAPACK's criterion for mixed precision)"
            ),
            false => {
                writeln!(f, "residual  {residual:.2} (scaled; below {:.0} is good)", solve_ratio_limit(*n))
            }
        }?;
        if let Some(misfit) = self.residual_norms.iter().copied().reduce(f64::max) {
            writeln!(f, "misfit    {misfit:.6e} (the {largest}norm of b - A x)")?;
        }
        trust.rcond.map_or(Ok(()), |rcond| writeln!(f, "rcond     {rcond:.1e}"))?;
        trust.refinement.as_ref().map_or(Ok(()), |refinement| write!(f, "{refinement}"))?;
        write!(f, "solution  {}", self.solution)
    }
}

impl fmt::Display for Refinement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scaled = match (self.scaled_rows, self.scaled_columns) {
            (true, true) => "rows and columns",
            (true, false) => "rows",
            (false, true) => "columns",
            (false, false) => "nothing",
        };
        let [backward, forward] = [&self.backward_errors, &self.forward_errors]
            .map(|errors| errors.iter().copied().fold(0.0, worse));
        writeln!(f, "scaled    {scaled}")?;
        writeln!(f, "errors    backward {backward:.1e}, forward at most about {forward:.1e} (relative)")
    }
}
