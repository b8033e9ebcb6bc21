//! Storing factors in place of their matrix, so that the CPU can finish from what is stored if the device fails.
//!
//! Columns come down into pinned memory, and are stored from left to right, each only once it is whole. So at any
//! moment the first columns are factors, and the others are as the caller gave them.

use tephrite_blas::{blocks, swap_rows, take_over, unswap_rows};
use tephrite_core::internal::*;
use tephrite_core::{
    Context, Error, MatMut, MatRef, PinnedMatrix, Placement, Queue, Result, Scalar, Triangle,
};

use super::{Outcome, SlabRef, Slabwise};

/// Two buffers of this size stay pinned from call to call.
const LANDING_BYTES: usize = 32 << 20;

/// Copies a slab from the device to its home in host memory, and adds the columns that it has stored to `stored`.
pub(super) fn store<T: Scalar>(
    queue: &Queue,
    part: Option<Triangle>,
    (slab, mut home): (SlabRef<T>, MatMut<T>),
    stored: &mut usize,
) -> Result<()> {
    let ((rows, cols), is_row_major) = (home.shape(), home.is_row_major());
    let width = (LANDING_BYTES / size_of::<T>() / rows).clamp(1, cols);
    let landing = |_| PinnedMatrix::scratch(queue, (rows * width).next_power_of_two(), 1);
    let mut landings = (0..cols.div_ceil(width).min(2)).map(landing).collect::<Result<Vec<_>>>()?;
    let strips: Vec<_> = blocks(cols, width).collect();
    let strip = |nth: usize| {
        let top = if part == Some(Triangle::Lower) { slab.start + strips[nth].start } else { 0 };
        (top.., strips[nth].clone())
    };
    let shape = |nth| (rows - strip(nth).0.start, strips[nth].len());
    for nth in 0..=strips.len() {
        if nth < strips.len() {
            let (rows, cols) = strip(nth);
            queue.copy(
                slab.columns.part(rows, cols),
                shaped(&mut landings[nth % 2], shape(nth), is_row_major)?,
            )?;
            queue.record().and_then(|_| queue.flush())?;
        }
        if let Some(last) = nth.checked_sub(1) {
            let landed: MatRef<T> = shaped(&mut landings[last % 2], shape(last), is_row_major)?.into_view();
            let (rows, cols) = strip(last);
            SlabRef::whole(landed.on_host()?).copy_to(queue, part, home.part_mut(rows, cols))?;
            *stored += strips[last].len();
        }
    }
    Ok(())
}

fn shaped<T: Scalar>(
    room: &mut PinnedMatrix<T>,
    (rows, cols): (usize, usize),
    is_row_major: bool,
) -> Result<MatMut<'_, T>> {
    if is_row_major { room.reshaped(cols, rows).map(MatMut::t) } else { room.reshaped(rows, cols) }
}

/// Copies finished factors over their matrix. If the CPU had to compute some of them again, it returns its outcome.
pub(crate) fn deliver<T: Scalar, F: Slabwise<T>>(
    cx: &Context,
    slabs: &[SlabRef<T>],
    mut a: MatMut<T>,
    outcome: &Outcome,
) -> Result<Option<Outcome>> {
    let (queue, mut stored) = (cx.queue(), 0);
    if a.is_on_device() || a.is_empty() {
        let copied =
            slabs.iter().try_for_each(|slab| slab.copy_to(queue, F::PART, a.part_mut(.., slab.cols())));
        return copied.and_then(|()| queue.finish()).map(|()| None).map_err(Error::after_writing);
    }
    let each = |slab: &SlabRef<T>| store(queue, F::PART, (*slab, a.part_mut(.., slab.cols())), &mut stored);
    match slabs.iter().try_for_each(each) {
        // Until something is stored, a fault is the caller's to answer. A lack of memory is ours.
        Err(failure) if stored > 0 || matches!(failure, Error::OutOfMemory { .. }) => {
            reorder(queue, a.part_mut(.., ..stored), outcome, (usize::MAX, stored))?;
            resume::<T, F>(cx, a, stored, outcome.clone(), &failure).map(Some)
        }
        other => other.map(|()| None),
    }
}

/// Takes factored columns that have had the row swaps before column `now` to having had those before `wanted`.
pub(super) fn reorder<T: Scalar>(
    queue: &Queue,
    columns: MatMut<T>,
    Outcome { pivots, .. }: &Outcome,
    (now, wanted): (usize, usize),
) -> Result<()> {
    let (now, wanted) = (now.min(pivots.len()), wanted.min(pivots.len()));
    match now <= wanted {
        true => swap_rows(queue, columns, &pivots[now..wanted], now),
        false => unswap_rows(queue, columns, &pivots[wanted..now], wanted),
    }
}

/// Has the CPU finish a matrix whose first `stored` columns are factored.
pub(super) fn resume<T: Scalar, F: Slabwise<T>>(
    cx: &Context,
    a: MatMut<T>,
    stored: usize,
    mut outcome: Outcome,
    failure: &Error,
) -> Result<Outcome> {
    take_over(cx.queue(), failure);
    outcome.failure = outcome.failure.filter(|&column| column < stored);
    F::on_host(
        &cx.quiet().adjusted(|settings| settings.placement = Some(Placement::Host)),
        a,
        stored,
        outcome,
    )
}
