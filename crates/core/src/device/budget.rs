//! Counting device memory, and keeping it under a cap.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

pub(crate) struct Budget {
    /// The cap, or else the device's memory.
    pub limit: u64,
    pub is_capped: bool,
    held: AtomicU64,
    peak: AtomicU64,
}

/// Bytes that count as held until this is dropped.
pub(super) struct Charge(Arc<Budget>, u64);

impl Budget {
    pub fn new(memory: u64, cap: Option<u64>) -> Arc<Self> {
        let limit = cap.unwrap_or(memory).min(memory);
        Arc::new(Self { limit, is_capped: cap.is_some(), held: 0.into(), peak: 0.into() })
    }

    /// `None` if that would pass the limit.
    pub(super) fn charge(self: &Arc<Self>, bytes: usize) -> Option<Charge> {
        let within_limit = |held: u64| held.checked_add(bytes as u64).filter(|&sum| sum <= self.limit);
        self.held.fetch_update(Relaxed, Relaxed, within_limit).ok()?;
        Some(Charge(self.clone(), bytes as u64))
    }

    pub fn held(&self) -> u64 {
        self.held.load(Relaxed)
    }

    pub fn peak(&self) -> u64 {
        self.peak.load(Relaxed)
    }

    /// What plans leave to transfers, small buffers and the driver: the one margin.
    pub fn headroom(&self) -> u64 {
        ((self.limit / 8).min(2 << 30) + (256 << 10)).min(self.limit / 2)
    }

    /// A share of the limit for buffers whose size is a matter of speed only: a power of two, and at least a page.
    pub fn share(&self, divisor: u64) -> usize {
        1 << (self.limit / divisor).clamp(4096, 1 << 30).ilog2()
    }
}

impl Charge {
    /// Notes that the driver has granted the memory.
    pub fn granted(self) -> Self {
        self.0.peak.fetch_max(self.0.held(), Relaxed);
        self
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        self.0.held.fetch_sub(self.1, Relaxed);
    }
}
