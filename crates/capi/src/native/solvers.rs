//! LU and Cholesky.

use std::ffi::c_int;

use tephrite::{Error, Op, Result, Triangle, lapack};
use tephrite_core::internal::*;

use super::arrays::Array;
use super::flags::Order;
use super::status::invalid;

/// LAPACK's pivots, checked against the number of rows, as the Rust API counts them.
pub fn pivots_from_zero(pivots: &[c_int], rows: usize) -> Result<Vec<u32>> {
    let from_zero = |&pivot: &c_int| match usize::try_from(pivot) {
        Ok(row @ 1..) if row <= rows => Ok(row as u32 - 1),
        _ => Err(invalid(format!("the pivot {pivot} is not one of {rows} rows, counted from 1"))),
    };
    pivots.iter().map(from_zero).collect()
}

/// Has `factor` choose the pivots of a matrix of this shape, and hands them over if it comes to the end.
pub fn choosing_pivots(
    pivots: Array<c_int>,
    (rows, cols): (usize, usize),
    factor: impl FnOnce(&mut [u32]) -> Result<()>,
) -> Result<()> {
    if c_int::try_from(rows).is_err() {
        return Err(invalid(format!("{rows} rows are more than pivots can count")));
    }
    let pivots = pivots.slice_mut(rows.min(cols))?;
    let mut chosen = vec![0; pivots.len()];
    let outcome = factor(&mut chosen);
    if matches!(outcome, Ok(()) | Err(Error::Singular { .. } | Error::Overflow)) {
        pivots.iter_mut().zip(chosen).for_each(|(pivot, row)| *pivot = row as c_int + 1);
    }
    outcome
}

routine!([s d c z] getrf, |call, order: Order, m: usize, n: usize, a: Array, lda: usize, pivots: Host| {
    let a = a.matrix_mut(order, (m, n), lda)?;
    choosing_pivots(pivots.of(), (m, n), |pivots| {
        let zero_pivot = lapack::getrf(&call.cx, a, pivots, &Default::default())?;
        zero_pivot.map_or(Ok(()), |column| Err(Error::singular(column)))
    })
});

routine! {
    [s d c z] getrs,
    |call, order: Order, trans: Op, n: usize, nrhs: usize, a: Array, lda: usize, pivots: Host, b: Array,
     ldb: usize| {
        let (a, b) = (a.matrix(order, (n, n), lda)?, b.matrix_mut(order, (n, nrhs), ldb)?);
        lapack::getrs(&call.cx, trans, a, &pivots_from_zero(pivots.of().slice(n)?, n)?, b)
    }
}

routine! {
    [s d c z] gesv,
    |call, order: Order, n: usize, nrhs: usize, a: Array, lda: usize, pivots: Host, b: Array, ldb: usize| {
        let (a, b) = (a.matrix_mut(order, (n, n), lda)?, b.matrix_mut(order, (n, nrhs), ldb)?);
        choosing_pivots(pivots.of(), (n, n), |pivots| lapack::gesv(&call.cx, a, pivots, b, &Default::default()))
    }
}

routine!([s d c z] potrf, |call, order: Order, uplo: Triangle, n: usize, a: Array, lda: usize| {
    lapack::potrf(&call.cx, uplo, a.matrix_mut(order, (n, n), lda)?, &Default::default())
});

routine! {
    [s d c z] potrs,
    |call, order: Order, uplo: Triangle, n: usize, nrhs: usize, a: Array, lda: usize, b: Array, ldb: usize| {
        lapack::potrs(&call.cx, uplo, a.matrix(order, (n, n), lda)?, b.matrix_mut(order, (n, nrhs), ldb)?)
    }
}

routine! {
    [s d c z] posv,
    |call, order: Order, uplo: Triangle, n: usize, nrhs: usize, a: Array, lda: usize, b: Array, ldb: usize| {
        let (a, b) = (a.matrix_mut(order, (n, n), lda)?, b.matrix_mut(order, (n, nrhs), ldb)?);
        lapack::posv(&call.cx, uplo, a, b, &Default::default())
    }
}
