//! Device and pinned allocations. Small ones are kept for reuse, as drivers stall to make and to free them.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard};

use opencl3::command_queue as cl;
use opencl3::error_codes::{
    CL_INVALID_BUFFER_SIZE, CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_HOST_MEMORY, CL_OUT_OF_RESOURCES,
};
use opencl3::memory::{CL_MAP_READ, CL_MAP_WRITE, CL_MEM_ALLOC_HOST_PTR, CL_MEM_READ_WRITE, create_buffer};
use opencl3::types::cl_mem;

use super::adoption::ForeignMemory;
use super::budget::Charge;
use super::gpu::HOUSEKEEPING;
use super::handles::{During, RawEvent, RawMemory};
use super::hazards::{Access, Log, Region};
use super::schedule::Submission;
use super::{Gpu, lock};
use crate::{Error, Queue, Result};

/// The most bytes of freed device memory, and likewise of pinned memory, that are kept.
const SPARE_BYTES: usize = 320 << 20;
/// Out of core, two transfers at a time each take 32 blocks, in a few sizes.
const SPARE_COUNT: usize = 256;

struct Block {
    memory: RawMemory,
    bytes: usize,
    /// The host address of pinned memory.
    mapping: Option<usize>,
    /// It stays with a spare block, whose next user thus waits for the last one's commands.
    log: Mutex<Log>,
    _charge: Option<Charge>,
}

/// Freed blocks, oldest first.
#[derive(Default)]
pub(super) struct Spares(Vec<Block>);

impl Block {
    /// Such blocks are kept only if they were workspaces, and up to a limit of their own.
    fn is_large(&self) -> bool {
        self.bytes > SPARE_BYTES
    }
}

/// A buffer on a device, or host memory that the device can reach directly.
pub(crate) struct Allocation {
    pub gpu: Arc<Gpu>,
    block: Option<Block>,
    origin: Origin,
}

enum Origin {
    /// It may have been a spare, and becomes one.
    Pool,
    /// The same, however large it is: making gigabytes takes longer than the product that needs them.
    Workspace,
    /// It is new and of the exact size, for a caller who will hold its handle.
    Dedicated,
    /// It is the caller's, who uses it in this queue.
    Adopted { queue: Arc<Queue>, is_aligned: bool },
}

impl Allocation {
    /// The memory is secured, but its contents are arbitrary. `lane` is the likeliest to use it.
    pub fn new(gpu: &Arc<Gpu>, lane: usize, bytes: u128, pinned: bool) -> Result<Self> {
        Self::secure(gpu, bytes, pinned, (Origin::Pool, Some(lane)))
    }

    /// Device memory of at least this size, which is kept for the next such call unless another needs the room.
    pub fn workspace(gpu: &Arc<Gpu>, lane: usize, bytes: usize) -> Result<Self> {
        Self::secure(gpu, bytes as u128, false, (Origin::Workspace, Some(lane)))
    }

    /// Device memory of exactly this size, with no past, and which is never reused.
    pub fn dedicated(gpu: &Arc<Gpu>, bytes: u128) -> Result<Self> {
        Self::secure(gpu, bytes, false, (Origin::Dedicated, None))
    }

    /// # Safety
    /// `buffer` must be null or live.
    pub unsafe fn adopted(queue: Arc<Queue>, buffer: cl_mem, element_size: usize) -> Result<Self> {
        let (gpu, lane) =
            queue.lane().map(|(gpu, lane)| (gpu.clone(), lane)).expect("the buffer has found a device");
        // SAFETY: the caller vouches for it.
        let ForeignMemory { raw, bytes, is_aligned } =
            unsafe { ForeignMemory::retain(&gpu, buffer, element_size) }?;
        let block = Block { memory: raw, bytes, mapping: None, log: Mutex::default(), _charge: None };
        let adopted = Self { gpu, block: Some(block), origin: Origin::Adopted { queue, is_aligned } };
        adopted.gpu.claim(lane, &adopted);
        Ok(adopted)
    }

    fn secure(
        gpu: &Arc<Gpu>,
        bytes: u128,
        pinned: bool,
        (origin, pooled_for): (Origin, Option<usize>),
    ) -> Result<Self> {
        let exhausted = || gpu.exhausted(bytes, pinned);
        let most = if pinned { isize::MAX as u128 } else { gpu.budget.limit.into() };
        if bytes > most || gpu.faults.refuse_allocation() {
            return Err(exhausted());
        }
        let (unit, is_workspace) =
            (if pooled_for.is_some() { 4096 } else { 1 }, matches!(origin, Origin::Workspace));
        let bytes = (bytes as usize).max(1).next_multiple_of(unit);
        let block = match pooled_for.and_then(|lane| gpu.take_spare(lane, bytes, (pinned, is_workspace))) {
            Some(block) => block,
            None => gpu.making_room(|| gpu.new_block(bytes, pinned))?.ok_or_else(exhausted)?,
        };
        gpu.faults.live_allocations.fetch_add(1, Relaxed);
        Ok(Self { gpu: gpu.clone(), block: Some(block), origin })
    }

