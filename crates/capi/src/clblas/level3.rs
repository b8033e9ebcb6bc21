//! Level 3.

use tephrite::{Diagonal, Op, Scalar, Side, Triangle, blas};

use super::flags::{Order, triangle_after};
use super::status::{Refusal, Result};

routine! {
    [clblasSgemm, clblasDgemm, clblasCgemm, clblasZgemm],
    |call, order: Order, op_a: Op, op_b: Op, m: usize, n: usize, k: usize, alpha: T, a: Matrix, b: Matrix, beta: T,
     c: Matrix| {
        let (a, b, c) = (a.view(order, op_a, (m, k))?, b.view(order, op_b, (k, n))?, c.view_mut(order, (m, n))?);
        blas::gemm(call.start()?, alpha, a, b, beta, c)
    }
}

/// The shape of the square matrix on that side of an `m` x `n` one.
fn square(side: Side, m: usize, n: usize) -> (usize, usize) {
    if side == Side::Left { (m, m) } else { (n, n) }
}

macro_rules! mirrored_product {
    ($routine:ident $names:tt) => {
        routine! {
            $names,
            |call, order: Order, side: Side, triangle: Triangle, m: usize, n: usize, alpha: T, a: Matrix, b: Matrix,
             beta: T, c: Matrix| {
                let (a, b) = (a.view(order, Op::None, square(side, m, n))?, b.view(order, Op::None, (m, n))?);
                let c = c.view_mut(order, (m, n))?;
                blas::$routine(call.start()?, side, triangle, alpha, a, b, beta, c)
            }
        }
    };
}

mirrored_product!(symm [clblasSsymm, clblasDsymm, clblasCsymm, clblasZsymm]);
mirrored_product!(hemm [_, _, clblasChemm, clblasZhemm]);

macro_rules! triangular {
    ($routine:ident $names:tt) => {
        routine! {
            $names,
            |call, order: Order, side: Side, triangle: Triangle, op: Op, diagonal: Diagonal, m: usize, n: usize,
             alpha: T, a: Matrix, b: Matrix| {
                let (a, b) = (a.view(order, op, square(side, m, n))?, b.view_mut(order, (m, n))?);
                blas::$routine(call.start()?, side, triangle_after(op, triangle), diagonal, alpha, a, b)
            }
        }
    };
}

triangular!(trmm [clblasStrmm, clblasDtrmm, clblasCtrmm, clblasZtrmm]);
triangular!(trsm [clblasStrsm, clblasDtrsm, clblasCtrsm, clblasZtrsm]);

/// A complex rank update takes only the transposition that goes with its symmetry.
fn ensure_suited<T: Scalar>(op: Op, suited: Op) -> Result {
    if T::PRECISION.is_complex() && op != Op::None && op != suited {
        let name = if suited == Op::Adjoint { "clblasConjTrans" } else { "clblasTrans" };
        return Err(Refusal::invalid_value(format!("this routine takes clblasNoTrans or {name}")));
    }
    Ok(())
}

/// The updates of rank k and 2k. `$factor` is the type of the factors that have to keep the symmetry.
macro_rules! rank_updates {
    ($mirror:expr, $factor:tt, $once:ident $once_names:tt, $twice:ident $twice_names:tt) => {
        routine! {
            $once_names,
            |call, order: Order, triangle: Triangle, op: Op, n: usize, k: usize, alpha: $factor, a: Matrix,
             beta: $factor, c: Matrix| {
                ensure_suited::<T>(op, $mirror)?;
                let (a, c) = (a.view(order, op, (n, k))?, c.view_mut(order, (n, n))?);
                blas::$once(call.start()?, triangle, alpha, a, beta, c)
            }
        }
        routine! {
            $twice_names,
            |call, order: Order, triangle: Triangle, op: Op, n: usize, k: usize, alpha: T, a: Matrix, b: Matrix,
             beta: $factor, c: Matrix| {
                ensure_suited::<T>(op, $mirror)?;
                let (a, b, c) = (a.view(order, op, (n, k))?, b.view(order, op, (n, k))?, c.view_mut(order, (n, n))?);
                blas::$twice(call.start()?, triangle, alpha, a, b, beta, c)
            }
        }
    };
}

rank_updates! {
    Op::Transpose, T,
    syrk [clblasSsyrk, clblasDsyrk, clblasCsyrk, clblasZsyrk],
    syr2k [clblasSsyr2k, clblasDsyr2k, clblasCsyr2k, clblasZsyr2k]
}

rank_updates!(Op::Adjoint, R, herk [_, _, clblasCherk, clblasZherk], her2k [_, _, clblasCher2k, clblasZher2k]);
