//! What `solve` prints.

use std::fmt;
use std::path::Path;

use serde::Serialize;
use tephrite::{Matrix, Scalar};

use super::method::{Method, Solution};
use crate::accuracy::{solve_ratio_limit, widen};
use crate::console::Report;
use crate::fit::Fit;

const SHOWN_ROWS: usize = 12;
const SHOWN_COLUMNS: usize = 4;

#[derive(Serialize)]
#[serde(bound = "")]
pub struct Summary<'a, T> {
    m: usize,
    n: usize,
    right_hand_sides: usize,
    precision: char,
    method: Method,
    device: String,
    seconds: f64,
    residual: f64,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    residual_norms: Vec<f64>,
    #[serde(skip)]
    x: Matrix<T>,
    #[serde(skip)]
    output: Option<&'a Path>,
}

impl<'a, T: Scalar> Summary<'a, T> {
    pub fn new(solution: Solution<T>, seconds: f64, residual: f64, output: Option<&'a Path>) -> Self {
        let Solution { x, method, device } = solution;
        let (n, right_hand_sides) = x.shape();
        Self {
            m: n,
            n,
            right_hand_sides,
            precision: T::PRECISION.letter(),
            method,
            device,
            seconds,
            residual,
            residual_norms: Vec::new(),
            x,
            output,
        }
    }

    /// For a matrix that need not be square.
    pub fn of_rows(self, m: usize, fit: Option<Fit>) -> Self {
        Self { m, residual_norms: fit.map(|fit| fit.residual_norms).unwrap_or_default(), ..self }
    }

    fn method_name(&self) -> &'static str {
        match self.method {
            Method::Cholesky => "Cholesky",
            Method::Qr if self.m > self.n => "QR, least squares",
            Method::Qr if self.m < self.n => "QR, least norm",
            Method::Qr => "QR",
            Method::Auto | Method::Lu => "LU",
        }
    }

    fn show_first_entries(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (rows, cols) = (self.n.min(SHOWN_ROWS), self.right_hand_sides.min(SHOWN_COLUMNS));
        let is_whole = (rows, cols) == self.x.shape();
        write!(
            f,
            "solution  {}",
            if is_whole { "(rounded; -o FILE saves it)" } else { "(in part; -o FILE saves it)" }
        )?;
        for row in 0..rows {
            writeln!(f)?;
            for col in 0..cols {
                match widen(self.x[(row, col)]) {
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

impl<T: Scalar> Report for Summary<'_, T> {
    const FORMAT: &'static str = "tephrite-solve";
    const VERSION: u32 = 1;
}

impl<T: Scalar> fmt::Display for Summary<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { m, n, right_hand_sides, device, seconds, residual, .. } = self;
        let field = if T::PRECISION.is_complex() { "complex" } else { "real" };
        let width = if T::PRECISION.is_double() { "double" } else { "single" };
        let plural = if *right_hand_sides == 1 { "" } else { "s" };
        writeln!(
            f,
            "system    {m} x {n}, {field}, {width} precision, {right_hand_sides} right-hand side{plural}"
        )?;
        writeln!(f, "device    {device}")?;
        writeln!(f, "method    {}", self.method_name())?;
        writeln!(f, "time      {seconds:.6} s")?;
        writeln!(f, "residual  {residual:.2} (scaled; below {:.0} is good)", solve_ratio_limit(*n))?;
        if let Some(largest) = self.residual_norms.iter().copied().reduce(f64::max) {
            writeln!(
                f,
                "misfit    {largest:.6e} (the {}norm of b - A x)",
                if plural.is_empty() { "" } else { "largest " }
            )?;
        }
        match self.output {
            Some(path) => write!(f, "solution  {}", path.display()),
            None => self.show_first_entries(f),
        }
    }
}