    pub fn dedicate(&mut self) {
        if matches!(self.origin, Origin::Pool) {
            self.origin = Origin::Dedicated;
        }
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

    /// Whether it starts at a multiple of 16 bytes.
    pub fn is_aligned(&self) -> bool {
        !matches!(self.origin, Origin::Adopted { is_aligned: false, .. })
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
        if let Origin::Adopted { queue, .. } = &self.origin {
            let _ = queue.lane().map(|(gpu, lane)| gpu.hand_back(lane, self));
            return;
        }
        if self.is_pinned() {
            let _ = self.gpu.await_access(self, self.whole());
        }
        if let Some(block) = self.block.take() {
            self.gpu.faults.live_allocations.fetch_sub(1, Relaxed);
            match self.origin {
                Origin::Workspace => self.gpu.keep_spare(block),
                Origin::Pool if !block.is_large() => self.gpu.keep_spare(block),
                _ => self.gpu.release(block),
            }
        }
    }
}

impl Gpu {
    /// The bytes that can still be allocated, unless other programs hold some.
    pub(crate) fn available_bytes(&self) -> u64 {
        let spares = lock(&self.spares);
        let on_device = spares.0.iter().filter(|block| block.mapping.is_none());
        self.budget.limit - self.budget.held() + on_device.map(|block| block.bytes as u64).sum::<u64>()
    }

    pub(super) fn exhausted(&self, bytes: u128, pinned: bool) -> Error {
        let (name, cap) = (self.device().name(), bytesize::ByteSize(self.budget.limit));
        let place = match (pinned, self.budget.is_capped) {
            (true, _) => "pinned host memory".to_owned(),
            (false, true) => format!("{name}, capped at {cap},"),
            (false, false) => name.to_owned(),
        };
        Error::OutOfMemory { bytes, place }
    }

    /// Tries `allocate` again without the spares, if it finds the memory exhausted.
    pub(super) fn making_room<A>(&self, allocate: impl Fn() -> Result<Option<A>>) -> Result<Option<A>> {
        if let Some(allocated) = allocate()? {
            return Ok(Some(allocated));
        }
        self.release_spares();
        allocate()
    }

    /// `None` when the memory is exhausted.
    fn new_block(&self, bytes: usize, pinned: bool) -> Result<Option<Block>> {
        let charge = if pinned { None } else { self.budget.charge(bytes) };
        if !pinned && (charge.is_none() || self.faults.refuse_buffer(bytes)) {
            return Ok(None);
        }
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
            other => {
                Ok(Some(Block { _charge: charge.map(Charge::granted), ..other.during("allocating memory")? }))
            }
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
        let mapping = pinned.then_some(address as usize);
        Ok(Block { memory, bytes, mapping, log: Mutex::default(), _charge: None })
    }

    /// The oldest spare of about the right size, which is the likeliest to be idle, or the smallest large one that serves.
    fn take_spare(&self, lane: usize, bytes: usize, (pinned, is_workspace): (bool, bool)) -> Option<Block> {
        let spares = &mut lock(&self.spares).0;
        // Plans that fill a cap count on getting no more than they ask for.
        let most = if self.budget.is_capped { bytes } else { bytes + bytes / 4 };
        let fits = |block: &Block| match block.is_large() {
            true => is_workspace && bytes <= block.bytes,
            false => block.mapping.is_some() == pinned && (bytes..=most).contains(&block.bytes),
        };
        let whole = |block: &Block| Access { region: Region::bytes(0..block.bytes), writes: true };
        let is_free = |block: &Block| !self.is_at_callers_mercy(lane, &block.log, whole(block));
        let mut usable = spares.iter().enumerate().filter(|(_, block)| fits(block) && is_free(block));
        let found = if is_workspace { usable.min_by_key(|(_, block)| block.bytes) } else { usable.next() };
        found.map(|(index, _)| index).map(|index| spares.remove(index))
    }

    fn keep_spare(&self, block: Block) {
        let kind = |block: &Block| (block.mapping.is_some(), block.is_large());
        let (own_kind, most) =
            (kind(&block), if block.is_large() { self.most_workspace_bytes() } else { SPARE_BYTES });
        let alike = |block: &Block| kind(block) == own_kind;
        let spares = &mut lock(&self.spares).0;
        spares.push(block);
        while spares.len() > SPARE_COUNT
            || spares.iter().filter(|b| alike(b)).map(|b| b.bytes).sum::<usize>() > most
        {
            let oldest = spares.iter().position(alike).unwrap_or(0);
            self.release(spares.remove(oldest));
        }
    }

    pub(super) fn release_spares(&self) {
        // Under the lock, so that a thread which finds no spares also finds their memory free.
        lock(&self.spares).0.drain(..).for_each(|block| self.release(block));
    }

    fn release(&self, block: Block) {
        let Some(address) = block.mapping else {
            // Drivers keep a buffer until its commands have run, and so long it counts against a cap.
            if self.budget.is_capped {
                let _ = self.finish_all();
            }
            return;
        };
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
