//! Factoring the first columns of a matrix while the rest are still on their way to the device.

use std::sync::mpsc;

use tephrite_core::internal::*;
use tephrite_core::{Context, DeviceMatrix, MatRef, Queue, Result, Scalar, Triangle};

use super::{Slab, SlabRef, Slabwise};
use crate::column_sums::ColumnSums;
use crate::options::Settings;
use crate::owned::Stored;
use crate::route::if_room;

/// Drivers may refuse a buffer above a quarter of the memory. Past this many, it is the memory that is lacking.
const MOST_BUFFERS: usize = 16;

/// Factors a copy of `a` on the device, or returns `None` if there is no room for that.
pub(super) fn in_core<T: Scalar, F: Slabwise<T>>(
    cx: &Context,
    a: MatRef<T>,
    settings: &Settings,
    sums: &mut ColumnSums,
) -> Result<Option<(Stored<T>, F::Outcome)>> {
    if a.rows() as u128 * a.cols() as u128 * size_of::<T>() as u128 > cx.plannable_device_bytes().into() {
        return Ok(None);
    }
    let Some(mut buffers) = allocate::<T, F>(cx.queue(), a.shape())? else { return Ok(None) };
    let outcome = F::new(cx, a.shape(), a.cols(), settings).and_then(|mut factorization| {
        let slabs = match &mut buffers[..] {
            [only] => Slab::whole(only.view_mut()).cut(factorization.schedule().cuts(a)),
            several => {
                let width = several[0].cols();
                let slab = |(nth, columns)| Slab { start: nth * width, ..Slab::whole(columns) };
                several.iter_mut().map(DeviceMatrix::view_mut).enumerate().map(slab).collect()
            }
        };
        let mut finished: Vec<Slab<T>> = Vec::new();
        upload(cx.queue(), F::PART, a, slabs, |mut slab| {
            sums.add(factorization.schedule().critical_queue(), slab.view())?;
            finished.iter().try_for_each(|done| factorization.eliminate(done.view(), &mut slab))?;
            factorization.factor(&mut slab).map(|()| finished.push(slab))
        })?;
        finished.into_iter().try_for_each(|done| factorization.complete(done))?;
        factorization.finish()
    });
    Ok(if_room(outcome)?.map(|outcome| (buffers.into_iter().collect(), outcome)))
}

/// As few buffers as the driver grants, all of one width but the last.
fn allocate<T: Scalar, F: Slabwise<T>>(
    queue: &Queue,
    (rows, cols): (usize, usize),
) -> Result<Option<Vec<DeviceMatrix<T>>>> {
    for count in (0..=MOST_BUFFERS.ilog2()).map(|power| 1 << power) {
        let width = cols.div_ceil(count).next_multiple_of(if cols >= 128 * MOST_BUFFERS { 128 } else { 1 });
        let buffer =
            |start| DeviceMatrix::aligned_scratch(queue, rows, width.min(cols - start), F::ROW_MAJOR);
        if let Some(buffers) = if_room((0..cols).step_by(width).map(buffer).collect())? {
            return Ok(Some(buffers));
        }
    }
    Ok(None)
}

/// Fills the slabs from `a`, and hands each to `on_arrival` while another thread sends the next.
fn upload<'a, T: Scalar>(
    queue: &Queue,
    part: Option<Triangle>,
    a: MatRef<T>,
    mut slabs: Vec<Slab<'a, T>>,
    mut on_arrival: impl FnMut(Slab<'a, T>) -> Result<()>,
) -> Result<()> {
    let send = |queue: &Queue, mut slab: Slab<'a, T>| {
        slab.during_transfers = slab.view().cols().end < a.cols();
        SlabRef::of(a, slab.view().cols()).copy_to(queue, part, slab.columns.view_mut()).map(|()| slab)
    };
    if slabs.len() == 1 {
        return on_arrival(send(queue, slabs.remove(0))?);
    }
    let link = queue.sibling()?;
    std::thread::scope(|scope| {
        let (arrivals, arrived) = mpsc::channel();
        scope.spawn(move || {
            // Sending fails, and ends this, once the factorization has failed.
            let sent = |slab| send(&link, slab).and_then(|slab| link.record().map(|_| slab));
            slabs.into_iter().try_for_each(|slab| arrivals.send(sent(slab)))
        });
        arrived.into_iter().try_for_each(|slab| on_arrival(slab?))
    })
}
