//! `tephrite bench`.

use std::fmt;
use std::num::NonZeroUsize;

use clap::Args;
use clap::builder::{PossibleValue, PossibleValuesParser};
use serde::Serialize;
use tephrite::{Context, Op};
use tephrite_core::internal::*;
use tephrite_workloads::{Case, ElementType, Family, Mark, Row, Timing, table};

use crate::console::{self, Report};
use crate::failure::{Cause, Failure, Result};
use crate::route::Route;
use crate::settings::{PanelChoice, ProductChoice, Settings, device_name};

const USUAL_BATCH: &str = "10000";

#[derive(Args)]
pub struct Arguments {
    #[arg(value_parser = routines())]
    routine: String,
    /// The order of the matrices or the length of the vectors, or several, as in 1024,2048
    #[arg(short, required = true, value_delimiter = ',')]
    n: Vec<NonZeroUsize>,
    /// h, s, d, c or z: half, single, double, complex single or complex double precision [default: d, or the one
    /// in the routine's name]
    #[arg(short, long, value_parser = ElementType::parse)]
    precision: Option<ElementType>,
    #[command(flatten)]
    form: Form,
    /// How many runs to time after the warm-up [default: 3, and more of short work]
    #[arg(long, value_name = "COUNT")]
    repeats: Option<NonZeroUsize>,
    #[command(flatten)]
    settings: Settings,
}

/// The flags that only some routines take. A result repeats them.
#[derive(Args, Clone, Serialize)]
struct Form {
    /// gemm, gemmt, syrk and the like: the inner dimension. Solves: the number of right-hand sides. symm, hemm, trmm,
    /// gemv, ger, matcopy, QR: the number of columns. Bands: the diagonals on each side
    #[arg(short)]
    k: Option<NonZeroUsize>,
    /// Level 3: 0 overwrites C, and 1 adds to it [default: 1 for gemm with -k, else 0]
    #[arg(long, value_parser = clap::value_parser!(u8).range(0..=1))]
    beta: Option<u8>,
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
    #[serde(rename = "with_rcond")]
    rcond: bool,
    /// gesvx, gesv-mixed and their kin: make A with this condition number, from random unitary matrices
    #[arg(long, value_name = "NUMBER", value_parser = parse_condition)]
    condition: Option<f64>,
    /// transpose, gesv: overwrite the matrix
    #[arg(long)]
    in_place: bool,
}

fn routines() -> PossibleValuesParser {
    table(ElementType::Double).iter().map(|row| PossibleValue::new(row.name).help(row.about)).into()
}

fn parse_letters(text: &str) -> Result<String, &'static str> {
    let letters = text.to_ascii_uppercase();
    letters.chars().all(|letter| "NTC".contains(letter)).then_some(letters).ok_or("use N, T and C")
}

fn parse_condition(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|number| (1.0..f64::INFINITY).contains(number)).ok_or("use a number from 1 on")
}

impl Form {
    /// A flag that was silently ignored would mislabel the measurement.
    fn ensure_taken_by(&self, row: &Row) -> Result<()> {
        let (name, transposable) = (row.name, row.transposable_operands());
        let flags = [
            ("-k", self.k.is_some(), Mark::K),
            ("--batch", self.batch.is_some(), Mark::Batch),
            ("--beta", self.beta.is_some(), Mark::Beta),
            ("--trans", self.trans.is_some(), Mark::Trans(transposable)),
            ("--pinned", self.pinned, Mark::Pinned),
            ("--in-place", self.in_place, Mark::InPlace),
            ("--rcond", self.rcond, Mark::Rcond),
            ("--condition", self.condition.is_some(), Mark::Condition),
        ];
        if let Some((flag, ..)) = flags.into_iter().find(|&(_, is_given, mark)| is_given && !row.has(mark)) {
            return Err(Failure::bad_input(format_args!("{flag} does not apply to {name}")));
        }
        if self.trans.as_ref().is_some_and(|letters| letters.len() != transposable) {
            let example = &"TN"[..transposable];
            let cause = format!("--trans takes a letter for each operand of {name}, as in {example}");
            return Err(Failure::bad_input(cause));
        }
        Ok(())
    }

