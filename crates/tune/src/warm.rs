//! Running each routine once in its usual forms, which leaves its kernels in the cache.

use tephrite::blas::{self, Norm, Rearrangement};
use tephrite::{
    Buffer, Cholesky, CholeskyOptions, Context, DeviceKind, DeviceMatrix, Diagonal, Float, Lu, LuOptions,
    MatMut, MatRef, Matrix, MixedSolver, Op, Qr, QrOptions, Result, Scalar, Side, Triangle, batched, f16,
};

/// Calls that compile one group of kernels.
pub type Warming = fn(&Context) -> Result<()>;

/// What to call for one precision.
pub fn warmings<T: Scalar>() -> Vec<Warming> {
    vec![
        vectors::<T>,
        matrices_with_vectors::<T>,
        copies::<T>,
        products::<T>,
        triangular_solves::<T>,
        solvers::<T>,
        mixed_solvers::<T>,
        least_squares::<T>,
        batches::<T>,
    ]
}

/// What to call for half precision.
pub fn half_warmings() -> Vec<Warming> {
    vec![copies::<f16>, half_products]
}

/// A GPU has kernels for small and large work, and for even and odd leading dimensions.
fn orders(cx: &Context) -> &'static [usize] {
    let is_gpu = cx.device().is_some_and(|device| device.kind() == DeviceKind::Gpu);
    if is_gpu { &[64, 320, 321, 2048, 2049] } else { &[16, 320, 321] }
}

fn identity<T: Float>(cx: &Context, order: usize) -> Result<DeviceMatrix<T>> {
    let mut matrix = DeviceMatrix::zeros(cx, order, order)?;
    blas::laset(cx.queue(), None, T::default(), T::narrowed(T::Wide::ONE), &mut matrix)?;
    Ok(matrix)
}

/// Calls `work` at each order with an input and an output in each pair of layouts.
fn in_each_layout<T: Float>(cx: &Context, work: impl Fn(MatRef<T>, MatMut<T>) -> Result<()>) -> Result<()> {
    for &order in orders(cx) {
        let (a, mut b) = (identity(cx, order)?, identity(cx, order)?);
        for a in [a.view(), a.view().t()] {
            work(a, b.view_mut())?;
            work(a, b.view_mut().t())?;
        }
    }
    cx.queue().finish()
}

fn vectors<T: Scalar>(cx: &Context) -> Result<()> {
    let (queue, two) = (cx.queue(), T::ONE + T::ONE);
    for (len, increment) in [(100, 1), (1 << 20, 1), (100, 2), (1 << 19, 2)] {
        let (mut x, mut y) = (Buffer::<T>::zeros(cx, 1 << 20)?, Buffer::zeros(cx, 1 << 20)?);
        let (mut x, mut y) = (x.vector_mut(0, len, increment)?, y.vector_mut(0, len, increment)?);
        blas::rot(queue, &mut x, &mut y, T::Real::ZERO, two)?;
        blas::swap(queue, &mut x, &mut y)?;
        blas::scal(queue, two, &mut x)?;
        blas::copy(queue, &x, &mut y)?;
        blas::axpy(queue, two, &x, &mut y)?;
        blas::axpby(queue, two, &x, two, &mut y)?;
        blas::dot(queue, &x, &y).and(blas::dotc(queue, &x, &y))?;
        blas::nrm2(queue, &x).and(blas::asum(queue, &x))?;
        blas::iamax(queue, &x).and(blas::iamin(queue, &x))?;
    }
    Ok(())
}

fn matrices_with_vectors<T: Scalar>(cx: &Context) -> Result<()> {
    let (queue, one, lower) = (cx.queue(), T::ONE, Triangle::Lower);
    in_each_layout::<T>(cx, |a, mut b| {
        let (x, mut y) = (Buffer::zeros(cx, a.rows())?, Buffer::zeros(cx, a.rows())?);
        blas::gemv(queue, one, a, &x, one, &mut y)?;
        blas::hemv(queue, lower, one, a, &x, one, &mut y)?;
        blas::trmv(queue, lower, Diagonal::NonUnit, a, &mut y)?;
        blas::trsv(queue, lower, Diagonal::NonUnit, a, &mut y)?;
        blas::ger(queue, one, &x, &y, &mut b)?;
        blas::her2(queue, lower, one, &x, &y, b)
    })
}

fn copies<T: Float>(cx: &Context) -> Result<()> {
    let (queue, one) = (cx.queue(), T::Wide::ONE);
    blas::imatcopy(queue, one, &mut Buffer::<T>::zeros(cx, 16)?, Rearrangement::new(0, 4, 4, 4, 4).t())?;
    in_each_layout::<T>(cx, |a, mut b| {
        queue.copy(a, &mut b)?;
        blas::transpose_in_place(queue, &mut b)?;
        blas::omatcopy(queue, one, a, &mut b)?;
        blas::omatadd(queue, one, a, one, a, &mut b)?;
        blas::geam(queue, one, a, one, b)?;
        blas::lange(queue, Norm::One, a).map(drop)
    })
}

