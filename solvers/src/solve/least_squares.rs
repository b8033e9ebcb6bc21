//! Least squares of any shape and rank. QR comes first, and for most matrices it is all that is needed.

use std::time::Instant;

use tephrite_blas::{Fold, fold_rows, gemm};
use tephrite_core::internal::*;
use tephrite_core::{
    Context, Error, MatMut, MatRef, Matrix, Op, QrOptions, Real, Result, Scalar, Side, Triangle, ensure_shape,
};
use tephrite_host::euclidean_norm;

use super::truncated::Truncated;
use super::{Effort, Method, Report, SolveOptions, Structure};
use crate::factors::{Factors, Kind};
use crate::fit::fit_ratio;
use crate::host_matrix::{deliver, host_copy, on_host};
use crate::lapack::unmqr;
use crate::qr::lapack::ensure_room;
use crate::qr::{Householder, for_judging_rank, rounding_noise};
use crate::range::{shift, solve_in_range};
use crate::residual::{on_cpu, solve_ratio, unit_roundoff};
use crate::svd::{rank_of, singular_triplets};
use crate::{Factorization, SingularVectors};

/// An estimate of the condition is trusted to this factor.
const ESTIMATE_MARGIN: f64 = 10.0;
/// QR of a wide matrix mixes its columns. That costs the shorter ones digits, up to the ratio of the lengths or the
/// condition number, whichever is less.
const MOST_WIDE_LOSS: f64 = 1e3;

/// How least squares decides the rank of a matrix. What lies beyond the rank counts as zero.
///
/// A negative number stands for the unit roundoff.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum RankRule {
    /// With each column scaled to length 1, the singular values that stand above the rounding errors. So the units of
    /// the columns do not matter.
    #[default]
    UnitColumns,
    /// The singular values above this fraction of the largest, as in LAPACK's `gelsd` and `gelss`.
    Cutoff(f64),
    /// The columns that pivoted QR takes before their estimated condition passes the reciprocal of this, as in `gelsy`.
    Pivoted(f64),
}

impl RankRule {
    /// What LAPACK's `gelsd` makes of its `rcond`: one that is not between 0 and 1 stands for the unit roundoff.
    pub fn of_gelsd<T: Scalar>(rcond: f64) -> Self {
        Self::Cutoff(if rcond <= 0.0 || rcond >= 1.0 { unit_roundoff::<T>() } else { rcond })
    }
}

/// Least squares of any shape and rank, with the layout of [`gels`](crate::lapack::gels). It returns the rank.
///
/// `A` stays as it is. `values`, with room for the smaller dimension, takes the falling singular values, and infinity
/// for one beyond the range. After [`Error::NotFinite`] for `A`, or [`Error::Overflow`] for `X`, nothing is written.
pub fn gelsd<'a, T: Scalar>(
    cx: &Context,
    rule: RankRule,
    a: impl Into<MatRef<'a, T>>,
    b: impl Into<MatMut<'a, T>>,
    values: Option<&mut [T::Real]>,
    options: &QrOptions,
) -> Result<usize> {
    let (cx, a, b) = (&cx.for_call(options)?, a.into(), b.into());
    let (count, room) = (a.rows().min(a.cols()), values.as_ref().map(|values| values.len()));
    ensure_room(a.shape(), b.view())?;
    ensure_shape!(room.is_none_or(|room| room >= count), "{a:?} needs room for {count} singular values");
    let asked = SolveOptions::default().rank_rule(rule).singular_values(values.is_some());
    let (both, report) = fit(cx, a, b.view().part(..a.rows(), ..), &asked)?;
    deliver(cx, both.view(), b)?;
    for (to, &value) in values.unwrap_or_default().iter_mut().zip(&report.singular_values) {
        *to = T::Real::round_from(value);
    }
    Ok(report.rank.unwrap_or_default())
}

