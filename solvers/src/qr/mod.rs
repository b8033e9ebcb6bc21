//! Householder QR, and least squares.

mod block;
mod factor;
mod factors;
mod householder;
pub(crate) mod lapack;
pub(crate) mod leading;
mod pivoted;
mod rank;

use std::sync::OnceLock;

use tephrite_core::internal::*;
use tephrite_core::{
    Context, Device, Error, MatMut, MatRef, Matrix, Op, QrOptions, Real, Result, Scalar, Side, Triangle,
    ensure_shape,
};

pub(crate) use self::block::Block;
pub(crate) use self::factor::{Panels, factor_at};
pub(crate) use self::factors::{multiply_by_q, q_times_square};
pub(crate) use self::householder::Householder;
use self::lapack::{ungqr, unmqr};
pub(crate) use self::rank::{for_judging_rank, rounding_noise};
use crate::factorization::for_later_calls;
use crate::factors::{Factors, Kind};
use crate::host_matrix::host_copy;
use crate::range::ensure_in_range;
use crate::{Determinant, Factorization, Magnitude, OwnedMatrix};

/// The factors of `A = Q R`, kept where they were computed for any number of least-squares solves.
///
/// ```
/// # mod tephrite { pub use tephrite_core::*; pub use tephrite_solvers::*; }
/// use tephrite::{Context, Matrix, Qr, QrOptions};
///
/// // The line that is nearest to (0, 1), (1, 2) and (2, 6).
/// let a = Matrix::from_fn(3, 2, |x, power| (x as f64).powi(power as i32))?;
/// let line = Qr::factor(&Context::auto()?, &a, &QrOptions::default())?.solve([1.0, 2.0, 6.0].as_slice())?;
/// assert!((line[(0, 0)] - 0.5).abs() < 1e-14 && (line[(1, 0)] - 2.5).abs() < 1e-14);
/// # Ok::<(), tephrite::Error>(())
/// ```
#[derive(Debug)]
pub struct Qr<T> {
    cx: Context,
    /// Those that solves need, which for a wide matrix are of its transpose.
    solving: Householder<T>,
    /// A wide matrix, and its own factors once somebody has asked for them.
    wide: Option<(OwnedMatrix<T>, OnceLock<Householder<T>>)>,
}

