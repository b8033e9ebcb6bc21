//! What a timed routine provides, and the operands that it builds on.

use std::num::NonZeroUsize;

use rayon::prelude::*;
use tephrite::{Context, DeviceMatrix, MatRef, Matrix, Queue, Scalar};

use super::Arguments;
use crate::failure::Result;
use crate::random::Random;
use crate::route::Route;
use crate::settings::is_gpu;
use tephrite_solvers::residual as accuracy;

pub const A: Random = Random(1);
pub const B: Random = Random(2);
pub const C: Random = Random(3);

/// A routine with its operands.
pub trait Workload {
    /// Puts back what `run` overwrites. It is not timed.
    fn restore(&mut self) -> Result<()> {
        Ok(())
    }

    fn run(&mut self) -> Result<()>;

    /// Judges the result of the last run.
    fn check(&self) -> Result<Check>;

    fn work(&self) -> Work;

    /// Whether the library passed over the device, as it does for a small system in host memory.
    fn went_to_host(&self) -> bool {
        false
    }

    /// How the last run went, if it was in mixed precision.
    fn route(&self) -> Option<Route> {
        None
    }
}

pub type Prepared<'a> = Result<Box<dyn Workload + 'a>>;

pub enum Work {
    MultiplyAdds(f64),
    EntriesMoved(f64),
}

pub struct Check {
    pub residual: f64,
    pub passed: bool,
}

impl Check {
    pub fn below(limit: f64, residual: f64) -> Self {
        Self { residual, passed: residual < limit }
    }

    pub fn of_solve<T: Scalar>(a: MatRef<'_, T>, x: &Matrix<T>, b: &Matrix<T>) -> Result<Self> {
        Ok(Self::below(accuracy::solve_ratio_limit(a.rows()), accuracy::solve_ratio(a, x, b)?))
    }
}

/// One size of a benchmark.
#[derive(Clone, Copy)]
pub struct Case<'a> {
    pub cx: &'a Context,
    pub n: usize,
    pub arguments: &'a Arguments,
}

impl<'a> Case<'a> {
    pub fn queue(self) -> &'a Queue {
        self.cx.queue()
    }

    pub fn k_or(self, default: usize) -> usize {
        self.arguments.k.map_or(default, NonZeroUsize::get)
    }

    /// How many matrices each operand has.
    pub fn members(self) -> usize {
        self.arguments.batch().map_or(1, NonZeroUsize::get)
    }

    /// `n` to a power.
    pub fn n_to(self, power: i32) -> f64 {
        (self.n as f64).powi(power)
    }

    pub fn on_device<T: Scalar>(self, matrix: MatRef<'_, T>) -> Result<DeviceMatrix<T>> {
        if !is_gpu(self.cx.device_for::<T>()) {
            ensure_memory::<T>(matrix.shape())?;
        }
        Ok(DeviceMatrix::copy_of(self.cx, matrix)?)
    }
}

pub fn ensure_memory<T>((rows, cols): (usize, usize)) -> Result<()> {
    Ok(tephrite_io::ensure_memory((rows as u128 * cols as u128).saturating_mul(size_of::<T>() as u128))?)
}

/// Like `Matrix::from_fn`, on all cores.
pub fn generate<T: Scalar>(
    (rows, cols): (usize, usize),
    entry: impl Fn(usize, usize) -> T + Sync,
) -> Result<Matrix<T>> {
    ensure_memory::<T>((rows, cols))?;
    let mut matrix = Matrix::zeros(rows, cols)?;
    fill(&mut matrix, entry);
    Ok(matrix)
}

/// Sets each entry of a matrix that [`generate`] has made.
pub fn fill<T: Scalar>(matrix: &mut Matrix<T>, entry: impl Fn(usize, usize) -> T + Sync) {
    let rows = matrix.rows();
    matrix.as_mut_slice().par_chunks_mut(rows).enumerate().for_each(|(col, column)| {
        column.iter_mut().enumerate().for_each(|(row, place)| *place = entry(row, col));
    });
}

pub fn random<T: Scalar>(source: Random, shape: (usize, usize)) -> Result<Matrix<T>> {
    generate(shape, |row, col| source.entry(row, col))
}

/// An operand on the device that each run overwrites.
pub struct Overwritten<T> {
    pub on_host: Matrix<T>,
    pub working: DeviceMatrix<T>,
    /// Restoring from the device is quick, so the GPU's clocks stay up between runs.
    spare: DeviceMatrix<T>,
}

impl<T: Scalar> Overwritten<T> {
    pub fn new(case: Case<'_>, on_host: Matrix<T>) -> Result<Self> {
        let spare = case.on_device(on_host.view())?;
        Ok(Self { working: case.on_device(spare.view())?, spare, on_host })
    }

    pub fn restore(&mut self, case: Case<'_>) -> Result<()> {
        Ok(case.queue().copy(&self.spare, &mut self.working)?)
    }

    pub fn result(&self, case: Case<'_>) -> Result<Matrix<T>> {
        ensure_memory::<T>(self.on_host.shape())?;
        Ok(self.working.to_host(case.queue())?)
    }
}
