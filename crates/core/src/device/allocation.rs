//! Device and pinned allocations. Small ones are kept for reuse, as drivers stall to make and to free them.

use std::sync::{Arc, Mutex, MutexGuard};

use opencl3::command_queue as cl;
use opencl3::error_codes::{
    CL_INVALID_BUFFER_SIZE, CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_HOST_MEMORY, CL_OUT_OF_RESOURCES,
};
use opencl3::memory::{CL_MAP_READ, CL_MAP_WRITE, CL_MEM_ALLOC_HOST_PTR, CL_MEM_READ_WRITE, create_buffer};
use opencl3::types::cl_mem;

use super::gpu::HOUSEKEEPING;
use super::handles::{During, RawEvent, RawMemory};
use super::hazards::{Access, Log, Region};
use super::schedule::Submission;
use super::{Gpu, lock};
use crate::{Error, Result};

/// The most bytes of freed device memory, and likewise of pinned memory, that are kept.
const SPARE_BYTES: usize = 320 << 20;
const SPARE_COUNT: usize = 64;

struct Block {
    memory: RawMemory,
    bytes: usize,
    /// The host address of pinned memory.
    mapping: Option<usize>,
    /// It stays with a spare block, whose next user thus waits for the last one's commands.
    log: Mutex<Log>,
}

/// Freed blocks, oldest first.
#[derive(Default)]
pub(super) struct Spares(Vec<Block>);

/// A buffer on a device, or host memory that the device can reach directly.
pub(crate) struct Allocation {
    pub gpu: Arc<Gpu>,
    block: Option<Block>,
}

impl Allocation {
    /// The memory is secured, but its contents are arbitrary.
    pub fn new(gpu: &Arc<Gpu>, bytes: u128, pinned: bool) -> Result<Self> {
        let place = || if pinned { "pinned host memory".to_owned() } else { gpu.device().name().to_owned() };
        let exhausted = || Error::OutOfMemory { bytes, place: place() };
        if bytes > if pinned { isize::MAX as u128 } else { gpu.device().memory().into() } {
            return Err(exhausted());
        }
        let bytes = (bytes as usize).max(1).next_multiple_of(4096);
        if let Some(block) = gpu.take_spare(bytes, pinned) {
            return Ok(Self { gpu: gpu.clone(), block: Some(block) });
        }
        let mut block = gpu.new_block(bytes, pinned)?;
        if block.is_none() {
            gpu.release_spares();
            block = gpu.new_block(bytes, pinned)?;
        }
        Ok(Self { gpu: gpu.clone(), block: Some(block.ok_or_else(exhausted)?) })
    }

    fn block(&self) -> &Block {
        self.block.as_ref().expect("the block is taken only by `drop`")
    }

    pub fn raw(&self) -> cl_mem {
        self.block().memory.0
    }

    pub fn bytes(&self) -> usize {
        self.block().bytes
    }

    pub fn mapping(&self) -> Option<*mut u8> {
        self.block().mapping.map(|address| address as *mut u8)
    }

    pub fn is_pinned(&self) -> bool {
        self.mapping().is_some()
    }

    pub fn log(&self) -> MutexGuard<'_, Log> {
        lock(&self.block().log)
    }

    pub fn whole(&self) -> Access {
        Access { region: Region::bytes(0..self.bytes()), writes: true }
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        if crate::fork::has_lost_opencl() {
            return;
        }
        if self.is_pinned() {
            let _ = self.gpu.await_access(self, self.whole());
        }
        if let Some(block) = self.block.take() {
            self.gpu.keep_spare(block);
        }
    }
}

impl Gpu {
    /// `None` when the memory is exhausted.
    fn new_block(&self, bytes: usize, pinned: bool) -> Result<Option<Block>> {
        let mut outcome = Err(CL_OUT_OF_RESOURCES);
        self.submit(
            HOUSEKEEPING,
            Submission { label: "allocate", uses: &[], only_after: None },
            |queue, _| {
                outcome = self.create_and_touch(queue, bytes, pinned);
                Ok(None)
            },
        )?;
        match outcome {
            Err(
                CL_MEM_OBJECT_ALLOCATION_FAILURE
                | CL_INVALID_BUFFER_SIZE
                | CL_OUT_OF_RESOURCES
                | CL_OUT_OF_HOST_MEMORY,
            ) => Ok(None),
            other => other.during("allocating memory").map(Some),
        }
    }

    /// Drivers allocate at first use, so this uses the buffer at once.
    fn create_and_touch(
        &self,
        queue: opencl3::types::cl_command_queue,
        bytes: usize,
        pinned: bool,
    ) -> Result<Block, i32> {
        let flags = CL_MEM_READ_WRITE | if pinned { CL_MEM_ALLOC_HOST_PTR } else { 0 };
        // SAFETY: the context is alive, and no host pointer is passed.
        let memory = RawMemory(unsafe { create_buffer(self.raw.0, flags, bytes, std::ptr::null_mut()) }?);
        let (mut address, none) = (std::ptr::null_mut(), std::ptr::null());
        // SAFETY: both commands stay inside the new buffer, and have ended when this function returns.
        let touched = RawEvent(unsafe {
            if pinned {
                cl::enqueue_map_buffer(
                    queue,
                    memory.0,
                    1,
                    CL_MAP_READ | CL_MAP_WRITE,
                    0,
                    bytes,
                    &mut address,
                    0,
                    none,
                )?
            } else {
                cl::enqueue_migrate_mem_object(
                    queue,
                    1,
                    &memory.0,
                    opencl3::memory::CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED,
                    0,
                    none,
                )?
            }
        });
        opencl3::event::wait_for_events(&[touched.0])?;
        Ok(Block { memory, bytes, mapping: pinned.then_some(address as usize), log: Mutex::default() })
    }

    /// The oldest spare of about the right size, which is the likeliest to be idle.
    fn take_spare(&self, bytes: usize, pinned: bool) -> Option<Block> {
        let spares = &mut lock(&self.spares).0;
        let fits = |block: &Block| {
            block.mapping.is_some() == pinned && (bytes..=bytes + bytes / 4).contains(&block.bytes)
        };
        spares.iter().position(fits).map(|index| spares.remove(index))
    }

    fn keep_spare(&self, block: Block) {
        if block.bytes > SPARE_BYTES {
            return self.release(block);
        }
        let pinned = block.mapping.is_some();
        let alike = |block: &Block| block.mapping.is_some() == pinned;
        let spares = &mut lock(&self.spares).0;
        spares.push(block);
        while spares.len() > SPARE_COUNT
            || spares.iter().filter(|b| alike(b)).map(|b| b.bytes).sum::<usize>() > SPARE_BYTES
        {
            let oldest = spares.iter().position(alike).unwrap_or(0);
            self.release(spares.remove(oldest));
        }
    }

    pub(super) fn release_spares(&self) {
        let spares = std::mem::take(&mut lock(&self.spares).0);
        spares.into_iter().for_each(|block| self.release(block));
    }

    fn release(&self, block: Block) {
        let Some(address) = block.mapping else { return };
        let _ = self.submit(
            HOUSEKEEPING,
            Submission { label: "unmap", uses: &[], only_after: None },
            |queue, _| {
                // SAFETY: `address` is this buffer's mapping, and its last owner waited for all transfers.
                let event = unsafe {
                    cl::enqueue_unmap_mem_object(queue, block.memory.0, address as _, 0, std::ptr::null())
                };
                event.during("unmapping memory").map(Some)
            },
        );
        let _ = self.finish(HOUSEKEEPING);
    }
}
