//! What is told while the work goes on: the log, the notices and the progress.

use std::fmt::Display;
use std::io::{self, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use tephrite_dda::{Event, Forecast, Options};

use super::folder::{Destination, Folder};
use super::log_head::log_head;
use super::printf::Scientific;
use super::request::Request;
use crate::console::Progress;
use crate::failure::Result;

/// Between two lines of progress on one task.
const INTERVAL: Duration = Duration::from_secs(5);

/// Each line is written at once, so that a job that is killed leaves them all.
#[derive(Clone)]
pub struct Log(Arc<Mutex<State>>);

struct State {
    request: Arc<Request>,
    /// Until the work starts, and shows that the folder is needed.
    destination: Option<Destination>,
    /// From then on.
    opened: Option<Result<Folder>>,
    bar: Option<Progress>,
    start: Instant,
    last_progress: Instant,
    task: String,
    wave: Option<usize>,
}

impl Log {
    pub fn new(request: Arc<Request>, destination: Destination, start: Instant) -> Self {
        Self(Arc::new(Mutex::new(State {
            request,
            destination: Some(destination),
            opened: None,
            bar: Some(Progress::new("voxelising")),
            start,
            last_progress: start,
            task: String::new(),
            wave: None,
        })))
    }

    pub fn watch(&self, options: Options) -> Options {
        let (on_progress, on_event) = (self.clone(), self.clone());
        let on_check = self.clone();
        options
            // Work whose results have nowhere to go is not worth doing.
            .cancel_when(move || matches!(on_check.state().opened, Some(Err(_))))
            .progress(move |task, fraction| on_progress.state().advance(task, fraction))
            .on_event(move |event| on_event.state().record(event))
    }

    /// For work that has no events.
    pub fn start_with(&self, forecast: &Forecast) {
        let mut state = self.state();
        state.open(forecast);
        forecast.notes.iter().for_each(|note| state.record(Event::Note(note)));
    }

    /// Wipes the bar, and hands over the folder. An error that ended the work goes into the log.
    pub fn end<T>(self, outcome: tephrite_dda::Result<T>) -> Result<(T, Folder)> {
        let mut state = self.state();
        state.bar = None;
        let outcome = outcome.inspect_err(|error| state.write(format_args!("Error: {error}")));
        let folder = state.opened.take().transpose()?;
        Ok((outcome?, folder.expect("work that ended well has started")))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn record(&mut self, event: Event) {
        match event {
            Event::Started { forecast, .. } => self.open(forecast),
            Event::Iterated { wave, iterations, residual, .. } => {
                if self.wave.replace(wave) != Some(wave) {
                    self.write(format_args!("Incident wave: {}", wave + 1));
                }
                self.write(format_args!("RE_{iterations:03} = {}", Scientific(residual)));
            }
            Event::Note(note) => {
                self.write(format_args!("Note: {note}"));
                self.bar.iter().for_each(|bar| bar.pause(|| tracing::warn!("{note}")));
            }
            _ => {}
        }
    }

    fn open(&mut self, forecast: &Forecast) {
        self.opened =
            self.destination.take().map(|destination| destination.open(&self.request, forecast.lattice));
        self.write(log_head(&self.request, forecast));
    }

    fn advance(&mut self, task: &str, fraction: f64) {
        let Some(bar) = &self.bar else { return };
        let (is_new, is_due) = (task != self.task, self.last_progress.elapsed() >= INTERVAL);
        bar.set_fraction(fraction);
        if is_new {
            bar.rename(task.to_owned());
            task.clone_into(&mut self.task);
        } else if !is_due {
            return;
        }
        let line = format!("{task}, {:.0}% at {:.1} s", 100.0 * fraction, self.start.elapsed().as_secs_f64());
        if is_due {
            self.last_progress = Instant::now();
            if bar.is_hidden() {
                writeln!(io::stderr(), "progress: {line}").ok();
            }
        }
        self.write(format_args!("Progress: {line}"));
    }

    /// A line that cannot be written is not worth the results. If the fault lasts, the last lines meet it.
    fn write(&mut self, line: impl Display) {
        if let Some(Ok(folder)) = &mut self.opened {
            folder.log(&line.to_string()).ok();
        }
    }
}
