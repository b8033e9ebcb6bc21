//! `tephrite tune`.

use std::fmt;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use signal_hook::consts::SIGINT;
use tephrite::Context;
use tephrite_tune::{Job, KERNELS, Outcome, Shape, Tuner};

use crate::console::{self, Progress};
use crate::element::ElementTypes;
use crate::failure::{Failure, Result};
use crate::settings::{Target, device_name};

/// What shells report for a program that Ctrl-C ended.
const INTERRUPTED: u8 = 130;

#[derive(Args)]
pub struct Arguments {
    /// What to tune, or several, as in gemm,getrf [default: all]
    #[arg(long, value_delimiter = ',', ignore_case = true, value_parser = kernels())]
    kernel: Vec<String>,
    #[command(flatten)]
    elements: ElementTypes,
    /// Tune for this shape alone. gemv and transpose take MxN of it, and the factorizations M
    #[arg(long, value_name = "MxNxK", value_parser = parse_shape)]
    shape: Option<Shape>,
    /// Stop after this long
    #[arg(long, value_name = "SECONDS", default_value = "600", value_parser = parse_seconds)]
    budget: Duration,
    #[command(flatten)]
    target: Target,
}

fn kernels() -> impl TypedValueParser<Value = String> {
    PossibleValuesParser::new(KERNELS).map(|name| name.to_lowercase())
}

/// Sizes that are left out repeat the last.
fn parse_shape(text: &str) -> Result<Shape, &'static str> {
    let size = |size: &str| size.trim().parse().ok().filter(|size| (1..1 << 31).contains(size));
    match text.split(['x', 'X', '×']).map(size).collect::<Option<Vec<usize>>>().as_deref() {
        Some(&[m]) => Ok([m; 3]),
        Some(&[m, n]) => Ok([m, n, n]),
        Some(&[m, n, k]) => Ok([m, n, k]),
        _ => Err("use up to three positive sizes, as in 4096x4096x256"),
    }
}

fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds.filter(|seconds| !seconds.is_zero()).ok_or("use a positive number of seconds")
}

impl Arguments {
    fn jobs(&self, cx: &Context) -> Vec<Job> {
        let is_wanted =
            |job: &Job| self.kernel.is_empty() || self.kernel.iter().any(|name| name == job.kernel);
        self.elements
            .distinct()
            .flat_map(|element| Job::all(cx, element, self.shape))
            .filter(is_wanted)
            .collect()
    }
}

/// The first Ctrl-C sets the flag, and a second ends the program at once.
fn watch_for_interrupts() -> Arc<AtomicBool> {
    let interrupted = Arc::new(AtomicBool::new(false));
    signal_hook::flag::register_conditional_default(SIGINT, interrupted.clone())
        .and_then(|_| signal_hook::flag::register(SIGINT, interrupted.clone()))
        .expect("any program may handle SIGINT");
    interrupted
}

pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    let interrupted = watch_for_interrupts();
    let tuner = Tuner::new(arguments.budget, &interrupted)?;
    let mut cx = arguments.target.open_device("tune")?;
    let jobs = arguments.jobs(&cx);
    if jobs.is_empty() {
        return Err(Failure::bad_input("this device has nothing to tune for these kernels and precisions"));
    }
    console::print_line(format_args!("Tuning {} into {}", device_name(cx.device()), tuner.path().display()))?;

    let progress = Progress::new("tuning");
    let (mut unreached, mut first_failure) = (Vec::new(), None);
    for (nth, job) in jobs.iter().enumerate() {
        progress.rename(format!("tuning {job}"));
        match tuner.run(&cx, job, &jobs[nth + 1..], &progress.callback()) {
            Ok(Some(outcome)) => {
                progress.pause(|| console::print_line(format_args!("{job}: {}", Summary(outcome))))?
            }
            Ok(None) => unreached.push(job.to_string()),
            Err(error) => {
                progress.pause(|| tracing::warn!("{job} was given up: {error}"));
                first_failure.get_or_insert(Failure::from(error));
                // A failed launch can leave a context unusable.
                cx = arguments.target.open_device("tune")?;
            }
        }
    }
    drop(progress);
    let was_interrupted = interrupted.load(Ordering::Relaxed);
    if !unreached.is_empty() {
        let cause = if was_interrupted { "Interrupted" } else { "The budget ran out" };
        console::print_line(format_args!("{cause} before {}", unreached.join(", ")))?;
    }
    match first_failure {
        _ if was_interrupted => Ok(ExitCode::from(INTERRUPTED)),
        Some(failure) => Err(failure),
        None => Ok(ExitCode::SUCCESS),
    }
}

struct Summary(Outcome);

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Outcome { tried, failed, speedup, reset } = self.0;
        match speedup {
            Some(speedup) => write!(f, "stored values {speedup:.2} times as fast as the built-in ones"),
            None if reset => write!(f, "the file's unusable or slower values are back to the built-in ones"),
            None => write!(f, "found nothing faster"),
        }?;
        write!(f, " ({tried} tried, {failed} failed)")
    }
}
