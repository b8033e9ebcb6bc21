//! LU with partial pivoting.

mod factor;
mod panel;

use tephrite_blas::matcopy::laset;
use tephrite_blas::permutation_of;
use tephrite_core::internal::*;
use tephrite_core::{Context, LuOptions, MatMut, MatRef, Matrix, Op, Result, Scalar, Triangle};

pub(crate) use self::factor::DeviceLu;
use crate::checks::ensure_system_of;
use crate::elimination::{Eliminated, Elimination};
use crate::factorization::{for_later_calls, triangular_factors};
use crate::trust::refine::{ErrorBounds, Refinement};
use crate::{Factorization, OwnedMatrix};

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
    eliminated: Eliminated<T>,
}

triangular_factors!(Lu);

impl<T: Scalar> Lu<T> {
    /// Factors a matrix of any shape, in any memory, and leaves it as it is.
    ///
    /// A singular matrix is factored to the end: see [`zero_pivot`](Self::zero_pivot).
    pub fn factor<'a>(cx: &Context, a: impl Into<MatRef<'a, T>>, options: &LuOptions) -> Result<Self> {
        let call = cx.for_call(options)?;
        Ok(Self {
            eliminated: Elimination::Lu.in_range(&call, a.into().into())?,
            cx: for_later_calls(cx, &call),
        })
    }

    /// Like [`factor`](Self::factor), but spares the copy where it can: on the CPU, out of core, and for a square
    /// device matrix.
    pub fn factor_owned(cx: &Context, a: impl Into<OwnedMatrix<T>>, options: &LuOptions) -> Result<Self> {
        let call = cx.for_call(options)?;
        Ok(Self { eliminated: Elimination::Lu.of_owned(&call, a.into())?, cx: for_later_calls(cx, &call) })
    }

    /// Overwrites `B`, in any memory, with the `X` of `op(A) X = B`.
    pub fn solve_in_place<'a>(&self, op: Op, b: impl Into<MatMut<'a, T>>) -> Result<()> {
        let b = b.into();
        ensure_system_of(self.shape(), b.shape()).and_then(|()| self.solve_in(&self.cx, op, b))
    }

    /// Improves the `X` of `op(A) X = B` in place, and returns the bounds of each column. All may be in any memory.
    pub fn refine<'a>(
        &self,
        op: Op,
        a: impl Into<MatRef<'a, T>>,
        b: impl Into<MatRef<'a, T>>,
        x: impl Into<MatMut<'a, T>>,
    ) -> Result<Vec<ErrorBounds>> {
        Refinement::general(&self.cx, self, op, a.into()).improve(b.into(), x.into())
    }

    /// The numbers of rows and columns of `A`.
    pub fn shape(&self) -> (usize, usize) {
        self.factors().shape()
    }

    /// The column of the first pivot that is exactly zero: LAPACK's `info` less one.
    pub fn zero_pivot(&self) -> Option<usize> {
        self.eliminated.outcome.failure
    }

    /// LAPACK's pivots, counted from 0: row `i` was swapped with row `pivots[i]`, for each `i` in turn.
    pub fn pivots(&self) -> &[u32] {
        &self.eliminated.outcome.pivots
    }

    /// Row `i` of `P A` is row `permutation[i]` of `A`.
    pub fn permutation(&self) -> Vec<u32> {
        permutation_of(self.shape().0, self.pivots(), 0, false)
    }

    /// A copy of `L`, with its unit diagonal.
    pub fn l(&self) -> Result<Matrix<T>> {
        let mut l = Matrix::zeros(self.shape().0, self.pivots().len())?;
        self.l_into(&mut l).map(|()| l)
    }

    /// The same, written to a matrix in any memory.
    pub fn l_into<'a>(&self, l: impl Into<MatMut<'a, T>>) -> Result<()> {
        let (mut l, shape) = (l.into(), (self.shape().0, self.pivots().len()));
        self.factors().write_triangle(&self.cx, (Triangle::Lower, shape), 0, l.view_mut())?;
        laset(self.cx.queue(), None, T::ONE, T::ONE, l.diagonal().into_column())
    }

    /// A copy of `U`.
    pub fn u(&self) -> Result<Matrix<T>> {
        let mut u = Matrix::zeros(self.pivots().len(), self.shape().1)?;
        self.u_into(&mut u).map(|()| u)
    }

    /// The same, written to a matrix in any memory.
    pub fn u_into<'a>(&self, u: impl Into<MatMut<'a, T>>) -> Result<()> {
        let (mut u, shape, magnitude) = (u.into(), (self.pivots().len(), self.shape().1), self.magnitude());
        self.factors().write_triangle(
            &self.cx,
            (Triangle::Upper, shape),
            -magnitude.exponent,
            u.view_mut(),
        )?;
        crate::range::ensure_in_range(self.cx.queue(), None, u.view(), || Ok(magnitude.norm.is_finite()))
    }
}
