//! LU with partial pivoting.

mod factor;
mod panel;

use tephrite_blas::{permutation_of, swap_rows, transpose_in_place, trsm, unswap_rows};
use tephrite_core::{
    Context, Device, Diagonal, Error, MatMut, MatRef, Matrix, Op, Result, Scalar, Side, Triangle,
    ensure_shape,
};

use self::factor::DeviceLu;
use crate::options::Settings;
use crate::owned::{Storage, host_copy};
use crate::progress::Progress;
use crate::route::{ensure_square, ensure_system, factors_on_device, solve_together};
use crate::{Determinant, LuOptions, OwnedMatrix};

/// The order from which the H100 beats 16 cores on a real matrix in host memory.
const LEAST_DEVICE_ORDER: usize = 200;

/// The factors of `P A = L U`, kept where they were computed for any number of solves.
#[derive(Debug)]
pub struct Lu<T> {
    cx: Context,
    factors: OwnedMatrix<T>,
    pivots: Vec<u32>,
    zero_pivot: Option<usize>,
}

impl<T: Scalar> Lu<T> {
    /// Factors a matrix of any shape, in any memory, and leaves it as it is.
    ///
    /// A singular matrix is factored to the end: see [`zero_pivot`](Self::zero_pivot).
    pub fn factor<'a>(cx: &Context, a: impl Into<MatRef<'a, T>>, options: &LuOptions) -> Result<Self> {
        let a = a.into();
        if !factors_on_device(cx, a, &options.0, LEAST_DEVICE_ORDER)? {
            return Self::factor_owned(cx, host_copy(cx, a)?, options);
        }
        let mut lu = DeviceLu::new(cx, a.shape(), true, &options.0)?;
        let factors = lu.factor_copy(cx, a)?;
        Self::new(cx, factors.into(), |_, pivots| lu.finish(cx, pivots))
    }

    /// Like [`factor`](Self::factor), but spares the copy where it can: on the CPU, and for a square device matrix.
    pub fn factor_owned(cx: &Context, a: impl Into<OwnedMatrix<T>>, options: &LuOptions) -> Result<Self> {
        let a = a.into();
        if !factors_on_device(cx, a.view(), &options.0, LEAST_DEVICE_ORDER)? {
            return Self::new(cx, a, |a, pivots| factor_on_host(cx, a, pivots, &options.0));
        }
        match a.0 {
            Storage::Device(mut a) if a.rows() == a.cols() => {
                let mut lu = DeviceLu::new(cx, a.view().shape(), a.view().is_aligned(), &options.0)?;
                lu.factor_in_place(a.view_mut())?;
                let factors = if a.view().is_row_major() { a } else { a.into_transpose() };
                Self::new(cx, factors.into(), |_, pivots| lu.finish(cx, pivots))
            }
            _ => Self::factor(cx, a.view(), options),
        }
    }

    fn new(
        cx: &Context,
        mut factors: OwnedMatrix<T>,
        finish: impl FnOnce(MatMut<T>, &mut [u32]) -> Result<()>,
    ) -> Result<Self> {
        let mut pivots = vec![0; factors.view().diagonal().len()];
        finish(factors.view_mut(), &mut pivots)?;
        Ok(Self { cx: cx.clone(), zero_pivot: first_zero_pivot(cx, factors.view())?, factors, pivots })
    }

    /// The `X` of `A X = B`, in host memory. `A` must be square, and not singular.
    pub fn solve<'a>(&self, b: impl Into<MatRef<'a, T>>) -> Result<Matrix<T>> {
        let mut x = host_copy(&self.cx, b.into())?;
        self.solve_in_place(Op::None, &mut x).map(|()| x)
    }

    /// Overwrites `B`, in any memory, with the `X` of `op(A) X = B`.
    pub fn solve_in_place<'a>(&self, op: Op, b: impl Into<MatMut<'a, T>>) -> Result<()> {
        let b = b.into();
        ensure_system(self.factors.view(), b.view())?;
        self.zero_pivot.map_or(Ok(()), |column| Err(Error::Singular { column }))?;
        solve(&self.cx, op, self.factors.view(), &self.pivots, b)
    }

    /// The inverse of `A`, in host memory. To apply it to something, [`solve`](Self::solve) is faster and more accurate.
    pub fn inverse(&self) -> Result<Matrix<T>> {
        let mut x = Matrix::zeros(self.shape().0, self.shape().0)?;
        (0..x.rows()).for_each(|i| x[(i, i)] = T::ONE);
        self.solve_in_place(Op::None, &mut x).map(|()| x)
    }

    /// The determinant of `A`, which must be square.
    pub fn determinant(&self) -> Result<Determinant<T>> {
        ensure_square(self.factors.view())?;
        let diagonal = host_copy(&self.cx, self.factors.view().diagonal().as_column())?;
        let signed = |(i, &pivot): (usize, &T)| if self.pivots[i] as usize == i { pivot } else { -pivot };
        Ok(Determinant::product(diagonal.as_slice().iter().enumerate().map(signed)))
    }

    /// The numbers of rows and columns of `A`.
    pub fn shape(&self) -> (usize, usize) {
        self.factors.view().shape()
    }

    /// The column of the first pivot that is exactly zero: LAPACK's `info` less one.
    pub fn zero_pivot(&self) -> Option<usize> {
        self.zero_pivot
    }

    /// LAPACK's pivots, counted from 0: row `i` was swapped with row `pivots[i]`, for each `i` in turn.
    pub fn pivots(&self) -> &[u32] {
        &self.pivots
    }

    /// Row `i` of `P A` is row `permutation[i]` of `A`.
    pub fn permutation(&self) -> Vec<u32> {
        permutation_of(self.shape().0, &self.pivots, 0, false)
    }

    /// A copy of `L`, with its unit diagonal.
    pub fn l(&self) -> Result<Matrix<T>> {
        let mut l = self.triangle(Triangle::Lower, self.shape().0, self.pivots.len())?;
        (0..l.cols()).for_each(|i| l[(i, i)] = T::ONE);
        Ok(l)
    }

    /// A copy of `U`.
    pub fn u(&self) -> Result<Matrix<T>> {
        self.triangle(Triangle::Upper, self.pivots.len(), self.shape().1)
    }

    /// The device that holds the factors, or `None` if the CPU did the work.
    pub fn device(&self) -> Option<&Device> {
        self.cx.device().filter(|_| self.factors.view().is_on_device())
    }

    fn triangle(&self, triangle: Triangle, rows: usize, cols: usize) -> Result<Matrix<T>> {
        let mut copy = Matrix::zeros(rows, cols)?;
        self.cx
            .queue()
            .copy_triangle(triangle, self.factors.view().part(..rows, ..cols), &mut copy)
            .map(|()| copy)
    }

    /// Factors `a` as [`factor`](Self::factor) does, for a caller who wants the factors back in it.
    pub(crate) fn overwriting(
        cx: &Context,
        a: MatMut<T>,
        pivots: &mut [u32],
        options: &LuOptions,
    ) -> Result<Option<Self>> {
        let (mut a, settings) = (a, &options.0);
        if !factors_on_device(cx, a.view(), settings, LEAST_DEVICE_ORDER)? {
            return factor_on_host(cx, a, pivots, settings).map(|()| None);
        }
        if a.is_on_device() && (a.is_row_major() || a.rows() == a.cols()) {
            let mut lu = DeviceLu::new(cx, a.shape(), a.view().is_aligned(), settings)?;
            lu.factor_in_place(a.view_mut())?;
            if !a.is_row_major() {
                transpose_in_place(cx.queue(), a)?;
            }
            return lu.finish(cx, pivots).map(|()| None);
        }
        let lu = Self::factor(cx, &a, options)?;
        pivots.copy_from_slice(&lu.pivots);
        cx.queue().copy(lu.factors.view(), a)?;
        cx.queue().finish().map(|()| Some(lu))
    }
}

