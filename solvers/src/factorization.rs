//! What every factorization offers. Each supplies a few methods, and the other forms of solve derive from them.

use tephrite_blas::matcopy::laset;
use tephrite_core::internal::*;
use tephrite_core::{Context, Error, MatMut, Matrix, Op, Result, Scalar, ensure_shape};

use crate::Determinant;
use crate::checks::ensure_system_of;
use crate::range::{ensure_in_range, shift, solve_in_range};
use crate::trust::condition::rcond;

/// The size of a matrix that has been factored.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Magnitude {
    /// The 1-norm of `S`, the matrix that the factors multiply to. It is finite if `A` is.
    pub norm: f64,
    /// `S` is `A` times two to this power, which is 0 unless `A` lies near an end of the floating-point range.
    pub exponent: i32,
}

/// The factors of a matrix `A`, of whatever kind: [`Lu`](crate::Lu), [`Cholesky`](crate::Cholesky),
/// [`Ldl`](crate::Ldl), [`Qr`](crate::Qr) or your own.
///
/// Methods take the context that computed the factors, or what [`Context::with`] makes of it, so that each call can
/// be watched and cancelled by itself.
///
/// ```
/// # mod tephrite { pub use tephrite_core::*; pub use tephrite_solvers::*; }
/// use tephrite::{Cholesky, Context, Factorization, Lu, Matrix, Triangle};
///
/// let (cx, a) = (Context::auto()?, Matrix::from_row_major(vec![4.0, 2.0, 2.0, 2.0], 2, 2)?);
/// let lu = Lu::factor(&cx, &a, &Default::default())?;
/// let cholesky = Cholesky::factor(&cx, Triangle::Lower, &a, &Default::default())?;
/// for factors in [&lu as &dyn Factorization<f64>, &cholesky] {
///     assert_eq!(factors.inverse_in(&cx)?.as_slice(), [0.5, -0.5, -0.5, 1.0]);
/// }
/// # Ok::<(), tephrite::Error>(())
/// ```
pub trait Factorization<T: Scalar>: Send + Sync {
    /// The numbers of rows and columns of `A`.
    fn shape(&self) -> (usize, usize);

    /// How `A` was scaled to `S`, and the norm of that.
    fn magnitude(&self) -> Magnitude;

    /// Whether the device computed the factors.
    fn used_device(&self) -> bool;

    /// Overwrites `B`, in any memory and of a fitting shape, with the `X` of `op(S) X = B`. A singular `S` is an error.
    fn divide(&self, cx: &Context, op: Op, b: MatMut<T>) -> Result<()>;

    /// The determinant of a square `S`.
    fn scaled_determinant(&self, cx: &Context) -> Result<Determinant<T>>;

    /// Writes the inverse of a square `S` to `X`, in any memory and of its shape.
    fn scaled_inverse(&self, cx: &Context, mut x: MatMut<T>) -> Result<()> {
        laset(cx.queue(), None, T::ZERO, T::ONE, x.view_mut())?;
        self.divide(cx, Op::None, x)
    }

    /// Overwrites `B`, in any memory, with the `X` of `op(A) X = B`. If `A` is not square, `b` has as many rows as its
    /// larger dimension, and both `B` and `X` start in the first.
    ///
    /// A solution that overflows, or of which a whole column underflows, is [`Error::Overflow`].
    fn solve_in(&self, cx: &Context, op: Op, b: MatMut<T>) -> Result<()> {
        let (rows, cols) = self.shape();
        ensure_shape!(
            b.rows() == rows.max(cols),
            "a {rows} x {cols} matrix needs {} rows to hold both the right-hand side and the solution, not {}",
            rows.max(cols),
            b.rows()
        );
        let (given, found) = if op == Op::None { (rows, cols) } else { (cols, rows) };
        solve_in_range(cx.queue(), self.magnitude(), (b, given, found), |b| self.divide(cx, op, b))
    }

    /// The inverse of a square `A`, in host memory. One that leaves the range is [`Error::Overflow`].
    fn inverse_in(&self, cx: &Context) -> Result<Matrix<T>> {
        ensure_system_of(self.shape(), self.shape())?;
        let mut x = Matrix::zeros(self.shape().0, self.shape().1)?;
        self.inverse_into(cx, x.view_mut()).map(|()| x)
    }

    /// The same, written to `X` in any memory. After an error, that holds arbitrary values.
    fn inverse_into(&self, cx: &Context, mut x: MatMut<T>) -> Result<()> {
        ensure_system_of(self.shape(), self.shape())?;
        ensure_shape!(x.shape() == self.shape(), "an inverse of order {} does not fit {x:?}", self.shape().0);
        let Magnitude { norm, exponent } = self.magnitude();
        self.scaled_inverse(cx, x.view_mut()).map_err(Error::in_a_copy)?;
        shift(cx.queue(), None, x.view_mut(), exponent)?;
        ensure_in_range(cx.queue(), None, x.view(), || Ok(norm.is_finite()))
    }

