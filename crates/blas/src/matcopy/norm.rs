//! Matrix norms.

use tephrite_core::{DeviceMatrix, Float, Launch, MatRef, Queue, Real, Result, Scalar, VecMut, ensure_shape};
use tephrite_kernels::FOLD_LINES;

use crate::Engine;

/// Which norm [`lange`] takes. The size of a complex entry is its modulus.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Norm {
    /// The largest sum of sizes in a column (LAPACK's `1`).
    One,
    /// The largest sum of sizes in a row (`I`).
    Infinity,
    /// The square root of the sum of all squared sizes (`F`).
    Frobenius,
    /// The largest size (`M`).
    Max,
}

type Size<T> = <<T as Float>::Wide as Scalar>::Real;

/// How two sizes become one, numbered as in `fold_lines.cl`.
#[derive(Clone, Copy)]
enum Fold {
    Largest,
    Sum,
    Euclidean,
}

/// A norm of a matrix, which is zero if it is empty. It waits for the result.
///
/// It is NaN if any entry is, overflows or underflows only if the result does, and is the same on every run.
pub fn lange<'a, T: Float>(queue: &Queue, norm: Norm, a: impl Into<MatRef<'a, T>>) -> Result<Size<T>> {
    let (a, mut value) = (a.into(), [Size::<T>::ZERO]);
    lange_into(queue, norm, a, value.as_mut_slice())?;
    Ok(value[0])
}

/// [`lange`] into one element in any memory. With that and the matrix on the device, it does not wait.
pub fn lange_into<'a, 'r, T: Float>(
    queue: &Queue,
    norm: Norm,
    a: impl Into<MatRef<'a, T>>,
    result: impl Into<VecMut<'r, Size<T>>>,
) -> Result<()> {
    let (a, result) = (a.into(), result.into().into_column());
    ensure_shape!(result.rows() == 1, "a norm goes into one element, not {}", result.rows());
    queue.ensure_reachable(result.view())?;
    let as_stored = if a.is_row_major() { a } else { a.t() };
    let (lines, within, between) = match norm {
        Norm::One => (a.t(), Fold::Sum, Fold::Largest),
        Norm::Infinity => (a, Fold::Sum, Fold::Largest),
        Norm::Frobenius => (as_stored, Fold::Euclidean, Fold::Euclidean),
        Norm::Max => (as_stored, Fold::Largest, Fold::Largest),
    };
    match Engine::for_operands(queue, &[a])? {
        Some(_) if a.is_empty() => queue.copy(&DeviceMatrix::cleared(queue, 1, 1)?, result),
        Some(engine) => {
            let of_lines = engine.fold_rows(within, lines)?;
            queue.copy(&engine.fold_rows(between, of_lines.view().t())?, result)
        }
        None => {
            let of_lines = fold_rows_on_host(within, lines.on_host()?);
            let total = between.all(&of_lines);
            queue.copy([Size::<T>::round_from(total)].as_slice(), result)
        }
    }
}

impl Engine<'_> {
    /// One column, with each row of `a` folded into one size.
    fn fold_rows<T: Float>(&self, fold: Fold, a: MatRef<T>) -> Result<DeviceMatrix<Size<T>>> {
        let mut folded = self.fold_stretches(fold, a)?;
        while folded.cols() > 1 {
            folded = self.fold_stretches(fold, folded.view())?;
        }
        Ok(folded)
    }

    fn fold_stretches<T: Float, R: Real>(&self, fold: Fold, a: MatRef<T>) -> Result<DeviceMatrix<R>> {
        let (is_cpu, along_memory) = (self.gpu.is_cpu(), a.is_row_major() || a.rows() == 1);
        let threads = self.gpu.group_size(if is_cpu { 64 } else { 256 });
        let (most_folders, run) = match (is_cpu, along_memory) {
            (true, true) => (1, 512),
            // More lines than this, far apart, would drive each other out of the cache.
            (true, false) => (1, 16),
            (false, true) => (threads, 64),
            (false, false) => (threads / a.rows().next_power_of_two().min(32).min(threads), 64),
        };
        let folders = most_folders.min(a.cols().div_ceil(8).next_power_of_two());
        let stretches = a.cols().div_ceil(folders * run);
        let kernel = self.gpu.kernel::<T>(&FOLD_LINES, &[("THREADS", threads), ("SERIAL", is_cpu.into())])?;
        let mut folded = DeviceMatrix::scratch(self.queue, a.rows(), stretches)?;
        let launch = Launch::new(&kernel).reads(a).writes(&mut folded).value(fold as u32);
        let launch = launch.value(folders as u32).value(run as u32).value(u32::from(along_memory));
        // SAFETY: these are the arguments of `fold_lines`, which checks each entry against the shapes.
        unsafe { launch.run(self.queue, (a.rows() * stretches * folders).div_ceil(threads), threads) }?;
        Ok(folded)
    }
}

impl Fold {
    fn two(self, x: f64, y: f64) -> f64 {
        match self {
            Self::Largest if !(x + y).is_nan() => x.max(y),
            Self::Euclidean if !(x + y).is_nan() => x.hypot(y),
            _ => x + y,
        }
    }

    /// Halving keeps the rounding error from growing with the length.
    fn all(self, sizes: &[f64]) -> f64 {
        match sizes.split_at(sizes.len() / 2) {
            (first, second) if first.len() > 4 => self.two(self.all(first), self.all(second)),
            _ => sizes.iter().fold(0.0, |total, &size| self.two(total, size)),
        }
    }
}

fn fold_rows_on_host<T: Float>(fold: Fold, a: MatRef<T>) -> Vec<f64> {
    if a.cols() > 32 {
        let (left, right) = a.split_cols(a.cols() / 2);
        let halves = fold_rows_on_host(fold, left).into_iter().zip(fold_rows_on_host(fold, right));
        return halves.map(|(x, y)| fold.two(x, y)).collect();
    }
    let size = |row, col| {
        let entry = a.get(row, col).widened();
        let (re, im) = (entry.re().abs().into(), entry.im().abs().into());
        if T::Wide::PRECISION.is_complex() { Fold::Euclidean.two(re, im) } else { re }
    };
    let rows = if a.is_empty() { 0 } else { a.rows() };
    (0..rows).map(|row| (0..a.cols()).fold(0.0, |total, col| fold.two(total, size(row, col)))).collect()
}
