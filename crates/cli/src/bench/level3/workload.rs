//! A product of any kind, checked against its formula on a sample of entries.

use rayon::prelude::*;
use tephrite::{BatchMut, Complex64, Float, Op, blas};

use crate::bench::case::{C, Case, Check, Prepared, Work, Workload};
use crate::bench::stack::{Contents, Place, Stack};
use crate::bench::sums::Sum;
use crate::failure::Result;
use crate::random::Random;
use tephrite_solvers::residual::{RATIO_LIMIT, widen, worse};

/// The entries of C that a routine writes.
#[derive(Clone, Copy, PartialEq)]
pub enum Output {
    Whole,
    Lower,
    LowerWithRealDiagonal,
}

/// Each entry that is written becomes a sum of `depth` terms, plus beta times what it was.
pub struct Formula {
    pub output: Output,
    pub extent: Place,
    pub depth: usize,
    /// The share of the terms, over all of C, that count as work.
    pub density: f64,
    pub term: Box<dyn Fn(Place, usize) -> Complex64 + Sync>,
}

impl Formula {
    /// What C holds before the call.
    pub fn contents(extent: Place) -> Contents {
        Contents { source: C, op: Op::None, extent }
    }

    pub fn computed_by<'a, T: Float>(
        self,
        case: Case<'a>,
        call: impl Fn(BatchMut<T>) -> tephrite::Result<()> + 'a,
    ) -> Prepared<'a> {
        let stack = || Stack::new(case, C, Op::None, self.extent);
        Ok(Box::new(Product { case, c: stack()?, spare: stack()?, formula: self, call: Box::new(call) }))
    }

    fn ratio<T: Float>(&self, beta: f64, place @ [row, col, _]: Place, computed: T) -> f64 {
        let before = Self::contents(self.extent).at::<T>(place);
        if self.output != Output::Whole && row < col {
            return if computed.widened() == before { 0.0 } else { f64::INFINITY };
        }
        let product = Sum::over(0..self.depth, &|inner| (self.term)(place, inner));
        let mut sum = product.plus(Sum::of([beta * widen(before)]));
        if self.output == Output::LowerWithRealDiagonal && row == col {
            sum.value.im = 0.0;
        }
        // A rank update's diagonal sums squares. With nothing to cancel, its error grows as the root of the depth.
        let sums_squares = self.output != Output::Whole && row == col;
        let growth = if sums_squares { (self.depth as f64).sqrt() / 16.0 } else { 1.0 };
        sum.stored_ratio(computed) / growth.max(1.0)
    }
}

type Call<'a, T> = Box<dyn Fn(BatchMut<T>) -> tephrite::Result<()> + 'a>;

struct Product<'a, T> {
    case: Case<'a>,
    formula: Formula,
    c: Stack<T>,
    spare: Stack<T>,
    call: Call<'a, T>,
}

/// Every place of a small result; of a large one the corners, where tiles are partial, and a random few.
fn sampled_places(extent @ [rows, cols, members]: Place) -> Vec<Place> {
    const SAMPLES: usize = 2048;
    if rows * cols * members <= SAMPLES {
        let place = |at| [at % rows, at / rows % cols, at / (rows * cols)];
        return (0..rows * cols * members).map(place).collect();
    }
    let random = |sample| [0, 1, 2].map(|axis| (Random(0).bits(sample, axis) % extent[axis] as u64) as usize);
    let corner = |bits: usize| [0, 1, 2].map(|axis| (bits >> axis & 1) * (extent[axis] - 1));
    (0..SAMPLES).map(random).chain((0..8).map(corner)).collect()
}

impl<T: Float> Workload for Product<'_, T> {
    fn restore(&mut self) -> Result<()> {
        Ok(blas::convert(self.case.queue(), self.spare.view()?, self.c.view_mut()?)?)
    }

    fn run(&mut self) -> Result<()> {
        Ok((self.call)(self.c.view_mut()?)?)
    }

    fn check(&self) -> Result<Check> {
        let (formula, beta) = (&self.formula, self.case.arguments.beta());
        let (computed, [rows, cols, _]) = (self.c.buffer.to_vec(self.case.queue())?, formula.extent);
        let ratio = |place @ [row, col, member]: Place| {
            formula.ratio(beta, place, computed[row + rows * (col + cols * member)])
        };
        let ratios = sampled_places(formula.extent).into_par_iter().map(ratio);
        Ok(Check::below(RATIO_LIMIT, ratios.reduce(|| 0.0, worse)))
    }

    fn work(&self) -> Work {
        Work::MultiplyAdds(self.c.buffer.len() as f64 * self.formula.depth as f64 * self.formula.density)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_write_to_the_other_triangle_fails_even_if_it_is_the_product() {
        let (extent, term) = ([2, 2, 1], Box::new(|_, _| Complex64::ONE));
        let formula = Formula { output: Output::Lower, extent, depth: 3, density: 0.5, term };
        let untouched = Formula::contents(extent).at::<f64>([0, 1, 0]);
        let ratios = [([1, 0, 0], 3.0), ([0, 1, 0], untouched), ([0, 1, 0], 3.0)]
            .map(|(place, computed)| formula.ratio(0.0, place, computed));
        assert_eq!(ratios, [0.0, 0.0, f64::INFINITY]);
    }

    #[test]
    fn a_long_sum_of_squares_passes_when_added_in_order_but_not_when_it_lacks_a_term() {
        let square = |row: usize, inner| ((Random(1).bits(row, inner) >> 11) as f64 / 2_f64.powi(53)).powi(2);
        let term = Box::new(move |[row, ..]: Place, inner| square(row, inner).into());
        let formula =
            Formula { output: Output::Lower, extent: [200, 200, 1], depth: 8192, density: 0.5, term };
        let ratio = |row, depth| {
            formula.ratio(0.0, [row, row, 0], (0..depth).map(|inner| square(row, inner)).sum::<f64>())
        };
        assert!((0..200).all(|row| ratio(row, 8192) < RATIO_LIMIT && ratio(row, 8191) > RATIO_LIMIT));
    }
}
