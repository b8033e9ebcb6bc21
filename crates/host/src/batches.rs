//! Spreading the members of a batch over the cores.

use tephrite_core::{BatchMut, MatMut, Scalar};

use crate::tasks::{Grain, product_work};

/// What any call costs beside its arithmetic, in multiply-adds.
const CALL_WORK: usize = 1 << 12;
/// From this order on, one matrix keeps all cores busy by itself.
const PARALLEL_ORDER: usize = 1024;

type Work<'a, T, R> = &'a (dyn Fn(usize, MatMut<T>, &mut [R]) + Sync);

/// Calls `work` with each member's index, its matrix, and its equal share of `results`.
///
/// The batch may be in pinned memory, which `work` must then wait for.
pub fn for_each_member<T: Scalar, R: Send>(batch: BatchMut<T>, results: &mut [R], work: Work<T, R>) {
    let (rows, cols) = batch.shape();
    let member_work = CALL_WORK.saturating_add(product_work::<T>(rows, cols, rows));
    let grain = if rows < PARALLEL_ORDER {
        Grain::of(member_work.saturating_mul(batch.len()))
    } else {
        Grain::SERIAL
    };
    if let Some(share) = results.len().checked_div(batch.len()) {
        Members { grain, member_work, share, work }.run(0, batch, results);
    }
}

struct Members<'a, T, R> {
    grain: Grain,
    member_work: usize,
    share: usize,
    work: Work<'a, T, R>,
}

impl<T: Scalar, R: Send> Members<'_, T, R> {
    fn run(&self, first: usize, mut batch: BatchMut<T>, results: &mut [R]) {
        let (half, work) = (batch.len() / 2, self.member_work.saturating_mul(batch.len()));
        if half == 0 {
            return (self.work)(first, batch.get_mut(0), results);
        }
        let ((early, late), results) = (batch.split_at(half), results.split_at_mut(half * self.share));
        self.grain.join(
            work,
            || self.run(first, early, results.0),
            || self.run(first + half, late, results.1),
        );
    }
}
