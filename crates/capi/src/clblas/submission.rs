//! Fitting a call's commands between the caller's wait list and its events.

use std::cell::Cell;
use std::ptr::null;

use cl3::command_queue as cl;
use cl3::error_codes::{CL_INVALID_COMMAND_QUEUE, CL_INVALID_EVENT_WAIT_LIST};
use cl3::types::{cl_command_queue, cl_event};

use super::status::{Refusal, Result};

/// One reference to an event.
pub struct Event(pub cl_event);

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: the reference is this value's own.
        let _ = unsafe { cl3::event::release_event(self.0) };
    }
}

/// Live queues, of which the first does the work, and the events that it waits for.
pub struct Submission<'a> {
    queues: &'a [cl_command_queue],
    waits: &'a [cl_event],
    has_started: Cell<bool>,
}

impl<'a> Submission<'a> {
    /// # Safety
    /// Each array must be NULL, or have its length and hold handles that are NULL or live, for `'a`.
    pub unsafe fn new(
        (queue_count, queues): (u32, *const cl_command_queue),
        (wait_count, waits): (u32, *const cl_event),
    ) -> Result<Self> {
        // SAFETY: the caller vouches for both arrays.
        let (queues, waits) = unsafe { (array(queues, queue_count), array(waits, wait_count)) };
        let queues = queues.filter(|queues| !queues.is_empty());
        let queues = queues.ok_or_else(|| Refusal::invalid_value("no command queue is given"))?;
        if queues.iter().any(|queue| queue.is_null()) {
            return Err(Refusal::new(CL_INVALID_COMMAND_QUEUE, "a command queue is NULL"));
        }
        let waits = waits.filter(|waits| waits.iter().all(|event| !event.is_null()));
        let no_waits =
            || Refusal::new(CL_INVALID_EVENT_WAIT_LIST, "the wait list, or an event in it, is NULL");
        Ok(Self { queues, waits: waits.ok_or_else(no_waits)?, has_started: false.into() })
    }

    pub fn queue(&self) -> cl_command_queue {
        self.queues[0]
    }

    /// Holds later commands back for the wait list. It follows the checks, so that a refused call leaves no trace.
    pub fn start(&self) -> Result {
        let waits = self.waits;
        if !self.has_started.replace(true) && !waits.is_empty() {
            // SAFETY: the queue and the events are live.
            Event(unsafe {
                cl::enqueue_barrier_with_wait_list(self.queue(), waits.len() as u32, waits.as_ptr())
            }?);
        }
        Ok(())
    }

    /// An event that follows every command so far, even in an out-of-order queue.
    pub fn end(&self) -> Result<Event> {
        self.start()?;
        // SAFETY: the queue is live.
        Ok(Event(unsafe { cl::enqueue_marker_with_wait_list(self.queue(), 0, null()) }?))
    }

    /// Gives the caller an event in each queue, if it asks for them.
    ///
    /// # Safety
    /// `events` must be NULL, or have room for as many as there are queues.
    pub unsafe fn report(&self, events: *mut cl_event) -> Result {
        if events.is_null() {
            return self.start();
        }
        let mut ends = vec![self.end()?];
        for &other in &self.queues[1..] {
            cl::flush(self.queue())?;
            // SAFETY: the queue and the event are live.
            ends.push(Event(unsafe { cl::enqueue_marker_with_wait_list(other, 1, &ends[0].0) }?));
        }
        for (index, end) in ends.into_iter().enumerate() {
            // SAFETY: there is room, and the reference passes to the caller.
            unsafe { events.add(index).write(std::mem::ManuallyDrop::new(end).0) };
        }
        Ok(())
    }
}

/// `None` if elements are promised but not given.
///
/// # Safety
/// `first` must be NULL, or point to `count` elements that stay for `'a`.
unsafe fn array<'a, T>(first: *const T, count: u32) -> Option<&'a [T]> {
    match count {
        0 => Some(&[]),
        // SAFETY: the caller vouches for it.
        _ => (!first.is_null()).then(|| unsafe { std::slice::from_raw_parts(first, count as usize) }),
    }
}