fn products<T: Scalar>(cx: &Context) -> Result<()> {
    in_each_layout::<T>(cx, |a, mut c| {
        blas::gemm(cx.queue(), T::ZERO, a, a, T::ZERO, &mut c)?;
        blas::gemm(cx.queue(), T::ONE, a, a, T::ZERO, &mut c)?;
        blas::gemm(cx.queue(), T::ONE, a, a.t(), T::ZERO, &mut c)?;
        blas::herk(cx.queue(), Triangle::Lower, T::Real::ONE, a, T::Real::ZERO, &mut c)?;
        blas::hemm(cx.queue(), Side::Left, Triangle::Lower, T::ONE, a, a, T::ZERO, &mut c)?;
        blas::trmm(cx.queue(), Side::Left, Triangle::Lower, Diagonal::NonUnit, T::ONE, a, c)
    })
}

fn half_products(cx: &Context) -> Result<()> {
    in_each_layout::<f16>(cx, |a, mut c| {
        blas::gemm_f16(cx.queue(), 1.0, a, a, 0.0, &mut c)?;
        blas::gemm_f16(cx.queue(), 1.0, a, a.t(), 0.0, c)
    })
}

fn triangular_solves<T: Scalar>(cx: &Context) -> Result<()> {
    in_each_layout::<T>(cx, |a, b| {
        blas::trsm(cx.queue(), Side::Left, Triangle::Lower, Diagonal::NonUnit, T::ONE, a, b)
    })
}

fn solvers<T: Scalar>(cx: &Context) -> Result<()> {
    for &order in orders(cx) {
        let a = identity::<T>(cx, order)?;
        let lu = Lu::factor(cx, &a, &LuOptions::default())?;
        let cholesky = Cholesky::factor(cx, Triangle::Lower, &a, &CholeskyOptions::default())?;
        lu.rcond().and(cholesky.rcond())?;
        for columns in [1, 40] {
            let mut b = Matrix::zeros(order, columns)?;
            lu.solve_in_place(Op::None, &mut b).and(lu.solve_in_place(Op::Adjoint, &mut b))?;
            cholesky.solve_in_place(&mut b)?;
        }
    }
    Ok(())
}

fn mixed_solvers<T: Scalar>(cx: &Context) -> Result<()> {
    in_each_layout::<T>(cx, |a, _| {
        let lu = MixedSolver::lu(cx, a, &LuOptions::default())?;
        let cholesky = MixedSolver::cholesky(cx, Triangle::Lower, a, &CholeskyOptions::default())?;
        for mut solver in [lu, cholesky] {
            for columns in [1, 40] {
                let b = Matrix::from_fn(a.rows(), columns, |_, _| T::ONE)?;
                solver.solve(&b, &mut b.clone())?;
            }
            solver.rcond()?;
        }
        Ok(())
    })
}

fn least_squares<T: Scalar>(cx: &Context) -> Result<()> {
    // A tall panel is reduced in blocks of rows first.
    let shapes = orders(cx).iter().map(|&order| (order, order)).chain([(4096, 64), (4097, 64)]);
    for (rows, cols) in shapes {
        // The reflectors of an identity would be trivial.
        let mut a = DeviceMatrix::zeros(cx, rows, cols)?;
        blas::laset(cx.queue(), None, T::ONE, -T::ONE - T::ONE, &mut a)?;
        let qr = Qr::factor(cx, &a, &QrOptions::default())?;
        qr.q()?;
        for columns in [1, 40] {
            let mut b = Matrix::zeros(rows, columns)?;
            qr.solve_in_place(Op::None, &mut b).and(qr.solve_in_place(Op::Adjoint, &mut b))?;
        }
    }
    Ok(())
}

fn batches<T: Scalar>(cx: &Context) -> Result<()> {
    // The kernels differ by the warps that a matrix's rows take, and in small ones by its columns.
    for order in [8, 16, 32, 64, 96, 128, 256] {
        let (mut a, mut pivots, mut status) = (identity::<T>(cx, order)?, Matrix::zeros(order, 1)?, [0]);
        batched::getrf(cx, a.view_mut(), &mut pivots, status.as_mut_slice())?;
        batched::potrf(cx, Triangle::Lower, a.view_mut(), status.as_mut_slice())?;
        for columns in [1, 4] {
            let mut b = DeviceMatrix::zeros(cx, order, columns)?;
            batched::getrs(cx, Op::None, a.view(), &pivots, b.view_mut(), status.as_mut_slice())?;
        }
    }
    Ok(())
}
