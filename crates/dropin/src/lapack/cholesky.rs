//! Hermitian positive definite matrices.

use tephrite::{Complex32 as C32, Complex64 as C64, Context, Op, lapack};
use tephrite_core::placement::Work;

use super::{driver, factoring, solving};
use crate::arguments::Order::Columns;
use crate::arguments::{size, triangle};

routines! {
    #[lapack(f32: spotrf, f64: dpotrf, C32: cpotrf, C64: zpotrf)]
    fn potrf<T: Scalar>(uplo: letter, n: int, a: output, lda: int, info: ints) {
        driver(info, move || {
            let (triangle, n) = (triangle(uplo, 1)?, size(n, 2)?);
            let mut a = Columns.output((a, lda), (n, n), 4)?;
            let run = move |cx: &Context| lapack::potrf(cx, triangle, &mut a, &Default::default());
            Ok((factoring::<T>(0.5, n, 0), run))
        })
    }

    #[lapack(f32: spotrs, f64: dpotrs, C32: cpotrs, C64: zpotrs)]
    fn potrs<T: Scalar>(uplo: letter, n: int, nrhs: int, a: input, lda: int, b: output, ldb: int, info: ints) {
        driver(info, move || {
            let (triangle, n, nrhs) = (triangle(uplo, 1)?, size(n, 2)?, size(nrhs, 3)?);
            let (a, mut b) = (Columns.input(Op::None, (a, lda), (n, n), 5)?, Columns.output((b, ldb), (n, nrhs), 7)?);
            let run = move |cx: &Context| lapack::potrs(cx, triangle, a, &mut b);
            Ok((solving::<T>(n, nrhs), run))
        })
    }

    #[lapack(f32: sposv, f64: dposv, C32: cposv, C64: zposv)]
    fn posv<T: Scalar>(uplo: letter, n: int, nrhs: int, a: output, lda: int, b: output, ldb: int, info: ints) {
        driver(info, move || {
            let (triangle, n, nrhs) = (triangle(uplo, 1)?, size(n, 2)?, size(nrhs, 3)?);
            let (mut a, mut b) = (Columns.output((a, lda), (n, n), 5)?, Columns.output((b, ldb), (n, nrhs), 7)?);
            let run = move |cx: &Context| lapack::posv(cx, triangle, &mut a, &mut b, &Default::default());
            Ok((factoring::<T>(0.5, n, nrhs), run))
        })
    }

    #[lapack(f32: spotri, f64: dpotri, C32: cpotri, C64: zpotri)]
    fn potri<T: Scalar>(uplo: letter, n: int, a: output, lda: int, info: ints) {
        driver(info, move || {
            let (triangle, n) = (triangle(uplo, 1)?, size(n, 2)?);
            let mut a = Columns.output((a, lda), (n, n), 4)?;
            let run = move |cx: &Context| lapack::potri(cx, triangle, &mut a, &Default::default());
            Ok((Work::factorization::<T>((n, n), 1.0), run))
        })
    }
}
