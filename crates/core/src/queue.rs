//! The stream in which device work runs.

use std::fmt;
use std::sync::Arc;

use crate::device::{ForeignQueue, Gpu};
use crate::settings::Settings;
use crate::trace::Trace;
use crate::{Context, Element, Event, Result, notice};

/// Device commands that run in order, while the host goes on.
///
/// Different queues overlap, but a command always waits for earlier ones, in any queue, that write what it uses
/// or use what it writes. Without a device, calls do their work before they return.
pub struct Queue {
    lane: Option<Arc<Lane>>,
    pub(crate) trace: Option<Arc<Trace>>,
    settings: Settings,
}

/// One of a device's OpenCL queues, on loan.
struct Lane(Arc<Gpu>, usize);

impl Queue {
    /// Another queue on the context's device.
    pub fn new(cx: &Context) -> Result<Self> {
        cx.queue().sibling()
    }

    pub(crate) fn on_host(trace: Option<Arc<Trace>>) -> Self {
        Self { lane: None, trace, settings: Settings::default() }
    }

    pub(crate) fn on_device(gpu: Arc<Gpu>, trace: Option<Arc<Trace>>) -> Result<Self> {
        let lane = gpu.take_lane()?;
        Ok(Self { lane: Some(Arc::new(Lane(gpu, lane))), ..Self::on_host(trace) })
    }

    pub(crate) fn adopting(gpu: Arc<Gpu>, queue: ForeignQueue) -> Self {
        let lane = gpu.adopt_lane(queue);
        Self { lane: Some(Arc::new(Lane(gpu, lane))), ..Self::on_host(None) }
    }

    /// The same queue, with these settings.
    pub(crate) fn carrying(&self, settings: Settings) -> Self {
        Self { lane: self.lane.clone(), trace: self.trace.clone(), settings }
    }

    /// Hands the queued commands to the device. Call it before long CPU work that they should overlap.
    pub fn flush(&self) -> Result<()> {
        self.lane().map_or(Ok(()), |(gpu, lane)| gpu.flush(lane))
    }

    /// Blocks until the queued commands have run.
    pub fn finish(&self) -> Result<()> {
        self.lane().map_or(Ok(()), |(gpu, lane)| gpu.finish(lane))
    }

    /// Marks the point after the commands so far.
    ///
    /// Another queue that needs their results then waits only to here, and not for commands that follow.
    pub fn record(&self) -> Result<Event> {
        self.lane().map_or(Ok(Event(None)), |(gpu, lane)| gpu.mark(lane, &[], None))
    }

    /// Holds later commands back until `event`, which must be of the same context.
    pub fn wait_for(&self, event: &Event) -> Result<()> {
        self.lane().map_or_else(|| event.wait(), |(gpu, lane)| gpu.mark(lane, &[], Some(event)).map(drop))
    }

    pub(crate) fn lane(&self) -> Option<(&Arc<Gpu>, usize)> {
        self.lane.as_ref().filter(|_| !crate::fork::has_lost_opencl()).map(|lane| (&lane.0, lane.1))
    }
}

/// What routines need of a queue.
#[easy_ext::ext(QueueInternals)]
impl Queue
where
    Self: Sized,
{
    /// Another queue on this one's device.
    pub fn sibling(&self) -> Result<Self> {
        let queue = match self.lane() {
            Some((gpu, _)) => Self::on_device(gpu.clone(), self.trace.clone())?,
            None => Self::on_host(self.trace.clone()),
        };
        Ok(Self { settings: self.settings.clone(), ..queue })
    }

    /// What is in force for the calls that are made in it.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The same queue with other settings.
    pub fn adjusted(&self, change: impl FnOnce(&mut Settings)) -> Self {
        let mut settings = self.settings.clone();
        change(&mut settings);
        self.carrying(settings)
    }

    /// The device memory that a call may plan with. The rest is for transfers, small buffers and the driver.
    pub fn room(&self) -> u64 {
        self.lane().map_or(0, |(gpu, _)| gpu.available_bytes().saturating_sub(gpu.budget.headroom()))
    }

    /// The device, if there is one that works on `T`.
    pub fn gpu_for<T: Element>(&self) -> Option<&Arc<Gpu>> {
        let (gpu, _) = self.lane()?;
        if T::NEEDS_FP64 && !gpu.device().has_fp64() {
            notice!("{} has no FP64: double precision runs on the CPU", gpu.device().name());
            return None;
        }
        Some(gpu)
    }
}

impl Drop for Lane {
    fn drop(&mut self) {
        if !crate::fork::has_lost_opencl() {
            self.0.return_lane(self.1);
        }
    }
}

impl fmt::Debug for Queue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Queue").field(&self.lane().map_or("host", |(gpu, _)| gpu.device().name())).finish()
    }
}
