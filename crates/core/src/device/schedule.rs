//! Orders commands across queues by the memory that they use.
//!
//! Events cost microseconds, so a kernel gets none. A queue that has to wait takes the first event that follows
//! the command, and a marker is placed only if there is none.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Instant;

use opencl3::command_queue as cl;
use opencl3::types::{cl_command_queue, cl_event};

use super::allocation::Allocation;
use super::handles::{During, RawEvent, RawQueue, wait_list};
use super::hazards::{Access, Command, Region};
use super::{Event, Gpu};
use crate::Result;

/// How many events a queue keeps. A command older than all of them is waited for through the oldest.
const KEPT_EVENTS: usize = 128;

/// One OpenCL queue.
struct Lane {
    raw: RawQueue,
    submitted: u64,
    finished: u64,
    events: VecDeque<(u64, Arc<RawEvent>)>,
    /// For each lane, the last of its commands that this one has waited for.
    awaited: Vec<u64>,
}

#[derive(Default)]
pub(super) struct Schedule {
    lanes: Vec<Lane>,
    idle: VecDeque<usize>,
}

/// What a command touches, and how it is ordered.
pub(crate) struct Submission<'a> {
    pub label: &'a str,
    pub uses: &'a [(&'a Allocation, Access)],
    /// Wait for this alone, in place of the earlier users of the memory.
    pub only_after: Option<&'a Event>,
}

impl Schedule {
    fn note(&mut self, lane: usize, event: Option<Arc<RawEvent>>) -> Command {
        let state = &mut self.lanes[lane];
        state.submitted += 1;
        state.events.extend(event.map(|event| (state.submitted, event)));
        if state.events.len() > KEPT_EVENTS {
            state.events.pop_front();
        }
        Command { lane, number: state.submitted }
    }

    fn mark(&mut self, lane: usize, waits: &[cl_event]) -> Result<Arc<RawEvent>> {
        let (count, list) = wait_list(waits);
        // SAFETY: the queue and the events are alive.
        let event = unsafe { cl::enqueue_marker_with_wait_list(self.lanes[lane].raw.0, count, list) };
        let event = Arc::new(RawEvent(event.during("recording an event")?));
        self.note(lane, Some(event.clone()));
        Ok(event)
    }

    /// An event that implies the end of `command`, flushed so that others can wait for it.
    fn event_after(&mut self, command: Command) -> Result<(u64, Arc<RawEvent>)> {
        let kept =
            self.lanes[command.lane].events.iter().find(|(number, _)| *number >= command.number).cloned();
        let found = match kept {
            Some(found) => found,
            None => (self.lanes[command.lane].submitted + 1, self.mark(command.lane, &[])?),
        };
        cl::flush(self.lanes[command.lane].raw.0).during("flushing a queue")?;
        Ok(found)
    }

    /// Each lane's last unfinished command that conflicts with one of `uses`.
    fn conflicts(&self, uses: &[(&Allocation, Access)]) -> Vec<Command> {
        let mut last: Vec<Command> = Vec::new();
        for (allocation, access) in uses {
            let mut log = allocation.log();
            log.forget(|command| command.number <= self.lanes[command.lane].finished);
            for command in log.conflicts(*access) {
                match last.iter_mut().find(|known| known.lane == command.lane) {
                    Some(known) => known.number = known.number.max(command.number),
                    None => last.push(command),
                }
            }
        }
        last
    }

    fn precedes(&self, command: Command, lane: usize) -> bool {
        command.lane == lane
            || self.lanes[lane].awaited.get(command.lane).is_some_and(|last| command.number <= *last)
    }

    /// The events that `lane` must wait for before `uses`, each with the command that it follows.
    fn prerequisites(
        &mut self,
        lane: usize,
        uses: &[(&Allocation, Access)],
    ) -> Result<Vec<(Command, Arc<RawEvent>)>> {
        let mut needed = self.conflicts(uses);
        needed.retain(|command| !self.precedes(*command, lane));
        let with_event =
            |command| self.event_after(command).map(|(number, event)| (Command { number, ..command }, event));
        needed.into_iter().map(with_event).collect()
    }

    fn note_awaited(&mut self, lane: usize, waits: &[(Command, Arc<RawEvent>)]) {
        let lanes = self.lanes.len();
        let awaited = &mut self.lanes[lane].awaited;
        awaited.resize(lanes, 0);
        waits.iter().for_each(|(command, _)| awaited[command.lane] = command.number);
    }
}

impl Gpu {
    /// A queue for one user. Queues are reused, because drivers are slow to make them.
    pub(crate) fn take_lane(&self) -> Result<usize> {
        let mut schedule = self.schedule();
        if let Some(lane) = schedule.idle.pop_front() {
            return Ok(lane);
        }
        let properties = if self.trace.is_some() { cl::CL_QUEUE_PROFILING_ENABLE } else { 0 };
        // SAFETY: the context is alive, and was made for this device.
        let raw = unsafe { cl::create_command_queue(self.raw.0, self.device().id(), properties) };
        let raw = RawQueue(raw.during("creating a queue")?);
        schedule.lanes.push(Lane {
            raw,
            submitted: 0,
            finished: 0,
            events: VecDeque::new(),
            awaited: Vec::new(),
        });
        Ok(schedule.lanes.len() - 1)
    }

