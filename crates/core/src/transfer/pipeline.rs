//! Transfers between host and device, in pieces that pass through up to three overlapping stages.
//!
//! Ordinary memory is packed into a ring of pinned buffers by all cores. The link carries plain rectangles. Where a
//! piece has to be transposed, conjugated or masked, it stops in a ring of device buffers, for a kernel to do so.

use std::ops::Range;

use super::{Mask, on_device, on_host};
use crate::device::dma;
use crate::memory::Memory;
use crate::{DeviceMatrix, Element, MatMut, MatRef, PinnedMatrix, Queue, Result};

const RING: usize = 3;
/// The link takes no longer distance between lines than this.
const MAX_PITCH: usize = i32::MAX as usize;

/// A block of a column-major host matrix.
#[derive(Clone)]
struct Piece {
    rows: Range<usize>,
    cols: Range<usize>,
    mask: Mask,
}

impl Piece {
    fn of<'a, T: Element>(&self, matrix: MatRef<'a, T>) -> MatRef<'a, T> {
        matrix.part(self.rows.clone(), self.cols.clone())
    }

    fn of_mut<'a, T: Element>(&self, matrix: &'a mut MatMut<'_, T>) -> MatMut<'a, T> {
        matrix.part_mut(self.rows.clone(), self.cols.clone())
    }
}

/// The pieces of a transfer, and the buffers that they pass through.
struct Pipeline<T> {
    pieces: Vec<Piece>,
    pinned: Vec<PinnedMatrix<T>>,
    device: Vec<DeviceMatrix<T>>,
    /// Carries the pieces while the caller's queue runs their kernels.
    link: Option<Queue>,
}

impl<T: Element> Pipeline<T> {
    fn plan(
        queue: &Queue,
        host: MatRef<'_, T>,
        device: MatRef<'_, T>,
        mask: Mask,
        conjugates: bool,
    ) -> Result<Self> {
        let (rows, cols) = host.shape();
        let too_sparse =
            |matrix: MatRef<'_, T>| cols > 1 && matrix.strides().1.saturating_mul(size_of::<T>()) > MAX_PITCH;
        let needs_packing = !queue.owns(host) || mask.triangle.is_some() || too_sparse(host);
        let needs_kernel =
            device.is_row_major() || conjugates || mask.triangle.is_some() || too_sparse(device);

        // Sizes are powers of two, so that later transfers find these buffers among the spares.
        let largest = queue.gpu_for::<T>().map_or(1 << 20, |gpu| gpu.tuned("transfer.piece_bytes", 16 << 20));
        let room = match (rows * cols).next_power_of_two() {
            whole if !needs_packing && !needs_kernel => whole,
            whole => whole.min((whole / 8).max((1 << 20) / size_of::<T>())).min(largest / size_of::<T>()),
        };
        // Transposed, a piece of few columns would be written in slivers.
        let height = rows.min(room / cols.min(64).min(room));
        let width = room / height;
        let mut pieces = Vec::new();
        for left in (0..cols).step_by(width) {
            let cols = left..cols.min(left + width);
            let wanted = mask.rows_in(cols.clone(), rows);
            let piece = |top: usize| Piece {
                rows: top..wanted.end.min(top + height),
                cols: cols.clone(),
                mask: mask.shifted(top, left),
            };
            pieces.extend(wanted.clone().step_by(height).map(piece));
        }

        let slots = |needed: bool| 0..if needed { RING.min(pieces.len()) } else { 0 };
        Ok(Self {
            pinned: slots(needs_packing)
                .map(|_| PinnedMatrix::scratch(queue, room, 1))
                .collect::<Result<_>>()?,
            device: slots(needs_kernel)
                .map(|_| DeviceMatrix::scratch(queue, room, 1))
                .collect::<Result<_>>()?,
            link: (needs_kernel && pieces.len() > 1).then(|| queue.sibling()).transpose()?,
            pieces,
        })
    }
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
    mut to: MatMut<'_, T>,
    mask: Mask,
) -> Result<()> {
    if from.is_row_major() {
        return upload(queue, from.t(), to.t(), mask.transposed());
    }
    let conjugates = from.is_conjugated();
    let stored = if conjugates { from.conj() } else { from };
    let Pipeline { pieces, mut pinned, mut device, link } =
        Pipeline::plan(queue, from, to.view(), mask, conjugates)?;
    for (index, piece) in pieces.iter().enumerate() {
        let (rows, cols) = (piece.rows.len(), piece.cols.len());
        let mut source = piece.of(stored);
        if let Some(slot) = pinned.get_mut(index % RING) {
            let mut packed = slot.reshaped(rows, cols)?;
            let (ready, target) = (source.on_host()?, packed.view_mut().on_host()?);
            queue.traced("pack", || on_host::copy(ready, target, piece.mask));
            source = packed.into_view();
        }
        let Some(slot) = device.get_mut(index % RING) else {
            carry(queue, source, piece.of_mut(&mut to))?;
            continue;
        };
        let mut arrived = slot.reshaped(rows, cols)?;
        carry(link.as_ref().unwrap_or(queue), source, arrived.view_mut())?;
        let arrived = if conjugates { arrived.view().conj() } else { arrived.view() };
        on_device::copy(queue, arrived, piece.of_mut(&mut to), piece.mask)?;
        if link.is_some() {
            queue.record()?;
        }
    }
    Ok(())
}

pub(super) fn download<T: Element>(
    queue: &Queue,
    from: MatRef<'_, T>,
    mut to: MatMut<'_, T>,
    mask: Mask,
) -> Result<()> {
    if to.is_row_major() {
        return download(queue, from.t(), to.t(), mask.transposed());
    }
    let Pipeline { pieces, mut pinned, mut device, link } =
        Pipeline::plan(queue, to.view(), from, mask, from.is_conjugated())?;
    // A piece is unpacked once the next ones are on their way.
    for index in 0..pieces.len() + RING - 1 {
        if let Some(piece) = pieces.get(index) {
            let (rows, cols) = (piece.rows.len(), piece.cols.len());
            let mut source = piece.of(from);
            if let Some(slot) = device.get_mut(index % RING) {
                let mut arranged = slot.reshaped(rows, cols)?;
                on_device::copy(queue, source, arranged.view_mut(), piece.mask)?;
                source = arranged.into_view();
            }
            let target = match pinned.get_mut(index % RING) {
                Some(slot) => slot.reshaped(rows, cols)?,
                None => piece.of_mut(&mut to),
            };
            carry(link.as_ref().unwrap_or(queue), source, target)?;
        }
        if let Some(earlier) = index.checked_sub(RING - 1)
            && let Some(slot) = pinned.get_mut(earlier % RING)
        {
            let piece = &pieces[earlier];
            let packed = slot.reshaped(piece.rows.len(), piece.cols.len())?.into_view().on_host()?;
            let target = piece.of_mut(&mut to).on_host()?;
            queue.traced("unpack", || on_host::copy(packed, target, piece.mask));
        }
    }
    // Whoever finishes the caller's queue expects the pinned matrix to be complete.
    match &link {
        Some(link) if pinned.is_empty() => queue.wait_for(&link.record()?),
        _ => Ok(()),
    }
}
