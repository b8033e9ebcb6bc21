//! What `solve` prints.

use std::fmt;
use std::path::Path;

use serde::Serialize;
use tephrite::{Matrix, Scalar};

use super::method::{Method, Solution};
use crate::accuracy::{solve_ratio_limit, widen};
use crate::console::Report;

const SHOWN_ROWS: usize = 12;
const SHOWN_COLUMNS: usize = 4;

#[derive(Serialize)]
#[serde(bound = "")]
pub struct Summary<'a, T> {
    n: usize,
    right_hand_sides: usize,
    precision: char,
    method: Method,
    device: String,
    seconds: f64,
    residual: f64,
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
            n,
            right_hand_sides,
            precision: T::PRECISION.letter(),
            method,
            device,
            seconds,
            residual,
            x,
            output,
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
        let Self { n, right_hand_sides, device, seconds, residual, .. } = self;
        let field = if T::PRECISION.is_complex() { "complex" } else { "real" };
        let width = if T::PRECISION.is_double() { "double" } else { "single" };
        let plural = if *right_hand_sides == 1 { "" } else { "s" };
        writeln!(
            f,
            "system    {n} x {n}, {field}, {width} precision, {right_hand_sides} right-hand side{plural}"
        )?;
        writeln!(f, "device    {device}")?;
        writeln!(f, "method    {}", if self.method == Method::Cholesky { "Cholesky" } else { "LU" })?;
        writeln!(f, "time      {seconds:.6} s")?;
        writeln!(f, "residual  {residual:.2} (scaled; below {:.0} is good)", solve_ratio_limit(*n))?;
        match self.output {
            Some(path) => write!(f, "solution  {}", path.display()),
            None => self.show_first_entries(f),
        }
    }
}
