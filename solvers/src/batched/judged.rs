//! [`solve`](crate::solve) and [`invert`](crate::invert) for each matrix of a batch.
//!
//! A device takes the ordinary members together. Any that has structure, needs scaling or gives cause for doubt goes
//! by itself, as all do on the CPU, so each is treated and judged as it would be alone.

use tephrite_blas::matcopy::{laset, omatcopy};
use tephrite_blas::{Figures, Sweeps};
use tephrite_core::internal::*;
use tephrite_core::placement::Work;
use tephrite_core::{
    BatchMut, BatchRef, Context, DeviceMatrix, Error, MatRef, Op, Placement, Result, Scalar, Triangle,
    ensure_shape, threads,
};

use super::shares::{Job, reading, share_of};
use super::{ensure_systems, kernels_for};
use crate::flushing::for_members;
use crate::range::exponent_for;
use crate::{Doubt, Effort, Method, OwnedMatrix, Report, SolveOptions, Structure, invert_into, solve_into};

/// The condition estimate takes about so many solves.
const ESTIMATE_COLUMNS: usize = 6;

/// Overwrites each `B` with the `X` of `A X = B`, as [`solve`](crate::solve) would find it, and returns what that would
/// return for each. A member that fails keeps its `B`, and spoils no other.
pub fn solve<'a, T: Scalar>(
    cx: &Context,
    a: impl Into<BatchRef<'a, T>>,
    b: impl Into<BatchMut<'a, T>>,
    options: &SolveOptions,
) -> Result<Vec<Result<Report>>> {
    Systems { options, inverts: false }.run(cx, a.into(), b.into())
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
    Systems { options, inverts: true }.run(cx, a, x)
}

/// Whether a matrix or a column of this size is finite, and needs no scaling.
pub(super) fn is_in_range<T: Scalar>(size: f64) -> bool {
    size.is_finite() && exponent_for::<T>(size, 1) == 0
}

struct Systems<'a> {
    options: &'a SolveOptions,
    inverts: bool,
}

/// What the batched routines have found: all results, on the device, and a report for each member that they suit.
type Together<T> = (OwnedBatch<T>, Vec<Option<Report>>);

