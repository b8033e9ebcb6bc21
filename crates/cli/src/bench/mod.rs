//! `tephrite bench`. A routine is a [`Workload`] and a line in [`Routine`].

mod batched;
mod case;
mod copies;
mod drivers;
mod level1;
mod level2;
mod level3;
mod matcopy;
mod qr;
mod routine;
mod solvers;
mod stack;
mod sums;
mod trsm;

use std::fmt;
use std::num::NonZeroUsize;
use std::time::Instant;

use clap::Args;
use serde::Serialize;
use tephrite::{Context, Op, Precision, Scalar, blas, f16};

use crate::console::{self, Report};
use crate::element::{ElementType, in_precision};
use crate::failure::{Cause, Failure, Result};
use crate::route::Route;
use crate::settings::{PanelChoice, ProductChoice, Settings, device_name};
use case::{Case, Check, Work, Workload};
use routine::Routine;

/// Short work is repeated until it has taken this long, or this often.
const ENOUGH_SECONDS: f64 = 0.2;
/// A first run this long counts, since a warm-up would change little.
const LONG_SECONDS: f64 = 15.0;
const USUAL_BATCH: &str = "10000";
const RUNS: std::ops::Range<usize> = 3..51;

#[derive(Args)]
pub struct Arguments {
    #[arg(value_parser = Routine::parser())]
    routine: Routine,
    /// The order of the matrices or the length of the vectors, or several, as in 1024,2048
    #[arg(short, required = true, value_delimiter = ',')]
    n: Vec<NonZeroUsize>,
    /// gemm, gemmt, syrk and the like: the inner dimension. Solves: the number of right-hand sides. symm, hemm, trmm,
    /// gemv, ger, matcopy, QR: the number of columns. Bands: the diagonals on each side
    #[arg(short)]
    k: Option<NonZeroUsize>,
    /// Level 3: 0 overwrites C, and 1 adds to it [default: 1 for gemm with -k, else 0]
    #[arg(long, value_parser = clap::value_parser!(u8).range(0..=1))]
    beta: Option<u8>,
    /// h, s, d, c or z: half, single, double, complex single or complex double precision [default: d, or the one
    /// in the routine's name]
    #[arg(short, long, value_parser = ElementType::parse)]
    precision: Option<ElementType>,
    /// Work on a strided batch of this many matrices [default count: 10000]
    #[arg(long, value_name = "COUNT", num_args = 0..=1, default_missing_value = USUAL_BATCH)]
    batch: Option<NonZeroUsize>,
    /// N, T or C for each operand: two letters for gemm, one for getrs, trsm, gemv and the like
    #[arg(long, value_parser = parse_letters)]
    trans: Option<String>,
    /// upload, download: use pinned host memory
    #[arg(long)]
    pinned: bool,
    /// gesv: also estimate the condition number
    #[arg(long, conflicts_with = "in_place")]
    rcond: bool,
    /// gesvx, gesv-mixed and their kin: make A with this condition number, from random unitary matrices
    #[arg(long, value_name = "NUMBER", value_parser = parse_condition)]
    condition: Option<f64>,
    /// transpose, gesv: overwrite the matrix
    #[arg(long)]
    in_place: bool,
    /// How many runs to time after the warm-up [default: 3, and more of short work]
    #[arg(long, value_name = "COUNT")]
    repeats: Option<NonZeroUsize>,
    #[command(flatten)]
    settings: Settings,
}

fn parse_letters(text: &str) -> Result<String, &'static str> {
    let letters = text.to_ascii_uppercase();
    letters.chars().all(|letter| "NTC".contains(letter)).then_some(letters).ok_or("use N, T and C")
}

fn parse_condition(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|number| (1.0..f64::INFINITY).contains(number)).ok_or("use a number from 1 on")
}

impl Arguments {
    fn element(&self) -> ElementType {
        let arithmetic = self.routine.own_precision().unwrap_or(Precision::F64);
        self.precision.unwrap_or(ElementType { arithmetic, is_half: false })
    }

    fn beta(&self) -> f64 {
        // A product with a short inner dimension stands for a factorization's update.
        let is_update = self.routine == Routine::GEMM && self.k.is_some();
        self.beta.unwrap_or(is_update.into()).into()
    }

    fn batch(&self) -> Option<NonZeroUsize> {
        self.batch.or(USUAL_BATCH.parse().ok().filter(|_| matches!(self.routine, Routine::Batched(_))))
    }

    /// What `--trans` says of an operand.
    fn op(&self, operand: usize) -> Op {
        match self.trans.as_ref().and_then(|letters| letters.chars().nth(operand)) {
            Some('T') => Op::Transpose,
            Some('C') => Op::Adjoint,
            _ => Op::None,
        }
    }
}

