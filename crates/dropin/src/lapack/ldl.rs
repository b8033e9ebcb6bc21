//! Symmetric and Hermitian matrices that need not be definite.

use tephrite::{Complex32 as C32, Complex64 as C64, Context, Error, Op, lapack};
use tephrite_core::internal::*;
use tephrite_core::placement::Work;

use super::lu::{Pivots, dividing_by_zero};
use super::workspace::Workspace;
use super::{driver, solving};
use crate::arguments::Order::Columns;
use crate::arguments::{size, triangle};

macro_rules! indefinite {
    ($trf:ident $trf_names:tt, $trs:ident $trs_names:tt, $sv:ident $sv_names:tt) => {
        routines! {
            #[lapack $trf_names]
            fn $trf<T: Scalar>(uplo: letter, n: int, a: output, lda: int, ipiv: ints, work: output, lwork: int, info: ints) {
                Workspace::of(work, lwork).driver(7, info, move || {
                    let (triangle, n) = (triangle(uplo, 1)?, size(n, 2)?);
                    let mut a = Columns.output((a, lda), (n, n), 4)?;
                    Ok(([1; 3], Work::ldl::<T>(n), move |cx: &Context| {
                        Pivots(ipiv, n).stored_as(i64::from, |pivots| {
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
                Workspace::of(work, lwork).driver(10, info, move || {
                    let (triangle, n, nrhs) = (triangle(uplo, 1)?, size(n, 2)?, size(nrhs, 3)?);
                    let (mut a, mut b) = (Columns.output((a, lda), (n, n), 5)?, Columns.output((b, ldb), (n, nrhs), 8)?);
                    Ok(([1; 3], Work::ldl::<T>(n).then(solving::<T>(n, nrhs)), move |cx: &Context| {
                        Pivots(ipiv, n).stored_as(i64::from, |pivots| {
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
