//! Counting how much of the device's products is emulated.

use std::sync::Mutex;

use crate::device::lock;
use crate::internal::*;
use crate::{DeviceMatrix, MatMut, Queue, Result};

/// Real multiplications, from [`start`](Self::start) on.
#[derive(Default)]
pub struct Tally(Mutex<Option<Counts>>);

struct Counts {
    all: f64,
    /// The lower and the upper word of those in the tiles that the guard has passed. Only the device knows these.
    emulated: Option<DeviceMatrix<u32>>,
}

impl Tally {
    /// Counts from zero.
    pub fn start(&self) {
        *lock(&self.0) = Some(Counts { all: 0.0, emulated: None });
    }

    /// Counts a product, whichever way it is to take.
    pub fn add(&self, multiplications: f64) {
        lock(&self.0).iter_mut().for_each(|counts| counts.all += multiplications);
    }

    /// Lends the words of a queue's tally, if it has one that is counting, to a launch of the guard.
    pub fn lend(queue: &Queue, launch: impl FnOnce(Option<MatMut<u32>>) -> Result<()>) -> Result<()> {
        let mut counts = queue.settings().tally.as_ref().map(|tally| lock(&tally.0));
        let Some(Counts { emulated, .. }) = counts.as_mut().and_then(|counts| counts.as_mut()) else {
            return launch(None);
        };
        let words = emulated.take().map_or_else(|| DeviceMatrix::cleared(queue, 2, 1), Ok)?;
        launch(Some(emulated.insert(words).view_mut()))
    }

    /// Stops counting, and gives the share that was emulated.
    pub fn stop(&self, queue: &Queue) -> Result<f64> {
        let Some(Counts { all, emulated: Some(emulated) }) = lock(&self.0).take() else { return Ok(0.0) };
        let words = emulated.to_host(queue)?.into_vec();
        Ok(((f64::from(words[0]) + f64::from(words[1]) * 2f64.powi(32)) / all.max(1.0)).min(1.0))
    }
}
