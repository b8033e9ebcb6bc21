//! Factoring a matrix that the device cannot hold.
//!
//! The device holds a window of slabs. The factored slabs to its left stream past it, and then the window is factored
//! and stored. One thread loads, the caller's computes, and a third stores; a few buffers go round among them.

use std::ops::Range;
use std::sync::mpsc::{Receiver, Sender, channel};

use tephrite_core::internal::*;
use tephrite_core::{
    Buffer, Context, DeviceMatrix, Error, Event, MatMut, MatRef, Queue, Result, Scalar, Triangle, threads,
};

use super::delivery::{self, reorder, resume};
use super::{Outcome, Slab, SlabRef, Slabwise};
use crate::site::columns_with_room;
use crate::survey::Survey;

/// The slabs that the memory is cut into. With more, the window takes more of it, but the products get shallower.
const SLABS_IN_MEMORY: usize = 12;
/// The buffers outside the window: one is in use while the other is filled.
const STREAMING_BUFFERS: usize = 2;

/// Factors `source`, or else `target` itself, into `target`. Once that is being overwritten, the CPU finishes it if the
/// device cannot.
pub(crate) fn out_of_core<T: Scalar, F: Slabwise<T>>(
    cx: &Context,
    source: Option<MatRef<T>>,
    mut target: MatMut<T>,
    survey: &mut Survey,
) -> Result<Outcome> {
    let (mut factorization, buffers) = allocate::<T, F>(cx, target.shape())?;
    let ((rows, cols), width) = (target.shape(), buffers[0].cols());
    let plan = Plan::new(cols.div_ceil(width), rows.div_ceil(width), buffers.len() - STREAMING_BUFFERS);
    tracing::debug!("out of core, in {} windows of slabs {width} wide", plan.windows.len());
    let homes = Slab::whole(target.view_mut()).cut((width..cols).step_by(width));
    let (loading, storing) = (cx.queue().sibling()?, cx.queue().sibling()?);
    let (mut outcome, mut stored) = (Outcome::default(), 0);

    let streamed = std::thread::scope(|scope| {
        let ((arrivals, arrived), (departures, departed), (returns, returned)) =
            (channel(), channel(), channel());
        let loader =
            Loader { queue: loading, part: F::PART, source, free: buffers, stored: Vec::new(), returned };
        let (plan, stored) = (&plan, &mut stored);
        let loader = threads::spawn(scope, move || loader.run(plan, homes, &arrivals))?;
        let storer = threads::spawn(scope, move || store(&storing, F::PART, departed, &returns, stored))?;
        let computed = compute(&mut factorization, plan, (survey, &mut outcome), arrived, departures);
        let ends = [loader.join(), storer.join()]
            .map(|end| end.unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        ends.into_iter().chain([computed]).try_for_each(|end| end.or_else(Stop::into_result))
    });
    let failure = match streamed.and_then(|()| factorization.finish()) {
        Err(failure) if failure.is_of_resources() && source.is_none() && stored > 0 => Some(failure),
        finished => finished.map(|_| None)?,
    };
    // Each slab was stored with the row swaps up to its own end.
    for start in (0..stored).step_by(width) {
        let columns = target.part_mut(.., start..stored.min(start + width));
        reorder(cx.queue(), columns, &outcome, (start + width, stored))?;
    }
    match failure {
        Some(failure) => resume::<T, F>(cx, target, stored, outcome, &failure),
        None => Ok(outcome),
    }
}

/// The workspace and the buffers. Memory that other programs hold shows only when it is asked for.
fn allocate<T: Scalar, F: Slabwise<T>>(
    cx: &Context,
    (rows, cols): (usize, usize),
) -> Result<(F, Vec<DeviceMatrix<T>>)> {
    // The workspaces of 3M and split products are better spent on the window.
    let cx = &cx.adjusted(|settings| (settings.complex_product, settings.has_rough_products) = (None, false));
    let mut columns = columns_with_room::<T>(cx, rows);
    loop {
        let width = (columns / SLABS_IN_MEMORY).clamp(1, cols.div_ceil(4));
        let width = width - width % [128, 8, 1].into_iter().find(|&unit| unit <= width).unwrap_or(1);
        // The workspace takes the room of one slab.
        let in_window =
            (columns / width).saturating_sub(1 + STREAMING_BUFFERS).clamp(1, cols.div_ceil(width));
        let attempt = F::new(cx, (rows, cols), width).and_then(|factorization| {
            // Emulated products take more than that.
            let left = (columns_with_room::<T>(cx, rows) / width).saturating_sub(STREAMING_BUFFERS);
            let in_window = in_window.min(left.max(1));
            let buffer = |_| DeviceMatrix::aligned_scratch(cx.queue(), rows, width, F::ROW_MAJOR);
            let buffers = (0..in_window + STREAMING_BUFFERS).map(buffer).collect::<Result<_>>()?;
            // Transfers need some too: for two slabs, if they pass whole.
            let unplanned = (cx.available_device_bytes() / 2) as usize / size_of::<T>();
            Buffer::<T>::scratch(cx.queue(), unplanned.min(2 * rows * width))?;
            Ok((factorization, buffers))
        });
        match attempt {
            Err(Error::OutOfMemory { .. }) if width > 1 => columns = columns.min(width * SLABS_IN_MEMORY) / 2,
            other => return other,
        }
    }
}

/// The order of the work, in slabs.
struct Plan {
    windows: Vec<Range<usize>>,
    /// The slabs that meet the diagonal. In a wide matrix, the others have nothing to eliminate.
    with_diagonal: usize,
}

impl Plan {
    /// The first window is the narrow one, since each later one has all before it streamed past.
    fn new(slabs: usize, with_diagonal: usize, in_window: usize) -> Self {
        let ends = (1..slabs + 1).rev().step_by(in_window).rev();
        Self { windows: ends.map(|end| end.saturating_sub(in_window)..end).collect(), with_diagonal }
    }

    fn left_of(&self, window: &Range<usize>) -> Range<usize> {
        0..window.start.min(self.with_diagonal)
    }
}

/// Why one of the three threads ends early.
enum Stop {
    Failed(Error),
    /// Another has ended, and tells why.
    Deserted,
}

impl Stop {
    fn into_result(self) -> Result<()> {
        if let Self::Failed(error) = self { Err(error) } else { Ok(()) }
    }
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

/// A slab in a buffer on the device.
struct Loaded<'a, T> {
    buffer: DeviceMatrix<T>,
    cols: Range<usize>,
    /// Where it is to be stored, if it is of the window.
    home: Option<Slab<'a, T>>,
}

impl<T: Scalar> Loaded<'_, T> {
    fn slab(&mut self) -> Slab<'_, T> {
        let columns = self.buffer.view_mut().part(.., ..self.cols.len());
        Slab { start: self.cols.start, columns, during_transfers: true }
    }
}

