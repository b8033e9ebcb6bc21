//! [`solve`](crate::solve) and its kin for each matrix of a batch in host memory.
//!
//! A device takes the ordinary members together. Any that has structure, needs scaling or gives cause for doubt goes
//! by itself, as all do on the CPU, so each is treated and judged as it would be alone.

use std::ops::Range;

use tephrite_core::internal::*;
use tephrite_core::placement::Work;
use tephrite_core::{
    BatchMut, BatchRef, Context, Error, MatMut, MatRef, Matrix, Op, Placement, Result, Scalar, ensure_shape,
    threads,
};

use super::shares::Job;
use crate::elimination::Elimination;
use crate::factors::{Factors, Kind};
use crate::host_matrix::{host_copy, identity};
use crate::range::{exponent_for, has_distant_lines, has_underflowed, one_norm};
use crate::residual::{inverse_ratio, is_finite, solve_ratio};
use crate::solve::make_symmetric;
use crate::trust::condition::rconds;
use crate::{Determinant, Effort, Factorization, Method, Report, SolveOptions, Structure, lapack};

type Solved<T> = Result<(Matrix<T>, Report)>;

/// Overwrites each `B` with the `X` of `A X = B`, as [`solve`](crate::solve) would find it, and returns what that would
/// return for each. A member that fails keeps its `B`, and spoils no other.
pub fn solve<'a, T: Scalar>(
    cx: &Context,
    a: impl Into<BatchRef<'a, T>>,
    b: impl Into<BatchMut<'a, T>>,
    options: &SolveOptions,
) -> Result<Vec<Result<Report>>> {
    Systems { a: a.into(), options, inverts: false }.run(cx, b.into())
}

/// Writes each inverse to `x`, as [`invert`](crate::invert) would find it, and returns what that would return for each.
pub fn invert<'a, T: Scalar>(
    cx: &Context,
    a: impl Into<BatchRef<'a, T>>,
    x: impl Into<BatchMut<'a, T>>,
    options: &SolveOptions,
) -> Result<Vec<Result<Report>>> {
    let (a, x) = (a.into(), x.into());
    ensure_shape!(a.shape() == x.shape(), "the inverses of {a:?} do not fit {x:?}");
    Systems { a, options, inverts: true }.run(cx, x)
}

/// The determinant of each matrix, as [`determinant`](crate::determinant) would find it.
pub fn determinants<'a, T: Scalar>(
    cx: &Context,
    a: impl Into<BatchRef<'a, T>>,
) -> Result<Vec<Result<Determinant<T>>>> {
    let (a, host, mut found) = (a.into(), Context::host(), Vec::new());
    ensure_host_systems(a, a)?;
    let order = a.shape().0;
    Job::new(a, 1.0, 0).bounded().in_shares::<T>(cx, |cx, _, members| {
        let a = a.members(members);
        let (mut lu, mut pivots) = (OwnedBatch::copy_of(host.queue(), a)?, Matrix::zeros(order, a.len())?);
        super::getrf(cx, lu.view_mut(), &mut pivots, vec![0; a.len()].as_mut_slice())
            .map_err(Error::in_a_copy)?;
        found.extend(threads::map(a.len(), a.len() * order * order, |nth| {
            let factors =
                Factors::new(Kind::Lu(&pivots.as_slice()[nth * order..][..order]), lu.view().get(nth));
            let is_ordinary = Structure::of(&host, a.get(nth))?.triangle().is_none()
                && is_in_range(&host, a.get(nth))?
                && !has_distant_lines(host.queue(), a.get(nth))?;
            match factors.determinant_in(&host)? {
                known if is_ordinary && known.log_abs().into() < f64::INFINITY => Ok(known),
                _ => crate::determinant(&host, a.get(nth)).map(|(found, _)| found),
            }
        }));
        Ok(())
    })?;
    Ok(found)
}

fn ensure_host_systems<T: Scalar>(a: BatchRef<T>, b: BatchRef<T>) -> Result<()> {
    ensure_shape!(a.shape().0 == a.shape().1, "the matrices must be square, not {a:?}");
    ensure_shape!(a.len() == b.len() && a.shape().0 == b.shape().0, "{a:?} cannot solve for {b:?}");
    match a.first().is_on_device() || b.first().is_on_device() {
        true => Err(Error::WrongMemory("a batch that is to be judged must be in host memory".into())),
        false => Ok(()),
    }
}

fn is_in_range<T: Scalar>(host: &Context, a: MatRef<T>) -> Result<bool> {
    one_norm(host.queue(), None, a).map(|norm| norm.is_finite() && exponent_for::<T>(norm, 1) == 0)
}

struct Systems<'a, T> {
    a: BatchRef<'a, T>,
    options: &'a SolveOptions,
    inverts: bool,
}