impl<T: Scalar> Qr<T> {
    /// Factors a matrix of any shape and rank, in any memory, and leaves it as it is.
    ///
    /// Solves with a wide matrix need the factors of its transpose. Its own are computed when `Q` or `R` is first used.
    pub fn factor<'a>(cx: &Context, a: impl Into<MatRef<'a, T>>, options: &QrOptions) -> Result<Self> {
        let (a, call) = (a.into(), cx.for_call(options)?);
        if a.rows() < a.cols() {
            cx.queue().ensure_reachable(a)?;
            return Self::factor_owned(cx, OwnedMatrix::copy_of(cx, a)?, options);
        }
        Ok(Self { solving: Householder::of_copy(&call, a)?, wide: None, cx: for_later_calls(cx, &call) })
    }

    /// Like [`factor`](Self::factor), but spares the copy if the matrix is already where the work is done.
    pub fn factor_owned(cx: &Context, a: impl Into<OwnedMatrix<T>>, options: &QrOptions) -> Result<Self> {
        let (a, call) = (a.into(), cx.for_call(options)?);
        let (solving, wide) = match a.view().rows() < a.view().cols() {
            true => (Householder::for_solving(&call, a.view())?, Some((a, OnceLock::new()))),
            false => (Householder::of_owned(&call, a)?, None),
        };
        Ok(Self { solving, wide, cx: for_later_calls(cx, &call) })
    }

    fn own(&self) -> Result<&Householder<T>> {
        let Some((a, own)) = &self.wide else { return Ok(&self.solving) };
        if let Some(known) = own.get() {
            return Ok(known);
        }
        let found = Householder::of_copy(&self.cx.quiet(), a.view())?;
        Ok(own.get_or_init(|| found))
    }

    /// The `X` with the least residual `B - A X`, in host memory. If `A` is wide, the solution with the least norm.
    ///
    /// Unless `A` has full rank, this is [`Error::RankDeficient`]. The function [`solve`](crate::solve) takes any rank.
    pub fn solve<'a>(&self, b: impl Into<MatRef<'a, T>>) -> Result<Matrix<T>> {
        let (b, (rows, cols)) = (b.into(), self.shape());
        ensure_shape!(
            b.rows() == rows,
            "the matrix has {rows} rows, but the right-hand side has {}",
            b.rows()
        );
        let mut both = Matrix::zeros(rows.max(cols), b.cols())?;
        self.cx.queue().copy(b, both.view_mut().part(..rows, ..))?;
        self.solve_in_place(Op::None, &mut both).map_err(Error::in_a_copy)?;
        host_copy(&self.cx, both.view().part(..cols, ..))
    }

    /// Solves `op(A) X = B` as [`solve`](Self::solve) does, in any memory.
    ///
    /// `b` has as many rows as the larger dimension of `A`, and both `B` and `X` start in its first. After least
    /// squares, each column's entries below `X` have the norm of its residual.
    pub fn solve_in_place<'a>(&self, op: Op, b: impl Into<MatMut<'a, T>>) -> Result<()> {
        self.solve_in(&self.cx, op, b.into())
    }

    /// Overwrites `C`, in any memory, with `op(Q) C` on the left side or `C op(Q)` on the right. This `Q` is square.
    pub fn apply_q<'a>(&self, side: Side, op: Op, c: impl Into<MatMut<'a, T>>) -> Result<()> {
        let own = self.own()?;
        unmqr(&self.cx, side, op, own.factors.view(), &own.tau, c.into())
    }

    /// The numbers of rows and columns of `A`.
    pub fn shape(&self) -> (usize, usize) {
        self.solving.shape()
    }

    /// The first columns of `Q`, as many as the smaller dimension of `A`.
    pub fn q(&self) -> Result<Matrix<T>> {
        let Householder { factors, tau, .. } = self.own()?;
        let mut q = OwnedMatrix::copy_of(&self.cx, factors.view().part(.., ..tau.len()))?;
        ungqr(&self.cx, q.view_mut(), tau).map_err(Error::in_a_copy)?;
        q.into_host(&self.cx)
    }

    /// A copy of `R`, with as many rows as the smaller dimension of `A`. Its diagonal is real, and may be negative.
    pub fn r(&self) -> Result<Matrix<T>> {
        let Householder { factors, tau, magnitude, .. } = self.own()?;
        let stored = Factors::new(Kind::Triangle(Triangle::Upper), factors.view());
        let r =
            stored.triangle(&self.cx, Triangle::Upper, (tau.len(), self.shape().1), -magnitude.exponent)?;
        ensure_in_range(self.cx.queue(), None, r.view(), || Ok(magnitude.norm.is_finite())).map(|()| r)
    }

    /// Estimates the reciprocal of the condition number of `R` in the 1-norm, or for a wide matrix that of its
    /// transpose's `R`. In the 2-norm, `R` and `A` have the same condition.
    pub fn rcond(&self) -> Result<T::Real> {
        self.solving.rcond_of_r(&self.cx).map(T::Real::round_from)
    }

    /// The device that holds the factors, or `None` if the CPU did the work.
    pub fn device(&self) -> Option<&Device> {
        self.cx.device().filter(|_| self.used_device())
    }
}

impl<T: Scalar> Factorization<T> for Qr<T> {
    fn shape(&self) -> (usize, usize) {
        self.solving.shape()
    }

    fn magnitude(&self) -> Magnitude {
        self.solving.magnitude
    }

    fn used_device(&self) -> bool {
        self.solving.used_device()
    }

    fn divide(&self, cx: &Context, op: Op, b: MatMut<T>) -> Result<()> {
        self.solving.divide(cx, op, b)
    }

    fn scaled_determinant(&self, cx: &Context) -> Result<Determinant<T>> {
        self.solving.scaled_determinant(cx)
    }
}
