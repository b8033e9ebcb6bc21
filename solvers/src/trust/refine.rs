//! Iterative refinement in working precision, with backward and forward error bounds.

use tephrite_blas::{Fold, is_finite, scale_lines};
use tephrite_core::internal::*;
use tephrite_core::{
    Context, MatMut, MatRef, Matrix, Op, Real, Result, Scalar, Symmetry, Triangle, ensure_shape,
};

use super::estimate::estimate_norms;
use super::scaling::Scaling;
use crate::Factorization;
use crate::checks::{checked_pivots, ensure_solution};
use crate::factors::{Factors, Kind};
use crate::host_matrix::{columns, deliver, host_copy, largest, moduli, refined_together};
use crate::range::{ensure_in_range, unjudged};
use crate::system::System;

const MOST_STEPS: usize = 5;

/// How wrong one refined solution can be. Both errors are NaN if it is not finite.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ErrorBounds {
    /// The least relative change, in each entry of `A` and `b`, that would make `x` exact: LAPACK's `berr`.
    pub backward: f64,
    /// An estimated bound on the largest error in `x` over its largest entry: LAPACK's `ferr`.
    pub forward: f64,
    /// The corrections that were added.
    pub steps: usize,
}

/// Improves the `X` of `op(A) X = B`, given `A` and what [`getrf`](crate::lapack::getrf) made of a copy of it.
///
/// It returns the bounds of each column.
pub fn gerfs<'a, T: Scalar>(
    cx: &Context,
    op: Op,
    a: impl Into<MatRef<'a, T>>,
    factors: impl Into<MatRef<'a, T>>,
    pivots: &[u32],
    b: impl Into<MatRef<'a, T>>,
    x: impl Into<MatMut<'a, T>>,
) -> Result<Vec<ErrorBounds>> {
    let factors = factors.into();
    let factors = Factors::new(Kind::Lu(checked_pivots(factors, pivots)?), factors);
    Refinement::general(cx, &factors, op, a.into()).improve(b.into(), x.into())
}

/// Improves the `X` of `A X = B`, given a triangle of `A` and what [`potrf`](crate::lapack::potrf) made of a copy.
///
/// It returns the bounds of each column.
pub fn porfs<'a, T: Scalar>(
    cx: &Context,
    triangle: Triangle,
    a: impl Into<MatRef<'a, T>>,
    factor: impl Into<MatRef<'a, T>>,
    b: impl Into<MatRef<'a, T>>,
    x: impl Into<MatMut<'a, T>>,
) -> Result<Vec<ErrorBounds>> {
    let factors = Factors::of_cholesky(triangle, factor.into());
    Refinement::hermitian(cx, &factors, triangle, a.into()).improve(b.into(), x.into())
}

pub(crate) struct Refinement<'a, T: Scalar> {
    /// `op(A)`.
    system: System<'a, T>,
    op: Op,
    factors: &'a dyn Factorization<T>,
    /// What was applied to `A` before it was factored.
    pub scaling: Option<&'a Scaling<T::Real>>,
}

impl<'a, T: Scalar> Refinement<'a, T> {
    pub fn general(cx: &'a Context, factors: &'a dyn Factorization<T>, op: Op, a: MatRef<'a, T>) -> Self {
        Self { system: System::general(cx, a.under(op)), op, factors, scaling: None }
    }

    pub fn hermitian(
        cx: &'a Context,
        factors: &'a dyn Factorization<T>,
        triangle: Triangle,
        a: MatRef<'a, T>,
    ) -> Self {
        Self::mirrored(cx, factors, (Symmetry::Hermitian, triangle), a)
    }

    pub fn mirrored(
        cx: &'a Context,
        factors: &'a dyn Factorization<T>,
        (symmetry, triangle): (Symmetry, Triangle),
        a: MatRef<'a, T>,
    ) -> Self {
        Self { system: System::mirrored(cx, symmetry, triangle, a), op: Op::None, factors, scaling: None }
    }