impl Systems<'_> {
    fn run<T: Scalar>(
        &self,
        cx: &Context,
        a: BatchRef<T>,
        mut b: BatchMut<T>,
    ) -> Result<Vec<Result<Report>>> {
        ensure_shape!(a.shape().0 == a.shape().1, "the matrices must be square, not {a:?}");
        ensure_systems(cx, a, b.view())?;
        cx.queue().ensure_reachable(a.first())?;
        let (mut reports, (order, columns)) = (Vec::with_capacity(a.len()), b.shape());
        let cx = &for_members(cx, (None, a), (!self.inverts).then(|| b.view()))?;
        let job = Job::new(a, 1.0, columns + ESTIMATE_COLUMNS).on_copies(order * columns);
        job.in_shares::<T>(cx, |cx, goes_there, members| {
            self.share(cx, goes_there, a.members(members.clone()), share_of(&mut b, &members), &mut reports)
        })?;
        Ok(reports)
    }

    fn share<T: Scalar>(
        &self,
        cx: &Context,
        goes_there: bool,
        a: BatchRef<T>,
        mut b: BatchMut<T>,
        reports: &mut Vec<Result<Report>>,
    ) -> Result<()> {
        let (order, is_there, mut together) = (a.shape().0, a.first().is_on_device(), None);
        if let Some(triangle) = self.batched_method().filter(|_| goes_there || is_there) {
            reading(cx, (a, goes_there), |a| {
                reading(cx, (b.view(), goes_there && !self.inverts), |b| {
                    self.together(cx, triangle, a, b).map(|found| together = found).map_err(Error::in_a_copy)
                })
            })?;
        }
        let (x, mut found) = together.map_or((None, Vec::new()), |(x, found)| (Some(x), found));
        found.resize(a.len(), None);
        let missing: Vec<usize> = (0..a.len()).filter(|&nth| found[nth].is_none()).collect();

        let is_slight = Work::factorization::<T>((order, order), 1.0).is_slight();
        let is_on_host =
            !is_there && (!goes_there || is_slight && cx.settings().placement() != Placement::Device);
        let own = &match is_on_host {
            true => Context::host().adjusted(|own| own.cancel_when = cx.settings().cancel_when.clone()),
            false => cx.clone(),
        };
        let entries = if is_on_host && order < 1024 { missing.len() * (order * order + 1000) } else { 0 };
        let alone = |nth: usize| self.alone(own, a.get(missing[nth]), b.view().get(missing[nth]));
        let mut others =
            threads::map(missing.len(), entries, alone).into_iter().collect::<Result<Vec<_>>>()?.into_iter();

        let mut store = || {
            x.as_ref().map_or(Ok(()), |x| copy_members(cx, x.view(), b.view_mut()))?;
            for (nth, report) in std::mem::take(&mut found).into_iter().enumerate() {
                reports.push(match report {
                    Some(report) => Ok(report),
                    None => {
                        let (x, outcome) = others.next().expect("it went alone");
                        cx.queue().copy(x.view(), b.get_mut(nth)).map(|()| outcome)?
                    }
                });
            }
            if goes_there || is_there { cx.queue().finish() } else { Ok(()) }
        };
        store().map_err(Error::after_writing)
    }

    /// What is to take the place of `b`, and the outcome. Only what concerns all members is an error.
    fn alone<T: Scalar>(
        &self,
        cx: &Context,
        a: MatRef<T>,
        b: MatRef<T>,
    ) -> Result<(OwnedMatrix<T>, Result<Report>)> {
        cx.settings().ensure_wanted()?;
        let mut x = OwnedMatrix::zeros_beside(cx, b, b.shape())?;
        let outcome = match self.inverts {
            true => invert_into(cx, a, x.view_mut(), self.options),
            false => solve_into(cx, a, b, x.view_mut(), self.options),
        };
        match outcome {
            Err(error) if error.is_of_resources() || error == Error::Cancelled => Err(error),
            Err(error) => cx.queue().copy(b, x.view_mut()).map(|()| (x, Err(error))),
            solved => Ok((x, solved)),
        }
    }

    /// If the batched routines can do what is asked: by Cholesky of this triangle, or without one by LU.
    fn batched_method(&self) -> Option<Option<Triangle>> {
        let SolveOptions { structure, method, effort, measures_residual, .. } = *self.options;
        match (structure, method) {
            _ if effort != Effort::Plain || measures_residual => None,
            (Structure::PositiveDefinite(triangle), Method::Auto) => Some(Some(triangle)),
            (Structure::Unknown | Structure::General, Method::Auto | Method::Lu) => Some(None),
            _ => None,
        }
    }

    /// For matrices on the device, unless they are too large for its batched kernels.
    fn together<T: Scalar>(
        &self,
        cx: &Context,
        triangle: Option<Triangle>,
        a: BatchRef<T>,
        b: BatchRef<T>,
    ) -> Result<Option<Together<T>>> {
        let Some(engine) = kernels_for(cx, a) else { return Ok(None) };
        let (queue, order, count, is_lu) = (cx.queue(), a.shape().0, a.len(), triangle.is_none());
        let a = if triangle == Some(Triangle::Upper) { a.adjoint() } else { a };
        let (mut factors, mut x) = (OwnedBatch::like(queue, a)?, OwnedBatch::like(queue, b)?);
        let (mut pivots, mut status) =
            (DeviceMatrix::scratch(queue, order, count)?, DeviceMatrix::scratch(queue, count, 1)?);
        omatcopy(queue, T::ONE, a, factors.view_mut())?;
        match self.inverts {
            true => laset(queue, None, T::ZERO, T::ONE, x.view_mut()),
            false => omatcopy(queue, T::ONE, b, x.view_mut()),
        }?;
        let sweeps = if is_lu {
            engine.batched_lu(factors.view_mut(), pivots.view_mut(), status.view_mut())?;
            Sweeps::Lu(Op::None, factors.view(), pivots.view())
        } else {
            engine.batched_cholesky(factors.view_mut(), status.view_mut())?;
            Sweeps::Cholesky(factors.view())
        };
        engine.batched_solve(sweeps, x.view_mut(), status.view_mut())?;
        let figures =
            engine.batched_figures(a, (factors.view(), is_lu), (!self.inverts).then_some(b), x.view_mut())?;
        let report = |(figures, &status)| self.report::<T>(is_lu, figures).filter(|_| status == 0);
        Ok(Some((x, figures.iter().zip(status.to_host(queue)?.as_slice()).map(report).collect())))
    }

    /// That of a member whose figures show nothing unusual.
    fn report<T: Scalar>(&self, is_lu: bool, figures: &Figures) -> Option<Report> {
        let seeks_structure =
            (self.options.structure, self.options.method) == (Structure::Unknown, Method::Auto);
        let method = match (figures.has_below, figures.has_above) {
            _ if !is_lu => Method::Cholesky,
            // LU leaves an upper triangle as it is, but would swap the rows of a lower one.
            (false, _) if seeks_structure => Method::Substitution,
            (true, false) if seeks_structure => return None,
            _ => Method::Lu,
        };
        let has_plain_sides = figures.sides[0] == 0.0 || figures.sides.into_iter().all(is_in_range::<T>);
        let report = Report { method, used_device: true, rcond: Some(figures.rcond), ..Report::default() };
        let is_ordinary = is_in_range::<T>(figures.norm)
            && (self.inverts || has_plain_sides)
            && !figures.is_lost
            && Doubt::of_growth(figures.largest_in_u / figures.norm).is_none()
            && !report.is_near_singular::<T>();
        is_ordinary.then_some(report)
    }
}

/// Copies a batch from the device to any memory.
fn copy_members<T: Scalar>(cx: &Context, from: BatchRef<T>, to: BatchMut<T>) -> Result<()> {
    if to.view().first().is_on_device() {
        omatcopy(cx.queue(), T::ONE, from, to)
    } else {
        cx.queue().copy_batch(from, to)
    }
}
