//! Batches of products in host memory.

use std::sync::OnceLock;

use tephrite_core::internal::*;
use tephrite_core::placement::{Place, Work};
use tephrite_core::{BatchMut, BatchRef, Context, MatMut, Placement, Queue, Result, Scalar, Triangle};

use super::Job;
use super::streamed::PANEL_BYTES;
use crate::{blocks, flushes, gemm, placed};

/// Members that are too large to go so many together are placed one by one.
const LEAST_TOGETHER: usize = 8;
/// The CPU does this many of the smallest between two reports.
const MOST_TOGETHER: usize = 1 << 16;

type Factors<'a, T> = (T, BatchRef<'a, T>, BatchRef<'a, T>);

/// `C = alpha A B + beta C` for each member, or for `part` of a single one.
pub(crate) fn multiply_on_host<T: Scalar>(
    queue: &Queue,
    part: Option<Triangle>,
    (alpha, a, b): Factors<T>,
    (beta, mut c): (T, BatchMut<T>),
) -> Result<()> {
    let (((m, n), k), count) = ((c.shape(), a.shape().1), c.len());
    let room = Some(queue.room() as usize / 2).filter(|&room| room > 0).unwrap_or(PANEL_BYTES);
    let entries = m * k + k * n + m * n;
    let together = (room.min(PANEL_BYTES) / size_of::<T>() / entries.max(1)).min(MOST_TOGETHER);
    if count == 1 || together < LEAST_TOGETHER {
        return (0..count).try_for_each(|nth| {
            let span = nth as f64 / count as f64..(nth + 1) as f64 / count as f64;
            let stage = (count > 1).then(|| queue.adjusted(|settings| settings.enter_stage(span)));
            Job::product(part, (alpha, a.get(nth), b.get(nth)), (beta, c.get_mut(nth)))
                .run(stage.as_ref().unwrap_or(queue))
        });
    }
    for members in blocks(count, together) {
        let (size, factors) =
            (members.len() as f64, (alpha, a.members(members.clone()), b.members(members.clone())));
        let mut results = c.view_mut().split_at(members.end).0.split_at(members.start).1;
        let work =
            Work::new::<T>(size * (m * n * k) as f64, size * entries as f64).returning(size * (m * n) as f64);
        let may_fail = members.start == 0 && queue.settings().placement() == Placement::Device;
        queue.settings().ensure_wanted()?;
        let is_harmed = flushes::<T>(queue)
            && (0..members.len()).try_fold(false, |found, nth| {
                let job = Job::product(
                    None,
                    (alpha, factors.1.get(nth), factors.2.get(nth)),
                    (beta, results.get_mut(nth)),
                );
                Result::Ok(found || job.is_harmed_by_flushing(queue)?)
            })?;
        placed::<T, _>(&queue.adjusted(|settings| settings.must_finish |= !may_fail), work, |place| {
            match place {
                Place::Device if alpha != T::ZERO && !is_harmed => {
                    on_device(queue, factors, (beta, results.view_mut()))
                }
                _ => on_cpu(factors, (beta, results.view_mut())),
            }
        })?;
        queue.settings().report(members.end as f64 / count as f64);
    }
    Ok(())
}

/// It stores nothing until all of `C` is back.
fn on_device<T: Scalar>(queue: &Queue, (alpha, a, b): Factors<T>, (beta, c): (T, BatchMut<T>)) -> Result<()> {
    let (a, b) = (OwnedBatch::copy_of(queue, a)?, OwnedBatch::copy_of(queue, b)?);
    let mut sum = if beta == T::ZERO {
        OwnedBatch::like(queue, c.view())
    } else {
        OwnedBatch::copy_of(queue, c.view())
    }?;
    gemm(queue, alpha, a.view(), b.view(), beta, sum.view_mut())?;
    let mut landing = OwnedBatch::like(Context::host().queue(), c.view())?;
    queue.copy_batch(sum.view(), landing.view_mut())?;
    queue.copy_batch(landing.view(), c)
}

fn on_cpu<T: Scalar>((alpha, a, b): Factors<T>, (beta, c): (T, BatchMut<T>)) -> Result<()> {
    let multiply = |nth, c: MatMut<T>| {
        tephrite_host::gemm(alpha, a.get(nth).on_host()?, b.get(nth).on_host()?, beta, c.on_host()?);
        Ok(())
    };
    let failure = OnceLock::new();
    tephrite_host::for_each_member(c, &mut [(); 0], &|nth, c, _| {
        multiply(nth, c).unwrap_or_else(|error| drop(failure.set(error)));
    });
    failure.into_inner().map_or(Ok(()), Err)
}
