//! Symmetric and Hermitian matrices that need not be definite.

use tephrite::{Complex32 as C32, Complex64 as C64, Context, Error, Op, Result, Scalar, lapack};
use tephrite_core::internal::*;
use tephrite_core::placement::Work;

use super::lu::{Pivots, dividing_by_zero, left_to_the_host};
use super::{driver, solving};
use crate::arguments::Order::Columns;
use crate::arguments::{Bad, Checked, size, triangle};

macro_rules! indefinite {
    ($trf:ident $trf_names:tt, $trs:ident $trs_names:tt, $sv:ident $sv_names:tt) => {
        routines! {
            #[lapack $trf_names]
            fn $trf<T: Scalar>(uplo: letter, n: int, a: output, lda: int, ipiv: ints, work: output, lwork: int, info: ints) {
                driver(info, move || {
                    let (triangle, n) = (triangle(uplo, 1)?, size(n, 2)?);
                    let (mut a, is_query) = (Columns.output((a, lda), (n, n), 4)?, is_query(lwork, 7)?);
                    Ok((Work::ldl::<T>(if is_query { 0 } else { n }), move |cx: &Context| {
                        unless_query(cx, is_query, &mut *work, Pivots(ipiv, n), |pivots| {
                            let zero_pivot = lapack::$trf(cx, triangle, &mut a, pivots, &Default::default())?.zero_pivot;
                            zero_pivot.map_or(Ok(()), |column| Err(Error::singular(column)))
                        })
                    }))
                })
            }

            #[lapack $trs_names]
            fn $trs<T: Scalar>(
                uplo: letter, n: int, nrhs: int, a: input, lda: int, ipiv: ints, b: output, ldb: int, info: ints
            ) {
                driver(info, move || {
                    let (triangle, n, nrhs) = (triangle(uplo, 1)?, size(n, 2)?, size(nrhs, 3)?);
                    let (a, mut b) = (Columns.input(Op::None, (a, lda), (n, n), 5)?, Columns.output((b, ldb), (n, nrhs), 8)?);
                    Ok((solving::<T>(n, nrhs), move |cx: &Context| {
                        dividing_by_zero(cx, &mut b, |b| lapack::$trs(cx, triangle, a, &Pivots(ipiv, n).signed(), b))
                    }))
                })
            }

            #[lapack $sv_names]
            fn $sv<T: Scalar>(
                uplo: letter, n: int, nrhs: int, a: output, lda: int, ipiv: ints, b: output, ldb: int, work: output,
                lwork: int, info: ints
            ) {
                driver(info, move || {
                    let (triangle, n, nrhs) = (triangle(uplo, 1)?, size(n, 2)?, size(nrhs, 3)?);
                    let (mut a, mut b) = (Columns.output((a, lda), (n, n), 5)?, Columns.output((b, ldb), (n, nrhs), 8)?);
                    let is_query = is_query(lwork, 10)?;
                    let order = if is_query { 0 } else { n };
                    Ok((Work::ldl::<T>(order).then(solving::<T>(order, nrhs)), move |cx: &Context| {
                        unless_query(cx, is_query, &mut *work, Pivots(ipiv, n), |pivots| {
                            lapack::$sv(cx, triangle, &mut a, pivots, &mut b, &Default::default()).map(drop)
                        })
                    }))
                })
            }
        }
    };
}

indefinite! {
    sytrf(f32: ssytrf, f64: dsytrf, C32: csytrf, C64: zsytrf),
    sytrs(f32: ssytrs, f64: dsytrs, C32: csytrs, C64: zsytrs),
    sysv(f32: ssysv, f64: dsysv, C32: csysv, C64: zsysv)
}
indefinite!(hetrf(C32: chetrf, C64: zhetrf), hetrs(C32: chetrs, C64: zhetrs), hesv(C32: chesv, C64: zhesv));

fn is_query(lwork: isize, position: usize) -> Checked<bool> {
    if lwork < 1 && lwork != -1 { Err(Bad(position)) } else { Ok(lwork == -1) }
}

/// Has `factor` find the pivots, unless the caller only asks how much workspace to bring.
fn unless_query<T: Scalar>(
    cx: &Context,
    is_query: bool,
    wanted: &mut T,
    ipiv: Pivots,
    factor: impl FnOnce(&mut [i32]) -> Result<()>,
) -> Result<()> {
    *wanted = T::ONE;
    match is_query {
        // We need no workspace, but the host's library may get the call that follows.
        true if cx.device().is_some() => Err(left_to_the_host()),
        true => Ok(()),
        false => ipiv.stored_as(i64::from, factor),
    }
}
