//! LU and Cholesky of many small matrices. Pivots and statuses lie in the matrices' memory.

use tephrite::{DeviceMatrix, Kernel, Launch, MatMut, MatRef, Matrix, Op, Result, Triangle, batched};
use tephrite_core::internal::*;

use super::arrays::{Array, Call};
use super::flags::Order;

const RECOUNT: &str = "
    __kernel void recount(MATRIX(pivots), const int change) {
      OPEN(pivots);
      const ulong index = get_global_id(0), col = index / pivots.rows;
      if (col < pivots.cols) AT(pivots, index % pivots.rows, col) += change;
    }";

const THREADS: usize = 64;

/// Goes between C's pivots, which count from 1, and Rust's. A pivot of 0 wraps round, and so stays invalid.
fn recount(call: &Call, pivots: MatMut<u32>, change: i32) -> Result<()> {
    if pivots.is_empty() {
        return Ok(());
    }
    if !pivots.is_on_device() {
        let mut pivots = pivots.on_host()?;
        for col in 0..pivots.cols() {
            pivots.column_slice_mut(col).iter_mut().for_each(|row| *row = row.wrapping_add_signed(change));
        }
        return Ok(());
    }
    let kernel = Kernel::build::<u32>(&call.cx, RECOUNT, "recount")?;
    let groups = (pivots.rows() * pivots.cols()).div_ceil(THREADS);
    // SAFETY: these are the kernel's arguments, and it stays inside the matrix.
    unsafe { Launch::new(&kernel).writes(pivots).value(change).run(call.queue(), groups, THREADS) }
}

/// Calls `solve` with a copy of the pivots that counts from 0.
fn from_zero(call: &Call, pivots: MatRef<u32>, solve: impl FnOnce(MatRef<u32>) -> Result<()>) -> Result<()> {
    let with_copy = |mut copy: MatMut<u32>| {
        call.queue().copy(pivots, copy.view_mut())?;
        recount(call, copy.view_mut(), -1).and_then(|()| solve(copy.view()))
    };
    match pivots.is_on_device() {
        true => with_copy(DeviceMatrix::scratch(call.queue(), pivots.rows(), pivots.cols())?.view_mut()),
        false => with_copy(Matrix::zeros(pivots.rows(), pivots.cols())?.view_mut()),
    }
}

/// C's `int`s, with no gaps.
pub fn integers<'a, T: tephrite::Element>(
    array: Array<'a, T>,
    rows: usize,
    cols: usize,
) -> Result<MatMut<'a, u32>> {
    array.of().matrix_mut(Order::ColumnMajor, (rows, cols), rows)
}

routine! {
    [s d c z] getrf_batch,
    |call, order: Order, n: usize, a: Array, lda: usize, stride_a: usize, pivots: Array, info: Array, count: usize| {
        let (a, mut pivots) = (a.batch_mut(order, (n, n), lda, (stride_a, count))?, integers(pivots, n, count)?);
        batched::getrf(&call.cx, a, pivots.view_mut(), integers(info, count, 1)?)?;
        recount(call, pivots, 1).and_then(|()| call.queue().finish()).map_err(tephrite::Error::after_writing)
    }
}

routine! {
    [s d c z] getrs_batch,
    |call, order: Order, trans: Op, n: usize, nrhs: usize, a: Array, lda: usize, stride_a: usize, pivots: Array,
     b: Array, ldb: usize, stride_b: usize, info: Array, count: usize| {
        let (a, info) = (a.batch(order, (n, n), lda, (stride_a, count))?, integers(info, count, 1)?);
        let b = b.batch_mut(order, (n, nrhs), ldb, (stride_b, count))?;
        from_zero(call, integers(pivots, n, count)?.view(), |pivots| {
            batched::getrs(&call.cx, trans, a, pivots, b, info)
        })
    }
}

routine! {
    [s d c z] potrf_batch,
    |call, order: Order, uplo: Triangle, n: usize, a: Array, lda: usize, stride_a: usize, info: Array, count: usize| {
        batched::potrf(&call.cx, uplo, a.batch_mut(order, (n, n), lda, (stride_a, count))?, integers(info, count, 1)?)
    }
}

routine! {
    [s d c z] potrs_batch,
    |call, order: Order, uplo: Triangle, n: usize, nrhs: usize, a: Array, lda: usize, stride_a: usize, b: Array,
     ldb: usize, stride_b: usize, info: Array, count: usize| {
        let (a, info) = (a.batch(order, (n, n), lda, (stride_a, count))?, integers(info, count, 1)?);
        batched::potrs(&call.cx, uplo, a, b.batch_mut(order, (n, nrhs), ldb, (stride_b, count))?, info)
    }
}
