//! Owners of OpenCL objects. Unlike opencl3's own, they never panic when dropped.

use opencl3::error_codes::{CL_MEM_OBJECT_ALLOCATION_FAILURE, ClError, error_text};
use opencl3::types::{cl_command_queue, cl_context, cl_event, cl_kernel, cl_mem, cl_program};

use crate::{Error, Result};

macro_rules! owner {
    ($name:ident, $raw:ty, $release:path) => {
        #[derive(Debug)]
        pub(crate) struct $name(pub $raw);

        // SAFETY: OpenCL calls are thread-safe, but for `clSetKernelArg`, which runs under the schedule's lock.
        unsafe impl Send for $name {}
        // SAFETY: as for `Send`.
        unsafe impl Sync for $name {}

        impl Drop for $name {
            fn drop(&mut self) {
                if crate::fork::has_lost_opencl() {
                    return;
                }
                // SAFETY: this owner holds one reference. The driver keeps the object while commands use it.
                let _ = unsafe { $release(self.0) };
            }
        }
    };
}

owner!(RawContext, cl_context, opencl3::context::context::release_context);
owner!(RawQueue, cl_command_queue, opencl3::command_queue::release_command_queue);
owner!(RawMemory, cl_mem, opencl3::memory::release_mem_object);
owner!(RawProgram, cl_program, opencl3::program::release_program);
owner!(RawKernel, cl_kernel, opencl3::kernel::release_kernel);
owner!(RawEvent, cl_event, opencl3::event::release_event);

impl RawContext {
    /// Another reference to the same context.
    pub fn retained(&self) -> Result<Self> {
        // SAFETY: this owner keeps the context alive.
        unsafe { opencl3::context::context::retain_context(self.0) }.during("sharing a context")?;
        Ok(Self(self.0))
    }
}

/// Names the step that an OpenCL status belongs to.
pub(crate) trait During<T> {
    fn during(self, step: &str) -> Result<T>;
}

impl<T> During<T> for Result<T, i32> {
    fn during(self, step: &str) -> Result<T> {
        self.map_err(|code| match code {
            // A launch can be the first to need memory for a kernel's code or its stack.
            CL_MEM_OBJECT_ALLOCATION_FAILURE => Error::OutOfMemory { bytes: 0, place: "the device".into() },
            _ => Error::Device(format!("OpenCL failed in {step}: {} ({code})", error_text(code))),
        })
    }
}

impl<T> During<T> for Result<T, ClError> {
    fn during(self, step: &str) -> Result<T> {
        self.map_err(|error| error.0).during(step)
    }
}

/// A list as OpenCL takes it: its length, and a null pointer when it is empty.
pub(crate) fn wait_list(events: &[cl_event]) -> (u32, *const cl_event) {
    (events.len() as u32, if events.is_empty() { std::ptr::null() } else { events.as_ptr() })
}
