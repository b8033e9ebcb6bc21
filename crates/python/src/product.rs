//! Products of matrices in host memory.

use pyo3::prelude::*;
use tephrite::blas::gemm;
use tephrite::{DeviceMatrix, Error, MatMut, MatRef, Result, Scalar};

use crate::arrays::{Array, Entry, Input, Output, entries, with_entry_of};
use crate::context::Context;
use crate::interrupt::{Interrupt, run};

/// The multiplications for each entry moved from which a GPU wins: those of square matrices of order 600.
const LEAST_DEVICE_INTENSITY: f64 = 200.0;
/// The most multiplications between two chances to stop, on the device and on the CPU.
const MOST_AT_ONCE: [f64; 2] = [5e12, 2e10];

/// `c = a b`.
#[pyfunction]
pub fn multiply(py: Python, cx: &Context, a: &Array, b: &Array, c: &Array) -> PyResult<()> {
    with_entry_of!(c, T => {
        let (a, b, mut c) = (Input::<T>::of(a)?, Input::<T>::of(b)?, Output::<T>::of(c)?);
        let (a, b, c) = (a.matrix()?, b.matrix()?, c.matrix()?);
        run(py, entries(a) + entries(b), |interrupt| in_tiles(cx, a, b, T::ZERO, c, interrupt))
    })
}

/// Whether a product of these dimensions repays moving its operands.
pub fn repays_transfers([m, n, k]: [usize; 3]) -> bool {
    m as f64 * n as f64 * k as f64 >= LEAST_DEVICE_INTENSITY * (m * k + k * n + m * n).max(1) as f64
}

/// `c = a b + beta c`. The longest dimension is halved until a product is short, and fits the device.
fn in_tiles<T: Entry>(
    cx: &Context,
    a: MatRef<T>,
    b: MatRef<T>,
    beta: T,
    mut c: MatMut<T>,
    interrupt: &Interrupt,
) -> Result<()> {
    interrupt.check()?;
    let [m, n, k] = [c.rows(), c.cols(), a.cols()];
    let (work, size) = (m as f64 * n as f64 * k as f64, m * k + k * n + m * n);
    let is_worthwhile = repays_transfers([m, n, k]);
    if work <= MOST_AT_ONCE[0] && cx.takes::<T>(size, is_worthwhile) {
        match on_device(&cx.0, a, b, beta, c.view_mut()) {
            Err(Error::OutOfMemory { .. }) => {}
            outcome => return outcome,
        }
    }
    if work <= MOST_AT_ONCE[1] && !(is_worthwhile && cx.room::<T>() > 0) {
        return gemm(cx.0.queue(), T::ONE, a, b, beta, c);
    }
    if k > m.max(n) {
        let ((a1, a2), (b1, b2)) = (a.split_cols(k / 2), b.split_rows(k / 2));
        in_tiles(cx, a1, b1, beta, c.view_mut(), interrupt)?;
        return in_tiles(cx, a2, b2, T::ONE, c, interrupt);
    }
    let (a, b, c) = if m > n { (b.t(), a.t(), c.t()) } else { (a, b, c) };
    let half = c.cols() / 2;
    let ((b1, b2), (c1, c2)) = (b.split_cols(half), c.split_cols(half));
    in_tiles(cx, a, b1, beta, c1, interrupt).and_then(|()| in_tiles(cx, a, b2, beta, c2, interrupt))
}

fn on_device<T: Entry>(
    cx: &tephrite::Context,
    a: MatRef<T>,
    b: MatRef<T>,
    beta: T,
    c: MatMut<T>,
) -> Result<()> {
    if c.is_row_major() && !c.view().t().is_row_major() {
        return on_device(cx, b.t(), a.t(), beta, c.t());
    }
    let (a, b) = (DeviceMatrix::copy_of(cx, a)?, DeviceMatrix::copy_of(cx, b)?);
    let mut sum = match beta == T::ZERO {
        true => DeviceMatrix::zeros(cx, c.rows(), c.cols())?,
        false => DeviceMatrix::copy_of(cx, &c)?,
    };
    gemm(cx.queue(), T::ONE, &a, &b, beta, &mut sum).and_then(|()| cx.queue().copy(&sum, c))
}
