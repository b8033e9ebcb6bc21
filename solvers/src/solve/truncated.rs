//! The solution with the least norm, once what lies beyond a matrix's rank is taken for zero. Each rule has its way.

use std::ops::Range;

use tephrite_blas::matcopy::laset;
use tephrite_blas::{Fold, fold_rows, gemm, trsm};
use tephrite_core::internal::*;
use tephrite_core::{Context, Diagonal, Error, MatRef, Matrix, Op, Result, Scalar, Side, Triangle};

use super::extremes::{Extremes, over};
use crate::host_matrix::{columns, host_copy, tabulated};
use crate::lapack::{geqp3, unmqr};
use crate::qr::Householder;
use crate::svd::{Triplets, rank_of, singular_triplets};
use crate::{Factorization, SingularVectors};

/// Columns whose lengths lie within this ratio are pivoted together.
const LIKE_LENGTHS: f64 = 16.0;

/// A system in host memory that is finite, in range, and not tall. Each method returns the solution and the rank.
#[derive(Clone, Copy)]
pub(super) struct Truncated<'a, T> {
    pub cx: &'a Context,
    pub a: MatRef<'a, T>,
    pub b: MatRef<'a, T>,
}

/// `R x = y` on its way to echelon form, by pivoted QR of one group of columns after another.
struct Staircase<T> {
    r: Matrix<T>,
    y: Matrix<T>,
    /// The unknown of each column.
    unknowns: Vec<usize>,
    /// The columns at which the steps lie, one for each finished row.
    steps: Vec<usize>,
    extremes: Extremes<T>,
}

impl<T: Scalar> Truncated<'_, T> {
    pub fn by_singular_values(self, cutoff: f64) -> Result<(Matrix<T>, usize)> {
        let Triplets { values, sides, .. } = singular_triplets(self.cx, self.a, [SingularVectors::Thin; 2])?;
        let rank = rank_of(&values, cutoff);
        let [u, w] =
            sides.map(|side| host_copy(self.cx, side.expect("both were wanted").view().part(.., ..rank)));
        let along = self.product(u?.view().adjoint(), self.b)?;
        let coordinates =
            tabulated(self.cx, along.shape(), |row, col| over(along[(row, col)], values[row].into()))?;
        Ok((self.product(w?.view().conj(), coordinates.view())?, rank))
    }

    pub fn by_pivoting(self, cutoff: f64) -> Result<(Matrix<T>, usize)> {
        let (cx, cols) = (self.cx, self.a.cols());
        let mut stairs = Staircase::new(host_copy(cx, self.a)?, host_copy(cx, self.b)?, (0..cols).collect());
        stairs.descend(cx, 0..cols, |smallest, largest| smallest >= cutoff * largest)?;
        let (rank, Staircase { r, y, unknowns, .. }) = (stairs.steps.len(), stairs);
        let x = least_norm(&cx.quiet(), r.view().part(..rank, ..), y.view().part(..rank, ..))?;
        Ok((in_order(cx, &x, &unknowns)?, rank))
    }

    /// The scaled columns give the rank, and the equations that every best fit meets. But the norm is that of the
    /// unknowns as they are, whose units may lie far apart. Rounding makes a redundant column seem to depend a little on
    /// every other, and the least norm would make the most of that if the other is far shorter. So the longest columns
    /// come first, and one that depends on those before it depends on no later one at all.
    pub fn on_unit_columns(self, noise: f64) -> Result<(Matrix<T>, usize)> {
        let (quiet, (rows, cols)) = (&self.cx.quiet(), self.a.shape());
        let lengths = fold_rows(quiet.queue(), Fold::Euclidean, None, self.a.t(), None)?;
        let mut falling = Vec::from_iter(0..cols);
        falling.sort_by(|&one, &other| lengths[other].total_cmp(&lengths[one]));
        let unit = tabulated(quiet, (rows, cols), |row, nth| {
            over(self.a.get(row, falling[nth]), lengths[falling[nth]])
        })?;
        let Triplets { values, sides: [u, _], .. } =
            singular_triplets(self.cx, unit.view(), [SingularVectors::Thin, SingularVectors::None])?;
        let range = host_copy(quiet, u.expect("it was wanted").view().part(.., ..rank_of(&values, noise)))?;
        let [r, y] = [unit.view(), self.b].map(|each| self.product(range.view().adjoint(), each));

        let (mut stairs, mut start) = (Staircase::new(r?, y?, falling), 0);
        let lasting = lengths.iter().filter(|&&length| length > 0.0).count();
        while start < lasting {
            let left = &stairs.unknowns[start..];
            let end = start + left.partition_point(|&col| LIKE_LENGTHS * lengths[col] >= lengths[left[0]]);
            // The last columns must make up the rank, and a choice among many has a smaller value than all have.
            let least = noise * values[0].into() / if end < lasting { 1.0 } else { cols as f64 };
            stairs.descend(quiet, start..end, |smallest, _| smallest > least)?;
            start = end;
        }
        stairs.solve(quiet, &lengths)
    }

    fn product(self, a: MatRef<T>, b: MatRef<T>) -> Result<Matrix<T>> {
        let mut c = Matrix::zeros(a.rows(), b.cols())?;
        gemm(self.cx.quiet().queue(), T::ONE, a, b, T::ZERO, &mut c).map(|()| c)
    }
}