    fn case<'a>(&self, cx: &'a Context, n: usize) -> Case<'a> {
        let op = |operand| match self.trans.as_ref().and_then(|letters| letters.chars().nth(operand)) {
            Some('T') => Op::Transpose,
            Some('C') => Op::Adjoint,
            _ => Op::None,
        };
        Case {
            k: self.k.map(NonZeroUsize::get),
            batch: self.batch.map(NonZeroUsize::get),
            adds: self.beta.map(|beta| beta == 1),
            ops: [0, 1].map(op),
            pinned: self.pinned,
            in_place: self.in_place,
            rcond: self.rcond,
            condition: self.condition,
            ..Case::new(cx, n)
        }
    }
}

#[derive(Serialize)]
struct Measurement {
    routine: &'static str,
    precision: char,
    #[serde(skip)]
    has_own_precision: bool,
    n: usize,
    #[serde(flatten)]
    form: Form,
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
    emulated_share: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    mixed: Option<Route>,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let row = Row::named(&arguments.routine, arguments.precision)?;
    let usual_batch = USUAL_BATCH.parse().ok().filter(|_| row.family == Family::Batched);
    let form = Form { batch: arguments.form.batch.or(usual_batch), ..arguments.form.clone() };
    form.ensure_taken_by(&row)?;
    let cx = arguments
        .settings
        .open(row.needs_device())?
        .adjusted(|settings| settings.tally = Some(Default::default()));
    let (mut wrong, mut timeline) = (Vec::new(), None);
    for n in &arguments.n {
        let measurement = measure(arguments, &row, &form, form.case(&cx, n.get()), &mut timeline)?;
        console::print(&measurement, arguments.settings.json)?;
        wrong.extend((!measurement.passed).then(|| n.to_string()));
    }
    arguments.settings.write_trace(timeline)?;
    if wrong.is_empty() {
        return Ok(());
    }
    Err(Failure::new(Cause::Device, format_args!("the result is wrong at n = {}", wrong.join(", "))))
}

fn measure(
    arguments: &Arguments,
    row: &Row,
    form: &Form,
    case: Case<'_>,
    timeline: &mut Option<String>,
) -> Result<Measurement> {
    let (cx, settings, repeats) = (case.cx, &arguments.settings, arguments.repeats.map(NonZeroUsize::get));
    let mut workload = row.prepare(case)?;
    let tally = cx.settings().tally.as_deref().expect("`run` has given the context one");
    tally.start();
    let Timing { runs, seconds } =
        Timing::of(workload.as_mut(), cx, repeats, || settings.take_trace(cx).map(drop))?;
    *timeline = settings.take_trace(cx)?;
    let (emulated_share, peak_device_bytes) = (tally.stop(cx.queue())?, cx.peak_device_bytes());
    let (check, (rate, rate_unit)) = (workload.check()?, workload.work().rate(row.element, seconds));
    let worker = if check.went_to_host { &Context::host() } else { cx };
    Ok(Measurement {
        routine: row.name,
        precision: row.element.letter(),
        has_own_precision: row.has_own_precision(),
        n: case.n,
        form: form.clone(),
        panel: settings.panel,
        complex_product: settings.complex_product,
        device: device_name(row.element.device(worker)),
        kernels: row.element.kernel_path(worker).to_string(),
        seconds,
        runs,
        rate,
        rate_unit,
        residual: check.residual,
        passed: check.passed,
        peak_device_bytes,
        emulated_share,
        mixed: check.mixed.map(Route::from),
    })
}

impl Report for Measurement {
    const FORMAT: &str = "tephrite-bench";
    const VERSION: u32 = 1;
}

impl fmt::Display for Measurement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { routine, precision, n, device, kernels, seconds, rate, rate_unit, residual, .. } = self;
        if !self.has_own_precision {
            write!(f, "{precision}")?;
        }
        write!(f, "{routine} n={n}")?;
        self.form.k.map_or(Ok(()), |k| write!(f, " k={k}"))?;
        self.form.beta.map_or(Ok(()), |beta| write!(f, " beta={beta}"))?;
        self.form.batch.map_or(Ok(()), |count| write!(f, " batch={count}"))?;
        self.form.trans.as_ref().map_or(Ok(()), |letters| write!(f, " {letters}"))?;
        let verdict = if self.passed { "" } else { " (WRONG)" };
        write!(
            f,
            ": {seconds:.6} s, {rate:.1} {rate_unit}, residual {}{verdict}",
            console::ratio(*residual)
        )?;
        if self.emulated_share > 0.0 {
            write!(f, ", {:.0}% emulated", 100.0 * self.emulated_share)?;
        }
        self.mixed.map_or(Ok(()), |route| write!(f, ", {route}"))?;
        write!(f, ", on {device} ({kernels} kernels)")
    }
}
