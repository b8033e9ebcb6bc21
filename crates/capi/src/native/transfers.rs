//! Moving vectors and matrices between the host and the device.

use super::flags::{Order, Turn, turned};

routine!([h s d c z] setvector: host, |call, n: usize, x: Host, incx: usize, y: Device, incy: usize| {
    call.queue().copy(x.vector(n, incx)?.into_view().as_column(), y.vector(n, incy)?.into_column())
});

routine!([h s d c z] getvector: host, |call, n: usize, x: Device, incx: usize, y: Host, incy: usize| {
    call.queue().copy(x.vector(n, incx)?.into_view().as_column(), y.vector(n, incy)?.into_column())
});

macro_rules! matrix_transfer {
    ($symbol:ident from $from:tt to $to:tt) => {
        routine! {
            [h s d c z] $symbol: host,
            |call, order: Order, trans: Turn, m: usize, n: usize, a: $from, lda: usize, b: $to, ldb: usize| {
                let (a, b) = (a.matrix(order, (m, n), lda)?, b.matrix_mut(order, trans.shape((m, n)), ldb)?);
                call.queue().copy(turned!(trans, a), b)
            }
        }
    };
}

matrix_transfer!(setmatrix from Host to Device);
matrix_transfer!(getmatrix from Device to Host);
