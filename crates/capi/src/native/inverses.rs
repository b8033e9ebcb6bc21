//! Inverses and determinants, from the factors.

use tephrite::{Diagonal, Triangle, lapack};

use super::flags::Order;
use super::solvers::pivots_from_zero;

routine!([s d c z] getri, |call, order: Order, n: usize, a: Array, lda: usize, pivots: Host| {
    let (a, pivots) = (a.matrix_mut(order, (n, n), lda)?, pivots_from_zero(pivots.of().slice(n)?, n)?);
    lapack::getri(&call.cx, a, &pivots, &Default::default())
});

routine!([s d c z] potri, |call, order: Order, uplo: Triangle, n: usize, a: Array, lda: usize| {
    lapack::potri(&call.cx, uplo, a.matrix_mut(order, (n, n), lda)?, &Default::default())
});

routine!([s d c z] trtri, |call, order: Order, uplo: Triangle, diag: Diagonal, n: usize, a: Array, lda: usize| {
    lapack::trtri(&call.cx, uplo, diag, a.matrix_mut(order, (n, n), lda)?, &Default::default())
});

routine! {
    [s d c z] gedet,
    |call, order: Order, n: usize, a: Array, lda: usize, pivots: Host, sign: Host, log_abs: Host| {
        let (a, pivots) = (a.matrix(order, (n, n), lda)?, pivots_from_zero(pivots.of().slice(n)?, n)?);
        let (sign, log_abs) = (sign.place()?, log_abs.of::<R>().place()?);
        let determinant = lapack::gedet(&call.cx, a, &pivots)?;
        (*sign, *log_abs) = (determinant.sign(), determinant.log_abs());
        Ok(())
    }
}

routine!([s d c z] podet, |call, order: Order, n: usize, a: Array, lda: usize, log_det: Host| {
    *log_det.of::<R>().place()? = lapack::podet(&call.cx, a.matrix(order, (n, n), lda)?)?.log_abs();
    Ok(())
});
