//! Folding the sizes of the entries in each row of a matrix into one.

use std::ops::Range;

use tephrite_core::device::part_code;
use tephrite_core::internal::*;
use tephrite_core::threads::{self, pool};
use tephrite_core::{DeviceMatrix, Float, Launch, MatRef, Matrix, Queue, Real, Result, Scalar, Triangle};
use tephrite_kernels::FOLD_LINES;

use crate::Engine;

/// Beside so large a size, the subnormal singles that a device takes for zero are below the rounding error.
const UNHARMED_BY_FLUSHING: f64 = 1e-24;

/// The most entries that one thread folds alone.
pub(crate) const SERIAL_ENTRIES: usize = 1 << 18;
/// Longer runs are halved, which keeps the rounding error from growing with their length.
const LONGEST_RUN: usize = 256;
/// A sum of squares in this range has neither overflowed, nor lost to underflow anything that counts.
const SAFE_SQUARES: Range<f64> = 1e-290..1e290;

pub(crate) type Size<T> = <<T as Float>::Wide as Scalar>::Real;

/// How two sizes become one, numbered as in `fold_lines.cl`. None of them drops a NaN.
#[derive(Clone, Copy)]
pub enum Fold {
    /// The larger.
    Largest,
    /// The sum.
    Sum,
    /// The root of the sum of squares.
    Euclidean,
}

/// Each row of `a`, or of a triangle of it, folded into one size. It waits for the result.
///
/// The size of an entry is its modulus, times the weight of its column if there are weights.
pub fn fold_rows<T: Scalar>(
    queue: &Queue,
    fold: Fold,
    part: Option<Triangle>,
    a: MatRef<T>,
    weights: Option<&[f64]>,
) -> Result<Vec<f64>> {
    assert!(weights.is_none_or(|weights| weights.len() == a.cols()), "{a:?} needs a weight for each column");
    match Engine::for_operands(queue, &[a])? {
        _ if a.is_empty() => Ok(vec![0.0; a.rows()]),
        Some(engine) => {
            let rounded = |weights: &[f64]| weights.iter().map(|&weight| T::from_f64(weight, 0.0)).collect();
            let on_device =
                weights.map(rounded).map(|rounded: Vec<T>| engine.upload(&rounded[..])).transpose()?;
            let folded = engine.fold_rows(fold, part, a, on_device.as_ref().map(DeviceMatrix::view))?;
            let sizes: Vec<f64> = folded.to_host(queue)?.as_slice().iter().map(|&size| size.into()).collect();
            if !engine.gpu.flushes::<T>() || !sizes.iter().any(|&size| size < UNHARMED_BY_FLUSHING) {
                return Ok(sizes);
            }
            let mut copy = Matrix::zeros(a.rows(), a.cols())?;
            queue.copy(a, &mut copy)?;
            fold_rows_on_host(queue, fold, part, copy.view().on_host()?, weights)
        }
        None => fold_rows_on_host(queue, fold, part, a.on_host()?, weights),
    }
}

impl Engine<'_> {
    /// One column, with each row of `a` folded into one size.
    pub(crate) fn fold_rows<T: Float>(
        &self,
        fold: Fold,
        part: Option<Triangle>,
        a: MatRef<T>,
        weights: Option<MatRef<T>>,
    ) -> Result<DeviceMatrix<Size<T>>> {
        let mut folded = self.fold_stretches(fold, part, a, weights)?;
        while folded.cols() > 1 {
            folded = self.fold_stretches(fold, None, folded.view(), None)?;
        }
        Ok(folded)
    }

    fn fold_stretches<T: Float, R: Real>(
        &self,
        fold: Fold,
        part: Option<Triangle>,
        a: MatRef<T>,
        weights: Option<MatRef<T>>,
    ) -> Result<DeviceMatrix<R>> {
        let (is_serial, along_memory) = (self.gpu.is_serial(), a.is_row_major() || a.rows() == 1);
        let threads = self.gpu.group_size(if is_serial { 64 } else { 256 });
        let (most_folders, run) = match (is_serial, along_memory) {
            (true, true) => (1, 512),
            // More lines than this, far apart, would drive each other out of the cache.
            (true, false) => (1, 16),
            (false, true) => (threads, 64),
            (false, false) => (threads / a.rows().next_power_of_two().min(32).min(threads), 64),
        };
        let folders = most_folders.min(a.cols().div_ceil(8).next_power_of_two());
        let stretches = a.cols().div_ceil(folders * run);
        let defines =
            [("THREADS", threads), ("SERIAL", is_serial.into()), ("WEIGHTED", weights.is_some().into())];
        let kernel = self.gpu.kernel::<T>(&FOLD_LINES, &defines)?;
        let mut folded = DeviceMatrix::scratch(self.queue, a.rows(), stretches)?;
        let launch = Launch::new(&kernel).reads(a).value(part_code(part)).reads(weights.unwrap_or(a));
        let launch = launch.writes(&mut folded).value(fold as u32);
        let launch = launch.value(folders as u32).value(run as u32).value(u32::from(along_memory));
        // SAFETY: these are the arguments of `fold_lines`, which checks each entry against the shapes.
        unsafe { launch.run(self.queue, (a.rows() * stretches * folders).div_ceil(threads), threads) }?;
        Ok(folded)
    }
}

