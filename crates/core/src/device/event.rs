//! Points in a queue.

use std::sync::Arc;

use opencl3::event::{
    CL_COMPLETE, CL_EVENT_COMMAND_EXECUTION_STATUS, CL_PROFILING_COMMAND_END, CL_PROFILING_COMMAND_QUEUED,
    CL_PROFILING_COMMAND_START, get_event_info, get_event_profiling_info,
};

use super::handles::{During, RawEvent};
use crate::Result;

/// A point in a queue, which the host or another queue can wait for.
#[derive(Clone, Debug)]
pub struct Event(pub(crate) Option<Arc<RawEvent>>);

impl Event {
    /// Blocks until the queue has passed this point.
    pub fn wait(&self) -> Result<()> {
        let Some(event) = &self.0 else { return Ok(()) };
        crate::fork::ensure_opencl()?;
        opencl3::event::wait_for_events(&[event.0]).during("a queued command")
    }

    /// Whether the queue has passed this point, or failed before it. It must have been flushed to get there.
    #[doc(hidden)]
    pub fn is_over(&self) -> Result<bool> {
        let Some(event) = &self.0 else { return Ok(true) };
        crate::fork::ensure_opencl()?;
        let status = get_event_info(event.0, CL_EVENT_COMMAND_EXECUTION_STATUS).during("a queued command")?;
        Ok(status.to_int() <= CL_COMPLETE)
    }

    /// When a traced command was queued, began and ended, by the device's clock.
    pub(crate) fn nanoseconds(&self) -> Result<[u64; 3]> {
        self.wait()?;
        let Some(event) = &self.0 else { return Ok([0; 3]) };
        let stamp =
            |which| get_event_profiling_info(event.0, which).map(u64::from).during("reading the timeline");
        Ok([
            stamp(CL_PROFILING_COMMAND_QUEUED)?,
            stamp(CL_PROFILING_COMMAND_START)?,
            stamp(CL_PROFILING_COMMAND_END)?,
        ])
    }
}
