//! Where one rank's time went.

use std::fmt;
use std::time::{Duration, Instant};

/// The wall-clock times of one call. The device works in the background, so its time shows where a rank waits for it.
#[derive(Clone, Debug)]
pub struct Timing {
    last_lap: Instant,
    phases: Vec<(&'static str, Duration)>,
    /// Within the message layer, which includes waiting for other ranks.
    pub(crate) in_messages: Duration,
    /// Waiting for the device to deliver a message, or to take one.
    pub(crate) awaiting_device: Duration,
    pub(crate) received_bytes: usize,
}

impl Timing {
    pub(crate) fn start() -> Self {
        let (in_messages, awaiting_device) = Default::default();
        Self { last_lap: Instant::now(), phases: Vec::new(), in_messages, awaiting_device, received_bytes: 0 }
    }

    /// Counts the time since the last lap towards a phase.
    pub(crate) fn lap(&mut self, phase: &'static str) {
        let spent = std::mem::replace(&mut self.last_lap, Instant::now()).elapsed();
        match self.phases.iter_mut().find(|(name, _)| *name == phase) {
            Some((_, total)) => *total += spent,
            None => self.phases.push((phase, spent)),
        }
    }
}

impl fmt::Display for Timing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.3} s:", self.phases.iter().map(|(_, spent)| spent.as_secs_f64()).sum::<f64>())?;
        self.phases.iter().try_for_each(|(name, spent)| write!(f, " {name} {:.3}", spent.as_secs_f64()))?;
        write!(
            f,
            "; of that, in messages {:.3} and awaiting the device {:.3}; received {:.1} MB",
            self.in_messages.as_secs_f64(),
            self.awaiting_device.as_secs_f64(),
            self.received_bytes as f64 / 1e6
        )
    }
}
