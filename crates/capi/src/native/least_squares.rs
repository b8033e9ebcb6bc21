//! QR and least squares.

use std::ffi::c_int;

use tephrite::{Error, Op, RankRule, Side, lapack};

use super::flags::Order;
use super::status::invalid;

routine!([s d c z] geqrf, |call, order: Order, m: usize, n: usize, a: Array, lda: usize, tau: Host| {
    lapack::geqrf(&call.cx, a.matrix_mut(order, (m, n), lda)?, tau.slice_mut(m.min(n))?, &call.settings.qr())
});

routine!([s d c z] geqp3, |call, order: Order, m: usize, n: usize, a: Array, lda: usize, jpvt: Host, tau: Host| {
    let (a, jpvt, tau) = (a.matrix_mut(order, (m, n), lda)?, jpvt.of::<u32>().slice_mut(n)?, tau.slice_mut(m.min(n))?);
    let outcome = lapack::geqp3_leading(&call.cx, a, jpvt, tau, &call.settings.qr());
    if let Ok(()) | Err(Error::Overflow) = outcome {
        jpvt.iter_mut().for_each(|col| *col += 1);
    }
    outcome
});

/// LAPACK names these differently for real and complex types.
macro_rules! with_q {
    ($letters:tt $multiply:ident $form:ident) => {
        routine! {
            $letters $multiply,
            |call, order: Order, side: Side, trans: Op, m: usize, n: usize, k: usize, a: Array, lda: usize,
             tau: Host, c: Array, ldc: usize| {
                let rows = if side == Side::Left { m } else { n };
                ensure_reflectors(k, rows)?;
                let (a, c) = (a.matrix(order, (rows, k), lda)?, c.matrix_mut(order, (m, n), ldc)?);
                lapack::unmqr(&call.cx, side, trans, a, tau.slice(k)?, c)
            }
        }
        routine!($letters $form, |call, order: Order, m: usize, n: usize, k: usize, a: Array, lda: usize, tau: Host| {
            ensure_reflectors(k, n)?;
            lapack::ungqr(&call.cx, a.matrix_mut(order, (m, n), lda)?, tau.slice(k)?)
        });
    };
}

with_q!([s d] ormqr orgqr);
with_q!([c z] unmqr ungqr);

fn ensure_reflectors(k: usize, most: usize) -> tephrite::Result<()> {
    if k <= most { Ok(()) } else { Err(invalid(format!("k is {k}, and must be at most {most}"))) }
}

routine! {
    [s d c z] gels,
    |call, order: Order, trans: Op, m: usize, n: usize, nrhs: usize, a: Array, lda: usize, b: Array, ldb: usize| {
        let (a, b) = (a.matrix_mut(order, (m, n), lda)?, b.matrix_mut(order, (m.max(n), nrhs), ldb)?);
        lapack::gels(&call.cx, trans, a, b, &call.settings.qr())
    }
}

routine! {
    [s d c z] gelsd,
    |call, order: Order, m: usize, n: usize, nrhs: usize, a: Array, lda: usize, b: Array, ldb: usize, s: Host, rcond: R,
     rank: Host| {
        let (a, b) = (a.matrix(order, (m, n), lda)?, b.matrix_mut(order, (m.max(n), nrhs), ldb)?);
        let (mut s, rank) = (s.given().map(|s| s.of::<R>().slice_mut(m.min(n))).transpose()?, rank.of::<c_int>().place()?);
        #[allow(clippy::useless_conversion, reason = "in double precision")]
        let rule = if rcond < 0.0 { RankRule::UnitColumns } else { RankRule::of_gelsd::<T>(rcond.into()) };
        *rank = lapack::gelsd(&call.cx, rule, a, b, s.as_deref_mut(), &call.settings.qr())? as c_int;
        if s.is_some_and(|s| s.contains(&R::INFINITY)) { Err(Error::Overflow) } else { Ok(()) }
    }
}
