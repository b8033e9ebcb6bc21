//! Running work without the GIL, so that Ctrl-C can stop it.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use pyo3::prelude::*;
use tephrite::Options;
use tephrite_core::threads;

use crate::context::Context;
use crate::failure::Failure;
use crate::notices;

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

    pub fn options<For>(&self) -> Options<For> {
        Options::default().cancel_when(self.has_come())
    }

    /// The context in which every call heeds it.
    pub fn watching(&self, cx: &Context) -> tephrite::Context {
        cx.0.with(&self.options())
    }
}

/// Runs `work` on so many entries. Python handles signals only on its main thread, so the caller's stays to do that.
pub fn run<R: Send, E: Failure>(
    py: Python,
    entries: usize,
    work: impl FnOnce(&Interrupt) -> Result<R, E> + Send,
) -> PyResult<R> {
    let (interrupt, work) = (&Interrupt::default(), Mutex::new(Some(work)));
    let work = || work.lock().ok().and_then(|mut work| work.take()).expect("it runs once")(interrupt);
    let (outcome, exception) = py.detach(|| {
        std::thread::scope(|scope| {
            let (at_work, end) = channel::<()>();
            let watched = move || {
                let _until_the_end = at_work;
                work()
            };
            let Some(Ok(worker)) = (entries >= LEAST_WATCHED_ENTRIES).then(|| threads::spawn(scope, watched))
            else {
                return (work(), None);
            };
            let mut exception = None;
            while exception.is_none() && end.recv_timeout(BETWEEN_LOOKS) == Err(RecvTimeoutError::Timeout) {
                exception = Python::try_attach(|py| py.check_signals().err()).flatten();
            }
            interrupt.0.store(true, Ordering::Relaxed);
            (worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), exception)
        })
    });
    exception.map_or(Ok(()), Err)?;
    notices::show(py)?;
    outcome.map_err(E::raised)
}
