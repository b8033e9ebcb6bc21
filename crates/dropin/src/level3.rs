//! Level 3.

use tephrite::{Complex32 as C32, Complex64 as C64, Diagonal, Op, Scalar, Side, Triangle};
use tephrite_blas::Symmetry::{self, Hermitian, Symmetric};
use tephrite_blas::level3::{Form, Job, Terms};

use crate::arguments::{Bad, Checked, Order, diagonal, op, side, size, triangle};
use crate::dispatch::{Call, Run};
use crate::level2::after;

routines! {
    #[level3(f32: sgemm, f64: dgemm, C32: cgemm, C64: zgemm)]
    fn gemm<T: Scalar>[order](
        transa: letter, transb: letter, m: int, n: int, k: int, alpha: scalar, a: input, lda: int, b: input, ldb: int,
        beta: scalar, c: output, ldc: int
    ) {
        let (op_a, op_b, m, n, k) = (op(transa, 1)?, op(transb, 2)?, size(m, 3)?, size(n, 4)?, size(k, 5)?);
        let (a, b) = (order.input(op_a, (a, lda), (m, k), 8)?, order.input(op_b, (b, ldb), (k, n), 10)?);
        call(Job::product(None, (alpha, a, b), (beta, order.output((c, ldc), (m, n), 13)?)))
    }

    #[level3(f32: sgemmtr, f64: dgemmtr, C32: cgemmtr, C64: zgemmtr)]
    fn gemmtr<T: Scalar>[order](
        uplo: letter, transa: letter, transb: letter, n: int, k: int, alpha: scalar, a: input, lda: int,
        b: input, ldb: int, beta: scalar, c: output, ldc: int
    ) {
        let (triangle, op_a, op_b) = (triangle(uplo, 1)?, op(transa, 2)?, op(transb, 3)?);
        let (n, k) = (size(n, 4)?, size(k, 5)?);
        let (a, b) = (order.input(op_a, (a, lda), (n, k), 8)?, order.input(op_b, (b, ldb), (k, n), 10)?);
        call(Job::product(Some(triangle), (alpha, a, b), (beta, order.output((c, ldc), (n, n), 13)?)))
    }

    #[level3(f32: ssymm, f64: dsymm, C32: csymm, C64: zsymm)]
    fn symm<T: Scalar>[order](
        side: letter, uplo: letter, m: int, n: int, alpha: scalar, a: input, lda: int, b: input, ldb: int,
        beta: scalar, c: output, ldc: int
    ) {
        symmetric(Symmetric, order, [side, uplo], (m, n), (alpha, (a, lda), (b, ldb)), (beta, (c, ldc)))
    }

    #[level3(C32: chemm, C64: zhemm)]
    fn hemm<T: Scalar>[order](
        side: letter, uplo: letter, m: int, n: int, alpha: scalar, a: input, lda: int, b: input, ldb: int,
        beta: scalar, c: output, ldc: int
    ) {
        symmetric(Hermitian, order, [side, uplo], (m, n), (alpha, (a, lda), (b, ldb)), (beta, (c, ldc)))
    }

    #[level3(f32: ssyrk, f64: dsyrk, C32: csyrk, C64: zsyrk)]
    fn syrk<T: Scalar>[order](
        uplo: letter, trans: letter, n: int, k: int, alpha: scalar, a: input, lda: int,
        beta: scalar, c: output, ldc: int
    ) {
        update(Symmetric, order, [uplo, trans], (n, k), (alpha, (a, lda), None), (beta, (c, ldc)))
    }

    #[level3(C32: cherk, C64: zherk)]
    fn herk<T: Scalar>[order](
        uplo: letter, trans: letter, n: int, k: int, alpha: real, a: input, lda: int, beta: real, c: output, ldc: int
    ) {
        let (alpha, beta) = (T::from_real(alpha), T::from_real(beta));
        update(Hermitian, order, [uplo, trans], (n, k), (alpha, (a, lda), None), (beta, (c, ldc)))
    }

    #[level3(f32: ssyr2k, f64: dsyr2k, C32: csyr2k, C64: zsyr2k)]
    fn syr2k<T: Scalar>[order](
        uplo: letter, trans: letter, n: int, k: int, alpha: scalar, a: input, lda: int, b: input, ldb: int,
        beta: scalar, c: output, ldc: int
    ) {
        update(Symmetric, order, [uplo, trans], (n, k), (alpha, (a, lda), Some((b, ldb))), (beta, (c, ldc)))
    }

    #[level3(C32: cher2k, C64: zher2k)]
    fn her2k<T: Scalar>[order](
        uplo: letter, trans: letter, n: int, k: int, alpha: scalar, a: input, lda: int, b: input, ldb: int,
        beta: real, c: output, ldc: int
    ) {
        let beta = T::from_real(beta);
        update(Hermitian, order, [uplo, trans], (n, k), (alpha, (a, lda), Some((b, ldb))), (beta, (c, ldc)))
    }

    #[level3(f32: strmm, f64: dtrmm, C32: ctrmm, C64: ztrmm)]
    fn trmm<T: Scalar>[order](
        side: letter, uplo: letter, trans: letter, diag: letter, m: int, n: int, alpha: scalar, a: input, lda: int,
        b: output, ldb: int
    ) {
        triangular(Form::Multiply, order, [side, uplo, trans, diag], (m, n), (alpha, (a, lda)), (b, ldb))
    }

    #[level3(f32: strsm, f64: dtrsm, C32: ctrsm, C64: ztrsm)]
    fn trsm<T: Scalar>[order](
        side: letter, uplo: letter, trans: letter, diag: letter, m: int, n: int, alpha: scalar, a: input, lda: int,
        b: output, ldb: int
    ) {
        triangular(Form::Solve, order, [side, uplo, trans, diag], (m, n), (alpha, (a, lda)), (b, ldb))
    }
}

