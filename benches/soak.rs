//! Eight threads run random routines in one context, and check every result. It fails if memory keeps growing.
//!
//! `cargo bench --bench soak -- [SECONDS [LARGEST_ORDER]]`

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use fastrand::Rng;
use tephrite::{Context, Options, Panel, Result};
use tephrite_workloads::{ElementType, Family, Row, table};

const THREADS: u64 = 8;
const SAMPLES: u32 = 12;
/// What the last third of the run may hold beyond the second. In the first, kernels are built and caches fill.
const MOST_GROWTH: f64 = 1.15;

fn resident_bytes() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").expect("this needs Linux");
    let kilobytes = status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.split_whitespace().next());
    1024 * kilobytes.and_then(|number| number.parse::<u64>().ok()).expect("the status has a resident size")
}

fn main() -> Result<()> {
    let mut numbers = std::env::args().skip(1).filter(|word| word != "--bench").map(|word| word.parse());
    let mut next = |default| {
        numbers.next().map_or(default, |number| number.expect("SECONDS and LARGEST_ORDER are numbers"))
    };
    let (duration, largest_order) = (Duration::from_secs(next(120)), next(2000) as usize);
    let (cx, end, checked) = (&Context::auto()?, Instant::now() + duration, &AtomicUsize::new(0));
    let rows = ElementType::ALL.into_iter().flat_map(table).filter(|row| row.runs_in(cx));
    // Half of the calls go to the solvers, which share the most between threads.
    let halves: &[Vec<Row>; 2] = &rows.partition(|row| row.family == Family::Solver).into();
    println!("{}", cx.device().map_or("host", |device| device.name()));

    let samples: Vec<_> = thread::scope(|scope| {
        for mut rng in (0..THREADS).map(Rng::with_seed) {
            scope.spawn(move || {
                while Instant::now() < end {
                    let half = &halves[rng.usize(..2)];
                    let (row, seed) = (half[rng.usize(..half.len())], rng.usize(..));
                    let panel = if rng.u8(..4) == 0 { Panel::Cpu } else { Panel::Auto };
                    let cx = &cx.with(&Options::default().panel(panel));
                    let outcome = row.run_checked(row.random_case(cx, seed, largest_order));
                    outcome.unwrap_or_else(|error| {
                        panic!("{row} with the seed {seed} and {panel:?} panels: {error}")
                    });
                    checked.fetch_add(1, Ordering::Relaxed);
                }
            });
        }
        let sample = |_| {
            thread::sleep(duration / SAMPLES);
            let held = [resident_bytes(), cx.peak_device_bytes()];
            let ([host, device], count) = (held.map(|bytes| bytes >> 20), checked.load(Ordering::Relaxed));
            println!("{count} results checked; {host} MiB resident; at most {device} MiB on the device");
            held
        };
        (0..SAMPLES).map(sample).collect()
    });

    for (place, name) in ["host", "device"].into_iter().enumerate() {
        let thirds =
            samples.chunks(samples.len() / 3).map(|third| third.iter().map(|held| held[place]).sum::<u64>());
        let thirds: Vec<_> = thirds.map(|total| total as f64).collect();
        assert!(thirds[2] <= MOST_GROWTH * thirds[1], "{name} memory keeps growing");
    }
    Ok(())
}
