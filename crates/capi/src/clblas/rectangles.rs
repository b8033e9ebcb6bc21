//! Moving and filling blocks of untyped elements with the driver's own commands.

use std::ffi::{c_int, c_void};
use std::ptr::{null, null_mut};

use cl3::command_queue as cl;
use cl3::info_type::InfoType;
use cl3::memory::{CL_MEM_CONTEXT, CL_MEM_READ_WRITE, CL_MEM_SIZE, create_buffer, get_mem_object_info};
use cl3::types::{cl_command_queue, cl_mem};

use super::flags::{Order, Parameter};
use super::status::{Refusal, Result};
use super::submission::{Event, Submission};

/// The most that a fill sets aside for copies of its pattern, unless one line is longer.
const PATTERN_BYTES: usize = 16 << 20;

#[derive(Clone, Copy)]
pub enum Memory {
    Host(*const c_void),
    Device(cl_mem),
}

/// Where a block lies in a matrix. Pairs are of rows and columns.
#[derive(Clone, Copy)]
pub struct Place {
    pub memory: Memory,
    pub offset: usize,
    pub ld: usize,
    pub shape: (usize, usize),
    pub corner: (usize, usize),
}

#[derive(Clone, Copy)]
pub struct Block {
    pub order: c_int,
    pub element_size: usize,
    pub shape: (usize, usize),
}

/// Lines of bytes that lie inside their buffer.
#[derive(Clone, Copy)]
struct Rectangle {
    memory: Memory,
    start: usize,
    pitch: usize,
    length: usize,
    lines: usize,
}

impl Block {
    /// `None` if the block is empty.
    fn at(self, place: Place) -> Result<Option<Rectangle>> {
        let (order, size) = (Order::decode(self.order)?, self.element_size);
        let [(length, lines), (x, y), whole] =
            [self.shape, place.corner, place.shape].map(|n| order.as_stored(n));
        if size == 0 || x.saturating_add(length) > whole.0 || y.saturating_add(lines) > whole.1 {
            return Err(Refusal::invalid_value("the block leaves its matrix, or the element size is zero"));
        }
        if length == 0 || lines == 0 {
            return Ok(None);
        }
        let room = match place.memory {
            Memory::Host(address) if address.is_null() => 0,
            Memory::Host(_) => isize::MAX as usize,
            Memory::Device(buffer) => get_mem_object_info(buffer, CL_MEM_SIZE)?.into(),
        };
        let ld = if whole.1 == 1 { whole.0 } else { place.ld };
        let byte = |x: usize, y: usize| {
            y.saturating_mul(ld).saturating_add(x).saturating_add(place.offset).saturating_mul(size)
        };
        if ld < x + length || byte(x + length, y + lines - 1) > room {
            return Err(Refusal::invalid_value(
                "the leading dimension or the memory is too small for the block",
            ));
        }
        let pitch = size * if lines == 1 { length } else { ld };
        Ok(Some(Rectangle { memory: place.memory, start: byte(x, y), pitch, length: length * size, lines }))
    }

    /// # Safety
    /// Each memory must be NULL or live. Host memory must hold its matrix until the command has run.
    pub unsafe fn copy(self, from: Place, to: Place, submission: &Submission) -> Result {
        let (Some(from), Some(to)) = (self.at(from)?, self.at(to)?) else { return Ok(()) };
        submission.start()?;
        // SAFETY: the caller vouches for the memories.
        unsafe { from.copy(to, submission.queue(), None) }
    }

