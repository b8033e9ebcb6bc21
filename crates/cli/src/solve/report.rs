//! The parts that the reports of `solve`, `invert` and `det` share.

use std::fmt;
use std::path::Path;
use std::time::Instant;

use serde::Serialize;
use tephrite::{Context, Matrix, Scalar};

use crate::accuracy::widen;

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
