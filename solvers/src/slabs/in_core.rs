//! Factoring the first columns of a matrix while the rest are still on their way to the device.

use std::sync::mpsc;

use tephrite_core::internal::*;
use tephrite_core::{Context, DeviceMatrix, Error, MatRef, Queue, Result, Scalar, Triangle, threads};

use super::{Outcome, Slab, SlabRef, Slabwise};
use crate::owned::Stored;
use crate::survey::Survey;

/// Drivers may refuse a buffer above a quarter of the memory. Past this many, it is the memory that is lacking.
const MOST_BUFFERS: usize = 16;

/// Factors a copy of `a` on the device.
pub(crate) fn in_core<T: Scalar, F: Slabwise<T>>(
    cx: &Context,
    a: MatRef<T>,
    survey: &mut Survey,
) -> Result<(Stored<T>, Outcome)> {
    let mut buffers = allocate::<T, F>(cx.queue(), a.shape())?;
    let mut factorization = F::new(cx, a.shape(), a.cols())?;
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
        survey.add(factorization.schedule().critical_queue(), slab.view())?;
        finished.iter().try_for_each(|done| factorization.eliminate(done.view(), &mut slab))?;
        factorization.factor(&mut slab).map(|()| finished.push(slab))
    })?;
    finished.into_iter().try_for_each(|done| factorization.complete(done))?;
    let outcome = factorization.finish()?;
    Ok((buffers.into_iter().collect(), outcome))
}

/// As few buffers as the driver grants, all of one width but the last.
fn allocate<T: Scalar, F: Slabwise<T>>(
    queue: &Queue,
    (rows, cols): (usize, usize),
) -> Result<Vec<DeviceMatrix<T>>> {
    let mut count = 1;
    loop {
        let width = cols.div_ceil(count).next_multiple_of(if cols >= 128 * MOST_BUFFERS { 128 } else { 1 });
        let buffer =
            |start| DeviceMatrix::aligned_scratch(queue, rows, width.min(cols - start), F::ROW_MAJOR);
        match (0..cols).step_by(width).map(buffer).collect() {
            Err(Error::OutOfMemory { .. }) if count < MOST_BUFFERS => count *= 2,
            other => return other,
        }
    }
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
        threads::spawn(scope, move || {
            // Sending fails, and ends this, once the factorization has failed.
            let sent = |slab| send(&link, slab).and_then(|slab| link.record().map(|_| slab));
            slabs.into_iter().try_for_each(|slab| arrivals.send(sent(slab)).map_err(drop))
        })?;
        arrived.into_iter().try_for_each(|slab| on_arrival(slab?))
    })
}
