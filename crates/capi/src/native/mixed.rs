//! Solving to double precision with factors in single.

use std::ffi::c_int;

use tephrite::{Fallback, MixedReport, MixedRoute, Triangle, lapack};

use super::flags::Order;
use super::solvers::choosing_pivots;

/// The `tephrite_route`, and the steps.
fn in_c(report: MixedReport) -> (c_int, c_int) {
    let route = match report.route {
        MixedRoute::Refinement => 0,
        MixedRoute::Gmres => 1,
        MixedRoute::Fallback(Fallback::OutOfRange) => -1,
        MixedRoute::Fallback(Fallback::FactorizationFailed) => -2,
        _ => -3,
    };
    (route, report.steps as c_int)
}

routine! {
    [d z] gesv_mixed,
    |call, order: Order, n: usize, nrhs: usize, a: Array, lda: usize, pivots: Host, b: Array, ldb: usize, x: Array,
     ldx: usize, route: Host, steps: Host| {
        let (a, b) = (a.matrix_mut(order, (n, n), lda)?, b.matrix(order, (n, nrhs), ldb)?);
        let (x, route, steps) = (x.matrix_mut(order, (n, nrhs), ldx)?, route.of().place()?, steps.of().place()?);
        choosing_pivots(pivots.of(), (n, n), |pivots| {
            (*route, *steps) = in_c(lapack::gesv_mixed(&call.cx, a, pivots, b, x, &Default::default())?);
            Ok(())
        })
    }
}

routine! {
    [d z] posv_mixed,
    |call, order: Order, uplo: Triangle, n: usize, nrhs: usize, a: Array, lda: usize, b: Array, ldb: usize,
     x: Array, ldx: usize, route: Host, steps: Host| {
        let (a, b) = (a.matrix_mut(order, (n, n), lda)?, b.matrix(order, (n, nrhs), ldb)?);
        let (x, route, steps) = (x.matrix_mut(order, (n, nrhs), ldx)?, route.of().place()?, steps.of().place()?);
        (*route, *steps) = in_c(lapack::posv_mixed(&call.cx, uplo, a, b, x, &Default::default())?);
        Ok(())
    }
}
