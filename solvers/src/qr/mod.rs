//! Householder QR, and least squares.

mod block;
mod factor;
mod factors;
pub(crate) mod lapack;
mod options;
mod place;
mod rank;

use std::sync::OnceLock;

use tephrite_core::internal::*;
use tephrite_core::{
    Context, Device, Error, MatMut, MatRef, Matrix, Op, Result, Scalar, Side, Triangle, ensure_shape,
};

use self::factor::{Factorization, is_worth_moving};
use self::factors::{Factors, Form, Multiplier};
use self::lapack::{ensure_room, ungqr, unmqr};
pub use self::options::QrOptions;
use self::place::Place;
use self::rank::RankCheck;
use crate::OwnedMatrix;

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
    factors: OwnedMatrix<T>,
    tau: Vec<T>,
    rank_tolerance: Option<f64>,
    /// What the first solve finds out of a tall matrix.
    dependent_column: OnceLock<Option<usize>>,
    /// A wide matrix is solved with the factors of its transpose.
    of_transpose: Option<Box<Qr<T>>>,
}

impl<T: Scalar> Qr<T> {
    /// Factors a matrix of any shape and rank, in any memory, and leaves it as it is.
    ///
    /// A wide matrix is factored twice, since solves need the factors of its transpose. To spare that, factor the
    /// transpose alone and solve with [`Op::Transpose`].
    pub fn factor<'a>(cx: &Context, a: impl Into<MatRef<'a, T>>, options: &QrOptions) -> Result<Self> {
        let a = a.into();
        let place = Place::choose(cx, &[a], is_worth_moving(a, options)?)?;
        Self::new(cx, place, place.copy_of(a)?.into(), options)
    }

    /// Like [`factor`](Self::factor), but spares the copy if the matrix is already where the work is done.
    pub fn factor_owned(cx: &Context, a: impl Into<OwnedMatrix<T>>, options: &QrOptions) -> Result<Self> {
        let a = a.into();
        let place = Place::choose(cx, &[a.view()], is_worth_moving(a.view(), options)?)?;
        if place.holds(a.view()) {
            Self::new(cx, place, a, options)
        } else {
            Self::factor(cx, a.view(), options)
        }
    }

    fn new(cx: &Context, place: Place, mut factors: OwnedMatrix<T>, options: &QrOptions) -> Result<Self> {
        let (rows, cols) = factors.view().shape();
        let factor_transpose = || Self::factor(cx, factors.view().t(), &options.for_half(0.0)).map(Box::new);
        let of_transpose = (rows < cols).then(factor_transpose).transpose()?;
        let options = if rows < cols { &options.for_half(0.5) } else { options };
        let mut tau = place.scratch(rows.min(cols), 1)?;
        Factorization::new(place, (rows, cols), options)?.run(place, factors.view_mut(), &mut tau)?;
        Ok(Self {
            cx: cx.clone(),
            factors,
            tau: tau.to_host(cx.queue())?.into_vec(),
            rank_tolerance: options.rank_tolerance,
            dependent_column: OnceLock::new(),
            of_transpose,
        })
    }

    /// The `X` with the least residual `B - A X`, in host memory. If `A` is wide, the solution with the least norm.
    ///
    /// Unless `A` has full rank, this is [`Error::RankDeficient`].
    pub fn solve<'a>(&self, b: impl Into<MatRef<'a, T>>) -> Result<Matrix<T>> {
        let (b, (rows, cols)) = (b.into(), self.shape());
        ensure_shape!(
            b.rows() == rows,
            "the matrix has {rows} rows, but the right-hand side has {}",
            b.rows()
        );
        let (mut both, mut x) = (Matrix::zeros(rows.max(cols), b.cols())?, Matrix::zeros(cols, b.cols())?);
        self.cx.queue().copy(b, both.view_mut().part(..rows, ..))?;
        self.solve_in_place(Op::None, &mut both).map_err(Error::in_a_copy)?;
        self.cx.queue().copy(both.view().part(..cols, ..), &mut x).map(|()| x)
    }

    /// Solves `op(A) X = B` as [`solve`](Self::solve) does, in any memory.
    ///
    /// `b` has as many rows as the larger dimension of `A`, and both `B` and `X` start in its first. After least
    /// squares, each column's entries below `X` have the norm of its residual.
    pub fn solve_in_place<'a>(&self, op: Op, b: impl Into<MatMut<'a, T>>) -> Result<()> {
        let b = b.into();
        ensure_room(self.shape(), b.view())?;
        match &self.of_transpose {
            Some(tall) => tall.solve_tall(Form::of(op).t(), b),
            None => self.solve_tall(Form::of(op), b),
        }
    }

    /// Overwrites `C`, in any memory, with `op(Q) C` on the left side or `C op(Q)` on the right. This `Q` is square.
    pub fn apply_q<'a>(&self, side: Side, op: Op, c: impl Into<MatMut<'a, T>>) -> Result<()> {
        unmqr(&self.cx, side, op, self.factors.view(), &self.tau, c.into())
    }

    /// The numbers of rows and columns of `A`.
    pub fn shape(&self) -> (usize, usize) {
        self.factors.view().shape()
    }

    /// The first columns of `Q`, as many as the smaller dimension of `A`.
    pub fn q(&self) -> Result<Matrix<T>> {
        let reflectors = self.factors.view().part(.., ..self.tau.len());
        let mut q = Place::choose(&self.cx, &[reflectors], false)?.copy_of(reflectors)?;
        ungqr(&self.cx, &mut q, &self.tau).map_err(Error::in_a_copy)?;
        q.to_host(self.cx.queue())
    }

    /// A copy of `R`, with as many rows as the smaller dimension of `A`. Its diagonal is real, and may be negative.
    pub fn r(&self) -> Result<Matrix<T>> {
        let mut r = Matrix::zeros(self.tau.len(), self.shape().1)?;
        self.cx
            .queue()
            .copy_triangle(Triangle::Upper, self.factors.view().part(..r.rows(), ..), &mut r)
            .map(|()| r)
    }

    /// The device that holds the factors, or `None` if the CPU did the work.
    pub fn device(&self) -> Option<&Device> {
        self.cx.device().filter(|_| self.factors.view().is_on_device())
    }

    fn solve_tall(&self, form: Form, b: MatMut<T>) -> Result<()> {
        let place = Place::choose(&self.cx, &[self.factors.view(), b.view()], false)?;
        let tau = place.copy_of(self.tau.as_slice().into())?;
        place.reading(self.factors.view(), |a| {
            let factors = Factors { a, tau: tau.view() };
            let dependent = match self.dependent_column.get() {
                Some(&known) => known,
                None => RankCheck::new(place, a.cols())?.dependent_column(factors, self.rank_tolerance)?,
            };
            if let Some(index) = *self.dependent_column.get_or_init(|| dependent) {
                return Err(Error::rank_deficient(index, form.transposed));
            }
            let mut multiplier = Multiplier::new(place, a.shape(), b.cols())?;
            place.changing(b, |b| multiplier.solve(factors, form, b))
        })
    }
}