    /// The determinant of a square `A`.
    fn determinant_in(&self, cx: &Context) -> Result<Determinant<T>> {
        ensure_system_of(self.shape(), self.shape())?;
        let Magnitude { norm, exponent } = self.magnitude();
        let found =
            self.scaled_determinant(cx)?.times_power_of_two(-i64::from(exponent) * self.shape().0 as i64);
        let log_abs: f64 = found.log_abs().into();
        let has_overflowed = norm > 0.0 && norm.is_finite() && (log_abs.is_nan() || log_abs == f64::INFINITY);
        if has_overflowed { Err(Error::Overflow) } else { Ok(found) }
    }

    /// Estimates the reciprocal of the condition number of a square `A` in the 1-norm, at the cost of a few solves.
    fn rcond_in(&self, cx: &Context) -> Result<f64> {
        let quiet = cx.quiet();
        rcond(self.shape(), self.magnitude().norm, Op::None, &|op, x| self.divide(&quiet, op, x))
    }
}

/// What [`Lu`](crate::Lu) and [`Cholesky`](crate::Cholesky) have in common, given their fields `cx` and `eliminated`.
macro_rules! triangular_factors {
    ($name:ident) => {
        impl<T: Scalar> $crate::Factorization<T> for $name<T> {
            fn shape(&self) -> (usize, usize) {
                self.factors().shape()
            }

            fn magnitude(&self) -> $crate::Magnitude {
                self.eliminated.magnitude
            }

            fn used_device(&self) -> bool {
                self.eliminated.used_device
            }

            fn divide(&self, cx: &Context, op: Op, b: MatMut<T>) -> Result<()> {
                self.factors().divide(cx, op, b)
            }

            fn scaled_determinant(&self, cx: &Context) -> Result<$crate::Determinant<T>> {
                self.factors().scaled_determinant(cx)
            }

            fn scaled_inverse(&self, cx: &Context, x: MatMut<T>) -> Result<()> {
                self.factors().scaled_inverse(cx, x)
            }

            fn rcond_in(&self, cx: &Context) -> Result<f64> {
                self.factors().rcond_in(cx)
            }
        }

        impl<T: Scalar> $name<T> {
            /// The `X` of `A X = B`, in host memory. `A` must be square, and not singular.
            pub fn solve<'a>(&self, b: impl Into<MatRef<'a, T>>) -> Result<Matrix<T>> {
                self.factors().solution(&self.cx, b.into())
            }

            /// The 1-norm of `A`, which must be square.
            pub fn norm(&self) -> Result<T::Real> {
                let (shape, $crate::Magnitude { norm, exponent }) =
                    (self.factors().shape(), self.magnitude());
                $crate::checks::ensure_system_of(shape, shape)?;
                Ok(tephrite_core::Real::round_from(libm::scalbn(norm, -exponent)))
            }

            /// Estimates the reciprocal of the condition number of a square `A` in the 1-norm, by a few solves.
            ///
            /// It is never much too low, and seldom more than three times too high. A solution may lose about
            /// `-log10(rcond)` digits: below the unit roundoff, `A` is singular to working precision. It is NaN if `A`
            /// has one.
            pub fn rcond(&self) -> Result<T::Real> {
                self.rcond_in(&self.cx).map(tephrite_core::Real::round_from)
            }

            /// The reasons not to trust solutions and the inverse: a matrix that is singular to working precision, or
            /// factors that have grown. It costs about as much as [`rcond`](Self::rcond).
            pub fn doubts(&self) -> Result<Vec<$crate::Doubt>> {
                let (rcond, growth) = (Some(self.rcond_in(&self.cx)?), self.factors().growth(&self.cx)?);
                let report = $crate::Report { rcond, doubts: Vec::from_iter(growth), ..Default::default() };
                Ok(report.judged::<T>(self.factors().shape().1).doubts)
            }

            /// All of the inverse of `A`, in host memory. To apply it to something, [`solve`](Self::solve) is faster
            /// and more accurate.
            pub fn inverse(&self) -> Result<Matrix<T>> {
                self.inverse_in(&self.cx)
            }

            /// The determinant of `A`, which must be square.
            pub fn determinant(&self) -> Result<$crate::Determinant<T>> {
                self.determinant_in(&self.cx)
            }

            /// The device that computed the factors, or `None` if the CPU did.
            pub fn device(&self) -> Option<&tephrite_core::Device> {
                self.cx.device().filter(|_| self.used_device())
            }

            /// Whether the device had no room for the matrix, so that the factors are in host memory.
            pub fn is_out_of_core(&self) -> bool {
                self.used_device() && !self.factors().is_on_device()
            }

            pub(crate) fn factors(&self) -> $crate::factors::Factors<'_, T> {
                self.eliminated.factors(None)
            }
        }
    };
}
pub(crate) use triangular_factors;

/// The context that a factor object keeps: its call's, but watched only as the caller's own is.
pub(crate) fn for_later_calls(cx: &Context, call: &Context) -> Context {
    let own = cx.settings();
    call.adjusted(|later| {
        (later.progress, later.cancel_when) = (own.progress.clone(), own.cancel_when.clone())
    })
}
