//! `P A P' = L D L'` of symmetric and Hermitian matrices that need not be definite.

mod factor;
mod factors;
pub(crate) mod lapack;
mod middle;

use tephrite_blas::matcopy::laset;
use tephrite_blas::permutation_of;
use tephrite_core::Triangle::Lower;
use tephrite_core::internal::*;
use tephrite_core::{
    Context, Device, Error, LdlOptions, MatMut, MatRef, Matrix, Op, Real, Result, Scalar, Symmetry, Triangle,
};

use self::factor::work;
pub(crate) use self::factors::{LdlFactors, Pivoted};
pub use self::middle::Inertia;
use crate::checks::ensure_system_of;
use crate::factorization::for_later_calls;
use crate::host_matrix::host_copy;
use crate::range::shift;
use crate::trust::refine::{ErrorBounds, Refinement};
use crate::{Determinant, Doubt, Factorization, Magnitude, Operand, OwnedMatrix, Report};
use tephrite_core::placement::Work;

/// The factors of `P A P' = L D L'`, kept for any number of solves: on the device, unless the CPU computed them.
///
/// `L` is a unit lower triangle, `D` has blocks of order 1 and 2, and `L'` is the transpose or the adjoint, as the
/// [`Symmetry`] says. The pivots are Bunch and Kaufman's, as in LAPACK.
///
/// ```
/// # mod tephrite { pub use tephrite_core::*; pub use tephrite_solvers::*; }
/// use tephrite::{Context, Inertia, Ldl, LdlOptions, Matrix, Symmetry, Triangle};
///
/// let (cx, a) = (Context::auto()?, Matrix::from_row_major(vec![0.0, 2.0, 2.0, 0.0], 2, 2)?);
/// let ldl = Ldl::factor(&cx, Symmetry::Symmetric, Triangle::Lower, &a, &LdlOptions::default())?;
/// assert_eq!(ldl.inertia(), Some(Inertia { positive: 1, negative: 1, zero: 0 }));
/// assert_eq!(ldl.solve([4.0, 2.0].as_slice())?.as_slice(), [1.0, 2.0]);
/// # Ok::<(), tephrite::Error>(())
/// ```
#[derive(Debug)]
pub struct Ldl<T> {
    cx: Context,
    triangle: Triangle,
    l: OwnedMatrix<T>,
    rest: Pivoted<T>,
}

