//! Transfers between host and device, in pieces that pass through up to three overlapping stages.
//!
//! Ordinary memory passes through pinned buffers, each core packing whole pieces on its own. The link carries plain
//! rectangles. A piece that has to be transposed, conjugated or masked stops in a device buffer, for a kernel to do so.

use std::sync::Mutex;

use rayon::prelude::*;

use super::{Mask, on_device, on_host};
use crate::device::hazards::Region;
use crate::device::{dma, lock};
use crate::internal::*;
use crate::memory::Memory;
use crate::runs::ENTRIES_OF_A_RUN;
use crate::{DeviceMatrix, Element, MatMut, MatRef, PinnedMatrix, Queue, Result, threads};

/// More threads than this add nothing to a link's worth of copying.
const MOST_PACKERS: usize = 16;

/// Matching blocks of the two matrices, of which the one in host memory is column-major.
struct Piece<'a, T> {
    from: MatRef<'a, T>,
    to: MatMut<'a, T>,
    mask: Mask,
}

/// The buffers that one piece at a time passes through.
struct Slot<T> {
    pinned: Option<PinnedMatrix<T>>,
    device: Option<DeviceMatrix<T>>,
}

impl<'a, T: Element> Piece<'a, T> {
    /// Cuts it into pieces of at most `room` entries, leaving out those that the mask does.
    fn cut(self, room: usize, least_width: usize) -> Vec<Self> {
        let (rows, cols) = self.from.shape();
        let height = rows.min(room / cols.min(least_width).min(room));
        let (width, mut pieces, mut right) = (room / height, Vec::new(), self.to);
        for left in (0..cols).step_by(width) {
            let (cols, strip);
            (strip, right) = {
                let width = width.min(right.cols());
                right.split_cols(width)
            };
            cols = left..left + strip.cols();
            let wanted = self.mask.rows_in(cols.clone(), rows);
            let mut below = strip.part(wanted.clone(), ..);
            for top in wanted.clone().step_by(height) {
                let (rows, to) = (top..wanted.end.min(top + height), below);
                let (to, rest) = to.split_rows(rows.len());
                pieces.push(Self {
                    from: self.from.part(rows, cols.clone()),
                    to,
                    mask: self.mask.shifted(top, left),
                });
                below = rest;
            }
        }
        pieces
    }

    /// Has `send` move each piece through a slot, given the queue for the link and the one for kernels.
    fn transfer(
        self,
        queue: &Queue,
        send: impl Fn(&Queue, &mut Slot<T>, Piece<T>) -> Result<()> + Sync,
    ) -> Result<Option<Queue>> {
        let (from, to, is_masked) = (self.from, self.to.view(), self.mask.triangle.is_some());
        let (host, device) = if from.is_on_device() { (to, from) } else { (from, to) };
        let is_long = host.rows() * host.cols() > ENTRIES_OF_A_RUN;
        let needs_packing =
            !queue.owns(host) || is_masked || !(is_contiguous(host) || is_tame_rectangle(host));
        let is_one_run = is_contiguous(device) && (needs_packing || is_contiguous(host));
        let needs_kernel = device.is_row_major()
            || from.is_conjugated()
            || is_masked
            || !(is_one_run || is_tame_rectangle(device));

        // Sizes are powers of two, so that later transfers find these buffers among the spares.
        let entries = |bytes: usize| bytes / size_of::<T>();
        let room = match (host.rows() * host.cols()).next_power_of_two() {
            whole if needs_packing => (whole / 32).max(entries(512 << 10)).min(entries(8 << 20)).min(whole),
            whole if needs_kernel => whole.min(entries(16 << 20)),
            whole => whole,
        };
        // All the slots' device buffers together keep to a 32nd of the memory.
        let gpu = queue.gpu_for::<T>().filter(|_| needs_kernel);
        let room = gpu.map_or(room, |gpu| room.min(entries(gpu.budget.share(32 * MOST_PACKERS as u64))));
        // Transposed, a piece of few columns would be written in slivers. Other pieces stay as plain as the whole.
        let pieces = self.cut(room, if needs_packing && needs_kernel { 64 } else { 1 });
        let packers = threads::available().min(MOST_PACKERS);
        let new_slot = |_| {
            let pinned = needs_packing.then(|| PinnedMatrix::scratch(queue, room, 1)).transpose()?;
            Ok(Slot {
                pinned,
                device: needs_kernel.then(|| DeviceMatrix::scratch(queue, room, 1)).transpose()?,
            })
        };
        // With two slots, a thread fills one while the other is on its way.
        let threads = if needs_packing { packers.min(pieces.len()) } else { 1 };
        let per_thread = if threads < 8 { 2 } else { 1 };
        let mut slots =
            (0..pieces.len().min(threads * per_thread)).map(new_slot).collect::<Result<Vec<_>>>()?;
        let link = (needs_kernel && pieces.len() > 1).then(|| queue.sibling()).transpose()?;

        let pieces = Mutex::new(pieces.into_iter());
        let work = |slots: &mut [Slot<T>]| {
            std::iter::from_fn(|| lock(&pieces).next()).enumerate().try_for_each(|(nth, piece)| {
                if is_long {
                    queue.settings().ensure_wanted()?;
                }
                send(link.as_ref().unwrap_or(queue), &mut slots[nth % slots.len()], piece)
            })
        };
        if slots.len() <= per_thread {
            work(&mut slots)?;
        } else {
            threads::pool()
                .install(|| slots.par_chunks_mut(per_thread).with_max_len(1).try_for_each(work))?;
        }
        Ok(link)
    }
}

