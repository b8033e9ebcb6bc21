//! The driver's own ways of moving bytes.

use opencl3::command_queue as cl;
use opencl3::types::{cl_command_queue, cl_event, cl_mem};

use super::allocation::Allocation;
use super::gpu::HOUSEKEEPING;
use super::handles::{During, wait_list};
use super::hazards::{Access, Region};
use super::schedule::Submission;
use crate::Result;

/// Starts a transfer between regions of one shape: one of pinned memory, the other of its device.
pub(crate) fn dma(lane: usize, from: (&Allocation, Region), to: (&Allocation, Region)) -> Result<()> {
    let upload = from.0.is_pinned();
    let ((pinned, near), (device, far)) = if upload { (from, to) } else { (to, from) };
    assert!((near.length, near.lines) == (far.length, far.lines), "a transfer keeps its shape");
    let address = pinned.mapping().expect("one side is pinned").wrapping_add(near.start).cast();
    let uses =
        [(from.0, Access { region: from.1, writes: false }), (to.0, Access { region: to.1, writes: true })];
    let label = if upload { "upload" } else { "download" };
    device.gpu.faults.allow_launch(label)?;
    device.gpu.submit(lane, Submission { label, uses: &uses, only_after: None }, |queue, waits| {
        let ((count, list), buffer, bytes) = (wait_list(waits), device.raw(), far.length * far.lines);
        let origin = [far.start % far.pitch, far.start / far.pitch, 0];
        let (zero, shape) = ([0; 3], [far.length, far.lines, 1]);
        let (origin, zero, shape) = (origin.as_ptr(), zero.as_ptr(), shape.as_ptr());
        // SAFETY: both regions lie inside their allocations. The pinned one logs this command, and waits for it
        // before the host touches or frees that memory.
        let event = unsafe {
            match (near.is_contiguous() && far.is_contiguous(), upload) {
                (true, true) => {
                    cl::enqueue_write_buffer(queue, buffer, 0, far.start, bytes, address, count, list)
                }
                (true, false) => {
                    cl::enqueue_read_buffer(queue, buffer, 0, far.start, bytes, address, count, list)
                }
                (false, true) => cl::enqueue_write_buffer_rect(
                    queue, buffer, 0, origin, zero, shape, far.pitch, 0, near.pitch, 0, address, count, list,
                ),
                (false, false) => cl::enqueue_read_buffer_rect(
                    queue, buffer, 0, origin, zero, shape, far.pitch, 0, near.pitch, 0, address, count, list,
                ),
            }
        };
        event.during(label).map(Some)
    })?;
    device.gpu.flush(lane)
}

/// Starts clearing a device allocation.
pub(crate) fn fill_zeros(allocation: &Allocation) -> Result<()> {
    let submission =
        Submission { label: "clear", uses: &[(allocation, allocation.whole())], only_after: None };
    allocation.gpu.submit(HOUSEKEEPING, submission, |queue, waits| {
        enqueue_clear(queue, allocation.raw(), allocation.bytes(), waits)
    })
}

/// `bytes` is a multiple of 16.
pub(super) fn enqueue_clear(
    queue: cl_command_queue,
    buffer: cl_mem,
    bytes: usize,
    waits: &[cl_event],
) -> Result<Option<cl_event>> {
    let ((count, list), pattern) = (wait_list(waits), 0u128);
    // SAFETY: the driver checks the size, and copies the pattern before it returns.
    let event = unsafe {
        cl::enqueue_fill_buffer(queue, buffer, (&raw const pattern).cast(), 16, 0, bytes, count, list)
    };
    event.during("clearing memory").map(Some)
}
