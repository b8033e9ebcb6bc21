//! LU and Cholesky, checked through the residual of a solve.

use tephrite::blas::{self, Norm};
use tephrite::{
    CholeskyOptions, Context, DeviceMatrix, LuOptions, Op, Real, Result, Scalar, Triangle, lapack,
};

use super::{Recipe, Workload, on_device, whole_number};

#[derive(Clone, Copy)]
pub enum Factorization {
    Lu,
    Cholesky,
}

struct Factoring<'a, T> {
    cx: &'a Context,
    kind: Factorization,
    a: DeviceMatrix<T>,
    factors: DeviceMatrix<T>,
    pivots: Vec<u32>,
}

pub fn factorization<T: Scalar>(cx: &Context, kind: Factorization, order: usize) -> Recipe<'_> {
    // The rest of a Hermitian matrix of these numbers has eigenvalues within 8 sqrt(n).
    let diagonal = T::from_f64(12.0 * (order as f64).sqrt(), 0.0);
    let entry = move |row: usize, col: usize| match kind {
        Factorization::Cholesky if row == col => diagonal,
        Factorization::Cholesky if row < col => whole_number::<T>(1, col, row).conj(),
        _ => whole_number(1, row, col),
    };
    Box::new(move || {
        let (a, factors) = (on_device(cx, (order, order), entry)?, DeviceMatrix::zeros(cx, order, order)?);
        let mut workload = Factoring { cx, kind, a, factors, pivots: vec![0; order] };
        workload.run()?;
        Ok(Box::new(workload))
    })
}

impl<T: Scalar> Workload for Factoring<'_, T> {
    fn run(&mut self) -> Result<()> {
        let Self { cx, factors, pivots, .. } = self;
        cx.queue().copy(&self.a, &mut *factors)?;
        match self.kind {
            Factorization::Lu => lapack::getrf(cx, factors, pivots, &LuOptions::default()).map(drop),
            Factorization::Cholesky => {
                lapack::potrf(cx, Triangle::Lower, factors, &CholeskyOptions::default())
            }
        }
    }

    fn is_right(&mut self) -> Result<bool> {
        self.run()?;
        let (cx, order) = (self.cx, self.a.rows());
        let mut residual = on_device(cx, (order, 1), |row, col| whole_number(2, row, col))?;
        let mut x = DeviceMatrix::copy_of(cx, &residual)?;
        match self.kind {
            Factorization::Lu => lapack::getrs(cx, Op::None, &self.factors, &self.pivots, &mut x),
            Factorization::Cholesky => lapack::potrs(cx, Triangle::Lower, &self.factors, &mut x),
        }?;
        blas::gemv(cx.queue(), -T::ONE, &self.a, x.view().col(0), T::ONE, residual.view_mut().col(0))?;
        let norm =
            |matrix: &DeviceMatrix<T>| blas::lange(cx.queue(), Norm::One, matrix).map(Into::<f64>::into);
        let roundoffs = (order as f64 / 30.0).max(30.0) * T::Real::UNIT_ROUNDOFF.into();
        Ok(norm(&residual)? <= roundoffs * norm(&self.a)? * norm(&x)?)
    }
}
