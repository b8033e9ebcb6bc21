//! Cholesky factorization of Hermitian positive definite matrices.
//!
//! An upper triangle is factored as the lower one of the transpose: `A' = L L^H` gives `A = U^H U` with `U = L'`.

mod factor;
mod panel;

use tephrite_core::internal::*;
use tephrite_core::{Context, Device, Error, MatMut, MatRef, Matrix, Op, Real, Result, Scalar, Triangle};

use self::factor::DeviceCholesky;
use crate::checks::ensure_square;
use crate::column_sums::ColumnSums;
use crate::factors::Factors;
use crate::host_matrix::host_copy;
use crate::inverse::{Inverting, mirror_lower};
use crate::options::Settings;
use crate::owned::Stored;
use crate::progress::Progress;
use crate::route::factors_on_device;
use crate::slabs::{SlabRef, factor_copy, factor_copy_or_overwrite};
use crate::trust::condition::rcond;
use crate::trust::refine::{ErrorBounds, Refinement};
use crate::{CholeskyOptions, Determinant, OwnedMatrix};

/// The order from which the H100 beats 16 cores on a real matrix in host memory.
const LEAST_DEVICE_ORDER: usize = 200;

/// The factor of `A = L L^H`, kept for any number of solves: on the device, unless the CPU computed it or the device
/// has no room for it.
///
/// ```
/// # mod tephrite { pub use tephrite_core::*; pub use tephrite_solvers::*; }
/// use tephrite::{Cholesky, CholeskyOptions, Context, Matrix, Triangle};
///
/// let a = Matrix::from_row_major(vec![4.0, 2.0, 2.0, 5.0], 2, 2)?;
/// let cholesky = Cholesky::factor(&Context::auto()?, Triangle::Lower, &a, &CholeskyOptions::default())?;
/// assert_eq!(cholesky.l()?, Matrix::from_row_major(vec![2.0, 0.0, 1.0, 2.0], 2, 2)?);
/// assert_eq!(cholesky.solve([8.0, 12.0].as_slice())?.as_slice(), [1.0, 2.0]);
/// # Ok::<(), tephrite::Error>(())
/// ```
#[derive(Debug)]
pub struct Cholesky<T> {
    cx: Context,
    stored: Stored<T>,
    /// With `Upper`, `stored` holds the conjugate of `L` once `layout` is applied to it.
    triangle: Triangle,
    layout: Op,
    /// The 1-norm of `A`.
    norm: f64,
    used_device: bool,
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
            return Self::consuming(cx, triangle, host_copy(cx, a)?.into(), false, &options.0);
        }
        let (lower, mut sums) = (a.under(to_lower(triangle)), ColumnSums::hermitian(a.rows()));
        let (stored, failure) = factor_copy::<T, DeviceCholesky<T>>(cx, lower, &options.0, &mut sums)?;
        as_result(failure)?;
        Ok(Self { cx: cx.clone(), stored, triangle, layout: Op::None, norm: sums.norm(), used_device: true })
    }

    /// Like [`factor`](Self::factor), but spares the copy unless the matrix goes to the device to stay.
    pub fn factor_owned(
        cx: &Context,
        triangle: Triangle,
        a: impl Into<OwnedMatrix<T>>,
        options: &CholeskyOptions,
    ) -> Result<Self> {
        let a = a.into();
        ensure_square(a.view())?;
        let on_device = factors_on_device(cx, a.view(), &options.0, LEAST_DEVICE_ORDER)?;
        Self::consuming(cx, triangle, a, on_device, &options.0)
    }

    fn consuming(
        cx: &Context,
        triangle: Triangle,
        mut a: OwnedMatrix<T>,
        used_device: bool,
        settings: &Settings,
    ) -> Result<Self> {
        let mut sums = ColumnSums::hermitian(a.view().rows());
        let (copy, failure) =
            factor_lower(cx, as_lower(triangle, a.view_mut()), used_device, settings, &mut sums)
                .map_err(Error::in_a_copy)?;
        as_result(failure)?;
        let (stored, layout) = copy.map_or_else(|| (a.into(), to_lower(triangle)), |copy| (copy, Op::None));
        Ok(Self { cx: cx.clone(), stored, triangle, layout, norm: sums.norm(), used_device })
    }

    /// The `X` of `A X = B`, in host memory.
    pub fn solve<'a>(&self, b: impl Into<MatRef<'a, T>>) -> Result<Matrix<T>> {
        let mut x = host_copy(&self.cx, b.into())?;
        self.solve_in_place(&mut x).map(|()| x).map_err(Error::in_a_copy)
    }

    /// Overwrites `B`, in any memory, with the `X` of `A X = B`.
    pub fn solve_in_place<'a>(&self, b: impl Into<MatMut<'a, T>>) -> Result<()> {
        self.factors().solve(Op::None, b.into())
    }

    /// The 1-norm of `A`.
    pub fn norm(&self) -> Result<T::Real> {
        Ok(T::Real::round_from(self.norm))
    }

    /// Estimates the reciprocal of the condition number of `A`, as [`Lu::rcond`](crate::Lu::rcond) does.
    pub fn rcond(&self) -> Result<T::Real> {
        rcond(&self.factors(), Op::None, self.norm)
    }

    /// Improves the `X` of `A X = B` in place, and returns the bounds of each column. All may be in any memory, and
    /// of `A` only the triangle that was factored is used.
    pub fn refine<'a>(
        &self,
        a: impl Into<MatRef<'a, T>>,
        b: impl Into<MatRef<'a, T>>,
        x: impl Into<MatMut<'a, T>>,
    ) -> Result<Vec<ErrorBounds>> {
        Refinement::hermitian(self.factors(), self.triangle, a.into()).improve(b.into(), x.into())
    }

    /// Both triangles of the inverse of `A`, in host memory. To apply it to something, [`solve`](Self::solve) is
    /// faster and more accurate.
    pub fn inverse(&self) -> Result<Matrix<T>> {
        let mut x = self.l()?;
        Inverting::Cholesky(Triangle::Lower)
            .run(&self.cx, x.view_mut(), &Settings::default())
            .map_err(Error::in_a_copy)?;
        mirror_lower(&self.cx, x.view_mut()).map(|()| x)
    }

    /// The determinant of `A`.
    pub fn determinant(&self) -> Result<Determinant<T>> {
        self.factors().determinant()
    }

    /// The number of rows and of columns of `A`.
    pub fn order(&self) -> usize {
        self.factors().shape().0
    }

    /// A copy of `L`, whichever triangle was factored.
    pub fn l(&self) -> Result<Matrix<T>> {
        self.factors().triangle(Triangle::Lower, (self.order(), self.order()))
    }

    /// The device that computed the factor, or `None` if the CPU did.
    pub fn device(&self) -> Option<&Device> {
        self.cx.device().filter(|_| self.used_device)
    }

    /// Whether the device had no room for the matrix, so that the factor is in host memory.
    pub fn is_out_of_core(&self) -> bool {
        self.used_device && !self.factors().is_on_device()
    }

    pub(crate) fn factors(&self) -> Factors<'_, T> {
        Factors { is_known_regular: true, ..factors_in(&self.cx, &self.stored, self.triangle, self.layout) }
    }
}

