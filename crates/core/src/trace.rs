//! A timeline of CPU panels, transfers and kernels, in the trace format of Chrome and Perfetto.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::time::Instant;

use serde_json::{Value, json};

use crate::device::lock;
use crate::{Event, Queue, Result};

enum Timing {
    Cpu { end: Instant },
    Command { lane: usize, event: Event },
}

pub(crate) struct Trace {
    origin: Instant,
    /// A name, when the work began or was queued, and how it went on.
    spans: Mutex<Vec<(String, Instant, Timing)>>,
}

impl Trace {
    pub fn new() -> Self {
        Self { origin: Instant::now(), spans: Mutex::default() }
    }

    pub fn add_cpu_work(&self, name: &str, start: Instant) {
        lock(&self.spans).push((name.to_owned(), start, Timing::Cpu { end: Instant::now() }));
    }

    pub fn add_command(&self, name: &str, lane: usize, queued_at: Instant, event: Event) {
        lock(&self.spans).push((name.to_owned(), queued_at, Timing::Command { lane, event }));
    }

    /// Empties the timeline into a JSON document. Row 0 is the CPU, and each queue has a row after it.
    pub fn take(&self) -> Result<String> {
        let micros = |instant: Instant| (instant - self.origin).as_secs_f64() * 1e6;
        let mut spans = Vec::new();
        // A command is stamped as queued soon after `start`, never before: the largest gap is the truest offset.
        let (mut device_origin, mut clock_offset) = (None, f64::MIN);
        for (name, start, timing) in std::mem::take(&mut *lock(&self.spans)) {
            spans.push(match timing {
                Timing::Cpu { end } => (name, 0, micros(start), micros(end)),
                Timing::Command { lane, event } => {
                    let stamps = event.nanoseconds()?;
                    let origin = *device_origin.get_or_insert(stamps[0]);
                    let [queued, began, ended] =
                        stamps.map(|stamp| stamp.wrapping_sub(origin) as i64 as f64 / 1e3);
                    clock_offset = clock_offset.max(micros(start) - queued);
                    (name, lane + 1, began, ended)
                }
            });
        }
        let rows: BTreeSet<usize> = spans.iter().map(|span| span.1).collect();
        let titles = rows.into_iter().map(|row| {
            let title = if row == 0 { "CPU".to_owned() } else { format!("queue {}", row - 1) };
            json!({"name": "thread_name", "ph": "M", "pid": 1, "tid": row, "args": {"name": title}})
        });
        let slices = spans.into_iter().map(|(name, row, began, ended)| {
            let (category, shift) = match (row, name.as_str()) {
                (0, _) => ("cpu", 0.0),
                (_, "upload" | "download") => ("transfer", clock_offset),
                _ => ("kernel", clock_offset),
            };
            json!({"name": name, "cat": category, "ph": "X", "pid": 1, "tid": row, "ts": began + shift, "dur": ended - began})
        });
        let events: Vec<Value> = titles.chain(slices).collect();
        Ok(json!({"traceEvents": events, "otherData": {"format": "tephrite-trace", "version": 1}})
            .to_string())
    }
}

/// Putting CPU work on the timeline.
#[easy_ext::ext(Tracing)]
impl Queue {
    /// Runs CPU work, showing it on the timeline if there is one.
    pub fn traced<R>(&self, name: &str, work: impl FnOnce() -> R) -> R {
        let start = Instant::now();
        let result = work();
        if let Some(trace) = &self.trace {
            trace.add_cpu_work(name, start);
        }
        result
    }
}