fn factor_on_host<T: Scalar>(
    cx: &Context,
    a: MatMut<T>,
    pivots: &mut [u32],
    settings: &Settings,
) -> Result<()> {
    ensure_shape!(
        a.is_empty() || u32::try_from(a.rows()).is_ok(),
        "the rows of {a:?} outnumber 32-bit pivots"
    );
    Progress::new(settings, a.shape()).on_host(|report| {
        if !a.is_empty() {
            let a = a.on_host()?;
            cx.queue().traced("getrf", || tephrite_host::getrf(a, pivots, settings.backend, report));
        }
        Ok(())
    })?
}

pub(crate) fn first_zero_pivot<T: Scalar>(cx: &Context, factors: MatRef<T>) -> Result<Option<usize>> {
    Ok(host_copy(cx, factors.diagonal().as_column())?.as_slice().iter().position(|pivot| *pivot == T::ZERO))
}

pub(crate) fn solve<T: Scalar>(
    cx: &Context,
    op: Op,
    factors: MatRef<T>,
    pivots: &[u32],
    b: MatMut<T>,
) -> Result<()> {
    let queue = cx.queue();
    solve_together(cx, factors, b, |factors, mut b| {
        let substitute = |triangle, diagonal, a, b: &mut MatMut<T>| {
            trsm(queue, Side::Left, triangle, diagonal, T::ONE, a, b.view_mut())
        };
        if op == Op::None {
            swap_rows(queue, &mut b, pivots, 0)?;
            substitute(Triangle::Lower, Diagonal::Unit, factors, &mut b)?;
            return substitute(Triangle::Upper, Diagonal::NonUnit, factors, &mut b);
        }
        let factors = if op == Op::Adjoint { factors.adjoint() } else { factors.t() };
        substitute(Triangle::Lower, Diagonal::NonUnit, factors, &mut b)?;
        substitute(Triangle::Upper, Diagonal::Unit, factors, &mut b)?;
        unswap_rows(queue, &mut b, pivots, 0)
    })
}
