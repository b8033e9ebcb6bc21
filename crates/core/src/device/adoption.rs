//! Taking up OpenCL objects that the caller made.

use opencl3::command_queue as cl;
use opencl3::memory::{self, get_mem_object_info};
use opencl3::types::{cl_command_queue, cl_context, cl_device_id, cl_mem};

use super::handles::{During, RawContext, RawMemory, RawQueue};
use super::{Device, Gpu};
use crate::{Error, Result};

/// A reference to a caller's queue.
pub(crate) struct ForeignQueue {
    pub(super) raw: RawQueue,
    pub(super) is_out_of_order: bool,
    context: cl_context,
    device: cl_device_id,
}

impl ForeignQueue {
    /// # Safety
    /// `queue` must be null or live.
    pub unsafe fn retain(queue: cl_command_queue) -> Result<Self> {
        const STEP: &str = "adopting a queue";
        crate::fork::note_opencl_use();
        crate::fork::ensure_opencl()?;
        if queue.is_null() {
            return Err(Error::InvalidArgument("the command queue is NULL".into()));
        }
        let info = |name| cl::get_command_queue_info(queue, name).during(STEP);
        let properties = info(cl::CL_QUEUE_PROPERTIES)?.to_ulong();
        let (context, device) = (info(cl::CL_QUEUE_CONTEXT)?.to_ptr(), info(cl::CL_QUEUE_DEVICE)?.to_ptr());
        // SAFETY: the caller vouches for the queue.
        unsafe { cl::retain_command_queue(queue) }.during(STEP)?;
        Ok(Self {
            raw: RawQueue(queue),
            is_out_of_order: properties & cl::CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0,
            context: context as cl_context,
            device: device as cl_device_id,
        })
    }

    pub fn device(&self) -> Result<Device> {
        Device::with_id(self.device).map(Device::disguised_for_tests)
    }

    pub fn context(&self) -> Result<RawContext> {
        // SAFETY: a queue keeps its context alive.
        unsafe { opencl3::context::context::retain_context(self.context) }.during("adopting a context")?;
        Ok(RawContext(self.context))
    }

    pub fn belongs_to(&self, gpu: &Gpu) -> bool {
        (self.context, self.device) == (gpu.raw.0, gpu.device().id())
    }
}

/// A reference to a caller's buffer.
pub(super) struct ForeignMemory {
    pub raw: RawMemory,
    pub bytes: usize,
    /// Whether it starts at a multiple of 16 bytes, which only a buffer over the caller's host memory may not.
    pub is_aligned: bool,
}

impl ForeignMemory {
    /// # Safety
    /// `buffer` must be null or live.
    pub unsafe fn retain(gpu: &Gpu, buffer: cl_mem, element_size: usize) -> Result<Self> {
        const STEP: &str = "adopting a buffer";
        let refuse = |cause: &str| Err(Error::InvalidArgument(format!("the buffer {cause}")));
        if buffer.is_null() {
            return refuse("is NULL");
        }
        let info = |name| get_mem_object_info(buffer, name).during(STEP);
        if info(memory::CL_MEM_TYPE)?.to_uint() != memory::CL_MEM_OBJECT_BUFFER {
            return refuse("is an image or a pipe");
        }
        if info(memory::CL_MEM_CONTEXT)?.to_ptr() as cl_context != gpu.raw.0 {
            return Err(Error::WrongMemory("the buffer belongs to another OpenCL context".into()));
        }
        let (bytes, address) =
            (info(memory::CL_MEM_SIZE)?.to_size(), info(memory::CL_MEM_HOST_PTR)?.to_ptr());
        // GPU drivers work on a copy of host memory that is not aligned as they like.
        let address = if gpu.is_serial() { address as usize } else { 0 };
        if !address.is_multiple_of(element_size) {
            return refuse(&format!(
                "is over host memory that does not start at a multiple of {element_size} bytes"
            ));
        }
        // SAFETY: the caller vouches for the buffer.
        unsafe { memory::retain_mem_object(buffer) }.during(STEP)?;
        Ok(Self { raw: RawMemory(buffer), bytes, is_aligned: address.is_multiple_of(16) })
    }
}
