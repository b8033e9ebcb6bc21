//! LU with partial pivoting.

mod factor;
mod panel;

use tephrite_blas::{permutation_of, transpose_in_place};
use tephrite_core::internal::*;
use tephrite_core::{
    Context, Device, Error, MatMut, MatRef, Matrix, Op, Real, Result, Scalar, Triangle, ensure_shape,
};

use self::factor::DeviceLu;
use crate::checks::ensure_system_of;
use crate::column_sums::ColumnSums;
use crate::factors::Factors;
use crate::host_matrix::host_copy;
use crate::options::Settings;
use crate::owned::{Storage, Stored};
use crate::progress::Progress;
use crate::route::factors_on_device;
use crate::slabs::{factor_copy, factor_copy_or_overwrite};
use crate::trust::condition::rcond;
use crate::trust::refine::{ErrorBounds, Refinement};
use crate::{Determinant, LuOptions, OwnedMatrix};

/// The order from which the H100 beats 16 cores on a real matrix in host memory.
const LEAST_DEVICE_ORDER: usize = 200;

/// The factors of `P A = L U`, kept for any number of solves: on the device, unless the CPU computed them or the
/// device has no room for them.
///
/// ```
/// # mod tephrite { pub use tephrite_core::*; pub use tephrite_solvers::*; }
/// use tephrite::{Context, Error, Lu, LuOptions, Matrix};
///
/// let (cx, options) = (Context::auto()?, LuOptions::default());
/// let lu = Lu::factor(&cx, &Matrix::from_row_major(vec![2.0, 1.0, 4.0, 4.0], 2, 2)?, &options)?;
/// assert_eq!(lu.solve([4.0, 12.0].as_slice())?.as_slice(), [1.0, 2.0]);
/// assert_eq!(lu.determinant()?.value(), 4.0);
///
/// let flat = Lu::factor(&cx, &Matrix::from_row_major(vec![1.0, 2.0, 2.0, 4.0], 2, 2)?, &options)?;
/// assert!(matches!(flat.inverse(), Err(Error::Singular { column: 1, .. })));
/// # Ok::<(), tephrite::Error>(())
/// ```
#[derive(Debug)]
pub struct Lu<T> {
    cx: Context,
    stored: Stored<T>,
    pivots: Vec<u32>,
    zero_pivot: Option<usize>,
    /// The 1-norm of a square `A`.
    norm: f64,
    used_device: bool,
}

