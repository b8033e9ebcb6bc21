//! BLAS level 3, with alpha = 1, and from the left.

use tephrite::Diagonal::NonUnit;
use tephrite::{
    BatchMut, BatchRef, Complex64, ComplexProduct, Error, Float, Op, Result, Scalar, Side, blas, f16,
};
use tephrite_core::internal::*;

use super::LOWER;
use crate::check::{Coverage, Sum, conjugate_if, untouched};
use crate::operand::{Operand, Place};
use crate::random::{A, B, C};
use crate::workload::{Prepared, workload};
use crate::{Case, Check, Work};

/// The entries of C that a routine writes.
#[derive(Clone, Copy, PartialEq)]
enum Output {
    Whole,
    Lower,
    LowerWithRealDiagonal,
}

/// Each entry that is written becomes a sum of `depth` terms, plus `beta` times what it was.
#[derive(Clone, Copy)]
struct Formula {
    output: Output,
    depth: usize,
    beta: f64,
    /// Whether half of the terms are zero.
    is_triangular: bool,
}

impl Formula {
    fn new(case: Case<'_>, output: Output, depth: usize) -> Self {
        Self { output, depth, beta: case.adds.unwrap_or(false).into(), is_triangular: false }
    }

    /// The first operand is C. A `term` takes the operands, a place of C and an index below the depth.
    fn computed_by<'a, T: Float, const N: usize>(
        self,
        operands: [Operand<'a, T>; N],
        call: impl Fn(&mut [Operand<'a, T>; N]) -> Result<()> + 'a,
        term: impl Fn(&[Operand<'a, T>; N], Place, usize) -> Complex64 + Sync + 'a,
    ) -> Prepared<'a> {
        let share = if self.output == Output::Whole && !self.is_triangular { 1.0 } else { 0.5 };
        let work = Work::MultiplyAdds(share * operands[0].buffer.len() as f64 * self.depth as f64);
        workload(work, operands, call, move |operands| {
            operands[0].check_ratios(Coverage::Sample, &|at, computed| {
                self.ratio(at, operands[0].at(at), &|inner| term(operands, at, inner), computed)
            })
        })
    }

    fn ratio<T: Float>(
        self,
        [row, col, _]: Place,
        before: Complex64,
        term: &(dyn Fn(usize) -> Complex64 + Sync),
        computed: T,
    ) -> f64 {
        if self.output != Output::Whole && row < col {
            return untouched(before, computed);
        }
        let mut sum = Sum::over(0..self.depth, term).plus(self.beta * before);
        if self.output == Output::LowerWithRealDiagonal && row == col {
            sum.value.im = 0.0;
        }
        // A rank update's diagonal sums squares. With nothing to cancel, its error grows as the root of the depth.
        let sums_squares = self.output != Output::Whole && row == col;
        let growth = if sums_squares { (self.depth as f64).sqrt() / 16.0 } else { 1.0 };
        sum.ratio(computed) / growth.max(1.0)
    }
}

/// C, which has `n` rows.
fn result<T: Float>(case: Case<'_>, cols: usize) -> Result<Operand<'_, T>> {
    case.random(C, [case.n, cols, case.members()], case.layout())?.overwritten()
}

/// A product with a short inner dimension stands for a factorization's update, so it adds unless told otherwise.
fn as_update(case: Case<'_>) -> Case<'_> {
    Case { adds: case.adds.or(Some(case.k.is_some())), ..case }
}

pub fn gemm<T: Scalar>(case: Case<'_>) -> Prepared<'_> {
    let uses_3m = case.cx.settings().complex_product == Some(ComplexProduct::ThreeM);
    if uses_3m && case.batch.is_some() {
        return Err(Error::InvalidArgument("--complex-product 3m does not apply to batches".into()));
    }
    general::<T>(as_update(case), Output::Whole, move |a, b, beta, mut c| match uses_3m {
        true => blas::gemm_3m(case.queue(), T::ONE, a.get(0), b.get(0), beta, c.get_mut(0)),
        false => blas::gemm(case.queue(), T::ONE, a, b, beta, c),
    })
}

pub fn half_gemm(case: Case<'_>) -> Prepared<'_> {
    general::<f16>(as_update(case), Output::Whole, move |a, b, beta, c| {
        blas::gemm_f16(case.queue(), 1.0, a, b, beta, c)
    })
}

pub fn gemmt<T: Scalar>(case: Case<'_>) -> Prepared<'_> {
    general::<T>(case, Output::Lower, move |a, b, beta, mut c| {
        blas::gemmt(case.queue(), LOWER, T::ONE, a.get(0), b.get(0), beta, c.get_mut(0))
    })
}

fn general<'a, T: Float>(
    case: Case<'a>,
    output: Output,
    call: impl Fn(BatchRef<T>, BatchRef<T>, T::Wide, BatchMut<T>) -> Result<()> + 'a,
) -> Prepared<'a> {
    let (depth, cols, members) = (case.k.unwrap_or(case.n), case.width.unwrap_or(case.n), case.members());
    let a = case.random(A, [case.n, depth, members], case.ops[0])?;
    let b = case.random(B, [depth, cols, members], case.ops[1])?;
    Formula::new(case, output, depth).computed_by(
        [result(case, cols)?, a, b],
        move |[c, a, b]| call(a.batch(), b.batch(), beta(case), c.batch_mut()),
        |[_, a, b], [row, col, member], inner| a.at([row, inner, member]) * b.at([inner, col, member]),
    )
}

fn beta<T: Scalar>(case: Case<'_>) -> T {
    if case.adds == Some(true) { T::ONE } else { T::ZERO }
}

pub fn symmetric<T: Scalar>(case: Case<'_>, is_hermitian: bool) -> Prepared<'_> {
    let (n, cols) = (case.n, case.k.unwrap_or(case.n));
    let (a, b) = (case.random(A, [n, n, 1], case.ops[0])?, case.random(B, [n, cols, 1], case.ops[1])?);
    Formula::new(case, Output::Whole, n).computed_by(
        [result::<T>(case, cols)?, a, b],
        move |[c, a, b]| {
            let routine = if is_hermitian { blas::hemm } else { blas::symm };
            routine(case.queue(), Side::Left, LOWER, T::ONE, a.view(), b.view(), beta(case), c.view_mut())
        },
        move |[_, a, b], [row, col, _], inner| match a.at([row.max(inner), row.min(inner), 0]) {
            stored if is_hermitian && row == inner => stored.re * b.at([inner, col, 0]),
            stored => conjugate_if(is_hermitian && row < inner, stored) * b.at([inner, col, 0]),
        },
    )
}

fn rank_update(case: Case<'_>, is_hermitian: bool, depth: usize) -> Formula {
    Formula::new(case, if is_hermitian { Output::LowerWithRealDiagonal } else { Output::Lower }, depth)
}

pub fn rank_k<T: Scalar>(case: Case<'_>, is_hermitian: bool) -> Prepared<'_> {
    let (queue, rank, beta) = (case.queue(), case.k.unwrap_or(case.n), beta::<T>(case));
    rank_update(case, is_hermitian, rank).computed_by(
        [result::<T>(case, case.n)?, case.random(A, [case.n, rank, 1], case.ops[0])?],
        move |[c, a]| match is_hermitian {
            true => blas::herk(queue, LOWER, T::ONE.re(), a.view(), beta.re(), c.view_mut()),
            false => blas::syrk(queue, LOWER, T::ONE, a.view(), beta, c.view_mut()),
        },
        move |[_, a], [row, col, _], inner| {
            a.at([row, inner, 0]) * conjugate_if(is_hermitian, a.at([col, inner, 0]))
        },
    )
}

pub fn rank_2k<T: Scalar>(case: Case<'_>, is_hermitian: bool) -> Prepared<'_> {
    let (queue, rank, beta) = (case.queue(), case.k.unwrap_or(case.n), beta::<T>(case));
    let factor = |source| case.random(source, [case.n, rank, 1], case.ops[0]);
    rank_update(case, is_hermitian, rank.saturating_mul(2)).computed_by(
        [result::<T>(case, case.n)?, factor(A)?, factor(B)?],
        move |[c, a, b]| match is_hermitian {
            true => blas::her2k(queue, LOWER, T::ONE, a.view(), b.view(), beta.re(), c.view_mut()),
            false => blas::syr2k(queue, LOWER, T::ONE, a.view(), b.view(), beta, c.view_mut()),
        },
        move |[_, a, b], [row, col, _], inner| {
            let (left, right) = if inner < rank { (a, b) } else { (b, a) };
            left.at([row, inner % rank, 0]) * conjugate_if(is_hermitian, right.at([col, inner % rank, 0]))
        },
    )
}

pub fn trmm<T: Scalar>(case: Case<'_>) -> Prepared<'_> {
    let triangle = if case.ops[0] == Op::None { LOWER } else { LOWER.transposed() };
    Formula { output: Output::Whole, depth: case.n, beta: 0.0, is_triangular: true }.computed_by(
        [result::<T>(case, case.k.unwrap_or(case.n))?, case.random(A, [case.n, case.n, 1], case.ops[0])?],
        move |[b, a]| blas::trmm(case.queue(), Side::Left, triangle, NonUnit, T::ONE, a.view(), b.view_mut()),
        move |[b, a], [row, col, _], inner| match triangle.contains(row, inner) {
            true => a.at([row, inner, 0]) * b.at([inner, col, 0]),
            false => Complex64::ZERO,
        },
    )
}

pub fn trsm<T: Scalar>(case: Case<'_>) -> Prepared<'_> {
    let triangle = if case.ops[0] == Op::None { LOWER } else { LOWER.transposed() };
    let cols = case.k.unwrap_or(case.n);
    workload(
        Work::MultiplyAdds(case.n_to(2) * cols as f64 / 2.0),
        [case.triangle::<T>(case.ops[0])?, result(case, cols)?],
        move |[a, b]| blas::trsm(case.queue(), Side::Left, triangle, NonUnit, T::ONE, a.view(), b.view_mut()),
        |[a, b]| Check::of_solve(a.given()?.view(), &b.result()?, &b.given()?),
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Random;
    use tephrite_solvers::residual::RATIO_LIMIT;

    const fn lower(depth: usize) -> Formula {
        Formula { output: Output::Lower, depth, beta: 0.0, is_triangular: false }
    }

    #[test]
    fn a_write_to_the_other_triangle_fails_even_if_it_is_the_product() {
        let ratios = [([1, 0, 0], 3.0), ([0, 1, 0], 0.5), ([0, 1, 0], 3.0)]
            .map(|(place, computed)| lower(3).ratio(place, 0.5.into(), &|_| Complex64::ONE, computed));
        assert_eq!(ratios, [0.0, 0.0, f64::INFINITY]);
    }

    #[test]
    fn a_long_sum_of_squares_passes_when_added_in_order_but_not_when_it_lacks_a_term() {
        let square = |row: usize, inner| ((Random(1).bits(row, inner) >> 11) as f64 / 2_f64.powi(53)).powi(2);
        let ratio = |row, depth| {
            let computed: f64 = (0..depth).map(|inner| square(row, inner)).sum();
            lower(8192).ratio([row, row, 0], Complex64::ZERO, &|inner| square(row, inner).into(), computed)
        };
        assert!((0..200).all(|row| ratio(row, 8192) < RATIO_LIMIT && ratio(row, 8191) > RATIO_LIMIT));
    }
}
