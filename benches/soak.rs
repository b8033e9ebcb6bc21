//! Eight threads run mixed routines in one context, and check every result. It fails if memory keeps growing.
//!
//! `cargo bench --bench soak -- [SECONDS [LARGEST_ORDER]]`

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use fastrand::Rng;
use tephrite::{
    Buffer, Cholesky, Complex32, Complex64, Context, DeviceMatrix, Lu, LuOptions, MatRef, Matrix, Op, Panel,
    Qr, Result, Scalar, Triangle, batched, blas, lapack,
};
use tephrite_testing::{assert_product, assert_solves, positive_definite, random, same_bits};

const THREADS: u64 = 8;
const SAMPLES: u32 = 12;
/// What the last third of the run may hold beyond the second. In the first, kernels are built and caches fill.
const MOST_GROWTH: f64 = 1.15;

fn random_matrix<T: Scalar>(rng: &mut Rng, rows: usize, cols: usize) -> Result<Matrix<T>> {
    Matrix::from_fn(rows, cols, random(rng.u64(..)))
}

/// Solves a random system of this order, in one of several ways.
fn solve<T: Scalar>(cx: &Context, rng: &mut Rng, order: usize) -> Result<()> {
    let (way, count) = (rng.u8(..7), rng.usize(1..4));
    let a = match way {
        0 => {
            let lower = positive_definite::<T>(order);
            Matrix::from_fn(order, order, |i, j| if i >= j { lower(i, j) } else { lower(j, i).conj() })?
        }
        _ => random_matrix(rng, order, order)?,
    };
    let (a, b) =
        (if way > 0 && rng.bool() { a.view().t() } else { a.view() }, random_matrix(rng, order, count)?);
    let x = match way {
        0 => Cholesky::factor(cx, Triangle::Lower, a, &Default::default())?.solve(&b)?,
        1 => Qr::factor(cx, a, &Default::default())?.solve(&b)?,
        2 => Lu::factor(cx, a, &LuOptions::default().panel(Panel::Cpu))?.solve(&b)?,
        3 => Lu::factor(cx, a, &LuOptions::default())?.solve(&b)?,
        4 => {
            let (lu, mut x) = (Lu::factor(cx, a, &LuOptions::default())?, b.clone());
            lu.solve_in_place(Op::None, &mut x)?;
            lu.refine(Op::None, a, &b, &mut x).map(|_| x)?
        }
        5 => {
            let (mut copy, mut x) = (DeviceMatrix::copy_of(cx, a)?, b.clone());
            lapack::gesv_mixed(cx, &mut copy, &mut vec![0; order], &b, &mut x, &LuOptions::default())
                .map(|_| x)?
        }
        _ => {
            let (mut factors, mut x) = (DeviceMatrix::copy_of(cx, a)?, DeviceMatrix::copy_of(cx, &b)?);
            lapack::gesv(cx, &mut factors, &mut vec![0; order], &mut x, &LuOptions::default())?;
            x.to_host(cx.queue())?
        }
    };
    assert_solves(a, x.view(), b.view());
    Ok(())
}

fn solve_batch<T: Scalar>(cx: &Context, rng: &mut Rng, count: usize) -> Result<()> {
    let n = rng.usize(2..40);
    let (a, b) = (random_matrix::<T>(rng, n, n * count)?, random_matrix::<T>(rng, n, count)?);
    let (mut factors, mut x) = (Buffer::from_slice(cx, a.as_slice())?, Buffer::from_slice(cx, b.as_slice())?);
    let (mut pivots, mut status) = (Matrix::zeros(n, count)?, vec![0; count]);
    batched::getrf(cx, factors.batch_mut(0, n, n, n, n * n, count)?, &mut pivots, &mut status[..])?;
    let (factors, sides) = (factors.batch(0, n, n, n, n * n, count)?, x.batch_mut(0, n, 1, n, n, count)?);
    batched::getrs(cx, Op::None, factors, &pivots, sides, &mut status[..])?;
    for (nth, x) in x.to_vec(cx.queue())?.chunks(n).enumerate() {
        assert_solves(a.view().part(.., nth * n..nth * n + n), x.into(), b.view().part(.., nth..=nth));
    }
    Ok(())
}

/// A product, of which one column is checked, and a transposing copy of it.
fn multiply<T: Scalar>(cx: &Context, rng: &mut Rng, order: usize) -> Result<()> {
    let depth = rng.usize(1..=order);
    let (a, b) = (random_matrix::<T>(rng, order, depth)?, random_matrix::<T>(rng, depth, order)?);
    let (left, right) = (DeviceMatrix::copy_of(cx, &a)?, DeviceMatrix::copy_of(cx, &b)?);
    let mut product = DeviceMatrix::zeros(cx, order, order)?;
    blas::gemm(cx.queue(), T::ONE, &left, &right, T::ZERO, &mut product)?;
    let (c, col) = (product.to_host(cx.queue())?, rng.usize(..order));
    let (column, zeros) = (|of| MatRef::part(of, .., col..=col), Matrix::zeros(order, 1)?);
    assert_product(None, (T::ONE, a.view(), column(b.view())), (T::ZERO, zeros.view()), column(c.view()));
    let mut transposed = Matrix::zeros(order, order)?;
    cx.queue().copy(product.view().t(), &mut transposed)?;
    let expected = Matrix::from_fn(order, order, |row, col| c[(col, row)])?;
    assert!(same_bits(transposed.as_slice(), expected.as_slice()), "a transposing copy is wrong");
    Ok(())
}

fn any_routine<T: Scalar>(cx: &Context, rng: &mut Rng, largest_order: usize) -> Result<()> {
    let order = rng.usize(1..=largest_order);
    match rng.u8(..8) {
        0 => solve_batch::<T>(cx, rng, order),
        1 => multiply::<T>(cx, rng, order),
        _ => solve::<T>(cx, rng, order),
    }
}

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
    let routines =
        [any_routine::<f32>, any_routine::<f64>, any_routine::<Complex32>, any_routine::<Complex64>];
    println!("{}", cx.device().map_or("host", |device| device.name()));

    let samples: Vec<_> = thread::scope(|scope| {
        for mut rng in (0..THREADS).map(Rng::with_seed) {
            scope.spawn(move || {
                while Instant::now() < end {
                    routines[rng.usize(..routines.len())](cx, &mut rng, largest_order)
                        .expect("a routine failed");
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
