//! One call of a BLAS routine: its queue, and the buffers that it has adopted.

use std::any::Any;
use std::ffi::c_int;

use cl3::types::{cl_command_queue, cl_event, cl_mem};
use tephrite::{Buffer, Context, Element, Queue};
use tephrite_core::internal::*;
use typed_arena::Arena;

use super::status::{self, Result};
use super::submission::Submission;
use crate::known_queues;
use crate::overlap::Claims;

pub struct Call<'a> {
    cx: Context,
    submission: Submission<'a>,
    /// They go when the call returns, so the caller's own release frees a buffer.
    buffers: Arena<Box<dyn Any>>,
    pub claims: Claims,
}

/// Has `body` check the operands and enqueue the work, and then returns the events.
///
/// # Safety
/// As for [`Submission::new`] and [`Submission::report`]. Each `cl_mem` that `body` names must be NULL or live.
pub unsafe fn perform(
    queues: (u32, *const cl_command_queue),
    waits: (u32, *const cl_event),
    events: *mut cl_event,
    body: &dyn Fn(&Call) -> Result,
) -> c_int {
    // SAFETY: the caller vouches for the arrays and their handles.
    status::of(|| unsafe {
        let submission = Submission::new(queues, waits)?;
        let cx = known_queues::context_of(submission.queue())?;
        let call = Call { cx, submission, buffers: Arena::with_capacity(5), claims: Claims::default() };
        body(&call)?;
        call.submission.report(events)
    })
}

impl Call<'_> {
    /// The queue, once the operands have passed their checks.
    pub fn start(&self) -> Result<&Queue> {
        self.submission.start().map(|()| self.cx.queue())
    }

    /// A handle of its own for each operand, so that operands may share a buffer.
    ///
    /// OpenCL has no empty buffers, so NULL may stand for one.
    #[expect(clippy::mut_from_ref, reason = "the arena gives each caller a place of its own")]
    pub fn adopt<T: Element>(&self, memory: cl_mem, may_be_empty: bool) -> tephrite::Result<&mut Buffer<T>> {
        let buffer = match memory.is_null() && may_be_empty {
            true => Buffer::<T>::scratch(self.cx.queue(), 0)?,
            // SAFETY: `perform`'s caller vouches for the handle, and all commands go into the caller's queue.
            false => unsafe { Buffer::from_raw(&self.cx, memory) }?,
        };
        Ok(self.buffers.alloc(Box::new(buffer)).downcast_mut().expect("the box was just made of this type"))
    }
}
