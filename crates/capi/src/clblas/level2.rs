//! Level 2. For real types, Hermitian is the same as symmetric.

use cl3::types::cl_mem;
use tephrite::{Diagonal, Op, Triangle, blas};

use super::flags::{Order, triangle_after};

// As in the reference BLAS, a matrix without entries leaves y as it is.
routine! {
    [clblasSgemv, clblasDgemv, clblasCgemv, clblasZgemv],
    |call, order: Order, op: Op, m: usize, n: usize, alpha: T, a: Matrix, x: Vector, beta: T, y: Vector| {
        let (rows, cols) = if op == Op::None { (m, n) } else { (n, m) };
        let (a, x, y) = (a.view(order, op, (rows, cols))?, x.view(cols)?, y.view_mut(rows)?);
        if cols == 0 { Ok(()) } else { blas::gemv(call.start()?, alpha, a, x, beta, y) }
    }
}

routine! {
    [clblasSgbmv, clblasDgbmv, clblasCgbmv, clblasZgbmv],
    |call, order: Order, op: Op, m: usize, n: usize, below: usize, above: usize, alpha: T, a: Matrix, x: Vector,
     beta: T, y: Vector| {
        let a = a.band(order, op, (m, n), (below, above))?;
        let (x, y) = (x.view(a.shape().1)?, y.view_mut(a.shape().0)?);
        if x.is_empty() { Ok(()) } else { blas::gbmv(call.start()?, alpha, a, x, beta, y) }
    }
}

routine! {
    [clblasSsymv, clblasDsymv, clblasChemv, clblasZhemv],
    |call, order: Order, triangle: Triangle, n: usize, alpha: T, a: Matrix, x: Vector, beta: T, y: Vector| {
        let (a, x, y) = (a.view(order, Op::None, (n, n))?, x.view(n)?, y.view_mut(n)?);
        blas::hemv(call.start()?, triangle, alpha, a, x, beta, y)
    }
}

routine! {
    [clblasSsbmv, clblasDsbmv, clblasChbmv, clblasZhbmv],
    |call, order: Order, triangle: Triangle, n: usize, k: usize, alpha: T, a: Matrix, x: Vector, beta: T,
     y: Vector| {
        let (a, x, y) = (a.half_band(order, triangle, Op::None, n, k)?, x.view(n)?, y.view_mut(n)?);
        blas::hbmv(call.start()?, triangle, alpha, a, x, beta, y)
    }
}

routine! {
    [clblasSspmv, clblasDspmv, clblasChpmv, clblasZhpmv],
    |call, order: Order, triangle: Triangle, n: usize, alpha: T, a: Elements, x: Vector, beta: T, y: Vector| {
        let (a, x, y) = (a.packed(order, triangle, Op::None, n)?, x.view(n)?, y.view_mut(n)?);
        blas::hpmv(call.start()?, alpha, a, x, beta, y)
    }
}

/// The dense, banded and packed routines for a triangular matrix. Products have one parameter more than solves.
macro_rules! triangular {
    ($dense:ident $dense_names:tt, $band:ident $band_names:tt, $packed:ident $packed_names:tt $(, $more:ident)?) => {
        routine! {
            $dense_names,
            |call, order: Order, triangle: Triangle, op: Op, diagonal: Diagonal, n: usize, a: Matrix, x: Vector
             $(, $more: cl_mem)?| {
                let (a, x) = (a.view(order, op, (n, n))?, x.view_mut(n)?);
                blas::$dense(call.start()?, triangle_after(op, triangle), diagonal, a, x)
            }
        }
        routine! {
            $band_names,
            |call, order: Order, triangle: Triangle, op: Op, diagonal: Diagonal, n: usize, k: usize, a: Matrix,
             x: Vector $(, $more: cl_mem)?| {
                let (a, x) = (a.half_band(order, triangle, op, n, k)?, x.view_mut(n)?);
                blas::$band(call.start()?, triangle_after(op, triangle), diagonal, a, x)
            }
        }
        routine! {
            $packed_names,
            |call, order: Order, triangle: Triangle, op: Op, diagonal: Diagonal, n: usize, a: Elements, x: Vector
             $(, $more: cl_mem)?| {
                let (a, x) = (a.packed(order, triangle, op, n)?, x.view_mut(n)?);
                blas::$packed(call.start()?, diagonal, a, x)
            }
        }
    };
}

triangular! {
    trmv [clblasStrmv, clblasDtrmv, clblasCtrmv, clblasZtrmv],
    tbmv [clblasStbmv, clblasDtbmv, clblasCtbmv, clblasZtbmv],
    tpmv [clblasStpmv, clblasDtpmv, clblasCtpmv, clblasZtpmv],
    _scratch
}

triangular! {
    trsv [clblasStrsv, clblasDtrsv, clblasCtrsv, clblasZtrsv],
    tbsv [clblasStbsv, clblasDtbsv, clblasCtbsv, clblasZtbsv],
    tpsv [clblasStpsv, clblasDtpsv, clblasCtpsv, clblasZtpsv]
}

routine! {
    [clblasSger, clblasDger, clblasCgeru, clblasZgeru],
    |call, order: Order, m: usize, n: usize, alpha: T, x: Vector, y: Vector, a: Matrix| {
        let (x, y, a) = (x.view(m)?, y.view(n)?, a.view_mut(order, (m, n))?);
        blas::ger(call.start()?, alpha, x, y, a)
    }
}

routine! {
    [_, _, clblasCgerc, clblasZgerc],
    |call, order: Order, m: usize, n: usize, alpha: T, x: Vector, y: Vector, a: Matrix| {
        let (x, y, a) = (x.view(m)?, y.view(n)?, a.view_mut(order, (m, n))?);
        blas::gerc(call.start()?, alpha, x, y, a)
    }
}

routine! {
    [clblasSsyr, clblasDsyr, clblasCher, clblasZher],
    |call, order: Order, triangle: Triangle, n: usize, alpha: R, x: Vector, a: Matrix| {
        let (x, a) = (x.view(n)?, a.view_mut(order, (n, n))?);
        blas::her(call.start()?, triangle, alpha, x, a)
    }
}

routine! {
    [clblasSspr, clblasDspr, clblasChpr, clblasZhpr],
    |call, order: Order, triangle: Triangle, n: usize, alpha: R, x: Vector, a: Elements| {
        let (x, a) = (x.view(n)?, a.packed_mut(order, triangle, n)?);
        blas::hpr(call.start()?, alpha, x, a)
    }
}

routine! {
    [clblasSsyr2, clblasDsyr2, clblasCher2, clblasZher2],
    |call, order: Order, triangle: Triangle, n: usize, alpha: T, x: Vector, y: Vector, a: Matrix| {
        let (x, y, a) = (x.view(n)?, y.view(n)?, a.view_mut(order, (n, n))?);
        blas::her2(call.start()?, triangle, alpha, x, y, a)
    }
}

routine! {
    [clblasSspr2, clblasDspr2, clblasChpr2, clblasZhpr2],
    |call, order: Order, triangle: Triangle, n: usize, alpha: T, x: Vector, y: Vector, a: Elements| {
        let (x, y, a) = (x.view(n)?, y.view(n)?, a.packed_mut(order, triangle, n)?);
        blas::hpr2(call.start()?, alpha, x, y, a)
    }
}