impl Fold {
    /// Two sizes as one.
    #[inline]
    pub fn two(self, x: f64, y: f64) -> f64 {
        match self {
            Self::Largest if !(x + y).is_nan() => x.max(y),
            Self::Euclidean if !(x + y).is_nan() => x.hypot(y),
            _ => x + y,
        }
    }

    fn pairwise(self, totals: &mut [f64], more: &[f64]) {
        totals.iter_mut().zip(more).for_each(|(total, &size)| *total = self.two(*total, size));
    }

    /// Any number of sizes as one. Halving keeps the rounding error from growing with their number.
    pub fn all(self, sizes: &[f64]) -> f64 {
        match sizes.split_at(sizes.len() / 2) {
            (first, second) if first.len() > 4 => self.two(self.all(first), self.all(second)),
            _ => sizes.iter().fold(0.0, |total, &size| self.two(total, size)),
        }
    }
}

pub(crate) fn fold_rows_on_host<T: Float>(
    queue: &Queue,
    fold: Fold,
    part: Option<Triangle>,
    a: MatRef<T>,
    weights: Option<&[f64]>,
) -> Result<Vec<f64>> {
    let mut totals = vec![0.0; if a.is_empty() { 0 } else { a.rows() }];
    let (settings, host_fold) = (queue.settings(), HostFold { fold, part, a, weights });
    let mut take = |rows: Range<usize>, cols: Range<usize>| {
        if cols.start == 0 {
            host_fold.rows_from(rows.start, &cols, &mut totals[rows]);
        } else {
            let mut more = vec![0.0; rows.len()];
            host_fold.rows_from(rows.start, &cols, &mut more);
            fold.pairwise(&mut totals[rows], &more);
        }
        Ok(())
    };
    match a.is_row_major() {
        _ if a.is_empty() => {}
        true => settings.in_blocks(a.t().shape(), |cols, rows| take(rows, cols))?,
        false => settings.in_blocks(a.shape(), take)?,
    }
    Ok(totals)
}

struct HostFold<'a, T> {
    fold: Fold,
    part: Option<Triangle>,
    a: MatRef<'a, T>,
    weights: Option<&'a [f64]>,
}

