//! Running work without the GIL, so that Ctrl-C can stop it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use pyo3::prelude::*;
use tephrite::{CholeskyOptions, Error, LuOptions, QrOptions};

use crate::failure::Failure;

/// Work on fewer entries ends in milliseconds, and does not repay a thread.
const LEAST_WATCHED_ENTRIES: usize = 1 << 16;
const BETWEEN_LOOKS: Duration = Duration::from_millis(20);

/// Whether a signal handler has raised an exception.
#[derive(Clone, Default)]
pub struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    pub fn has_come(&self) -> impl Fn() -> bool + Send + Sync + use<> {
        let flag = self.0.clone();
        move || flag.load(Ordering::Relaxed)
    }

    pub fn check(&self) -> tephrite::Result<()> {
        if self.0.load(Ordering::Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }

    pub fn lu(&self) -> LuOptions {
        LuOptions::default().cancel_when(self.has_come())
    }

    pub fn cholesky(&self) -> CholeskyOptions {
        CholeskyOptions::default().cancel_when(self.has_come())
    }

    pub fn qr(&self) -> QrOptions {
        QrOptions::default().cancel_when(self.has_come())
    }
}

/// Runs `work` on so many entries. Python handles signals only on its main thread, so the caller's stays to do that.
pub fn run<R: Send, E: Failure>(
    py: Python,
    entries: usize,
    work: impl FnOnce(&Interrupt) -> Result<R, E> + Send,
) -> PyResult<R> {
    let interrupt = &Interrupt::default();
    if entries < LEAST_WATCHED_ENTRIES {
        return py.detach(|| work(interrupt)).map_err(E::raised);
    }
    let (outcome, exception) = py.detach(|| {
        std::thread::scope(|scope| {
            let (at_work, end) = channel::<()>();
            let worker = scope.spawn(move || {
                let _until_the_end = at_work;
                work(interrupt)
            });
            let mut exception = None;
            while exception.is_none() && end.recv_timeout(BETWEEN_LOOKS) == Err(RecvTimeoutError::Timeout) {
                exception = Python::try_attach(|py| py.check_signals().err()).flatten();
            }
            interrupt.0.store(true, Ordering::Relaxed);
            (worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), exception)
        })
    });
    exception.map_or_else(|| outcome.map_err(E::raised), Err)
}
