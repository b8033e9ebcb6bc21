//! Running work without the GIL, so that Ctrl-C can stop it.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use pyo3::prelude::*;
use tephrite::Options;

use crate::context::Context;
use crate::failure::Failure;
use crate::notices;

/// Work on fewer entries ends in a fraction of a second, and does not repay a thread.
const LEAST_WATCHED_ENTRIES: usize = 1 << 17;
pub const BETWEEN_LOOKS: Duration = Duration::from_millis(20);

/// Whether a signal handler has raised an exception, if anybody looks.
pub struct Interrupt(Option<Arc<AtomicBool>>);

impl Interrupt {
    pub fn has_come(&self) -> impl Fn() -> bool + Send + Sync + use<> {
        let flag = self.0.clone();
        move || flag.as_ref().is_some_and(|flag| flag.load(Ordering::Relaxed))
    }

    pub fn options<For>(&self) -> Options<For> {
        Options::default().cancel_when(self.has_come())
    }

    /// The context in which every call heeds it.
    pub fn watching(&self, cx: &Context) -> tephrite::Context {
        if self.0.is_some() { cx.0.with(&self.options()) } else { cx.0.clone() }
    }
}

/// Runs `work` on so many entries. Python handles signals only on its main thread, so the caller's stays to do that.
pub fn run<R: Send, E: Failure>(
    py: Python,
    entries: usize,
    work: impl FnOnce(&Interrupt) -> Result<R, E> + Send,
) -> PyResult<R> {
    let (mut work, mut outcome) = (Some(work), None);
    let mut once = |interrupt: &Interrupt| outcome = work.take().map(|work| work(interrupt));
    match entries < LEAST_WATCHED_ENTRIES {
        true => py.detach(|| once(&Interrupt(None))),
        false => watch(py, &mut once)?,
    }
    notices::show(py)?;
    outcome.expect("the work has run").map_err(E::raised)
}

fn watch(py: Python, work: &mut (dyn FnMut(&Interrupt) + Send)) -> PyResult<()> {
    let (flag, work) = (Arc::new(AtomicBool::new(false)), Mutex::new(work));
    let work = || work.lock().expect("it runs once")(&Interrupt(Some(flag.clone())));
    let mut exception = None;
    let mut look = || {
        if exception.is_none() {
            exception = Python::try_attach(|py| py.check_signals().err()).flatten();
            flag.store(exception.is_some(), Ordering::Relaxed);
        }
    };
    py.detach(|| tephrite_host::run_aside(&work, BETWEEN_LOOKS, &mut look));
    exception.map_or(Ok(()), Err)
}