/// A slab that the device is done with once these events have passed.
type Departure<'a, T> = (Loaded<'a, T>, [Event; 2]);
/// A free buffer, and the slab that has been stored from it.
type Return<'a, T> = (DeviceMatrix<T>, Option<SlabRef<'a, T>>);

fn compute<'a, T: Scalar, F: Slabwise<T>>(
    factorization: &mut F,
    plan: &Plan,
    (survey, outcome): (&mut Survey, &mut Outcome),
    arrived: Receiver<Loaded<'a, T>>,
    departures: Sender<Departure<'a, T>>,
) -> Result<(), Stop> {
    let receive = || arrived.recv().map_err(|_| Stop::Deserted);
    let dismiss = |factorization: &F, loaded| {
        departures.send((loaded, factorization.schedule().record()?)).map_err(|_| Stop::Deserted)
    };
    for window in &plan.windows {
        // Each slab of the window is awaited only when it is first needed.
        let mut slabs = Vec::new();
        let mut await_slab = |factorization: &F, slabs: &mut Vec<Option<Loaded<'a, T>>>, nth: usize| {
            if nth == slabs.len() {
                let mut loaded = receive()?;
                survey.add(factorization.schedule().critical_queue(), loaded.slab().view())?;
                slabs.push(Some(loaded));
            }
            Ok::<_, Stop>(())
        };
        let streamed = plan.left_of(window).map(|_| None);
        for own in streamed.chain((0..window.len()).map(Some)) {
            let mut done = match own {
                None => receive()?,
                Some(nth) => {
                    await_slab(factorization, &mut slabs, nth)?;
                    let mut loaded = slabs[nth].take().expect("each slab is factored once");
                    factorization.factor(&mut loaded.slab()).map(|()| loaded)?
                }
            };
            for nth in own.map_or(0, |nth| nth + 1)..window.len() {
                await_slab(factorization, &mut slabs, nth)?;
                let later = slabs[nth].as_mut().expect("later slabs are not yet factored");
                factorization.eliminate(done.slab().view(), &mut later.slab())?;
            }
            // The CPU could not finish from a stored slab without its pivots.
            if own.is_some() {
                *outcome = factorization.outcome()?;
            }
            dismiss(factorization, done)?;
            if outcome.failure.is_some() {
                return Ok(());
            }
        }
    }
    Ok(())
}

