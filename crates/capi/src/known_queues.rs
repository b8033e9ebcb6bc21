//! The context, with its compiled kernels, that serves each of the caller's queues.
//!
//! An entry holds a reference to its queue, so a handle cannot come to mean another one. OpenCL does not tell when the
//! caller is done with a queue, so those that were used least lately are dropped.

use std::ffi::c_void;
use std::sync::Mutex;

use tephrite::{Context, ContextOptions, Device, Result};

use crate::lock;

const MOST_QUEUES: usize = 64;
const MOST_CONTEXTS_PER_DEVICE: usize = 4;

struct Entry {
    queue: usize,
    cx: Context,
    /// The address of the `tephrite_context` that keeps this entry, if one does.
    keeper: Option<usize>,
}

/// The latest used comes first.
static ENTRIES: Mutex<Vec<Entry>> = Mutex::new(Vec::new());

/// The context whose commands go into `queue`.
///
/// # Safety
/// `queue` must be a live `cl_command_queue`.
pub unsafe fn context_of(queue: *mut c_void) -> Result<Context> {
    let mut entries = lock(&ENTRIES);
    if let Some(index) = entries.iter().position(|entry| entry.queue == queue.addr()) {
        entries[..=index].rotate_right(1);
        return Ok(entries[0].cx.clone());
    }
    // SAFETY: the caller vouches for the queue. A context on another device or `cl_context` refuses it.
    let cx = unsafe {
        let related = entries.iter().find_map(|entry| entry.cx.with_raw_queue(queue).ok());
        related.map_or_else(|| Context::from_raw_queue(queue, &ContextOptions::default()), Ok)?
    };
    entries.insert(0, Entry { queue: queue.addr(), cx: cx.clone(), keeper: None });
    drop(entries);
    forget_the_oldest();
    Ok(cx)
}

/// Has `cx` serve its own queue until [`release`] names the same keeper.
pub fn keep(cx: &Context, keeper: usize) {
    if let Some(queue) = cx.queue().raw() {
        lock(&ENTRIES).insert(0, Entry { queue: queue.addr(), cx: cx.clone(), keeper: Some(keeper) });
    }
}

/// Drops the entry of one keeper, or all that have none.
pub fn release(keeper: Option<usize>) {
    forget(|entry| entry.keeper == keeper);
}

fn forget_the_oldest() {
    let (mut queues, mut contexts) = (0, Vec::new());
    forget(|entry| {
        if entry.keeper.is_some() {
            return false;
        }
        let (device, context) = (entry.cx.device().map(Device::raw), entry.cx.raw());
        if !contexts.contains(&(device, context)) {
            if contexts.iter().filter(|(other, _)| *other == device).count() == MOST_CONTEXTS_PER_DEVICE {
                return true;
            }
            contexts.push((device, context));
        }
        queues += 1;
        queues > MOST_QUEUES
    });
}

fn forget(mut is_unwanted: impl FnMut(&Entry) -> bool) {
    let unwanted: Vec<_> = lock(&ENTRIES).extract_if(.., |entry| is_unwanted(entry)).collect();
    // Outside the lock, as a context waits for its queues when it closes.
    drop(unwanted);
}
