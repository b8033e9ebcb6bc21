//! Cholesky factorization of Hermitian positive definite matrices.
//!
//! An upper triangle is factored as the lower one of the transpose: `A' = L L^H` gives `A = U^H U` with `U = L'`.

mod factor;
mod panel;

use tephrite_blas::trsm;
use tephrite_core::{
    Context, Device, Diagonal, Error, MatMut, MatRef, Matrix, Result, Scalar, Side, Triangle,
};

use self::factor::DeviceCholesky;
use crate::inverse::{Inverting, mirror_lower};
use crate::options::Settings;
use crate::owned::host_copy;
use crate::progress::Progress;
use crate::route::{ensure_square, ensure_system, factors_on_device, solve_together};
use crate::{CholeskyOptions, Determinant, OwnedMatrix};

/// The order from which the H100 beats 16 cores on a real matrix in host memory.
const LEAST_DEVICE_ORDER: usize = 200;

/// The factor of `A = L L^H`, kept where it was computed for any number of solves.
#[derive(Debug)]
pub struct Cholesky<T> {
    cx: Context,
    stored: OwnedMatrix<T>,
    /// The triangle of `stored` that holds `L` or `L^H`.
    triangle: Triangle,
}

impl<T: Scalar> Cholesky<T> {
    /// Factors a matrix in any memory, and leaves it as it is. Only `triangle` is used, and of its diagonal only the
    /// real part.
    ///
    /// A matrix that is not positive definite is [`Error::NotPositiveDefinite`].
    pub fn factor<'a>(
        cx: &Context,
        triangle: Triangle,
        a: impl Into<MatRef<'a, T>>,
        options: &CholeskyOptions,
    ) -> Result<Self> {
        let a = a.into();
        ensure_square(a)?;
        if !factors_on_device(cx, a, &options.0, LEAST_DEVICE_ORDER)? {
            return Self::factor_owned(cx, triangle, host_copy(cx, a)?, options);
        }
        let (cholesky, failure) = Self::on_device(cx, triangle, a, &options.0)?;
        as_result(failure).map(|()| cholesky)
    }

    /// Like [`factor`](Self::factor), but spares the copy unless the matrix has to go to the device.
    pub fn factor_owned(
        cx: &Context,
        triangle: Triangle,
        a: impl Into<OwnedMatrix<T>>,
        options: &CholeskyOptions,
    ) -> Result<Self> {
        let mut stored = a.into();
        if !stored.view().is_on_device()
            && factors_on_device(cx, stored.view(), &options.0, LEAST_DEVICE_ORDER)?
        {
            return Self::factor(cx, triangle, stored.view(), options);
        }
        Self::overwriting(cx, triangle, stored.view_mut(), options)?;
        Ok(Self { cx: cx.clone(), stored, triangle })
    }

    /// The `X` of `A X = B`, in host memory.
    pub fn solve<'a>(&self, b: impl Into<MatRef<'a, T>>) -> Result<Matrix<T>> {
        let mut x = host_copy(&self.cx, b.into())?;
        self.solve_in_place(&mut x).map(|()| x)
    }

    /// Overwrites `B`, in any memory, with the `X` of `A X = B`.
    pub fn solve_in_place<'a>(&self, b: impl Into<MatMut<'a, T>>) -> Result<()> {
        solve(&self.cx, self.triangle, self.stored.view(), b.into())
    }

    /// Both triangles of the inverse of `A`, in host memory. To apply it to something, [`solve`](Self::solve) is
    /// faster and more accurate.
    pub fn inverse(&self) -> Result<Matrix<T>> {
        let mut x = self.l()?;
        Inverting::Cholesky(Triangle::Lower).run(&self.cx, x.view_mut(), &Settings::default())?;
        mirror_lower(&self.cx, x.view_mut()).map(|()| x)
    }

    /// The determinant of `A`.
    pub fn determinant(&self) -> Result<Determinant<T>> {
        let diagonal = host_copy(&self.cx, self.stored.view().diagonal().as_column())?;
        Ok(Determinant::product(diagonal.as_slice().iter().flat_map(|entry| [T::from_real(entry.re()); 2])))
    }

    /// The number of rows and of columns of `A`.
    pub fn order(&self) -> usize {
        self.stored.view().rows()
    }

    /// A copy of `L`, whichever triangle was factored.
    pub fn l(&self) -> Result<Matrix<T>> {
        let mut l = Matrix::zeros(self.order(), self.order())?;
        self.cx
            .queue()
            .copy_triangle(Triangle::Lower, as_lower(self.triangle, self.stored.view()), &mut l)
            .map(|()| l)
    }

    /// The device that holds the factor, or `None` if the CPU did the work.
    pub fn device(&self) -> Option<&Device> {
        self.cx.device().filter(|_| self.stored.view().is_on_device())
    }

    /// Factors `a` in place. If that went by way of a copy on the device, it returns the copy.
    pub(crate) fn overwriting(
        cx: &Context,
        triangle: Triangle,
        a: MatMut<T>,
        options: &CholeskyOptions,
    ) -> Result<Option<Self>> {
        let settings = &options.0;
        ensure_square(a.view())?;
        let on_device = factors_on_device(cx, a.view(), settings, LEAST_DEVICE_ORDER)?;
        if on_device && !a.is_on_device() {
            let (cholesky, failure) = Self::on_device(cx, triangle, a.view(), settings)?;
            let l = cholesky.stored.view();
            cx.queue().copy_triangle(
                triangle,
                if triangle == Triangle::Lower { l } else { l.adjoint() },
                a,
            )?;
            return as_result(failure).map(|()| Some(cholesky));
        }
        let lower = if triangle == Triangle::Lower { a } else { a.t() };
        let failure = if on_device {
            let mut cholesky = DeviceCholesky::new(cx, lower.rows(), settings)?;
            cholesky.factor_in_place(lower)?;
            cholesky.finish()?
        } else {
            factor_on_host(cx, lower, settings)?
        };
        as_result(failure).map(|()| None)
    }

    fn on_device(
        cx: &Context,
        triangle: Triangle,
        a: MatRef<T>,
        settings: &Settings,
    ) -> Result<(Self, Option<usize>)> {
        let mut cholesky = DeviceCholesky::new(cx, a.rows(), settings)?;
        let stored = cholesky.factor_copy(cx, as_lower(triangle, a))?.into();
        Ok((Self { cx: cx.clone(), stored, triangle: Triangle::Lower }, cholesky.finish()?))
    }
}

