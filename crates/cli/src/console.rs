//! Results on standard output; notices and progress on standard error.

use std::fmt::{self, Display};
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields};
use tracing_subscriber::registry::LookupSpan;

use crate::failure::{Failure, Result};

/// A result that is printed as text or as one line of JSON.
pub trait Report: Display + Serialize {
    const FORMAT: &str;
    /// It rises when a field goes or changes its meaning, not when one is added.
    const VERSION: u32;
}

#[derive(Serialize)]
struct Versioned<'a, R> {
    format: &'a str,
    version: u32,
    #[serde(flatten)]
    report: &'a R,
}

pub fn print<R: Report>(report: &R, as_json: bool) -> Result<()> {
    let text = if as_json {
        serde_json::to_string(&Versioned { format: R::FORMAT, version: R::VERSION, report })
            .expect("reports have only string keys")
    } else {
        report.to_string()
    };
    print_line(text)
}

static IS_OUTPUT_TAKEN: AtomicBool = AtomicBool::new(false);

/// Leaves standard output to a file that is written there.
pub fn report_on_standard_error() {
    IS_OUTPUT_TAKEN.store(true, Ordering::Relaxed);
}

pub fn print_line(text: impl Display) -> Result<()> {
    if IS_OUTPUT_TAKEN.load(Ordering::Relaxed) {
        // As with a notice, losing it is no reason to fail.
        writeln!(io::stderr(), "{text}").ok();
        return Ok(());
    }
    write_line(text)
}

/// To standard output, whatever else goes there.
pub fn write_line(text: impl Display) -> Result<()> {
    match writeln!(io::stdout(), "{text}") {
        // A reader such as `head` may leave when it has seen enough.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::bad_input(format_args!("standard output cannot be written: {error}")))
        }
        _ => Ok(()),
    }
}

pub fn show_notices(verbose: bool) {
    tracing_subscriber::fmt()
        .with_max_level(if verbose { Level::DEBUG } else { Level::WARN })
        .with_writer(io::stderr)
        .log_internal_errors(false)
        .event_format(Notice)
        .init();
}

struct Notice;

impl<S, N> FormatEvent<S, N> for Notice
where
    S: Subscriber + for<'a> LookupSpan<'a>,
    N: for<'a> FormatFields<'a> + 'static,
{
    fn format_event(&self, cx: &FmtContext<'_, S, N>, mut out: Writer<'_>, event: &Event<'_>) -> fmt::Result {
        write!(out, "notice: ")?;
        cx.format_fields(out.by_ref(), event)?;
        writeln!(out)
    }
}

/// A bar that shows only on a terminal, and is wiped when dropped.
pub struct Progress(ProgressBar);

impl Progress {
    const STEPS: u64 = 1000;

    pub fn new(task: &'static str) -> Self {
        let style = ProgressStyle::with_template("{msg} {wide_bar} {percent:>3}% {elapsed}")
            .expect("the template is valid");
        let bar = ProgressBar::new(Self::STEPS)
            .with_style(style)
            .with_message(task)
            .with_finish(ProgressFinish::AndClear);
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(200));
        }
        Self(bar)
    }

    pub fn rename(&self, task: String) {
        self.0.set_message(task);
    }

    /// Hides the bar while `print` writes to the terminal.
    pub fn pause<R>(&self, print: impl FnOnce() -> R) -> R {
        self.0.suspend(print)
    }

    pub fn is_hidden(&self) -> bool {
        self.0.is_hidden()
    }

    pub fn set_fraction(&self, fraction: f64) {
        self.0.set_position((fraction * Self::STEPS as f64) as u64);
    }

    /// Takes the fraction done. It does not keep the bar alive.
    pub fn callback(&self) -> impl Fn(f64) + Send + Sync + 'static {
        let bar = self.0.downgrade();
        move |fraction| {
            if let Some(bar) = bar.upgrade() {
                bar.set_position((fraction * Self::STEPS as f64) as u64);
            }
        }
    }
}

/// A scaled residual, which is usually near 1.
pub fn ratio(value: f64) -> String {
    if value < 1e4 { format!("{value:.2}") } else { format!("{value:.1e}") }
}
