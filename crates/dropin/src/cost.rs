//! Whether a call would be done sooner on the device. The model leans to the host, which the program had anyway.

use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use tephrite::{Context, DeviceKind, DeviceMatrix, Precision, Result, Scalar, blas};

use crate::process::variable;

/// A tuned library's GEMM on one core, in double-precision flop/s.
const CORE_RATE: f64 = 40e9;
/// The share of GEMM's rate that such a library reaches in a factorization of an order near 1000.
const FACTORING_EFFICIENCY: f64 = 0.25;
/// Bytes a second between ordinary memory and the device: for each core that packs them, and at most.
const PACKING_RATE: f64 = 4e9;
const LINK_RATE: f64 = 15e9;
/// The seconds that any call spends on waking threads and waiting, and that a column of a factorization adds.
const CALL_LATENCY: f64 = 400e-6;
const COLUMN_LATENCY: f64 = 2.5e-6;

#[derive(Clone, Copy)]
pub struct Work {
    pub precision: Precision,
    flops: f64,
    /// What is moved up and down, which is at least the size of the operands.
    pub bytes: f64,
    /// How many columns are factored, one after the other.
    columns: f64,
}

impl Work {
    /// So many multiplications and additions, with so many elements to move up or down.
    #[inline]
    pub fn new<T: Scalar>(multiplications: f64, elements: f64) -> Self {
        let flops = multiplications * if T::PRECISION.is_complex() { 8.0 } else { 2.0 };
        Self { precision: T::PRECISION, flops, bytes: elements * size_of::<T>() as f64, columns: 0.0 }
    }

    #[inline]
    pub fn factoring(self, columns: usize) -> Self {
        Self { columns: columns as f64, ..self }
    }

    /// Whether even one core would be done before the device had started.
    #[inline]
    pub fn is_small(self) -> bool {
        self.flops <= CALL_LATENCY * CORE_RATE * FACTORING_EFFICIENCY
    }

    /// Whether a device that computed in no time would gain. Only then is one opened.
    pub fn may_gain(self) -> bool {
        !self.is_small() && self.seconds_to_spare() > 0.0
    }

    pub fn gains_on(self, cx: &Context) -> Result<bool> {
        // A CPU serves as the device only if the user names it, and then size alone decides.
        if cx.device().is_some_and(|device| device.kind() == DeviceKind::Cpu) {
            return Ok(true);
        }
        let rate = if self.precision.is_double() { gemm_rate::<f64>(cx)? } else { gemm_rate::<f32>(cx)? };
        Ok(self.flops / rate < self.seconds_to_spare())
    }

    /// The host's time, less what the device needs beside its arithmetic.
    fn seconds_to_spare(self) -> f64 {
        let cores = host_cores() as f64;
        let lanes = if self.precision.is_double() { 1.0 } else { 2.0 };
        let efficiency = if self.columns > 0.0 { FACTORING_EFFICIENCY } else { 1.0 };
        let on_host = self.flops / (cores * CORE_RATE * lanes * efficiency);
        let moving = self.bytes / LINK_RATE.min(cores * PACKING_RATE);
        on_host - moving - CALL_LATENCY - self.columns * COLUMN_LATENCY
    }
}

/// The threads that the host's library may use.
fn host_cores() -> usize {
    static CORES: AtomicUsize = AtomicUsize::new(0);
    if CORES.load(Relaxed) == 0 {
        let allowed = std::thread::available_parallelism().map_or(1, usize::from);
        let names = ["OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OMP_NUM_THREADS"];
        let asked = names.iter().find_map(|name| variable(name).parse().ok().filter(|&threads| threads > 0));
        CORES.store(asked.unwrap_or(allowed).min(allowed), Relaxed);
    }
    CORES.load(Relaxed)
}

/// The device's flop/s, timed once: in double precision, many a GPU is slower than its host.
fn gemm_rate<T: Scalar>(cx: &Context) -> Result<f64> {
    const ORDER: usize = 768;
    static RATES: [OnceLock<f64>; 2] = [const { OnceLock::new() }; 2];
    let rate = &RATES[usize::from(T::PRECISION.is_double())];
    if let Some(rate) = rate.get() {
        return Ok(*rate);
    }
    let (a, mut c) = (DeviceMatrix::<T>::zeros(cx, ORDER, ORDER)?, DeviceMatrix::zeros(cx, ORDER, ORDER)?);
    let mut seconds = f64::MAX;
    for _ in 0..4 {
        let start = Instant::now();
        blas::gemm(cx.queue(), T::ONE, &a, &a, T::ZERO, &mut c)?;
        cx.queue().finish()?;
        seconds = seconds.min(start.elapsed().as_secs_f64());
    }
    Ok(*rate.get_or_init(|| 2.0 * (ORDER as f64).powi(3) / seconds))
}
