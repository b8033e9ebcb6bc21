//! Running each routine once in its usual forms, which leaves its kernels in the cache.

use tephrite::blas::{self, Norm, Rearrangement};
use tephrite::{
    Buffer, Cholesky, CholeskyOptions, Context, DeviceKind, DeviceMatrix, Diagonal, Float, Lu, LuOptions,
    MatMut, MatRef, Matrix, Op, Result, Scalar, Side, Triangle, f16,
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
        for columns in [1, 40] {
            let mut b = Matrix::zeros(order, columns)?;
            lu.solve_in_place(Op::None, &mut b).and(lu.solve_in_place(Op::Adjoint, &mut b))?;
            cholesky.solve_in_place(&mut b)?;
        }
    }
    Ok(())
}