impl<T: Scalar> Lu<T> {
    /// Factors a matrix of any shape, in any memory, and leaves it as it is.
    ///
    /// A singular matrix is factored to the end: see [`zero_pivot`](Self::zero_pivot).
    pub fn factor<'a>(cx: &Context, a: impl Into<MatRef<'a, T>>, options: &LuOptions) -> Result<Self> {
        let a = a.into();
        if !factors_on_device(cx, a, &options.0, LEAST_DEVICE_ORDER)? {
            return Self::on_host(cx, host_copy(cx, a)?.into(), &options.0);
        }
        let mut sums = ColumnSums::general(a.shape());
        let (stored, pivots) = factor_copy::<T, DeviceLu<T>>(cx, a, &options.0, &mut sums)?;
        Self::new(cx, stored, pivots, &sums, true)
    }

    /// Like [`factor`](Self::factor), but spares the copy where it can: on the CPU, out of core, and for a square
    /// device matrix.
    pub fn factor_owned(cx: &Context, a: impl Into<OwnedMatrix<T>>, options: &LuOptions) -> Result<Self> {
        let (mut a, settings) = (a.into(), &options.0);
        if !factors_on_device(cx, a.view(), settings, LEAST_DEVICE_ORDER)? {
            return Self::on_host(cx, a, settings);
        }
        let mut sums = ColumnSums::general(a.view().shape());
        let (stored, pivots) = match a.0 {
            Storage::Device(mut a) if a.rows() == a.cols() => {
                sums.add_whole(cx.queue(), a.view())?;
                let pivots = DeviceLu::in_place(cx, a.view_mut(), settings).map_err(Error::in_a_copy)?;
                (
                    OwnedMatrix::from(if a.view().is_row_major() { a } else { a.into_transpose() }).into(),
                    pivots,
                )
            }
            _ => {
                let (copy, pivots) =
                    factor_copy_or_overwrite::<T, DeviceLu<T>>(cx, a.view_mut(), settings, &mut sums)
                        .map_err(Error::in_a_copy)?;
                (copy.unwrap_or_else(|| a.into()), pivots)
            }
        };
        Self::new(cx, stored, pivots, &sums, true)
    }

    fn on_host(cx: &Context, mut a: OwnedMatrix<T>, settings: &Settings) -> Result<Self> {
        let mut sums = ColumnSums::general(a.view().shape());
        sums.add_whole(cx.queue(), a.view())?;
        let pivots = factor_on_host(cx, a.view_mut(), settings)?;
        Self::new(cx, a.into(), pivots, &sums, false)
    }

    fn new(
        cx: &Context,
        stored: Stored<T>,
        pivots: Vec<u32>,
        sums: &ColumnSums,
        used_device: bool,
    ) -> Result<Self> {
        let zero_pivot = Factors::new(cx, stored.slabs(), None).first_zero_pivot()?;
        Ok(Self { cx: cx.clone(), stored, pivots, zero_pivot, norm: sums.norm(), used_device })
    }

    /// The `X` of `A X = B`, in host memory. `A` must be square, and not singular.
    pub fn solve<'a>(&self, b: impl Into<MatRef<'a, T>>) -> Result<Matrix<T>> {
        let mut x = host_copy(&self.cx, b.into())?;
        self.solve_in_place(Op::None, &mut x).map(|()| x).map_err(Error::in_a_copy)
    }

    /// Overwrites `B`, in any memory, with the `X` of `op(A) X = B`.
    pub fn solve_in_place<'a>(&self, op: Op, b: impl Into<MatMut<'a, T>>) -> Result<()> {
        let b = b.into();
        ensure_system_of(self.shape(), b.shape())?;
        self.zero_pivot.map_or(Ok(()), |column| Err(Error::singular(column)))?;
        self.factors().solve(op, b)
    }

    /// The 1-norm of `A`, which must be square.
    pub fn norm(&self) -> Result<T::Real> {
        ensure_system_of(self.shape(), self.shape()).map(|()| T::Real::round_from(self.norm))
    }

    /// Estimates the reciprocal of the condition number of a square `A` in the 1-norm, at the cost of a few solves.
    ///
    /// It is never much too low, and seldom more than three times too high. A solution may lose about `-log10(rcond)`
    /// digits: below the unit roundoff, `A` is singular to working precision. It is NaN if `A` has one.
    pub fn rcond(&self) -> Result<T::Real> {
        rcond(&self.factors(), Op::None, self.norm)
    }

    /// Improves the `X` of `op(A) X = B` in place, and returns the bounds of each column. All may be in any memory.
    pub fn refine<'a>(
        &self,
        op: Op,
        a: impl Into<MatRef<'a, T>>,
        b: impl Into<MatRef<'a, T>>,
        x: impl Into<MatMut<'a, T>>,
    ) -> Result<Vec<ErrorBounds>> {
        Refinement::general(self.factors(), op, a.into()).improve(b.into(), x.into())
    }

    /// The inverse of `A`, in host memory. To apply it to something, [`solve`](Self::solve) is faster and more accurate.
    pub fn inverse(&self) -> Result<Matrix<T>> {
        let mut x = Matrix::zeros(self.shape().0, self.shape().0)?;
        (0..x.rows()).for_each(|i| x[(i, i)] = T::ONE);
        self.solve_in_place(Op::None, &mut x).map(|()| x).map_err(Error::in_a_copy)
    }

    /// The determinant of `A`, which must be square.
    pub fn determinant(&self) -> Result<Determinant<T>> {
        self.factors().determinant()
    }

    /// The numbers of rows and columns of `A`.
    pub fn shape(&self) -> (usize, usize) {
        self.factors().shape()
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
        let mut l = self.factors().triangle(Triangle::Lower, (self.shape().0, self.pivots.len()))?;
        (0..l.cols()).for_each(|i| l[(i, i)] = T::ONE);
        Ok(l)
    }

    /// A copy of `U`.
    pub fn u(&self) -> Result<Matrix<T>> {
        self.factors().triangle(Triangle::Upper, (self.pivots.len(), self.shape().1))
    }

    /// The device that computed the factors, or `None` if the CPU did.
    pub fn device(&self) -> Option<&Device> {
        self.cx.device().filter(|_| self.used_device)
    }

    /// Whether the device had no room for the matrix, so that the factors are in host memory.
    pub fn is_out_of_core(&self) -> bool {
        self.used_device && !self.factors().is_on_device()
    }

    pub(crate) fn factors(&self) -> Factors<'_, T> {
        let factors = Factors::new(&self.cx, self.stored.slabs(), Some(&self.pivots));
        Factors { is_known_regular: self.zero_pivot.is_none(), ..factors }
    }
}

/// Factors `a` in place, and returns the pivots. If that went by way of a copy on the device, it returns the copy too.
pub(crate) fn overwrite<T: Scalar>(
    cx: &Context,
    mut a: MatMut<T>,
    settings: &Settings,
) -> Result<(Option<Stored<T>>, Vec<u32>)> {
    if !factors_on_device(cx, a.view(), settings, LEAST_DEVICE_ORDER)? {
        return Ok((None, factor_on_host(cx, a, settings)?));
    }
    if a.is_on_device() && (a.is_row_major() || a.rows() == a.cols()) {
        let pivots = DeviceLu::in_place(cx, a.view_mut(), settings)?;
        if !a.is_row_major() {
            transpose_in_place(cx.queue(), a)
                .and_then(|()| cx.queue().finish())
                .map_err(Error::after_writing)?;
        }
        return Ok((None, pivots));
    }
    let (copy, pivots) =
        factor_copy_or_overwrite::<T, DeviceLu<T>>(cx, a.view_mut(), settings, &mut ColumnSums::unwanted())?;
    if let Some(copy) = &copy {
        Factors::new(cx, copy.slabs(), None).overwrite(None, a)?;
    }
    Ok((copy, pivots))
}

fn factor_on_host<T: Scalar>(cx: &Context, a: MatMut<T>, settings: &Settings) -> Result<Vec<u32>> {
    ensure_shape!(
        a.is_empty() || u32::try_from(a.rows()).is_ok(),
        "the rows of {a:?} outnumber 32-bit pivots"
    );
    let mut pivots = vec![0; a.rows().min(a.cols())];
    Progress::new(settings, a.shape()).on_host(|report| {
        if !a.is_empty() {
            let a = a.on_host()?;
            cx.queue().traced("getrf", || tephrite_host::getrf(a, &mut pivots, settings.backend, report));
        }
        Ok(pivots)
    })?
}
