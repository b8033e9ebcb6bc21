//! Zeroed words for kernels that count.

use std::sync::Arc;

use opencl3::memory::{CL_MEM_READ_WRITE, create_buffer};

use super::budget::Charge;
use super::dma::enqueue_clear;
use super::handles::{During, RawMemory};
use super::schedule::Submission;
use super::{Gpu, lock};
use crate::{Error, Queue, Result};

/// Words of device memory that are zero when a queue reaches its next command, for one launch's atomics.
pub struct Counters {
    pub(super) memory: Arc<RawMemory>,
    pub(super) first: u32,
}

/// A queue's buffer of zeros.
pub(super) struct CounterSupply {
    memory: Arc<RawMemory>,
    left: usize,
    _charge: Charge,
}

/// Taking counters for a launch.
#[easy_ext::ext(Counting)]
impl Queue {
    /// Takes `count` fresh counters. They are cleared in bulk, as a fill for each would cost a launch.
    pub fn counters(&self, count: usize) -> Result<Counters> {
        let (gpu, lane) =
            self.lane().ok_or_else(|| Error::Unsupported("counters need an OpenCL device".into()))?;
        let capacity = count.max((gpu.budget.share(512) / 4).min(1 << 18));
        let mut supplies = lock(&gpu.counters);
        if supplies.get(&lane).is_none_or(|supply| supply.left < count) {
            supplies.insert(lane, gpu.zeroed_words(lane, capacity)?);
        }
        let CounterSupply { memory, left, .. } = supplies.get_mut(&lane).expect("a supply was just ensured");
        *left -= count;
        Ok(Counters { memory: memory.clone(), first: *left as u32 })
    }
}

impl Gpu {
    fn zeroed_words(&self, lane: usize, count: usize) -> Result<CounterSupply> {
        let bytes = (4 * count).next_multiple_of(16);
        let charge = self.making_room(|| Ok(self.budget.charge(bytes)))?;
        let charge = charge.ok_or_else(|| self.exhausted(bytes as u128, false))?;
        // SAFETY: the context is alive, and no host pointer is passed.
        let memory = unsafe { create_buffer(self.raw.0, CL_MEM_READ_WRITE, bytes, std::ptr::null_mut()) };
        let memory = RawMemory(memory.during("allocating counters")?);
        let submission = Submission { label: "clear", uses: &[], only_after: None };
        self.submit(lane, submission, |queue, waits| enqueue_clear(queue, memory.0, bytes, waits))?;
        Ok(CounterSupply { memory: Arc::new(memory), left: count, _charge: charge.granted() })
    }
}
