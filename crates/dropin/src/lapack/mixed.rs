//! Double-precision solutions from single-precision factors. The callers' workspace is not needed.

use tephrite::{Complex64 as C64, Context, Error, Fallback, MixedReport, MixedRoute, Op, lapack};

use super::lu::Pivots;
use super::{driver, factoring};
use crate::arguments::Order::Columns;
use crate::arguments::{Integers, size, triangle};

routines! {
    #[lapack(f64: dsgesv)]
    fn gesv<T: Scalar>(
        n: int, nrhs: int, a: output, lda: int, ipiv: ints, b: input, ldb: int, x: output, ldx: int,
        _work: output, _swork: output, iter: ints, info: ints
    ) {
        iter.set(0, 0);
        driver(info, move || {
            let (n, nrhs) = (size(n, 1)?, size(nrhs, 2)?);
            let (mut a, b) = (Columns.output((a, lda), (n, n), 4)?, Columns.input(Op::None, (b, ldb), (n, nrhs), 7)?);
            let mut x = Columns.output((x, ldx), (n, nrhs), 9)?;
            Ok((factoring::<T>(1.0, n, nrhs), move |cx: &Context| {
                Pivots(ipiv, n).found_by(|ipiv| report(iter, lapack::gesv_mixed(cx, &mut a, ipiv, b, &mut x, &Default::default())))
            }))
        })
    }

    #[lapack(C64: zcgesv)]
    fn complex_gesv<T: Scalar>(
        n: int, nrhs: int, a: output, lda: int, ipiv: ints, b: input, ldb: int, x: output, ldx: int,
        work: output, swork: output, _rwork: reals, iter: ints, info: ints
    ) {
        gesv(n, nrhs, a, lda, ipiv, b, ldb, x, ldx, work, swork, iter, info)
    }

    #[lapack(f64: dsposv)]
    fn posv<T: Scalar>(
        uplo: letter, n: int, nrhs: int, a: output, lda: int, b: input, ldb: int, x: output, ldx: int,
        _work: output, _swork: output, iter: ints, info: ints
    ) {
        iter.set(0, 0);
        driver(info, move || {
            let (triangle, n, nrhs) = (triangle(uplo, 1)?, size(n, 2)?, size(nrhs, 3)?);
            let (mut a, b) = (Columns.output((a, lda), (n, n), 5)?, Columns.input(Op::None, (b, ldb), (n, nrhs), 7)?);
            let mut x = Columns.output((x, ldx), (n, nrhs), 9)?;
            Ok((factoring::<T>(0.5, n, nrhs), move |cx: &Context| {
                report(iter, lapack::posv_mixed(cx, triangle, &mut a, b, &mut x, &Default::default()))
            }))
        })
    }

    #[lapack(C64: zcposv)]
    fn complex_posv<T: Scalar>(
        uplo: letter, n: int, nrhs: int, a: output, lda: int, b: input, ldb: int, x: output, ldx: int,
        work: output, swork: output, _rwork: reals, iter: ints, info: ints
    ) {
        posv(uplo, n, nrhs, a, lda, b, ldb, x, ldx, work, swork, iter, info)
    }
}

/// Sets `iter` to the steps taken, or to LAPACK's code for why `A` was factored in double precision.
///
/// # Safety
/// `iter` must be writable.
unsafe fn report(iter: Integers, outcome: tephrite::Result<MixedReport>) -> tephrite::Result<()> {
    let code = match &outcome {
        Ok(MixedReport { route: MixedRoute::Fallback(Fallback::TooSmall), .. }) => -1,
        Ok(MixedReport { route: MixedRoute::Fallback(Fallback::OutOfRange), .. }) => -2,
        Ok(MixedReport { route: MixedRoute::Fallback(Fallback::FactorizationFailed), .. })
        | Err(Error::Singular { .. } | Error::NotPositiveDefinite { .. }) => -3,
        Ok(MixedReport { route: MixedRoute::Fallback(_), .. }) => -31,
        Ok(report) => report.steps as i64,
        Err(_) => 0,
    };
    // SAFETY: as the caller promises.
    unsafe { iter.set(0, code) };
    outcome.map(drop)
}
