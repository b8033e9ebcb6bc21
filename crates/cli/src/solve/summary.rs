//! What `solve` prints.

use std::fmt;

use serde::Serialize;
use tephrite::Scalar;

use super::report::{Effort, Shown, describe};
use super::solution::{Factorization, Refinement, Trust};
use crate::accuracy::{solve_ratio_limit, worse};
use crate::console::Report;

#[derive(Serialize)]
#[serde(bound = "")]
pub struct Summary<'a, T> {
    pub m: usize,
    pub n: usize,
    pub right_hand_sides: usize,
    pub precision: char,
    pub method: Factorization,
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

impl<T: Scalar> Summary<'_, T> {
    fn method_name(&self) -> &'static str {
        match self.method {
            Factorization::Qr if self.m > self.n => "QR, least squares",
            Factorization::Qr if self.m < self.n => "QR, least norm",
            method => method.name(),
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