impl<T: Scalar> Staircase<T> {
    fn new(r: Matrix<T>, y: Matrix<T>, unknowns: Vec<usize>) -> Self {
        Self { r, y, unknowns, steps: Vec::new(), extremes: Extremes::new() }
    }

    /// Makes steps of the next columns for as long as the triangle of all steps has extreme singular values that are
    /// good enough. What is left of the group's other columns becomes zero.
    fn descend(
        &mut self,
        cx: &Context,
        group: Range<usize>,
        are_enough: impl Fn(f64, f64) -> bool,
    ) -> Result<()> {
        let (top, quiet) = (self.steps.len(), &cx.quiet());
        let (mut own, later) = self.r.view_mut().part(.., group.start..).split_cols(group.len());
        let (mut pivots, mut tau) = (vec![0; own.cols()], vec![T::ZERO; own.cols().min(own.rows() - top)]);
        geqp3(cx, own.part_mut(top.., ..), &mut pivots, &mut tau, &Default::default())?;
        let pivots = Vec::from_iter(pivots.into_iter().map(|col| col as usize));
        cx.queue().copy(
            &columns(cx, &host_copy(cx, own.view().part(..top, ..))?, &pivots)?,
            own.part_mut(..top, ..),
        )?;
        let unknowns = Vec::from_iter(pivots.iter().map(|nth| self.unknowns[group.start + nth]));
        self.unknowns[group.clone()].copy_from_slice(&unknowns);

        let count = (0..tau.len())
            .take_while(|&nth| self.extremes.admits(own.view().column_slice(nth), &are_enough))
            .count();
        for others in [later, self.y.view_mut()] {
            unmqr(
                quiet,
                Side::Left,
                Op::Adjoint,
                own.view().part(top.., ..),
                &tau[..count],
                others.part(top.., ..),
            )?;
        }
        let below_diagonal = own.rows().min(top + 1);
        laset(cx.queue(), Some(Triangle::Lower), T::ZERO, T::ZERO, own.part_mut(below_diagonal.., ..))?;
        laset(cx.queue(), None, T::ZERO, T::ZERO, own.part(top + count.., ..))?;
        self.steps.extend(group.start..group.start + count);
        Ok(())
    }

    /// For the unknowns of columns that had these lengths. With those of the steps first, the equations become
    /// `x1 + K x2 = y`, whose solution with the least norm is well-conditioned.
    fn solve(self, cx: &Context, lengths: &[f64]) -> Result<(Matrix<T>, usize)> {
        let (rank, cols) = (self.steps.len(), self.r.cols());
        let others = (0..cols).filter(|col| self.steps.binary_search(col).is_err());
        let order = Vec::from_iter(self.steps.iter().copied().chain(others));
        let unknowns = Vec::from_iter(order.iter().map(|&col| self.unknowns[col]));
        let (mut r, mut y) = (columns(cx, &self.r, &order)?, host_copy(cx, self.y.view().part(..rank, ..))?);
        let (triangle, rest) = r.view_mut().part(..rank, ..).split_cols(rank);
        for sides in [rest, y.view_mut()] {
            trsm(cx.queue(), Side::Left, Triangle::Upper, Diagonal::NonUnit, T::ONE, triangle.view(), sides)?;
        }
        let length = |nth: usize| lengths[unknowns[nth]];
        let y = tabulated(cx, y.shape(), |i, col| over(y[(i, col)], length(i)))?;
        let system = tabulated(cx, (rank, cols), |i, j| match j < rank {
            true => T::from_f64(f64::from(i == j), 0.0),
            false => over(r[(i, j)], length(i) / length(j)),
        })?;

        // Substituting makes the fit independent of the accuracy of the least norm.
        let mut x = least_norm(cx, system.view(), y.view())?;
        let (mut basic, free) = x.view_mut().split_rows(rank);
        cx.queue().copy(&y, &mut basic)?;
        gemm(cx.queue(), -T::ONE, system.view().part(.., rank..), &free, T::ONE, basic)?;
        Ok((in_order(cx, &x, &unknowns)?, rank))
    }
}

/// For a matrix whose rows are independent.
fn least_norm<T: Scalar>(cx: &Context, a: MatRef<T>, b: MatRef<T>) -> Result<Matrix<T>> {
    let (cx, mut x) =
        (&cx.adjusted(|own| own.rank_tolerance = Some(0.0)), Matrix::zeros(a.cols(), b.cols())?);
    cx.queue().copy(b, x.view_mut().part(..a.rows(), ..))?;
    let solved = Householder::for_solving(cx, a)?.solve_in(cx, Op::None, x.view_mut());
    solved
        .map(|()| x)
        .map_err(|error| if let Error::RankDeficient { .. } = error { Error::Overflow } else { error })
}

/// The rows of `x`, which belong to these unknowns, in the order of the unknowns.
fn in_order<T: Scalar>(cx: &Context, x: &Matrix<T>, unknowns: &[usize]) -> Result<Matrix<T>> {
    let mut places = vec![0; unknowns.len()];
    unknowns.iter().enumerate().for_each(|(place, &col)| places[col] = place);
    tabulated(cx, x.shape(), |row, col| x[(places[row], col)])
}