/// Factors `a` in place. If that went by way of a copy on the device, it returns the copy.
pub(crate) fn overwrite<T: Scalar>(
    cx: &Context,
    triangle: Triangle,
    a: MatMut<T>,
    settings: &Settings,
) -> Result<Option<Stored<T>>> {
    ensure_square(a.view())?;
    let mut lower = as_lower(triangle, a);
    let on_device = factors_on_device(cx, lower.view(), settings, LEAST_DEVICE_ORDER)?;
    let (copy, failure) =
        factor_lower(cx, lower.view_mut(), on_device, settings, &mut ColumnSums::unwanted())?;
    if let Some(copy) = &copy {
        let as_computed = factors_in(cx, copy, Triangle::Lower, Op::None);
        as_computed.overwrite(Some(Triangle::Lower), lower)?;
    }
    as_result(failure).map(|()| copy)
}

/// The `L` of a matrix whose `triangle` was factored, from where `layout` makes a lower triangle of it.
pub(crate) fn factors_in<'a, T: Scalar>(
    cx: &'a Context,
    stored: &'a Stored<T>,
    triangle: Triangle,
    layout: Op,
) -> Factors<'a, T> {
    let l = |slab: SlabRef<'a, T>| {
        let lower = slab.columns.under(layout);
        SlabRef { columns: if triangle == Triangle::Lower { lower } else { lower.conj() }, ..slab }
    };
    Factors::new(cx, stored.slabs().map(l), None)
}

/// Factors `lower` itself, or else a copy on the device, which it returns. It also returns the column that failed.
fn factor_lower<T: Scalar>(
    cx: &Context,
    lower: MatMut<T>,
    on_device: bool,
    settings: &Settings,
    sums: &mut ColumnSums,
) -> Result<(Option<Stored<T>>, Option<usize>)> {
    if on_device && !lower.is_on_device() {
        return factor_copy_or_overwrite::<T, DeviceCholesky<T>>(cx, lower, settings, sums);
    }
    sums.add_whole(cx.queue(), lower.view())?;
    let factor = if on_device { DeviceCholesky::in_place } else { factor_on_host };
    Ok((None, factor(cx, lower, settings)?))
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
    failure.map_or(Ok(()), |column| Err(Error::not_positive_definite(column)))
}

fn to_lower(triangle: Triangle) -> Op {
    if triangle == Triangle::Lower { Op::None } else { Op::Transpose }
}

fn as_lower<T: Scalar>(triangle: Triangle, a: MatMut<T>) -> MatMut<T> {
    if triangle == Triangle::Lower { a } else { a.t() }
}