fn factor_on_host<T: Scalar>(cx: &Context, lower: MatMut<T>, settings: &Settings) -> Result<Option<usize>> {
    Progress::new(settings, lower.shape()).on_host(|report| {
        if lower.is_empty() {
            return Ok(None);
        }
        let lower = lower.on_host()?;
        Ok(cx.queue().traced("potrf", || tephrite_host::potrf(lower, settings.backend, report)))
    })?
}

fn as_result(failure: Option<usize>) -> Result<()> {
    failure.map_or(Ok(()), |column| Err(Error::NotPositiveDefinite { column }))
}

fn as_lower<T: Scalar>(triangle: Triangle, a: MatRef<T>) -> MatRef<T> {
    if triangle == Triangle::Lower { a } else { a.adjoint() }
}

pub(crate) fn solve<T: Scalar>(
    cx: &Context,
    triangle: Triangle,
    factor: MatRef<T>,
    b: MatMut<T>,
) -> Result<()> {
    ensure_system(factor, b.view())?;
    solve_together(cx, factor, b, |factor, mut b| {
        let l = as_lower(triangle, factor);
        trsm(cx.queue(), Side::Left, Triangle::Lower, Diagonal::NonUnit, T::ONE, l, &mut b)?;
        trsm(cx.queue(), Side::Left, Triangle::Upper, Diagonal::NonUnit, T::ONE, l.adjoint(), &mut b)
    })
}