impl<T: Scalar> Ldl<T> {
    /// Factors a matrix in any memory, and leaves it as it is. Only `triangle` is used, and of a Hermitian matrix's
    /// diagonal only the real part.
    ///
    /// A singular matrix is factored to the end: see [`zero_pivot`](Self::zero_pivot).
    pub fn factor<'a>(
        cx: &Context,
        symmetry: Symmetry,
        triangle: Triangle,
        a: impl Into<MatRef<'a, T>>,
        options: &LdlOptions,
    ) -> Result<Self> {
        let (call, a) = (cx.for_call(options)?, a.into());
        let lower = if triangle == Lower { a } else { a.under(symmetry.op()) };
        let (rest, l) = Pivoted::in_range(&call, symmetry, lower.into())?;
        Ok(Self {
            cx: for_later_calls(cx, &call),
            triangle,
            l: l.expect("a matrix that is kept is copied"),
            rest,
        })
    }

    /// Like [`factor`](Self::factor) for the lower triangle, but spares the copy unless the matrix goes to the device.
    pub fn factor_owned(
        cx: &Context,
        symmetry: Symmetry,
        a: impl Into<OwnedMatrix<T>>,
        options: &LdlOptions,
    ) -> Result<Self> {
        let (call, mut a) = (cx.for_call(options)?, a.into());
        let (rest, copy) = Pivoted::in_range(&call, symmetry, Operand::disposable(a.view_mut()))
            .map_err(Error::in_a_copy)?;
        Ok(Self { cx: for_later_calls(cx, &call), triangle: Lower, l: copy.unwrap_or(a), rest })
    }

    /// Whether LDL is likely to be faster than LU for a square matrix like this, in this context.
    pub fn beats_lu<'a>(cx: &Context, a: impl Into<MatRef<'a, T>>) -> bool {
        let a = a.into();
        let seconds =
            |work, depth| tephrite_blas::likely_seconds::<T>(cx.queue(), work, (a.rows() / 2, depth));
        // LU's blocks widen with the matrix, and LDL's cannot.
        let lu = crate::elimination::Elimination::Lu.work(a);
        // LU hides its upload behind its work, so LDL gains nothing by moving only one triangle.
        let entries = (a.rows() * a.cols()) as f64;
        seconds(
            work(a).then(Work::new::<T>(0.0, entries).returning(entries)),
            tephrite_blas::DeviceLdl::<T>::WIDEST,
        ) < seconds(lu, a.rows() / 16)
    }

    fn factors(&self) -> LdlFactors<'_, T> {
        LdlFactors { l: self.l.view(), rest: &self.rest }
    }

    /// How many eigenvalues have each sign. A complex symmetric matrix has no inertia, nor has one that is not finite.
    pub fn inertia(&self) -> Option<Inertia> {
        self.rest.inertia()
    }

    /// The column of the first pivot that is exactly zero. Solves then fail with [`Error::Singular`].
    pub fn zero_pivot(&self) -> Option<usize> {
        self.rest.first_zero_pivot()
    }

    /// The `X` of `A X = B`, in host memory.
    pub fn solve<'a>(&self, b: impl Into<MatRef<'a, T>>) -> Result<Matrix<T>> {
        let mut x = host_copy(&self.cx, b.into())?;
        self.solve_in_place(&mut x).map_err(Error::in_a_copy).map(|()| x)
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
        let form = (self.rest.middle.symmetry, self.triangle);
        Refinement::mirrored(&self.cx, self, form, a.into()).improve(b.into(), x.into())
    }

    /// The number of rows and of columns of `A`.
    pub fn order(&self) -> usize {
        self.shape().0
    }

    /// The 1-norm of `A`.
    pub fn norm(&self) -> T::Real {
        T::Real::round_from(libm::scalbn(self.rest.magnitude.norm, -self.rest.magnitude.exponent))
    }

    /// Estimates the reciprocal of the condition number in the 1-norm, as [`Lu::rcond`](crate::Lu::rcond) does.
    pub fn rcond(&self) -> Result<T::Real> {
        self.rcond_in(&self.cx).map(T::Real::round_from)
    }

    /// The reasons not to trust solutions, the inverse and the inertia, as [`Lu::doubts`](crate::Lu::doubts) gives them.
    pub fn doubts(&self) -> Result<Vec<Doubt>> {
        let (rcond, doubts) = (Some(self.rcond_in(&self.cx)?), Vec::from_iter(self.rest.growth()));
        Ok(Report { rcond, doubts, ..Report::default() }.judged::<T>(self.order()).doubts)
    }

    /// All of the inverse of `A`, in host memory. It has the symmetry of `A` exactly.
    pub fn inverse(&self) -> Result<Matrix<T>> {
        self.inverse_in(&self.cx)
    }

    /// The determinant of `A`.
    pub fn determinant(&self) -> Result<Determinant<T>> {
        self.determinant_in(&self.cx)
    }

    /// The device that computed the factors, or `None` if the CPU did.
    pub fn device(&self) -> Option<&Device> {
        self.cx.device().filter(|_| self.rest.used_device)
    }

    /// A copy of `L`, whichever triangle was factored.
    pub fn l(&self) -> Result<Matrix<T>> {
        let mut l = Matrix::zeros(self.order(), self.order())?;
        self.l_into(&mut l).map(|()| l)
    }

    /// The same, written to a matrix in any memory.
    pub fn l_into<'a>(&self, l: impl Into<MatMut<'a, T>>) -> Result<()> {
        let (queue, mut l) = (self.cx.queue(), l.into());
        queue.copy_triangle(Lower, self.l.view(), &mut l)?;
        laset(queue, Some(Triangle::Upper), T::ZERO, T::ONE, l)
    }

    /// A copy of `D`.
    pub fn d(&self) -> Result<Matrix<T>> {
        let mut middle = self.rest.middle.clone();
        shift(self.cx.queue(), None, middle.entries.view_mut(), -self.rest.magnitude.exponent)?;
        middle.to_matrix()
    }

    /// For each row and column of `P A P'`, the one of `A` that it is.
    pub fn permutation(&self) -> Vec<u32> {
        permutation_of(self.order(), &self.rest.swaps, 0, false)
    }
}

impl<T: Scalar> Factorization<T> for Ldl<T> {
    fn shape(&self) -> (usize, usize) {
        self.l.view().shape()
    }

    fn magnitude(&self) -> Magnitude {
        self.rest.magnitude
    }

    fn used_device(&self) -> bool {
        self.rest.used_device
    }

    fn divide(&self, cx: &Context, op: Op, b: MatMut<T>) -> Result<()> {
        self.factors().divide(cx, op, b)
    }

    fn scaled_determinant(&self, cx: &Context) -> Result<Determinant<T>> {
        self.factors().scaled_determinant(cx)
    }

    fn scaled_inverse(&self, cx: &Context, x: MatMut<T>) -> Result<()> {
        self.factors().scaled_inverse(cx, x)
    }
}
