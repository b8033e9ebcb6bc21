//! Level 1. Reductions have workspace of their own, and leave the caller's scratch buffer alone.

use cl3::types::cl_mem;
use tephrite::blas;

use crate::overlap::Use::{Read, Written};

routine!([clblasSswap, clblasDswap, clblasCswap, clblasZswap], |call, n: usize, x: Vector, y: Vector| {
    let (x, y) = x.paired(Written, y, n)?;
    blas::swap(call.start()?, x, y)
});

routine!([clblasSscal, clblasDscal, clblasCscal, clblasZscal], |call, n: usize, alpha: T, x: Vector| {
    let x = x.alone(n)?;
    blas::scal(call.start()?, alpha, x)
});

routine!([_, _, clblasCsscal, clblasZdscal], |call, n: usize, alpha: R, x: Vector| {
    let x = x.alone(n)?;
    blas::scal_real(call.start()?, alpha, x)
});

routine!([clblasScopy, clblasDcopy, clblasCcopy, clblasZcopy], |call, n: usize, x: Vector, y: Vector| {
    let (x, y) = x.paired(Read, y, n)?;
    blas::copy(call.start()?, &x, y)
});

routine! {
    [clblasSaxpy, clblasDaxpy, clblasCaxpy, clblasZaxpy],
    |call, n: usize, alpha: T, x: Vector, y: Vector| {
        let (x, y) = x.paired(Read, y, n)?;
        blas::axpy(call.start()?, alpha, &x, y)
    }
}

routine! {
    [clblasSdot, clblasDdot, clblasCdotu, clblasZdotu],
    |call, n: usize, result: Elements, x: Vector, y: Vector, _scratch: cl_mem| {
        let (x, y, result) = (x.view(n)?, y.view(n)?, result.first(1)?);
        blas::dot_into(call.start()?, x, y, result)
    }
}

routine! {
    [_, _, clblasCdotc, clblasZdotc],
    |call, n: usize, result: Elements, x: Vector, y: Vector, _scratch: cl_mem| {
        let (x, y, result) = (x.view(n)?, y.view(n)?, result.first(1)?);
        blas::dotc_into(call.start()?, x, y, result)
    }
}

routine! {
    [clblasSnrm2, clblasDnrm2, clblasScnrm2, clblasDznrm2],
    |call, n: usize, result: Elements, x: Vector, _scratch: cl_mem| {
        let (x, result) = (x.alone(n)?, result.first::<R>(1)?);
        blas::nrm2_into(call.start()?, &x, result)
    }
}

routine! {
    [clblasSasum, clblasDasum, clblasScasum, clblasDzasum],
    |call, n: usize, result: Elements, x: Vector, _scratch: cl_mem| {
        let (x, result) = (x.alone(n)?, result.first::<R>(1)?);
        blas::asum_into(call.start()?, &x, result)
    }
}

routine! {
    [clblasiSamax, clblasiDamax, clblasiCamax, clblasiZamax],
    |call, n: usize, result: Elements, x: Vector, _scratch: cl_mem| {
        let (x, result) = (x.alone(n)?, result.first::<u32>(1)?);
        tephrite_blas::level1::iamax_from_one_into(call.start()?, &x, result)
    }
}

routine! {
    [clblasSrotg, clblasDrotg, clblasCrotg, clblasZrotg],
    |call, first: Elements, second: Elements, cosine: Elements, sine: Elements| {
        let (a, b, c, s) = (first.first::<T>(1)?, second.first(1)?, cosine.first::<R>(1)?, sine.first(1)?);
        blas::rotg(call.start()?, a, b, c, s)
    }
}

routine! {
    [clblasSrot, clblasDrot, clblasCsrot, clblasZdrot],
    |call, n: usize, x: Vector, y: Vector, cosine: R, sine: R| {
        let (x, y) = x.paired(Written, y, n)?;
        blas::rot_real(call.start()?, x, y, cosine, sine)
    }
}

routine! {
    [clblasSrotmg, clblasDrotmg, _, _],
    |call, d1: Elements, d2: Elements, x1: Elements, y1: Elements, parameters: Elements| {
        let (d1, d2, x1, y1) = (d1.first::<T>(1)?, d2.first(1)?, x1.first(1)?, y1.first(1)?);
        let parameters = parameters.first(5)?;
        blas::rotmg(call.start()?, d1, d2, x1, &y1, parameters)
    }
}

routine!([clblasSrotm, clblasDrotm, _, _], |call, n: usize, x: Vector, y: Vector, parameters: Elements| {
    let ((x, y), parameters) = (x.paired(Written, y, n)?, parameters.first(5)?);
    blas::rotm(call.start()?, x, y, &parameters)
});
