//! Orders commands across queues by the memory that they use.
//!
//! Events cost microseconds, so a kernel gets none. A queue that has to wait takes the first event that follows
//! the command, and a marker is placed only if there is none.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use opencl3::command_queue as cl;
use opencl3::types::{cl_command_queue, cl_event};

use super::adoption::ForeignQueue;
use super::allocation::Allocation;
use super::gpu::HOUSEKEEPING;
use super::handles::{During, RawEvent, RawQueue, wait_list};
use super::hazards::{Access, Command, Log, Region};
use super::{Event, Gpu, lock};
use crate::Result;

/// How many events a queue keeps. A command older than all of them is waited for through the oldest.
const KEPT_EVENTS: usize = 128;

/// One OpenCL queue.
struct Lane {
    raw: Arc<RawQueue>,
    is_adopted: bool,
    /// Whether a caller has its handle, and so may have it wait for anything.
    is_exposed: bool,
    is_out_of_order: bool,
    submitted: u64,
    finished: u64,
    events: VecDeque<(u64, Arc<RawEvent>)>,
    /// For each lane, the last of its commands that this one has waited for.
    awaited: Vec<u64>,
}

impl Lane {
    fn new(raw: Arc<RawQueue>) -> Self {
        let (is_adopted, is_exposed, is_out_of_order, events, awaited) = Default::default();
        Self { raw, is_adopted, is_exposed, is_out_of_order, submitted: 0, finished: 0, events, awaited }
    }

    /// The queue, ready for a command that must follow all earlier ones.
    fn in_order(&self) -> Result<cl_command_queue> {
        if self.is_out_of_order {
            // SAFETY: the queue is alive.
            let barrier = unsafe { cl::enqueue_barrier_with_wait_list(self.raw.0, 0, std::ptr::null()) };
            RawEvent(barrier.during("ordering a queue")?);
        }
        Ok(self.raw.0)
    }
}

#[derive(Default)]
pub(super) struct Schedule {
    lanes: Vec<Lane>,
    idle: VecDeque<usize>,
    /// Lanes whose adopted queue has been given back.
    vacant: Vec<usize>,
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
        let event = unsafe { cl::enqueue_marker_with_wait_list(self.lanes[lane].in_order()?, count, list) };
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
        schedule.lanes.push(Lane::new(Arc::new(RawQueue(raw.during("creating a queue")?))));
        Ok(schedule.lanes.len() - 1)
    }

    pub(crate) fn adopt_lane(&self, queue: ForeignQueue) -> usize {
        let (mut schedule, raw) = (self.schedule(), Arc::new(queue.raw));
        let lane = schedule.vacant.pop().unwrap_or_else(|| {
            schedule.lanes.push(Lane::new(raw.clone()));
            schedule.lanes.len() - 1
        });
        let state = &mut schedule.lanes[lane];
        (state.raw, state.is_out_of_order) = (raw, queue.is_out_of_order);
        (state.is_adopted, state.is_exposed) = (true, true);
        lane
    }

    pub(crate) fn raw_queue(&self, lane: usize) -> cl_command_queue {
        let state = &mut self.schedule().lanes[lane];
        state.is_exposed = true;
        state.raw.0
    }

    /// Has other lanes that use a caller's buffer wait for all that is in `lane` now, the caller's commands included.
    pub(super) fn claim(&self, lane: usize, allocation: &Allocation) {
        let command = self.schedule().note(lane, None);
        allocation.log().record(command, allocation.whole(), |_| true);
    }

    /// Has all that enters `lane` from now on wait for other lanes' work on a caller's buffer.
    pub(super) fn hand_back(&self, lane: usize, allocation: &Allocation) -> Result<()> {
        let uses = [(allocation, allocation.whole())];
        let is_settled = self.schedule().conflicts(&uses).iter().all(|command| command.lane == lane);
        if is_settled { Ok(()) } else { self.mark(lane, &uses, None).map(drop) }
    }

    /// Whether `lane` would have to wait for another lane that a caller may be holding up.
    pub(super) fn is_at_callers_mercy(&self, lane: usize, log: &Mutex<Log>, access: Access) -> bool {
        let lanes = &self.schedule().lanes;
        lock(log).conflicts(access).any(|Command { lane: other, number }| {
            other != lane && lanes[other].is_exposed && number > lanes[other].finished
        })
    }

    pub(crate) fn return_lane(&self, lane: usize) {
        if self.schedule().lanes[lane].is_adopted {
            let _ = self.finish(lane);
            let mut schedule = self.schedule();
            let (stand_in, submitted) =
                (schedule.lanes[HOUSEKEEPING].raw.clone(), schedule.lanes[lane].submitted);
            schedule.lanes[lane] = Lane { submitted, finished: submitted, ..Lane::new(stand_in) };
            return schedule.vacant.push(lane);
        }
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
        let event =
            enqueue(schedule.lanes[lane].in_order()?, &raw_waits)?.map(|event| Arc::new(RawEvent(event)));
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
            let whole = !self.profile().limits.queues_share_buffers && !allocation.is_pinned();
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
            (state.raw.clone(), state.submitted)
        };
        cl::finish(raw.0).during("a queued command")?;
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