pub(super) fn least_squares<T: Scalar>(
    cx: &Context,
    a: MatRef<T>,
    b: MatRef<T>,
    options: &SolveOptions,
) -> Result<(Matrix<T>, Report)> {
    let ((rows, cols), (both, mut report)) = (a.shape(), fit(cx, a, b, options)?);
    let (x, rank) = (host_copy(cx, both.view().part(..cols, ..))?, report.rank.unwrap_or_default());
    let left_over = |col| euclidean_norm(&both.view().column_slice(col)[cols..]);
    report.residual_norms = (0..b.cols()).filter(|_| rows > cols).map(left_over).collect();
    if options.measures_residual && crate::residual::is_finite(&x) {
        let mut b = host_copy(cx, b)?;
        on_host(cx, a, |a| {
            // What a caller's own cutoff leaves out is no error.
            if rank == rows.min(cols) || options.rank_rule == RankRule::UnitColumns {
                report.residual =
                    Some(if rows > rank { fit_ratio(cx, a, &x, &b) } else { solve_ratio(cx, a, &x, &b) }?);
            }
            if (rank + 1..=cols).contains(&rows) {
                gemm(&on_cpu(cx), -T::ONE, a, &x, T::ONE, &mut b)?;
                report.residual_norms =
                    (0..b.cols()).map(|col| euclidean_norm(b.view().column_slice(col))).collect();
            }
            Ok(())
        })?;
    }
    // The estimate gives no doubt: it depends on the columns' units, and the accuracy of QR does not.
    let rcond = report.rcond.take();
    Ok((x, Report { rcond, ..report.judged::<T>(cols) }))
}

/// The solution, with rows below it that have the norm of the residual if `a` is tall.
fn fit<T: Scalar>(
    cx: &Context,
    a: MatRef<T>,
    b: MatRef<T>,
    options: &SolveOptions,
) -> Result<(Matrix<T>, Report)> {
    let (rows, cols) = a.shape();
    ensure_shape!(b.rows() == rows, "the matrix has {rows} rows, but the right-hand side has {}", b.rows());
    if options.effort != Effort::Plain
        || !matches!(options.structure, Structure::Unknown | Structure::General)
    {
        return Err(Error::InvalidArgument("QR takes neither a structure nor refinement".into()));
    }
    let mut rule = options.rank_rule;
    let cutoff = match &mut rule {
        RankRule::UnitColumns => None,
        RankRule::Cutoff(cutoff) | RankRule::Pivoted(cutoff) if cutoff.is_nan() => {
            return Err(Error::InvalidArgument("the cutoff for the rank is NaN".into()));
        }
        RankRule::Cutoff(cutoff) | RankRule::Pivoted(cutoff) => {
            *cutoff = if *cutoff < 0.0 { unit_roundoff::<T>() } else { *cutoff };
            Some(*cutoff)
        }
    };
    let (start, order) = (Instant::now(), rows.min(cols));
    let factoring = if options.wants_singular_values { 0.4 } else { 0.8 };
    let stage = cx.stage(0.0..factoring).adjusted(|own| own.rank_tolerance = cutoff.map(|_| 0.0));
    let qr = Householder::for_solving(&stage, a)?;
    let is_finite = qr.magnitude.norm.is_finite();
    options.ensure_finite(is_finite)?;

    // The condition numbers in the 1-norm and the 2-norm differ by no more than the order.
    let rcond = qr.rcond_of_r(cx)?;
    let mut is_clear =
        !is_finite || cutoff.is_none_or(|cutoff| rcond > ESTIMATE_MARGIN * order as f64 * cutoff);
    if is_finite && rows < cols && cutoff.is_none() && rcond * MOST_WIDE_LOSS < 1.0 {
        let lengths = fold_rows(cx.queue(), Fold::Euclidean, None, a.t(), None)?;
        let longest = Fold::Largest.all(&lengths);
        is_clear = lengths.iter().all(|&length| length == 0.0 || length * MOST_WIDE_LOSS > longest);
    }
    let mut values = Vec::new();
    if is_finite && (options.wants_singular_values || !is_clear && matches!(rule, RankRule::Cutoff(_))) {
        let r = triangle_of(cx, &qr)?;
        values = singular_triplets(&cx.stage(factoring..0.8), r.view(), [SingularVectors::None; 2])?.values;
        is_clear |= matches!(rule, RankRule::Cutoff(cutoff) if rank_of(&values, cutoff) == order);
    }

    let (mut both, mut rank, solving) = (Matrix::zeros(rows.max(cols), b.cols())?, order, cx.stage(0.8..1.0));
    cx.queue().copy(b, both.view_mut().part(..rows, ..))?;
    let solved = solve_in_range(cx.queue(), qr.magnitude, (both.view_mut(), rows, cols), |mut both| {
        match is_clear.then(|| qr.divide(&solving, Op::None, both.view_mut())) {
            None | Some(Err(Error::RankDeficient { .. })) => {
                truncate(&solving, (a, &qr), rule, both).map(|kept| rank = kept)
            }
            Some(outcome) => outcome,
        }
    });
    solved.map_err(Error::in_a_copy)?;
    cx.settings().report(1.0);

    let unscaled = |nth: usize| {
        values.get(nth).map_or(f64::NAN, |&value| libm::scalbn(value.into(), -qr.magnitude.exponent))
    };
    let singular_values = Vec::from_iter((0..order).filter(|_| options.wants_singular_values).map(unscaled));
    let (method, used_device, seconds) = (Method::Qr, qr.used_device(), start.elapsed().as_secs_f64());
    let (rank, rcond) = (Some(rank), Some(rcond));
    Ok((both, Report { method, used_device, seconds, rank, rcond, singular_values, ..Report::default() }))
}

