//! The determinant of each matrix of a batch.

use tephrite_blas::matcopy::omatcopy;
use tephrite_blas::{Engine, Figures};
use tephrite_core::internal::*;
use tephrite_core::{BatchRef, Context, Error, MatRef, Matrix, Result, Scalar, ensure_shape, threads};

use super::judged::is_in_range;
use super::kernels_for;
use super::shares::Job;
use crate::flushing::for_members;
use crate::range::{has_distant_lines, may_have_distant_lines, one_norm};
use crate::{Determinant, Structure};

type Found<T> = Result<Determinant<T>>;

/// The determinant of each matrix, in any memory, as [`determinant`](crate::determinant) would find it.
pub fn determinants<'a, T: Scalar>(cx: &Context, a: impl Into<BatchRef<'a, T>>) -> Result<Vec<Found<T>>> {
    let (a, mut found) = (a.into(), Vec::new());
    ensure_shape!(a.shape().0 == a.shape().1, "the matrices must be square, not {a:?}");
    cx.queue().ensure_reachable(a.first())?;
    let cx = &for_members(cx, (None, a), None)?;
    Job::new(a, 1.0, 0).on_copies(a.shape().0.pow(2)).in_shares::<T>(cx, |cx, _, members| {
        let a = a.members(members);
        found.extend(match kernels_for(cx, a) {
            Some(engine) => on_device(cx, engine, a)?,
            None if a.first().is_on_device() => (0..a.len()).map(|nth| alone(cx, a.get(nth))).collect(),
            None => on_host(cx, a)?,
        });
        Ok(())
    })?;
    Ok(found)
}

fn alone<T: Scalar>(cx: &Context, a: MatRef<T>) -> Found<T> {
    crate::determinant(cx, a).map(|(found, _)| found)
}

/// A copy of the matrices in one context's memory, factored, and their pivots.
fn factored<T: Scalar>(
    cx: &Context,
    memory: &Context,
    a: BatchRef<T>,
) -> Result<(OwnedBatch<T>, Matrix<u32>)> {
    let (mut lu, mut pivots) =
        (OwnedBatch::copy_of(memory.queue(), a)?, Matrix::zeros(a.shape().0, a.len())?);
    super::getrf(cx, lu.view_mut(), &mut pivots, vec![0; a.len()].as_mut_slice())
        .map_err(Error::in_a_copy)?;
    Ok((lu, pivots))
}

/// The product of a diagonal, unless the elimination has overflowed.
fn of_lu<T: Scalar>(diagonal: impl Iterator<Item = T>, pivots: &[u32]) -> Option<Determinant<T>> {
    Some(Determinant::of_lu(diagonal, pivots)).filter(|found| found.log_abs().into() < f64::INFINITY)
}

fn on_host<T: Scalar>(cx: &Context, a: BatchRef<T>) -> Result<Vec<Found<T>>> {
    let (host, order) = (&Context::host(), a.shape().0);
    let (lu, pivots) = factored(cx, host, a)?;
    Ok(threads::map(a.len(), a.len() * order * order, |nth| {
        let (a, lu) = (a.get(nth), lu.view().get(nth));
        let is_ordinary = Structure::of(host, a)?.triangle().is_none()
            && is_in_range::<T>(one_norm(host.queue(), None, a)?)
            && !has_distant_lines(host.queue(), a)?;
        let found = of_lu((0..order).map(|i| lu.get(i, i)), &pivots.as_slice()[nth * order..][..order]);
        found.filter(|_| is_ordinary).map_or_else(|| alone(host, a), Ok)
    }))
}

fn on_device<T: Scalar>(cx: &Context, engine: Engine, a: BatchRef<T>) -> Result<Vec<Found<T>>> {
    let (queue, order, (lu, pivots)) = (cx.queue(), a.shape().0, factored(cx, cx, a)?);
    let spread = lu.view().diagonals();
    let mut gathered = OwnedBatch::like(queue, spread)?;
    let mut diagonals = OwnedBatch::like(Context::host().queue(), spread)?;
    omatcopy(queue, T::ONE, spread, gathered.view_mut())?;
    queue.copy_batch(gathered.view(), diagonals.view_mut())?;
    // The diagonals stand in for a system, of which nothing is asked.
    let figures = engine.batched_figures(a, (lu.view(), true), Some(spread), gathered.view_mut())?;
    let of_member = |(nth, figures): (usize, &Figures)| {
        // LU leaves an upper triangle as it is.
        let is_ordinary = (figures.has_above || !figures.has_below)
            && is_in_range::<T>(figures.norm)
            && !may_have_distant_lines::<T>(order, figures.least_line / figures.norm);
        let diagonal = (0..order).map(|i| diagonals.view().get(nth).get(i, 0));
        let found = of_lu(diagonal, &pivots.as_slice()[nth * order..][..order]);
        found.filter(|_| is_ordinary).map_or_else(|| alone(cx, a.get(nth)), Ok)
    };
    Ok(figures.iter().enumerate().map(of_member).collect())
}
