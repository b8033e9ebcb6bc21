//! Working with a host code's own OpenCL objects: handing ours out, and adopting its queues.

use std::ffi::c_void;

use crate::device::{ForeignQueue, Gpu};
use crate::internal::*;
use crate::{Context, ContextOptions, Device, Error, Queue, Result};

impl Context {
    /// Works on the device and in the `cl_context` of a `cl_command_queue`, which becomes [`queue`](Self::queue).
    ///
    /// The queue may be out of order: barriers then keep Tephrite's commands after all earlier ones. The context holds a
    /// reference to it, and dropping the last clone waits for it. The options' choice of a device has no effect.
    ///
    /// # Safety
    /// `queue` must be a live `cl_command_queue`.
    pub unsafe fn from_raw_queue(queue: *mut c_void, options: &ContextOptions) -> Result<Self> {
        if options.trace {
            return Err(Error::InvalidArgument("an adopted queue cannot be traced".into()));
        }
        // SAFETY: the caller vouches for it.
        let queue = unsafe { ForeignQueue::retain(queue) }?;
        let (portable, cap) = (options.portable_kernels, options.memory_cap()?);
        let gpu = Gpu::in_context(queue.context()?, queue.device()?, portable, cap, None)?;
        Ok(Self::around(Queue::adopting(gpu, queue).carrying(options.settings()?)))
    }

    /// A context that shares this one's kernels and memory, but has another queue of the same `cl_context` and device.
    ///
    /// # Safety
    /// As for [`from_raw_queue`](Self::from_raw_queue).
    pub unsafe fn with_raw_queue(&self, queue: *mut c_void) -> Result<Self> {
        // SAFETY: the caller vouches for it.
        let queue = unsafe { ForeignQueue::retain(queue) }?;
        match self.queue().lane() {
            Some((gpu, _)) if queue.belongs_to(gpu) && self.queue().trace.is_none() => {
                Ok(Self::around(Queue::adopting(gpu.clone(), queue).carrying(self.settings().clone())))
            }
            _ => Err(Error::WrongMemory(
                "the queue is of another context or device, or this one is traced".into(),
            )),
        }
    }

    /// The `cl_context`, if there is a device. It is lent: retain it to keep it longer than this context.
    pub fn raw(&self) -> Option<*mut c_void> {
        self.queue().lane().map(|(gpu, _)| gpu.raw_context())
    }
}

impl Queue {
    /// The `cl_command_queue`, if there is a device. It is lent, as by [`Context::raw`].
    pub fn raw(&self) -> Option<*mut c_void> {
        self.lane().map(|(gpu, lane)| gpu.raw_queue(lane))
    }
}

impl Device {
    /// The `cl_device_id`.
    pub fn raw(&self) -> *mut c_void {
        self.id()
    }
}