impl<T: Float> HostFold<'_, T> {
    fn rows_from(&self, top: usize, cols: &Range<usize>, totals: &mut [f64]) {
        // Across the storage, fewer rows than this would use only a part of each memory page.
        let fewest = if self.a.is_row_major() { 1 } else { 512 };
        if totals.len() > fewest && totals.len() * cols.len() > SERIAL_ENTRIES && threads::count() > 1 {
            let (upper, lower) = totals.split_at_mut(totals.len() / 2);
            let middle = top + upper.len();
            pool().join(|| self.rows_from(top, cols, upper), || self.rows_from(middle, cols, lower));
        } else {
            self.block(top, cols.clone(), totals);
        }
    }

    /// Folds these columns into `totals`, which are zeros.
    fn block(&self, top: usize, cols: Range<usize>, totals: &mut [f64]) {
        if cols.len() > 32 && !self.a.is_row_major() && !matches!(self.fold, Fold::Largest) {
            let (middle, mut right) = (cols.start + cols.len() / 2, vec![0.0; totals.len()]);
            self.block(top, cols.start..middle, totals);
            self.block(top, middle..cols.end, &mut right);
            return self.fold.pairwise(totals, &right);
        }
        let stored = if self.a.is_conjugated() { self.a.conj() } else { self.a };
        if self.a.is_row_major() {
            for (row, total) in (top..).zip(totals) {
                let within = span(self.part.map(Triangle::transposed), row, cols.clone());
                let entries = &stored.t().column_slice(row)[within.clone()];
                *total = self.fold.along(entries, self.weights.map(|weights| &weights[within]));
            }
            return;
        }
        match self.fold {
            Fold::Sum => self.across(stored, top, cols, totals, |total, size| total + size),
            Fold::Largest => self.across(stored, top, cols, totals, larger),
            Fold::Euclidean => {
                self.across(stored, top, cols.clone(), totals, |total, size| total + size * size);
                if totals.iter().all(|total| SAFE_SQUARES.contains(total)) {
                    return totals.iter_mut().for_each(|total| *total = total.sqrt());
                }
                totals.fill(0.0);
                self.across(stored, top, cols, totals, |total, size| self.fold.two(total, size));
            }
        }
    }

    /// Takes column after column into the rows' totals.
    fn across(
        &self,
        stored: MatRef<T>,
        top: usize,
        cols: Range<usize>,
        totals: &mut [f64],
        two: impl Fn(f64, f64) -> f64,
    ) {
        let whole = stored.part(top..top + totals.len(), cols.clone()).in_one_column();
        if let (None, None, Some(whole)) = (self.part, self.weights, whole) {
            for entries in whole.column_slice(0).chunks_exact(totals.len()) {
                totals
                    .iter_mut()
                    .zip(entries)
                    .for_each(|(total, &entry)| *total = two(*total, modulus(entry)));
            }
            return;
        }
        for col in cols {
            let within = span(self.part, col, top..top + totals.len());
            let (entries, weight) =
                (&stored.column_slice(col)[within.clone()], self.weights.map_or(1.0, |all| all[col]));
            for (total, &entry) in totals[within.start - top..].iter_mut().zip(entries) {
                *total = two(*total, modulus(entry) * weight);
            }
        }
    }
}

impl Fold {
    /// The sizes of consecutive entries as one.
    fn along<T: Float>(self, entries: &[T], weights: Option<&[f64]>) -> f64 {
        if entries.len() > LONGEST_RUN {
            let (first, second) = entries.split_at(entries.len() / 2);
            let (early, late) = weights.map(|weights| weights.split_at(first.len())).unzip();
            return self.two(self.along(first, early), self.along(second, late));
        }
        let quick = match self {
            _ if weights.is_some() => None,
            Self::Sum => Some(in_lanes(entries, |size| size, |x, y| x + y)),
            Self::Largest => Some(in_lanes(entries, |size| size, larger)),
            Self::Euclidean => Some(in_lanes(entries, |size| size * size, |x, y| x + y))
                .filter(|squares| SAFE_SQUARES.contains(squares))
                .map(f64::sqrt),
        };
        quick.unwrap_or_else(|| {
            let size = |(i, &entry): (usize, &T)| modulus(entry) * weights.map_or(1.0, |weights| weights[i]);
            self.all(&entries.iter().enumerate().map(size).collect::<Vec<_>>())
        })
    }
}

/// Folds the `term` of each modulus, in independent lanes that fill a CPU's vectors.
#[inline]
fn in_lanes<T: Float>(entries: &[T], term: impl Fn(f64) -> f64, two: impl Fn(f64, f64) -> f64) -> f64 {
    let (mut lanes, (chunks, rest)) = ([0.0; 8], entries.as_chunks::<8>());
    for chunk in chunks {
        lanes = std::array::from_fn(|lane| two(lanes[lane], term(modulus(chunk[lane]))));
    }
    rest.iter().map(|&entry| term(modulus(entry))).chain(lanes).fold(0.0, two)
}

/// [`Fold::Largest`] with no branch.
#[inline]
fn larger(x: f64, y: f64) -> f64 {
    if (x > y) | x.is_nan() { x } else { y }
}

/// Those of `rows` in which column `col` belongs to `part`.
pub(crate) fn span(part: Option<Triangle>, col: usize, rows: Range<usize>) -> Range<usize> {
    match part {
        None => rows,
        Some(Triangle::Lower) => col.clamp(rows.start, rows.end)..rows.end,
        Some(Triangle::Upper) => rows.start..(col + 1).clamp(rows.start, rows.end),
    }
}

#[inline]
fn modulus<T: Float>(entry: T) -> f64 {
    let (re, im): (f64, f64) = (entry.widened().re().abs().into(), entry.widened().im().abs().into());
    match re * re + im * im {
        _ if !T::Wide::PRECISION.is_complex() => re,
        squared if SAFE_SQUARES.contains(&squared) => squared.sqrt(),
        _ => Fold::Euclidean.two(re, im),
    }
}