#[derive(Serialize)]
struct Measurement {
    routine: Routine,
    precision: char,
    n: usize,
    k: Option<NonZeroUsize>,
    beta: Option<u8>,
    batch: Option<NonZeroUsize>,
    trans: Option<String>,
    pinned: bool,
    in_place: bool,
    with_rcond: bool,
    condition: Option<f64>,
    panel: PanelChoice,
    complex_product: ProductChoice,
    device: String,
    kernels: String,
    seconds: f64,
    runs: Vec<f64>,
    rate: f64,
    rate_unit: &'static str,
    residual: f64,
    passed: bool,
    peak_device_bytes: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    mixed: Option<Route>,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    arguments.routine.check_flags(arguments)?;
    let cx = arguments.settings.open(arguments.routine.needs_device(arguments))?;
    let mut wrong = Vec::new();
    for n in &arguments.n {
        let case = Case { cx: &cx, n: n.get(), arguments };
        let (measurement, timeline) = in_precision!(arguments.element().arithmetic, measure(case))?;
        console::print(&measurement, arguments.settings.json)?;
        arguments.settings.write_trace(timeline)?;
        wrong.extend((!measurement.passed).then(|| n.to_string()));
    }
    if wrong.is_empty() {
        return Ok(());
    }
    Err(Failure::new(Cause::Device, format_args!("the result is wrong at n = {}", wrong.join(", "))))
}

/// `T` is the type of the arithmetic, which is single precision for halves.
fn measure<T: Scalar>(case: Case<'_>) -> Result<(Measurement, Option<String>)> {
    let Case { cx, n, arguments } = case;
    let settings = &arguments.settings;
    let (mut workload, element_bytes) = match arguments.element().is_half {
        true => (arguments.routine.prepare_half(case)?, size_of::<f16>()),
        false => (arguments.routine.prepare::<T>(case)?, size_of::<T>()),
    };
    let runs = time(workload.as_mut(), case)?;
    let timeline = settings.take_trace(cx)?;
    let Check { residual, passed } = workload.check()?;
    let seconds = median(&runs);
    let (amount, rate_unit) = match workload.work() {
        Work::MultiplyAdds(count) => (count * if T::PRECISION.is_complex() { 8.0 } else { 2.0 }, "Gflop/s"),
        Work::EntriesMoved(count) => (count * element_bytes as f64, "GB/s"),
    };
    let worker = if workload.went_to_host() { &Context::host() } else { cx };
    let kernel_path =
        if arguments.element().is_half { blas::kernel_path::<f16> } else { blas::kernel_path::<T> };
    let measurement = Measurement {
        routine: arguments.routine,
        precision: arguments.element().letter(),
        n,
        k: arguments.k,
        beta: arguments.beta,
        batch: arguments.batch(),
        trans: arguments.trans.clone(),
        pinned: arguments.pinned,
        in_place: arguments.in_place,
        with_rcond: arguments.rcond,
        condition: arguments.condition,
        panel: settings.panel,
        complex_product: settings.complex_product,
        device: device_name(worker.device_for::<T>()),
        kernels: kernel_path(worker).to_string(),
        seconds,
        runs,
        rate: amount / seconds / 1e9,
        rate_unit,
        residual,
        passed,
        peak_device_bytes: cx.peak_device_bytes(),
        mixed: workload.route(),
    };
    Ok((measurement, timeline))
}

/// The wall-clock seconds of each run after the warm-up, from the call to a finished queue.
fn time(workload: &mut dyn Workload, Case { cx, arguments, .. }: Case<'_>) -> Result<Vec<f64>> {
    let mut run_once = || -> Result<f64> {
        workload.restore()?;
        cx.queue().finish()?;
        arguments.settings.take_trace(cx)?;
        let start = Instant::now();
        workload.run()?;
        cx.queue().finish()?;
        Ok(start.elapsed().as_secs_f64())
    };
    let wants_more = |runs: &[f64]| match arguments.repeats {
        Some(repeats) => runs.len() < repeats.get(),
        None => {
            runs.len() < RUNS.start || (runs.len() < RUNS.end && runs.iter().sum::<f64>() < ENOUGH_SECONDS)
        }
    };
    let mut runs = Vec::from_iter(Some(run_once()?).filter(|&seconds| seconds > LONG_SECONDS));
    while wants_more(&runs) {
        runs.push(run_once()?);
    }
    Ok(runs)
}

fn median(values: &[f64]) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted[(sorted.len() - 1) / 2].midpoint(sorted[sorted.len() / 2])
}

impl Report for Measurement {
    const FORMAT: &str = "tephrite-bench";
    const VERSION: u32 = 1;
}

impl fmt::Display for Measurement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { routine, precision, n, device, kernels, seconds, rate, rate_unit, residual, .. } = self;
        routine.own_precision().map_or_else(|| write!(f, "{precision}"), |_| Ok(()))?;
        write!(f, "{routine} n={n}")?;
        self.k.map_or(Ok(()), |k| write!(f, " k={k}"))?;
        self.beta.map_or(Ok(()), |beta| write!(f, " beta={beta}"))?;
        self.batch.map_or(Ok(()), |count| write!(f, " batch={count}"))?;
        self.trans.as_ref().map_or(Ok(()), |letters| write!(f, " {letters}"))?;
        let verdict = if self.passed { "" } else { " (WRONG)" };
        write!(f, ": {seconds:.6} s, {rate:.1} {rate_unit}, residual {residual:.2}{verdict}")?;
        self.mixed.map_or(Ok(()), |route| write!(f, ", {route}"))?;
        write!(f, ", on {device} ({kernels} kernels)")
    }
}