    pub(crate) fn return_lane(&self, lane: usize) {
        let mut schedule = self.schedule();
        let _ = cl::flush(schedule.lanes[lane].raw.0);
        schedule.idle.push_back(lane);
    }

    /// Enqueues a command after all that conflict with it. `enqueue` gets the queue and the events to wait for,
    /// and returns the command's event if it made one, as it must when tracing.
    pub(crate) fn submit(
        &self,
        lane: usize,
        submission: Submission<'_>,
        enqueue: impl FnOnce(cl_command_queue, &[cl_event]) -> Result<Option<cl_event>>,
    ) -> Result<()> {
        let uses = self.as_tracked(submission.uses);
        let mut schedule = self.schedule();
        let waits =
            if submission.only_after.is_some() { Vec::new() } else { schedule.prerequisites(lane, &uses)? };
        let given = submission.only_after.and_then(|event| event.0.as_ref());
        let raw_waits: Vec<_> =
            waits.iter().map(|(_, event)| event).chain(given).map(|event| event.0).collect();
        let queued_at = Instant::now();
        let event = enqueue(schedule.lanes[lane].raw.0, &raw_waits)?.map(|event| Arc::new(RawEvent(event)));
        if let (Some(trace), Some(event)) = (&self.trace, &event) {
            trace.add_command(submission.label, lane, queued_at, Event(Some(event.clone())));
        }
        schedule.note_awaited(lane, &waits);
        let command = schedule.note(lane, event);
        for (allocation, access) in uses {
            allocation.log().record(command, access, |earlier| schedule.precedes(earlier, lane));
        }
        Ok(())
    }

    /// An event that follows the work in `lane` so far, `after`, and whatever conflicts with `uses`.
    pub(crate) fn mark(
        &self,
        lane: usize,
        uses: &[(&Allocation, Access)],
        after: Option<&Event>,
    ) -> Result<Event> {
        let mut schedule = self.schedule();
        let waits = schedule.prerequisites(lane, &self.as_tracked(uses))?;
        let given = after.and_then(|event| event.0.as_ref());
        let raw_waits: Vec<_> =
            waits.iter().map(|(_, event)| event).chain(given).map(|event| event.0).collect();
        let event = schedule.mark(lane, &raw_waits)?;
        schedule.note_awaited(lane, &waits);
        cl::flush(schedule.lanes[lane].raw.0).during("flushing a queue")?;
        Ok(Event(Some(event)))
    }

    /// OpenCL lets two queues use one buffer at once only for reading; NVIDIA's driver allows any disjoint use.
    fn as_tracked<'a>(&self, uses: &[(&'a Allocation, Access)]) -> Vec<(&'a Allocation, Access)> {
        let widen = |&(allocation, access): &(&'a Allocation, Access)| {
            let whole = !self.overlaps_queues_within_buffers() && !allocation.is_pinned();
            (
                allocation,
                if whole {
                    Access { region: Region::bytes(0..allocation.bytes()), ..access }
                } else {
                    access
                },
            )
        };
        uses.iter().map(widen).collect()
    }

    /// Blocks until the host may make `access`.
    pub(crate) fn await_access(&self, allocation: &Allocation, access: Access) -> Result<()> {
        crate::fork::ensure_opencl()?;
        let pending: Vec<_> = {
            let mut schedule = self.schedule();
            let conflicts = schedule.conflicts(&[(allocation, access)]);
            conflicts.into_iter().map(|c| Ok((c.lane, schedule.event_after(c)?))).collect::<Result<_>>()?
        };
        for (lane, (number, event)) in pending {
            Event(Some(event)).wait()?;
            self.note_finished(Command { lane, number });
        }
        Ok(())
    }

    pub(crate) fn flush(&self, lane: usize) -> Result<()> {
        cl::flush(self.schedule().lanes[lane].raw.0).during("flushing a queue")
    }

    pub(crate) fn finish(&self, lane: usize) -> Result<()> {
        let (raw, number) = {
            let state = &self.schedule().lanes[lane];
            (state.raw.0, state.submitted)
        };
        cl::finish(raw).during("a queued command")?;
        self.note_finished(Command { lane, number });
        Ok(())
    }

    /// Blocks until every queue is empty.
    pub(crate) fn finish_all(&self) -> Result<()> {
        let lanes = self.schedule().lanes.len();
        (0..lanes).try_for_each(|lane| self.finish(lane))
    }

    fn note_finished(&self, command: Command) {
        let state = &mut self.schedule().lanes[command.lane];
        state.finished = state.finished.max(command.number);
        state.events.retain(|(number, _)| *number > command.number);
    }
}
