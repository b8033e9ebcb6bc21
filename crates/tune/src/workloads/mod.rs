//! Work on the device that can be timed and checked.

mod exact;
mod factorization;

use std::time::{Duration, Instant};

use tephrite::{Context, DeviceMatrix, Float, Matrix, Result};

pub use self::exact::{Transposition, gemm, gemm_batch, gemv, transposition};
pub use self::factorization::{Factorization, factorization};

pub trait Workload {
    /// Enqueues the work.
    fn run(&mut self) -> Result<()>;
    /// Runs the work afresh, and judges its result.
    fn is_right(&mut self) -> Result<bool>;
}

/// Sets up a workload and runs it once.
pub type Recipe<'a> = Box<dyn Fn() -> Result<Box<dyn Workload + 'a>> + 'a>;

/// The time of one run, on average.
pub fn time(cx: &Context, workload: &mut dyn Workload, repeats: u32) -> Result<Duration> {
    cx.queue().finish()?;
    let start = Instant::now();
    (0..repeats).try_for_each(|_| workload.run())?;
    cx.queue().finish()?;
    Ok(start.elapsed() / repeats)
}

/// The first power of two at which the work takes `seconds`, unless `most`, the memory or the time ends the growth.
pub fn sized<'a, T>(
    cx: &Context,
    most: usize,
    seconds: f64,
    has_time: &dyn Fn() -> bool,
    recipe: impl Fn(usize) -> Recipe<'a>,
) -> Result<usize> {
    // A job holds up to about twenty matrices at once.
    let room = cx.device().map_or(0, |device| device.memory() / 24).min(2 << 30);
    let mut order = 256;
    while order < most && (4 * order * order * size_of::<T>()) as u64 <= room && has_time() {
        let mut workload = recipe(order)()?;
        if time(cx, workload.as_mut(), 1)?.min(time(cx, workload.as_mut(), 1)?).as_secs_f64() >= seconds {
            break;
        }
        order *= 2;
    }
    Ok(order)
}

/// Scattered whole numbers from -4 to 4, whose sums of products are exact in any order.
fn whole_number<T: Float>(seed: usize, row: usize, col: usize) -> T {
    let place = (row as u64) << 32 | (col * 4 + seed) as u64;
    let bits = (0..2).fold(place, |bits, _| (bits ^ bits >> 31).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    T::nearest(((bits >> 48) % 9) as f64 - 4.0, ((bits >> 32) % 9) as f64 - 4.0)
}

/// It is made a band of columns at a time, so that the host needs little memory.
fn on_device<T: Float>(
    cx: &Context,
    (rows, cols): (usize, usize),
    entry: impl Fn(usize, usize) -> T,
) -> Result<DeviceMatrix<T>> {
    let (mut matrix, width) = (DeviceMatrix::zeros(cx, rows, cols)?, ((1 << 22) / rows).max(1));
    for first in (0..cols).step_by(width) {
        let band = Matrix::from_fn(rows, width.min(cols - first), |row, col| entry(row, first + col))?;
        cx.queue().copy(&band, matrix.view_mut().part(.., first..first + band.cols()))?;
    }
    Ok(matrix)
}
