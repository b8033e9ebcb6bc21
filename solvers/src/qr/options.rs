//! What callers may choose about QR.

use std::sync::Arc;

use tephrite_core::{Error, Result};

use crate::options::{Callback, Settings};

/// Options for QR and least squares. The defaults suit most uses.
#[derive(Clone, Debug, Default)]
pub struct QrOptions {
    pub(super) settings: Settings,
    pub(super) rank_tolerance: Option<f64>,
}

impl QrOptions {
    /// Forces the block width, and the use of the context's device at every size. This overrides
    /// `TEPHRITE_BLOCK_SIZE`.
    #[must_use]
    pub fn block_size(mut self, width: usize) -> Self {
        self.settings.block_size = Some(width);
        self
    }

    /// Solves refuse a matrix whose smallest singular value is no more than this, once each column (each row, if it is
    /// wide) is scaled to length 1. Zero refuses only an exact zero on the diagonal of `R`, as LAPACK's `gels` does.
    ///
    /// The default is the size of rounding errors: `4 sqrt(16 + |rows - cols|)` times the unit roundoff.
    #[must_use]
    pub fn rank_tolerance(self, tolerance: f64) -> Self {
        Self { rank_tolerance: Some(tolerance), ..self }
    }

    /// Has `report` called now and then with the fraction of the arithmetic that is done, rising to 1.
    #[must_use]
    pub fn progress(mut self, report: impl Fn(f64) + Send + Sync + 'static) -> Self {
        self.settings.progress = Some(Callback(Arc::new(report)));
        self
    }

    /// Has `should_stop` asked after each block. Once it says so, the call lets the device finish the few blocks that
    /// are queued, and returns [`Error::Cancelled`].
    #[must_use]
    pub fn cancel_when(mut self, should_stop: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        self.settings.cancel_when = Some(Callback(Arc::new(should_stop)));
        self
    }

    /// The same for half of the work, which begins at this fraction.
    pub(super) fn for_half(&self, start: f64) -> Self {
        match self.settings.progress.clone() {
            Some(Callback(report)) => self.clone().progress(move |done| report(start + done / 2.0)),
            None => self.clone(),
        }
    }

    pub(super) fn ensure_valid(&self) -> Result<()> {
        match self.rank_tolerance {
            Some(tolerance) if !(0.0..1.0).contains(&tolerance) => Err(Error::InvalidArgument(format!(
                "the rank tolerance {tolerance} is not from 0 to below 1"
            ))),
            _ => self.settings.forced_width().map(drop),
        }
    }
}