fn is_contiguous<T: Element>(matrix: MatRef<T>) -> bool {
    matrix.layout.region::<T>().is_contiguous()
}

/// Whether drivers take the view as a rectangle. Some measure one in 32 bits, and some want whole lines in the buffer.
fn is_tame_rectangle<T: Element>(matrix: MatRef<T>) -> bool {
    let (Memory::Device(allocation) | Memory::Pinned(allocation)) = matrix.memory else { return false };
    let Region { start, length, lines, pitch } = matrix.layout.region::<T>();
    let end_of_lines = (start / pitch + lines).saturating_mul(pitch);
    start % pitch + length <= pitch && end_of_lines <= allocation.bytes().min(i32::MAX as usize)
}

fn exceeds_caches<T: Element>(matrix: MatRef<T>) -> bool {
    matrix.rows() * matrix.cols() * size_of::<T>() >= 32 << 20
}

/// Starts moving a column-major block between pinned and device memory, as it is stored.
fn carry<T: Element>(queue: &Queue, from: MatRef<'_, T>, to: MatMut<'_, T>) -> Result<()> {
    let to = to.into_view();
    match (from.memory, to.memory, queue.lane()) {
        (Memory::Pinned(source), Memory::Device(target), Some((_, lane)))
        | (Memory::Device(source), Memory::Pinned(target), Some((_, lane))) => {
            dma(lane, (source, from.layout.region::<T>()), (target, to.layout.region::<T>()))
        }
        _ => unreachable!("the plan sends ordinary memory through pinned buffers"),
    }
}

pub(super) fn upload<T: Element>(
    queue: &Queue,
    from: MatRef<'_, T>,
    to: MatMut<'_, T>,
    mask: Mask,
) -> Result<()> {
    if from.is_row_major() {
        return upload(queue, from.t(), to.t(), mask.transposed());
    }
    let is_large = exceeds_caches(from);
    let send = |link: &Queue, slot: &mut Slot<T>, Piece { from, to, mask }: Piece<T>| {
        let ((rows, cols), conjugates) = (from.shape(), from.is_conjugated());
        let mut source = if conjugates { from.conj() } else { from };
        if let Some(pinned) = &mut slot.pinned {
            let mut packed = pinned.reshaped(rows, cols)?;
            let (ready, target) = (source.on_host()?, packed.view_mut().on_host()?);
            queue.traced("pack", || on_host::copy_serially(ready, target, mask, is_large));
            source = packed.into_view();
        }
        let Some(device) = &mut slot.device else { return carry(link, source, to) };
        let mut arrived = device.reshaped(rows, cols)?;
        carry(link, source, arrived.view_mut())?;
        on_device::copy(queue, if conjugates { arrived.view().conj() } else { arrived.view() }, to, mask)?;
        // The slot's next piece then waits for this kernel, and not for later ones.
        if std::ptr::eq(link, queue) { Ok(()) } else { queue.record().map(drop) }
    };
    Piece { from, to, mask }.transfer(queue, send).map(drop)
}

pub(super) fn download<T: Element>(
    queue: &Queue,
    from: MatRef<'_, T>,
    to: MatMut<'_, T>,
    mask: Mask,
) -> Result<()> {
    if to.is_row_major() {
        return download(queue, from.t(), to.t(), mask.transposed());
    }
    let is_large = exceeds_caches(from);
    let send = |link: &Queue, slot: &mut Slot<T>, Piece { from, to, mask }: Piece<T>| {
        let (rows, cols) = from.shape();
        let mut source = from;
        if let Some(device) = &mut slot.device {
            let mut arranged = device.reshaped(rows, cols)?;
            on_device::copy(queue, from, arranged.view_mut(), mask)?;
            source = arranged.into_view();
        }
        let Some(pinned) = &mut slot.pinned else { return carry(link, source, to) };
        let mut packed = pinned.reshaped(rows, cols)?;
        carry(link, source, packed.view_mut())?;
        let (packed, target) = (packed.into_view().on_host()?, to.on_host()?);
        queue.traced("unpack", || on_host::copy_serially(packed, target, mask, is_large));
        Ok(())
    };
    // Whoever finishes the caller's queue expects a pinned matrix to be complete.
    Piece { from, to, mask }.transfer(queue, send)?.map_or(Ok(()), |link| queue.wait_for(&link.record()?))
}