    /// # Safety
    /// The buffer must be NULL or live, and `pattern` NULL or one element.
    pub unsafe fn fill(self, place: Place, pattern: *const c_void, submission: &Submission) -> Result {
        let (Some(to), Memory::Device(buffer)) = (self.at(place)?, place.memory) else { return Ok(()) };
        if pattern.is_null() || !self.element_size.is_power_of_two() || self.element_size > 128 {
            return Err(Refusal::invalid_value("the pattern must have 1, 2, 4, ... or 128 bytes"));
        }
        let queue = submission.queue();
        let fill = |buffer, start, bytes| {
            submission.start()?;
            // SAFETY: the driver checks the range, and copies the pattern before it returns.
            let event = unsafe {
                cl::enqueue_fill_buffer(queue, buffer, pattern, self.element_size, start, bytes, 0, null())
            };
            Ok(Event(event?))
        };
        if to.is_contiguous() {
            return fill(buffer, to.start, to.length * to.lines).map(drop);
        }
        // OpenCL fills no rectangles, so some lines are filled aside, and copied in.
        let lines = (PATTERN_BYTES / to.length).clamp(1, to.lines);
        let context = get_mem_object_info(buffer, CL_MEM_CONTEXT).map(InfoType::to_ptr)? as _;
        // SAFETY: the context lives as long as its buffer. The driver keeps `aside` while commands use it.
        unsafe {
            let aside = create_buffer(context, CL_MEM_READ_WRITE, lines * to.length, null_mut())?;
            let outcome = fill(aside, 0, lines * to.length).and_then(|filled| {
                (0..to.lines).step_by(lines).try_for_each(|first| {
                    let to = Rectangle {
                        start: to.start + first * to.pitch,
                        lines: lines.min(to.lines - first),
                        ..to
                    };
                    let from = Rectangle { memory: Memory::Device(aside), start: 0, pitch: to.length, ..to };
                    from.copy(to, queue, Some(&filled))
                })
            });
            cl3::memory::release_mem_object(aside)?;
            outcome
        }
    }
}

impl Rectangle {
    fn is_contiguous(&self) -> bool {
        self.length == self.pitch
    }

    /// # Safety
    /// As for [`Block::copy`]. The two must have one shape.
    unsafe fn copy(self, to: Self, queue: cl_command_queue, after: Option<&Event>) -> Result {
        let (count, waits) = after.map_or((0, null()), |event| (1, &raw const event.0));
        let (is_run, bytes) = (self.is_contiguous() && to.is_contiguous(), self.length * self.lines);
        let origins = [self, to].map(|side| [side.start % side.pitch, side.start / side.pitch, 0]);
        let (zero, region) = ([0; 3], [self.length, self.lines, 1]);
        let ([source, target], zero, region) =
            (origins.each_ref().map(|o| o.as_ptr()), zero.as_ptr(), region.as_ptr());
        // SAFETY: both rectangles lie inside their memories, for which the caller vouches.
        let event = unsafe {
            match (self.memory, to.memory) {
                (Memory::Host(a), Memory::Device(b)) if is_run => cl::enqueue_write_buffer(
                    queue,
                    b,
                    0,
                    to.start,
                    bytes,
                    a.byte_add(self.start),
                    count,
                    waits,
                ),
                (Memory::Host(a), Memory::Device(b)) => {
                    let a = a.byte_add(self.start);
                    cl::enqueue_write_buffer_rect(
                        queue, b, 0, target, zero, region, to.pitch, 0, self.pitch, 0, a, count, waits,
                    )
                }
                (Memory::Device(a), Memory::Host(b)) if is_run => {
                    let b = b.byte_add(to.start).cast_mut();
                    cl::enqueue_read_buffer(queue, a, 0, self.start, bytes, b, count, waits)
                }
                (Memory::Device(a), Memory::Host(b)) => {
                    let b = b.byte_add(to.start).cast_mut();
                    cl::enqueue_read_buffer_rect(
                        queue, a, 0, source, zero, region, self.pitch, 0, to.pitch, 0, b, count, waits,
                    )
                }
                (Memory::Device(a), Memory::Device(b)) if is_run => {
                    cl::enqueue_copy_buffer(queue, a, b, self.start, to.start, bytes, count, waits)
                }
                (Memory::Device(a), Memory::Device(b)) => cl::enqueue_copy_buffer_rect(
                    queue, a, b, source, target, region, self.pitch, 0, to.pitch, 0, count, waits,
                ),
                (Memory::Host(_), Memory::Host(_)) => unreachable!("clBLAS has no such copy"),
            }
        };
        Event(event?);
        Ok(())
    }
}
