//! `tephrite check`.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use clap::Args;
use rayon::prelude::*;
use tephrite::{Context, Options, Panel, Placement, Products};
use tephrite_core::internal::*;
use tephrite_workloads::{Case, ElementType, Row, Timing, table};

use crate::console::{Progress, print_line};
use crate::failure::{Cause, Failure, Result};
use crate::settings::{Target, is_gpu};

/// A routine is timed at the first order at which it takes this long, or at the largest.
const ENOUGH_SECONDS: f64 = 0.05;
const TIMED_ORDERS: [usize; 5] = [512, 1024, 2048, 4096, 8192];

static NOTICES: Mutex<Vec<String>> = Mutex::new(Vec::new());

#[derive(Args)]
pub struct Arguments {
    /// Check this precision alone: h, s, d, c or z [default: every routine in d, or without FP64 in s, and the main
    /// ones in the others]
    #[arg(short, long, value_parser = ElementType::parse)]
    precision: Option<ElementType>,
    #[command(flatten)]
    target: Target,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    tephrite_core::notice::listen(|text| NOTICES.lock().unwrap().push(text.to_owned()));
    let cx = arguments.target.open_device("check")?.with(&Options::default().placement(Placement::Device));
    let system = format!("{} {}", std::env::consts::OS, std::env::consts::ARCH);
    print_line(format_args!(
        "Tephrite {} on {system}, {} threads",
        env!("CARGO_PKG_VERSION"),
        rayon::current_num_threads()
    ))?;
    describe(&cx)?;

    let mut elements = arguments.precision.map_or(ElementType::ALL.to_vec(), |element| vec![element]);
    elements.retain(|element| element.device(&cx).is_some());
    if elements.is_empty() {
        return Err(Failure::bad_input("the device has no double precision to check"));
    }
    let mut wrong = 0;
    print_line("\nResults")?;
    for (nth, &element) in elements.iter().enumerate() {
        wrong += check(&cx, element, nth == 0)?;
    }
    print_line("\nSpeed")?;
    let timed = [("gemm", 0), ("gemm", 1), ("getrf", 0), ("upload", 0), ("download", 0)];
    for row in timed.into_iter().filter_map(|(name, nth)| Row::named(name, Some(*elements.get(nth)?)).ok()) {
        let speed = speed_of(&cx, &row)
            .inspect_err(|_| wrong += 1)
            .unwrap_or_else(|error| format!("FAILED: {error}"));
        print_line(format_args!("  {:<15}{speed}", row.to_string()))?;
    }
    for notice in NOTICES.lock().unwrap().iter() {
        print_line(format_args!("\nNotice: {notice}"))?;
    }
    match wrong {
        0 => print_line("\nAll checks have passed"),
        _ => Err(Failure::new(Cause::Device, format_args!("{wrong} of the checks failed"))),
    }
}

fn describe(cx: &Context) -> Result<()> {
    let gpu = cx.queue().gpu_for::<f32>().expect("the context has a device");
    let (device, yes_or_no) = (gpu.device(), |is_so| if is_so { "yes" } else { "no" }.to_owned());
    let capability =
        device.compute_capability().map(|(major, minor)| format!(", compute capability {major}.{minor}"));
    let kind = if is_gpu(Some(device)) { "GPU" } else { "CPU" };
    let facts = [
        ("Device", format!("{} ({kind}{})", device.name(), capability.unwrap_or_default())),
        ("Driver", device.driver().to_owned()),
        ("Memory", bytesize::ByteSize(device.memory()).to_string()),
        ("Compute units", device.compute_units().to_string()),
        (
            "Work-groups",
            format!(
                "{} threads, {} bytes of local memory",
                device.max_group_size(),
                device.static_local_memory()
            ),
        ),
        ("FP64", yes_or_no(device.has_fp64())),
        ("Subnormals", yes_or_no(!gpu.flushes::<f32>())),
        ("Watchdog", yes_or_no(gpu.is_watched())),
    ];
    facts.iter().try_for_each(|(name, value)| print_line(format_args!("  {name:<15}{value}")))
}

/// Prints a line for the precision and one for each failure, and counts those.
fn check(cx: &Context, element: ElementType, is_thorough: bool) -> Result<usize> {
    let with_panels = cx.with(&Options::default().panel(Panel::Gpu));
    let emulating = cx.with(&Options::default().products(Products::Emulated));
    let rows = table(element).into_iter().filter(|row| row.runs_in(cx) && row.is_checked(is_thorough));
    let mut checks: Vec<_> = rows.map(|row| (row, &with_panels, "")).collect();
    if is_thorough && element != ElementType::Half {
        checks.push((Row::named("gemm", Some(element))?, &emulating, " --products emulated"));
    }
    let (progress, done) = (Progress::new("checking"), AtomicUsize::new(0));
    // Side by side, as most of the time goes into compiling.
    let failure_of = |(row, cx, flags): &(Row, &Context, &str)| {
        let outcome = row.run_checked(row.checking_case(cx));
        progress.set_fraction((done.fetch_add(1, Ordering::Relaxed) + 1) as f64 / checks.len() as f64);
        outcome.err().map(|error| format!("    FAILED: {row}{flags}: {error}"))
    };
    let failures: Vec<_> = checks.par_iter().with_max_len(1).filter_map(failure_of).collect();
    drop(progress);
    let (letter, right, path) = (element.letter(), checks.len() - failures.len(), element.kernel_path(cx));
    print_line(format_args!("  {letter}: {right} of {} right, with {path} products", checks.len()))?;
    failures.iter().try_for_each(print_line).map(|()| failures.len())
}

fn speed_of(cx: &Context, row: &Row) -> tephrite::Result<String> {
    let has_room = |&n: &usize| (8 * n * n * row.element.bytes()) as u64 <= cx.available_device_bytes();
    let mut found = "too little memory".to_owned();
    for n in TIMED_ORDERS.into_iter().filter(has_room) {
        let mut workload = row.prepare(Case::new(cx, n))?;
        let Timing { seconds, .. } =
            Timing::of::<tephrite::Error>(workload.as_mut(), cx, Some(3), || Ok(()))?;
        if !workload.check()?.passed {
            return Err(tephrite::Error::Device(format!("the result is wrong at n = {n}")));
        }
        let (rate, unit) = workload.work().rate(row.element, seconds);
        found = format!("{rate:.1} {unit} at n = {n}");
        if seconds >= ENOUGH_SECONDS {
            break;
        }
    }
    Ok(found)
}