    /// Refines `X`, in any memory.
    pub fn improve(&self, b: MatRef<T>, x: MatMut<T>) -> Result<Vec<ErrorBounds>> {
        self.ensure_fitting(b, x.view())?;
        let first = host_copy(self.system.cx, x.view())?;
        let was_finite = crate::residual::is_finite(&first);
        self.refine_into(b, (first, was_finite), x)
    }

    /// Solves for `X`, in any memory, and refines it.
    pub fn solve(&self, b: MatRef<T>, x: MatMut<T>) -> Result<Vec<ErrorBounds>> {
        self.ensure_fitting(b, x.view())?;
        let mut first = host_copy(self.system.cx, b)?;
        refined_together(b).try_for_each(|cols| self.divide(self.op, first.view_mut().part(.., cols)))?;
        self.refine_into(b, (first, true), x)
    }

    fn ensure_fitting(&self, b: MatRef<T>, x: MatRef<T>) -> Result<()> {
        let (a, shape) = (self.system.a, self.factors.shape());
        ensure_solution(self.system.cx, a, b, x)?;
        ensure_shape!(a.shape() == shape, "factors of {} x {} are not those of {a:?}", shape.0, shape.1);
        // Solving for no columns finds a zero pivot.
        self.divide(self.op, Matrix::zeros(a.rows(), 0)?.view_mut())
    }

    /// Replaces host columns by their products with the inverse of `op(A)`.
    fn divide(&self, op: Op, mut x: MatMut<T>) -> Result<()> {
        let solve = |x: MatMut<T>| unjudged(self.factors.solve_in(&self.system.cx.quiet(), op, x));
        let Some(Scaling { rows, cols }) = self.scaling else { return solve(x) };
        let (queue, ones) = (self.system.cx.queue(), vec![T::Real::ONE; x.cols()]);
        let (before, after) = if op == Op::None { (rows, cols) } else { (cols, rows) };
        scale_lines(queue, None, (before, &ones), x.view_mut())?;
        solve(x.view_mut())?;
        scale_lines(queue, None, (after, &ones), x)
    }

    fn refine_into(
        &self,
        b: MatRef<T>,
        (mut x, was_finite): (Matrix<T>, bool),
        result: MatMut<T>,
    ) -> Result<Vec<ErrorBounds>> {
        let (cx, mut bounds) = (self.system.cx, Vec::with_capacity(b.cols()));
        let b = host_copy(cx, b)?;
        for cols in refined_together(b.view()) {
            let mut part = host_copy(cx, x.view().part(.., cols.clone()))?;
            bounds.extend(self.refine(&host_copy(cx, b.view().part(.., cols.clone()))?, &mut part)?);
            cx.queue().copy(&part, x.view_mut().part(.., cols))?;
        }
        deliver(cx, x.view(), result)?;
        let System { a, .. } = self.system;
        let was_finite = || {
            Ok(was_finite && is_finite(cx.queue(), self.system.part(), a)? && crate::residual::is_finite(&b))
        };
        ensure_in_range(cx.queue(), None, x.view(), was_finite).map(|()| bounds)
    }

    fn refine(&self, b: &Matrix<T>, x: &mut Matrix<T>) -> Result<Vec<ErrorBounds>> {
        let ((order, count), roundoff): (_, f64) = (b.shape(), T::Real::UNIT_ROUNDOFF.into());
        let mut bounds = vec![ErrorBounds { backward: f64::INFINITY, forward: 0.0, steps: 0 }; count];
        // For each entry of each residual, how large it may really be, in the unit of its column.
        let (mut uncertainties, mut units) = (vec![Vec::new(); count], vec![1.0; count]);
        let mut improving: Vec<usize> = (0..count).collect();
        while !improving.is_empty() {
            let r = self.system.residual(
                columns(self.system.cx, b, &improving)?.view(),
                columns(self.system.cx, x, &improving)?.view(),
            )?;
            let mut kept = Vec::new();
            for (nth, &col) in improving.iter().enumerate() {
                self.system.cx.settings().ensure_wanted()?;
                let sizes = [moduli(&r, nth), moduli(x, col), moduli(b, col)];
                let (backward, uncertainty);
                (backward, uncertainty, units[col]) = self.judge_in_range(sizes)?;
                let previous = std::mem::replace(&mut bounds[col].backward, backward);
                uncertainties[col] = uncertainty;
                if backward > roundoff && 2.0 * backward <= previous && bounds[col].steps < MOST_STEPS {
                    kept.push(nth);
                }
            }
            let mut corrections = columns(self.system.cx, &r, &kept)?;
            self.divide(self.op, corrections.view_mut())?;
            improving = kept.iter().map(|&nth| improving[nth]).collect();
            for (nth, &col) in improving.iter().enumerate() {
                (0..order).for_each(|row| x[(row, col)] += corrections[(row, nth)]);
                bounds[col].steps += 1;
            }
        }
        for (col, error) in self.largest_errors(order, &uncertainties)?.into_iter().enumerate() {
            let size = largest(x, col) / units[col];
            bounds[col].forward = if bounds[col].backward.is_nan() {
                f64::NAN
            } else if size == 0.0 {
                error
            } else {
                error / size
            };
        }
        Ok(bounds)
    }

