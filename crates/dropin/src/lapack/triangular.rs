//! Triangular matrices.

use tephrite::{Complex32 as C32, Complex64 as C64, Context, Op, lapack};
use tephrite_core::placement::Work;

use super::driver;
use crate::arguments::Order::Columns;
use crate::arguments::{diagonal, op, size, triangle};

routines! {
    #[lapack(f32: strtrs, f64: dtrtrs, C32: ctrtrs, C64: ztrtrs)]
    fn trtrs<T: Scalar>(
        uplo: letter, trans: letter, diag: letter, n: int, nrhs: int, a: input, lda: int, b: output, ldb: int, info: ints
    ) {
        driver(info, move || {
            let (stored, op, diagonal) = (triangle(uplo, 1)?, op(trans, 2)?, diagonal(diag, 3)?);
            let (n, nrhs, triangle) = (size(n, 4)?, size(nrhs, 5)?, if op == Op::None { stored } else { stored.transposed() });
            let (a, mut b) = (Columns.input(op, (a, lda), (n, n), 7)?, Columns.output((b, ldb), (n, nrhs), 9)?);
            let run = move |cx: &Context| lapack::trtrs(cx, triangle, diagonal, a, &mut b);
            Ok((Work::product::<T>(n, nrhs, n.div_ceil(2)), run))
        })
    }

    #[lapack(f32: strtri, f64: dtrtri, C32: ctrtri, C64: ztrtri)]
    fn trtri<T: Scalar>(uplo: letter, diag: letter, n: int, a: output, lda: int, info: ints) {
        driver(info, move || {
            let (triangle, diagonal, n) = (triangle(uplo, 1)?, diagonal(diag, 2)?, size(n, 3)?);
            let mut a = Columns.output((a, lda), (n, n), 5)?;
            let run = move |cx: &Context| lapack::trtri(cx, triangle, diagonal, &mut a, &Default::default());
            Ok((Work::factorization::<T>((n, n), 0.5), run))
        })
    }
}