impl<T: Scalar> Systems<'_, T> {
    fn run(&self, cx: &Context, mut b: BatchMut<T>) -> Result<Vec<Result<Report>>> {
        ensure_host_systems(self.a, b.view())?;
        let (mut reports, (order, columns)) = (Vec::new(), b.shape());
        // The estimate takes about six solves.
        Job::new(self.a, 1.0, columns + 6).bounded().in_shares::<T>(cx, |cx, goes_there, members| {
            let sides = b.view().members(members.clone());
            let mut solved = if goes_there { self.together(cx, &members, sides)? } else { Vec::new() };
            solved.resize_with(members.len(), || None);
            let missing: Vec<usize> = (0..members.len()).filter(|&nth| solved[nth].is_none()).collect();

            let is_slight = Work::factorization::<T>((order, order), 1.0).is_slight();
            let is_on_host = !goes_there || is_slight && cx.settings().placement() != Placement::Device;
            let cx = &if is_on_host {
                Context::host().adjusted(|own| own.cancel_when = cx.settings().cancel_when.clone())
            } else {
                cx.clone()
            };
            let alone = |nth: usize| self.alone(cx, members.start + missing[nth], sides.get(missing[nth]));
            let entries = if is_on_host && order < 1024 { missing.len() * (order * order + 1000) } else { 0 };
            for (&nth, outcome) in missing.iter().zip(threads::map(missing.len(), entries, alone)) {
                match outcome {
                    Err(error) if error.is_of_resources() || error == Error::Cancelled => return Err(error),
                    outcome => solved[nth] = Some(outcome),
                }
            }
            for (member, outcome) in members.zip(solved.into_iter().flatten()) {
                let store =
                    |(x, report): (Matrix<T>, _)| cx.queue().copy(&x, b.get_mut(member)).map(|()| report);
                reports.push(outcome.and_then(store));
            }
            Ok(())
        })?;
        Ok(reports)
    }

    fn alone(&self, cx: &Context, member: usize, b: MatRef<T>) -> Solved<T> {
        let a = self.a.get(member);
        if self.inverts { crate::invert(cx, a, self.options) } else { crate::solve(cx, a, b, self.options) }
    }

    /// What the batched routines find for the members, unless one is better done alone.
    fn together(
        &self,
        cx: &Context,
        members: &Range<usize>,
        b: BatchRef<T>,
    ) -> Result<Vec<Option<Solved<T>>>> {
        let SolveOptions { structure, method, effort, .. } = *self.options;
        let elimination = match (structure, method, effort) {
            (Structure::PositiveDefinite(triangle), Method::Auto, Effort::Plain) => {
                Elimination::Cholesky(triangle)
            }
            (Structure::Unknown | Structure::General, Method::Auto | Method::Lu, Effort::Plain) => {
                Elimination::Lu
            }
            _ => return Ok(Vec::new()),
        };
        let (host, a, (order, columns)) = (&Context::host(), self.a.members(members.clone()), b.shape());
        let (count, entries) = (a.len(), a.len() * order * order);
        let norm = |nth| match elimination.part() {
            Some(triangle) => lapack::lanhe(host, triangle, a.get(nth)).map(Into::into),
            None => one_norm(host.queue(), None, a.get(nth)),
        };
        let norms = threads::map(count, entries, norm).into_iter().collect::<Result<Vec<f64>>>()?;

        let mut factors = OwnedBatch::copy_of(cx.queue(), a)?;
        let (mut pivots, mut status) = (Matrix::zeros(order, count)?, vec![0; count]);
        match elimination.part() {
            Some(triangle) => super::potrf(cx, triangle, factors.view_mut(), &mut status[..]),
            None => super::getrf(cx, factors.view_mut(), &mut pivots, &mut status[..]),
        }
        .map_err(Error::in_a_copy)?;
        let divide = |op, x: BatchMut<T>| {
            let status = &mut vec![0; count][..];
            let solve = |x: BatchMut<T>| match elimination.part() {
                Some(triangle) => super::potrs(cx, triangle, factors.view(), x, status),
                None => super::getrs(cx, op, factors.view(), &pivots, x, status),
            };
            super::shares::changing(cx, (x, true), solve).map_err(Error::in_a_copy)
        };

        let (mut x, unit) =
            (OwnedBatch::like(host.queue(), b)?, identity(if self.inverts { order } else { 0 })?);
        match self.inverts {
            true => (0..count).try_for_each(|nth| host.queue().copy(&unit, x.view_mut().get_mut(nth))),
            false => host.queue().copy_batch(b, x.view_mut()),
        }?;
        divide(Op::None, x.view_mut())?;
        let rconds = rconds(order, &norms, |op, mut probes: MatMut<T>| {
            tephrite_blas::blocks(probes.cols(), count).try_for_each(|cols| {
                let mut set = host_copy(host, probes.view().part(.., cols.clone()))?;
                divide(op, BatchMut::from_column_major(set.as_mut_slice(), order, 1, order, order, count)?)?;
                host.queue().copy(&set, probes.part_mut(.., cols))
            })
        })?;

        let accept = |nth: usize| -> Result<Option<(Matrix<T>, Report)>> {
            let (a, mut x) = (a.get(nth), host_copy(host, x.view().get(nth))?);
            let seen = if structure == Structure::Unknown { Structure::of(host, a)? } else { structure };
            let is_ordinary = status[nth] == 0
                && seen.triangle().is_none()
                && exponent_for::<T>(norms[nth], 1) == 0
                && (self.inverts
                    || (0..columns).all(|col| is_in_range(host, b.get(nth).part(.., col..=col)) == Ok(true))
                        && !has_underflowed(host.queue(), &x, b.get(nth))?)
                && is_finite(&x);
            if !is_ordinary {
                return Ok(None);
            }
            // Only the factors of LU can grow.
            let residual = match (elimination, self.inverts) {
                (Elimination::Lu, true) => Some(inverse_ratio(a, x.view())?),
                (Elimination::Lu, false) => Some(solve_ratio(a, &x, &host_copy(host, b.get(nth))?)?),
                _ if self.options.measures_residual => return Ok(None),
                _ => None,
            };
            if self.inverts && seen != Structure::General {
                make_symmetric(host, &mut x, true)?;
            }
            let method = if elimination == Elimination::Lu { Method::Lu } else { Method::Cholesky };
            let report =
                Report { method, used_device: true, rcond: Some(rconds[nth]), residual, ..Report::default() };
            let is_clear = |report: &Report| report.doubts.is_empty() && !report.is_near_singular::<T>();
            Ok(Some(report.judged::<T>(order)).filter(is_clear).map(|report| (x, report)))
        };
        Ok(threads::map(count, entries, |nth| accept(nth).transpose()))
    }
}