fn triangle_of<T: Scalar>(cx: &Context, qr: &Householder<T>) -> Result<Matrix<T>> {
    Factors::new(Kind::Triangle(Triangle::Upper), qr.r()).triangle(cx, Triangle::Upper, qr.r().shape(), 0)
}

/// Overwrites `both` as [`Factorization::divide`] does, for a matrix that may lack full rank. It returns the rank.
fn truncate<T: Scalar>(
    cx: &Context,
    (a, qr): (MatRef<T>, &Householder<T>),
    rule: RankRule,
    mut both: MatMut<T>,
) -> Result<usize> {
    let ((rows, cols), quiet) = (a.shape(), &cx.quiet());
    let reduced = if rows >= cols {
        unmqr(quiet, Side::Left, Op::Adjoint, qr.factors.view(), &qr.tau, both.view_mut())?;
        triangle_of(cx, qr)?
    } else {
        let mut copy = host_copy(cx, a)?;
        shift(cx.queue(), None, copy.view_mut(), qr.magnitude.exponent).map(|()| copy)?
    };
    let mut sides = host_copy(cx, both.view().part(..reduced.rows(), ..))?;
    let system = Truncated { cx: &for_judging_rank(cx), a: reduced.view(), b: sides.view() };
    let (x, rank) = match rule {
        RankRule::UnitColumns => system.on_unit_columns(rounding_noise::<T>(rows.max(cols))),
        RankRule::Cutoff(cutoff) => system.by_singular_values(cutoff),
        RankRule::Pivoted(cutoff) => system.by_pivoting(cutoff),
    }?;
    if rows > cols {
        // The rows below the solution are to have the norm of the whole residual.
        tephrite_blas::gemm(quiet.queue(), -T::ONE, &reduced, &x, T::ONE, &mut sides)?;
        for col in 0..x.cols() {
            let norm =
                euclidean_norm(sides.view().column_slice(col)).hypot(both.view().get(cols, col).abs().into());
            both.set(cols, col, T::from_f64(norm, 0.0));
        }
    }
    cx.queue().copy(&x, both.part(..cols, ..)).map(|()| rank)
}