    /// [`judge`] for the moduli of a residual, of its `x` and of `b`, and the unit in which their sums do not overflow.
    fn judge_in_range(&self, sizes: [Vec<f64>; 3]) -> Result<(f64, Vec<f64>, f64)> {
        let in_unit = |unit: f64| {
            let [residual, x, b] =
                sizes.each_ref().map(|all| Vec::from_iter(all.iter().map(|size| size / unit)));
            let mut scale = self.system.fold_rows(Fold::Sum, Some(&x))?;
            scale.iter_mut().zip(b).for_each(|(sum, size)| *sum += size);
            let fits = scale.iter().all(|&sum| T::Real::round_from(sum).into() != f64::INFINITY);
            let (backward, uncertainty) = judge::<T::Real>(&residual, &scale);
            Result::Ok((fits, (backward, uncertainty, unit)))
        };
        match in_unit(1.0)? {
            (true, judged) => Ok(judged),
            _ => Ok(in_unit(T::Real::UNIT_ROUNDOFF.into().recip())?.1),
        }
    }

    /// Estimates the largest entry of `|inverse of op(A)| w` for each `w`, as the 1-norm of `diag(w)` times the adjoint.
    fn largest_errors(&self, order: usize, uncertainties: &[Vec<f64>]) -> Result<Vec<f64>> {
        let weigh = |x: &mut MatMut<T>| {
            for (col, weights) in (0..x.cols()).zip(uncertainties.iter().cycle()) {
                x.column_slice_mut(col)
                    .iter_mut()
                    .zip(weights)
                    .for_each(|(x, &weight)| *x *= T::from_f64(weight, 0.0));
            }
        };
        // Conjugation changes no modulus, so the adjoint serves for the transpose.
        let (same, flipped) =
            if self.op == Op::None { (Op::None, Op::Adjoint) } else { (Op::Adjoint, Op::None) };
        estimate_norms(order, uncertainties.len(), |asked, mut x| {
            if asked == Op::None {
                return self.divide(flipped, x.view_mut()).map(|()| weigh(&mut x));
            }
            weigh(&mut x);
            self.divide(same, x)
        })
    }
}

/// The backward error of a residual, whose entries are sums of terms of total size `scale`, and its uncertainties.
fn judge<R: Real>(residual: &[f64], scale: &[f64]) -> (f64, Vec<f64>) {
    let (terms, roundoff): (_, f64) = (residual.len() as f64 + 1.0, R::UNIT_ROUNDOFF.into());
    // What underflow can take from a sum.
    let lost = terms * R::MIN_POSITIVE.into() * roundoff;
    let relative = |(&size, &scale): (&f64, &f64)| if size == 0.0 { 0.0 } else { size / (scale + lost) };
    let backward = Fold::Largest.all(&residual.iter().zip(scale).map(relative).collect::<Vec<_>>());
    let uncertainty = |(size, scale): (&f64, &f64)| size + terms * roundoff * scale + lost;
    (backward, residual.iter().zip(scale).map(uncertainty).collect())
}
