//! Timing `lange`.

use rayon::prelude::*;
use tephrite::blas::{self, Norm};
use tephrite::{Float, Scalar};

use crate::bench::case::{Case, Check, Work, Workload};
use crate::bench::stack::Stack;
use crate::bench::sums::Sum;
use crate::failure::Result;
use tephrite_solvers::residual::{RATIO_LIMIT, unit_roundoff, widen};

pub struct Lange<'a, T> {
    case: Case<'a>,
    a: Stack<T>,
    norm: f64,
}

impl<'a, T> Lange<'a, T> {
    pub fn new(case: Case<'a>, a: Stack<T>) -> Self {
        Self { case, a, norm: f64::NAN }
    }
}

impl<T: Float> Workload for Lange<'_, T> {
    fn run(&mut self) -> Result<()> {
        self.norm = blas::lange(self.case.queue(), Norm::One, self.a.view()?.get(0))?.into();
        Ok(())
    }

    fn check(&self) -> Result<Check> {
        let (a, [rows, cols, _]) = (self.a.contents, self.a.contents.extent);
        let sum_of = |col| Sum::over(0..rows, &|row| widen(a.at::<T>([row, col, 0]).abs())).value.re;
        let expected = (0..cols).into_par_iter().map(sum_of).reduce(|| 0.0, f64::max);
        Ok(Check::below(RATIO_LIMIT, (self.norm - expected).abs() / (unit_roundoff::<T::Wide>() * expected)))
    }

    fn work(&self) -> Work {
        Work::EntriesMoved(self.a.buffer.len() as f64)
    }
}
