//! Condition estimates, equilibration, and refinement with error bounds.

use tephrite::blas::Norm;
use tephrite::{Diagnosis, ErrorBounds, Op, Real, Result, Scaling, Triangle, lapack};

use super::arrays::Array;
use super::flags::{Order, Part};
use super::solvers::pivots_from_zero;
use super::status::ill_conditioned;
use crate::failure::Failure;

routine!([s d c z] lanhe, |call, order: Order, uplo: Triangle, n: usize, a: Array, lda: usize, value: Host| {
    *value.of::<R>().place()? = lapack::lanhe(&call.cx, uplo, a.matrix(order, (n, n), lda)?)?;
    Ok(())
});

routine!([s d c z] gecon, |call, order: Order, norm: Norm, n: usize, a: Array, lda: usize, anorm: R, rcond: Host| {
    *rcond.of::<R>().place()? = lapack::gecon(&call.cx, norm, a.matrix(order, (n, n), lda)?, anorm)?;
    Ok(())
});

routine! {
    [s d c z] pocon,
    |call, order: Order, uplo: Triangle, n: usize, a: Array, lda: usize, anorm: R, rcond: Host| {
        *rcond.of::<R>().place()? = lapack::pocon(&call.cx, uplo, a.matrix(order, (n, n), lda)?, anorm)?;
        Ok(())
    }
}

routine!([s d c z] trcon, |call, order: Order, uplo: Triangle, n: usize, a: Array, lda: usize, rcond: Host| {
    *rcond.of::<R>().place()? = lapack::trcon(&call.cx, uplo, a.matrix(order, (n, n), lda)?)?;
    Ok(())
});

routine!([s d c z] geequ, |call, order: Order, m: usize, n: usize, a: Array, lda: usize, r: Host, c: Host| {
    let (a, r, c) = (a.matrix(order, (m, n), lda)?, r.of::<R>().slice_mut(m)?, c.of::<R>().slice_mut(n)?);
    let scaling = lapack::geequ(&call.cx, a)?;
    r.copy_from_slice(&scaling.rows);
    c.copy_from_slice(&scaling.cols);
    Ok(())
});

routine!([s d c z] poequ, |call, order: Order, n: usize, a: Array, lda: usize, s: Host| {
    let (a, s) = (a.matrix(order, (n, n), lda)?, s.of::<R>().slice_mut(n)?);
    lapack::poequ(&call.cx, a).map(|scaling| s.copy_from_slice(&scaling.rows))
});

routine! {
    [s d c z] laqge,
    |call, order: Order, uplo: Part, m: usize, n: usize, a: Array, lda: usize, r: Host, c: Host| {
        let a = a.matrix_mut(order, (m, n), lda)?;
        Scaling::<R>::new(r.of().slice(m)?.to_vec(), c.of().slice(n)?.to_vec()).apply(&call.cx, uplo, a)
    }
}

/// The places of each column's bounds, checked before the solution is touched.
struct Bounds<'a, R> {
    forward: &'a mut [R],
    backward: &'a mut [R],
}

impl<'a, R: Real> Bounds<'a, R> {
    fn new(forward: Array<'a, R>, backward: Array<'a, R>, count: usize) -> Result<Self> {
        Ok(Self { forward: forward.slice_mut(count)?, backward: backward.slice_mut(count)? })
    }

    fn store(self, found: &[ErrorBounds]) {
        for (col, bounds) in found.iter().enumerate() {
            self.forward[col] = R::round_from(bounds.forward);
            self.backward[col] = R::round_from(bounds.backward);
        }
    }

    fn conclude(self, diagnosis: &Diagnosis, order: usize, rcond: &mut R) -> Result<(), Failure> {
        self.store(&diagnosis.bounds);
        *rcond = R::round_from(diagnosis.rcond);
        if *rcond >= R::UNIT_ROUNDOFF { Ok(()) } else { Err(ill_conditioned(order, diagnosis.rcond)) }
    }
}

routine! {
    [s d c z] gerfs,
    |call, order: Order, trans: Op, n: usize, nrhs: usize, a: Array, lda: usize, af: Array, ldaf: usize,
     pivots: Host, b: Array, ldb: usize, x: Array, ldx: usize, ferr: Host, berr: Host| {
        let (a, af) = (a.matrix(order, (n, n), lda)?, af.matrix(order, (n, n), ldaf)?);
        let (b, x) = (b.matrix(order, (n, nrhs), ldb)?, x.matrix_mut(order, (n, nrhs), ldx)?);
        let (pivots, bounds) = (pivots_from_zero(pivots.of().slice(n)?, n)?, Bounds::<R>::new(ferr.of(), berr.of(), nrhs)?);
        lapack::gerfs(&call.cx, trans, a, af, &pivots, b, x).map(|found| bounds.store(&found))
    }
}

routine! {
    [s d c z] porfs,
    |call, order: Order, uplo: Triangle, n: usize, nrhs: usize, a: Array, lda: usize, af: Array, ldaf: usize,
     b: Array, ldb: usize, x: Array, ldx: usize, ferr: Host, berr: Host| {
        let (a, af) = (a.matrix(order, (n, n), lda)?, af.matrix(order, (n, n), ldaf)?);
        let (b, x) = (b.matrix(order, (n, nrhs), ldb)?, x.matrix_mut(order, (n, nrhs), ldx)?);
        let bounds = Bounds::<R>::new(ferr.of(), berr.of(), nrhs)?;
        lapack::porfs(&call.cx, uplo, a, af, b, x).map(|found| bounds.store(&found))
    }
}

routine! {
    [s d c z] gesvx,
    |call, order: Order, trans: Op, n: usize, nrhs: usize, a: Array, lda: usize, b: Array, ldb: usize, x: Array,
     ldx: usize, rcond: Host, ferr: Host, berr: Host, growth: Host| {
        let (a, b) = (a.matrix(order, (n, n), lda)?, b.matrix(order, (n, nrhs), ldb)?);
        let (x, bounds) = (x.matrix_mut(order, (n, nrhs), ldx)?, Bounds::<R>::new(ferr.of(), berr.of(), nrhs)?);
        let (rcond, growth) = (rcond.of().place()?, growth.of::<R>().place()?);
        let diagnosis = lapack::gesvx(&call.cx, trans, a, b, x, &Default::default())?;
        *growth = R::round_from(diagnosis.pivot_growth);
        bounds.conclude(&diagnosis, n, rcond)?;
        Ok(())
    }
}

routine! {
    [s d c z] posvx,
    |call, order: Order, uplo: Triangle, n: usize, nrhs: usize, a: Array, lda: usize, b: Array, ldb: usize,
     x: Array, ldx: usize, rcond: Host, ferr: Host, berr: Host| {
        let (a, b) = (a.matrix(order, (n, n), lda)?, b.matrix(order, (n, nrhs), ldb)?);
        let (x, bounds) = (x.matrix_mut(order, (n, nrhs), ldx)?, Bounds::<R>::new(ferr.of(), berr.of(), nrhs)?);
        let rcond = rcond.of().place()?;
        bounds.conclude(&lapack::posvx(&call.cx, uplo, a, b, x, &Default::default())?, n, rcond)?;
        Ok(())
    }
}
