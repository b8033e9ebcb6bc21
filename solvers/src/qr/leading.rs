//! Pivoted QR in which the caller chooses the first columns.

use tephrite_blas::is_finite;
use tephrite_core::internal::*;
use tephrite_core::{Context, Error, MatMut, Op, QrOptions, Result, Scalar, Side};

use super::lapack::{column_count, geqp3, geqrf, reflector_count, scale_back, unmqr};
use crate::host_matrix::{columns as copy_of_columns, deliver, host_copy};
use crate::range::bring_in;

/// [`geqp3`], where the columns whose entry in `columns` is not zero beforehand come first, in their order.
///
/// Only the others are pivoted, and only their part of the diagonal falls. That is the meaning of LAPACK's `jpvt`.
pub fn geqp3_leading<'a, T: Scalar>(
    cx: &Context,
    a: impl Into<MatMut<'a, T>>,
    columns: &mut [u32],
    tau: &mut [T],
    options: &QrOptions,
) -> Result<()> {
    let a = a.into();
    let (count, cols) = (reflector_count(a.view(), tau)?, column_count(a.view(), columns)?);
    let (leading, free): (Vec<_>, Vec<_>) = (0..cols).partition(|&col| columns[col] != 0);
    if leading.is_empty() {
        return geqp3(cx, a, columns, tau, options);
    }
    if !is_finite(cx.queue(), None, a.view())? {
        return Err(Error::NotFinite);
    }
    let (mut order, fixed) = ([&leading[..], &free].concat(), leading.len().min(count));
    let (mut factors, mut pivots) =
        (copy_of_columns(cx, &host_copy(cx, a.view())?, &order)?, vec![0; cols - fixed]);
    let magnitude = bring_in(cx.queue(), None, factors.view_mut())?;
    let (mut front, mut back) = factors.view_mut().split_cols(fixed);
    geqrf(&cx.stage(0.0..0.1), &mut front, tau, options).map_err(Error::in_a_copy)?;
    unmqr(&cx.quiet(), Side::Left, Op::Adjoint, &front, &tau[..fixed], &mut back)
        .map_err(Error::in_a_copy)?;
    if fixed < count {
        let (above, below) = back.split_rows(fixed);
        geqp3(&cx.stage(0.1..1.0), below, &mut pivots, &mut tau[fixed..], options)
            .map_err(Error::in_a_copy)?;
        let pivots = Vec::from_iter(pivots.into_iter().map(|col| col as usize));
        cx.queue().copy(&copy_of_columns(cx, &host_copy(cx, above.view())?, &pivots)?, above)?;
        order.splice(fixed.., pivots.into_iter().map(|nth| free[nth]));
    }
    let verdict = scale_back(cx.queue(), factors.view_mut(), magnitude)?;
    deliver(cx, factors.view(), a)?;
    columns.iter_mut().zip(order).for_each(|(column, col)| *column = col as u32);
    cx.settings().report(1.0);
    verdict
}