struct Loader<'a, 's, T> {
    queue: Queue,
    part: Option<Triangle>,
    source: Option<MatRef<'s, T>>,
    free: Vec<DeviceMatrix<T>>,
    stored: Vec<SlabRef<'a, T>>,
    returned: Receiver<Return<'a, T>>,
}

impl<'a, T: Scalar> Loader<'a, '_, T> {
    /// For each window: the first slab to its left, so that work can start; its own; and the rest to its left.
    fn run(
        mut self,
        plan: &Plan,
        homes: Vec<Slab<'a, T>>,
        arrivals: &Sender<Loaded<'a, T>>,
    ) -> Result<(), Stop> {
        let (width, mut homes) = (self.free[0].cols(), homes.into_iter());
        let hand_over = |loaded| arrivals.send(loaded).map_err(|_| Stop::Deserted);
        for window in &plan.windows {
            let (mut left, top) = (plan.left_of(window), window.start * width);
            if let Some(first) = left.next() {
                hand_over(self.load_factored(first, top)?)?;
            }
            homes.by_ref().take(window.len()).try_for_each(|home| hand_over(self.load_fresh(home)?))?;
            left.try_for_each(|nth| hand_over(self.load_factored(nth, top)?))?;
        }
        Ok(())
    }

    fn load_fresh(&mut self, home: Slab<'a, T>) -> Result<Loaded<'a, T>, Stop> {
        let cols = home.view().cols();
        let mut loaded = Loaded { buffer: self.free_buffer(0)?, cols: cols.clone(), home: None };
        let from = self.source.map_or(home.view(), |source| SlabRef::of(source, cols));
        from.copy_to(&self.queue, self.part, loaded.slab().columns)?;
        self.queue.record()?;
        Ok(Loaded { home: Some(home), ..loaded })
    }

    /// Loads the rows that a window needs, whose first column is `window_start`.
    fn load_factored(&mut self, nth: usize, window_start: usize) -> Result<Loaded<'a, T>, Stop> {
        let (buffer, from) = (self.free_buffer(nth + 1)?, self.stored[nth]);
        let mut loaded = Loaded { buffer, cols: from.cols(), home: None };
        let top = if self.part == Some(Triangle::Lower) { window_start } else { from.start };
        self.queue.copy(from.columns.part(top.., ..), loaded.slab().columns.part(top.., ..))?;
        self.queue.record()?;
        Ok(loaded)
    }

    /// Waits for a buffer, and until this many slabs have been stored.
    fn free_buffer(&mut self, stored: usize) -> Result<DeviceMatrix<T>, Stop> {
        loop {
            if let Some(buffer) = self.free.pop_if(|_| self.stored.len() >= stored) {
                return Ok(buffer);
            }
            let (buffer, slab) = self.returned.recv().map_err(|_| Stop::Deserted)?;
            self.free.push(buffer);
            self.stored.extend(slab);
        }
    }
}

fn store<'a, T: Scalar>(
    queue: &Queue,
    part: Option<Triangle>,
    departed: Receiver<Departure<'a, T>>,
    returns: &Sender<Return<'a, T>>,
    stored: &mut usize,
) -> Result<(), Stop> {
    for (mut loaded, events) in departed {
        // A transfer that waited on the device would hold up those behind it.
        events.iter().try_for_each(Event::wait)?;
        let mut home = loaded.home.take();
        if let Some(home) = &mut home {
            delivery::store(queue, part, (loaded.slab().view(), home.columns.view_mut()), stored)?;
        }
        let home = home.map(|home| SlabRef { start: home.start, columns: home.columns.into_view() });
        // The loader has ended if it needs no more.
        _ = returns.send((loaded.buffer, home));
    }
    Ok(())
}