type Input<T> = (*const T, isize);
type Output<T> = (*mut T, isize);

/// # Safety
/// The arguments must be those of `symm`.
#[inline(always)]
unsafe fn symmetric<T: Scalar>(
    symmetry: Symmetry,
    order: Order,
    letters: [u8; 2],
    (m, n): (isize, isize),
    (alpha, a, b): (T, Input<T>, Input<T>),
    (beta, c): (T, Output<T>),
) -> Checked<Call<impl Run<()>>> {
    let (side, triangle, shape) =
        (side(letters[0], 1)?, triangle(letters[1], 2)?, (size(m, 3)?, size(n, 4)?));
    let n = if side == Side::Left { shape.0 } else { shape.1 };
    // SAFETY: as the caller promises.
    let (a, b, c) = unsafe {
        (
            order.input(Op::None, a, (n, n), 7)?,
            order.input(Op::None, b, shape, 9)?,
            order.output(c, shape, 12)?,
        )
    };
    call(Job::mirrored(symmetry, (side, triangle), (alpha, a, b), (beta, c)))
}

/// # Safety
/// The arguments must be those of `syrk`, or with `b` those of `syr2k`.
#[inline(always)]
unsafe fn update<T: Scalar>(
    symmetry: Symmetry,
    order: Order,
    [uplo, trans]: [u8; 2],
    (n, k): (isize, isize),
    (alpha, a, b): (T, Input<T>, Option<Input<T>>),
    (beta, c): (T, Output<T>),
) -> Checked<Call<impl Run<()>>> {
    let (triangle, op) = (triangle(uplo, 1)?, op(trans, 2)?);
    if T::PRECISION.is_complex() && op == if symmetry == Hermitian { Op::Transpose } else { Op::Adjoint } {
        return Err(Bad(2));
    }
    let (n, k) = (size(n, 3)?, size(k, 4)?);
    // SAFETY: as the caller promises.
    let (a, terms, b, c) = unsafe {
        let a = order.input(op, a, (n, k), 7)?;
        match b {
            None => (a, Terms::Square, a, order.output(c, (n, n), 10)?),
            Some(b) => (a, Terms::Two, order.input(op, b, (n, k), 9)?, order.output(c, (n, n), 12)?),
        }
    };
    call(Job::update((symmetry, terms), triangle, (alpha, a, b), (beta, c)))
}

/// # Safety
/// The arguments must be those of `trsm`.
#[inline(always)]
unsafe fn triangular<T: Scalar>(
    form: fn(Triangle, Diagonal) -> Form,
    order: Order,
    letters: [u8; 4],
    (m, n): (isize, isize),
    (alpha, a): (T, Input<T>),
    b: Output<T>,
) -> Checked<Call<impl Run<()>>> {
    let (side, triangle, op) = (side(letters[0], 1)?, triangle(letters[1], 2)?, op(letters[2], 3)?);
    let (diagonal, shape) = (diagonal(letters[3], 4)?, (size(m, 5)?, size(n, 6)?));
    let n = if side == Side::Left { shape.0 } else { shape.1 };
    // SAFETY: as the caller promises.
    let (a, b) = unsafe { (order.input(op, a, (n, n), 9)?, order.output(b, shape, 11)?) };
    call(Job::triangular(form, (side, after(op, triangle), diagonal), (alpha, a), b))
}

#[inline(always)]
fn call<T: Scalar>(mut job: Job<T>) -> Checked<Call<impl Run<()>>> {
    Ok(Call::new(Some(job.work())).of(move |cx| job.run(cx.queue())))
}
