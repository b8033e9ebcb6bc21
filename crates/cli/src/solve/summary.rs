//! What `solve` prints.

use std::fmt;

use serde::Serialize;
use tephrite::{Diagnosis, Method, Report, Scalar};
use tephrite_solvers::residual::{solve_ratio_limit, worse};

use super::report::{Effort, Shown, describe, name_of, serialize_method};
use crate::console;
use crate::route::Route;

#[derive(Serialize)]
#[serde(bound = "")]
pub struct Summary<'a, T> {
    m: usize,
    n: usize,
    right_hand_sides: usize,
    precision: char,
    #[serde(serialize_with = "serialize_method")]
    method: Method,
    #[serde(flatten)]
    effort: Effort,
    residual: f64,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    residual_norms: Vec<f64>,
    rcond: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    rank: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    inertia: Option<Inertia>,
    #[serde(skip_serializing_if = "Option::is_none")]
    refinement: Option<Refinement>,
    #[serde(skip_serializing_if = "Option::is_none")]
    mixed: Option<Route>,
    #[serde(skip)]
    solution: Shown<'a, T>,
}

#[derive(Serialize)]
struct Inertia {
    positive: usize,
    negative: usize,
    zero: usize,
}

#[derive(Serialize)]
struct Refinement {
    scaled_rows: bool,
    scaled_columns: bool,
    pivot_growth: f64,
    steps: Vec<usize>,
    backward_errors: Vec<f64>,
    forward_errors: Vec<f64>,
}

impl<'a, T: Scalar> Summary<'a, T> {
    pub fn new((m, n): (usize, usize), solution: Shown<'a, T>, effort: Effort, report: Report) -> Self {
        let refinement = |found: Diagnosis| Refinement {
            scaled_rows: found.scaled_rows,
            scaled_columns: found.scaled_cols,
            pivot_growth: found.pivot_growth,
            steps: found.bounds.iter().map(|bounds| bounds.steps).collect(),
            backward_errors: found.bounds.iter().map(|bounds| bounds.backward).collect(),
            forward_errors: found.bounds.iter().map(|bounds| bounds.forward).collect(),
        };
        Self {
            m,
            n,
            right_hand_sides: solution.matrix.cols(),
            precision: T::PRECISION.letter(),
            method: report.method,
            effort,
            residual: report.residual.expect("the program asks for it"),
            residual_norms: report.residual_norms,
            rcond: report.rcond,
            rank: report.rank,
            inertia: report.inertia.map(|tephrite::Inertia { positive, negative, zero }| Inertia {
                positive,
                negative,
                zero,
            }),
            refinement: report.refinement.map(refinement),
            mixed: report.mixed.map(Route::from),
            solution,
        }
    }

    fn method_name(&self) -> &'static str {
        match self.method {
            Method::Qr if self.m > self.n => "QR, least squares",
            Method::Qr if self.m < self.n => "QR, least norm",
            method => name_of(method),
        }
    }
}

impl<T: Scalar> console::Report for Summary<'_, T> {
    const FORMAT: &'static str = "tephrite-solve";
    const VERSION: u32 = 1;
}

impl<T: Scalar> fmt::Display for Summary<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { m, n, right_hand_sides, residual, .. } = self;
        let (plural, largest) = if *right_hand_sides == 1 { ("", "") } else { ("s", "largest ") };
        writeln!(f, "system    {}, {right_hand_sides} right-hand side{plural}", describe::<T>(*m, *n))?;
        self.effort.show(f, self.method_name())?;
        self.mixed.map_or(Ok(()), |route| writeln!(f, "mixed     {route}"))?;
        writeln!(
            f,
            "residual  {} (scaled; below {:.0} is good)",
            console::ratio(*residual),
            solve_ratio_limit(*n)
        )?;
        if let Some(misfit) = self.residual_norms.iter().copied().reduce(f64::max) {
            writeln!(f, "misfit    {misfit:.6e} (the {largest}norm of b - A x)")?;
        }
        match self.rank {
            Some(rank) if rank < *n => {
                writeln!(f, "rank      {rank} of {n} columns: this is the solution with the least norm")?
            }
            Some(rank) => writeln!(f, "rank      {rank}")?,
            None => {}
        }
        self.rcond.map_or(Ok(()), |rcond| writeln!(f, "rcond     {rcond:.1e}"))?;
        if let Some(Inertia { positive, negative, zero }) = self.inertia {
            writeln!(f, "inertia   {positive} positive, {negative} negative, {zero} zero")?;
        }
        self.refinement.as_ref().map_or(Ok(()), |refinement| write!(f, "{refinement}"))?;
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
