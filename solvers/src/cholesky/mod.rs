//! Cholesky factorization of Hermitian positive definite matrices.

mod factor;
mod panel;

use tephrite_core::internal::*;
use tephrite_core::{CholeskyOptions, Context, MatMut, MatRef, Matrix, Op, Result, Scalar, Triangle};

pub(crate) use self::factor::DeviceCholesky;
use crate::checks::ensure_system_of;
use crate::elimination::{Eliminated, Elimination};
use crate::factorization::{for_later_calls, triangular_factors};
use crate::trust::refine::{ErrorBounds, Refinement};
use crate::{Factorization, OwnedMatrix};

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
    triangle: Triangle,
    eliminated: Eliminated<T>,
}

triangular_factors!(Cholesky);

impl<T: Scalar> Cholesky<T> {
    /// Factors a matrix in any memory, and leaves it as it is. Only `triangle` is used, and of its diagonal only the
    /// real part.
    ///
    /// A matrix that is not positive definite is [`Error::NotPositiveDefinite`](tephrite_core::Error).
    pub fn factor<'a>(
        cx: &Context,
        triangle: Triangle,
        a: impl Into<MatRef<'a, T>>,
        options: &CholeskyOptions,
    ) -> Result<Self> {
        let call = cx.for_call(options)?;
        let eliminated = Elimination::Cholesky(triangle).in_range(&call, a.into().into())?.checked(true)?;
        Ok(Self { cx: for_later_calls(cx, &call), triangle, eliminated })
    }

    /// Like [`factor`](Self::factor), but spares the copy unless the matrix goes to the device to stay.
    pub fn factor_owned(
        cx: &Context,
        triangle: Triangle,
        a: impl Into<OwnedMatrix<T>>,
        options: &CholeskyOptions,
    ) -> Result<Self> {
        let call = cx.for_call(options)?;
        let eliminated = Elimination::Cholesky(triangle).of_owned(&call, a.into())?.checked(true)?;
        Ok(Self { cx: for_later_calls(cx, &call), triangle, eliminated })
    }

    /// Overwrites `B`, in any memory, with the `X` of `A X = B`.
    pub fn solve_in_place<'a>(&self, b: impl Into<MatMut<'a, T>>) -> Result<()> {
        let b = b.into();
        ensure_system_of(self.shape(), b.shape()).and_then(|()| self.solve_in(&self.cx, Op::None, b))
    }

    /// Improves the `X` of `A X = B` in place, and returns the bounds of each column. All may be in any memory, and
    /// of `A` only the triangle that was factored is used.
    pub fn refine<'a>(
        &self,
        a: impl Into<MatRef<'a, T>>,
        b: impl Into<MatRef<'a, T>>,
        x: impl Into<MatMut<'a, T>>,
    ) -> Result<Vec<ErrorBounds>> {
        Refinement::hermitian(&self.cx, self, self.triangle, a.into()).improve(b.into(), x.into())
    }

    /// The number of rows and of columns of `A`.
    pub fn order(&self) -> usize {
        self.shape().0
    }

    /// A copy of `L`, whichever triangle was factored.
    pub fn l(&self) -> Result<Matrix<T>> {
        self.factors().triangle(&self.cx, Triangle::Lower, self.shape(), -self.magnitude().exponent / 2)
    }

    /// The same, written to a matrix in any memory.
    pub fn l_into<'a>(&self, l: impl Into<MatMut<'a, T>>) -> Result<()> {
        let exponent = -self.magnitude().exponent / 2;
        self.factors().write_triangle(&self.cx, (Triangle::Lower, self.shape()), exponent, l.into())
    }
}
