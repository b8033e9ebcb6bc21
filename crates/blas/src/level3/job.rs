//! A level-3 operation, in a form in which the columns of the result do not depend on each other.

use tephrite_core::placement::Work;
use tephrite_core::{Diagonal, MatMut, MatRef, Queue, Result, Scalar, Side, Triangle};

use crate::{Engine, Product, Symmetry};

/// What a [`Job`] computes.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    /// `C = alpha A B + beta C`.
    General,
    /// The same, with the lower triangle of `A` standing for the whole.
    Mirrored(Symmetry),
    /// `C = alpha A B' + beta C` on and below the diagonal of `C`, which may be tall.
    Update(Symmetry, Terms),
    /// `C = alpha A C`.
    Multiply(Triangle, Diagonal),
    /// `C = alpha inv(A) C`.
    Solve(Triangle, Diagonal),
}

/// The products that an update adds.
#[derive(Clone, Copy, PartialEq)]
pub enum Terms {
    /// One, in which `B` is `A`.
    Square,
    /// One.
    One,
    /// One and its mirror image.
    Two,
}

/// A routine with its operands, whose shapes must fit. The triangular forms have an empty `B`, and zero for `beta`.
pub struct Job<'a, T> {
    pub(super) form: Form,
    pub(super) alpha: T,
    pub(super) a: MatRef<'a, T>,
    pub(super) b: MatRef<'a, T>,
    pub(super) beta: T,
    pub(super) c: MatMut<'a, T>,
}

/// `(alpha, A, B)`, and `(beta, C)`.
type Factors<'a, T> = (T, MatRef<'a, T>, MatRef<'a, T>);
type Sum<'a, T> = (T, MatMut<'a, T>);

impl<'a, T: Scalar> Job<'a, T> {
    /// `gemm`, or with a triangle `gemmt`.
    #[inline]
    pub fn product(part: Option<Triangle>, (alpha, a, b): Factors<'a, T>, (beta, c): Sum<'a, T>) -> Self {
        match part {
            None => Self { form: Form::General, alpha, a, b, beta, c },
            Some(triangle) => {
                Self::update((Symmetry::Symmetric, Terms::One), triangle, (alpha, a, b.t()), (beta, c))
            }
        }
    }

    /// `symm` or `hemm`.
    #[inline]
    pub fn mirrored(
        symmetry: Symmetry,
        (side, triangle): (Side, Triangle),
        (alpha, a, b): Factors<'a, T>,
        (beta, c): Sum<'a, T>,
    ) -> Self {
        let a = if triangle == Triangle::Lower { a } else { symmetry.mirror(a) };
        // The transpose of the whole has the conjugate of its lower triangle, or the same.
        let (a, b, c) = if side == Side::Left { (a, b, c) } else { (symmetry.mirror(a).t(), b.t(), c.t()) };
        Self { form: Form::Mirrored(symmetry), alpha, a, b, beta, c }
    }

    /// `syrk` and its kin.
    #[inline]
    pub fn update(
        (symmetry, terms): (Symmetry, Terms),
        triangle: Triangle,
        (alpha, a, b): Factors<'a, T>,
        (beta, c): Sum<'a, T>,
    ) -> Self {
        let (a, b, c) = match triangle {
            Triangle::Lower => (a, b, c),
            Triangle::Upper => (symmetry.mirror(b).t(), symmetry.mirror(a).t(), c.t()),
        };
        let (b, c) =
            if c.cols() > c.rows() { (b.part(..a.rows(), ..), c.part(.., ..a.rows())) } else { (b, c) };
        Self { form: Form::Update(symmetry, terms), alpha, a, b, beta, c }
    }

    /// `trmm` with [`Form::Multiply`], or `trsm` with [`Form::Solve`].
    #[inline]
    pub fn triangular(
        form: fn(Triangle, Diagonal) -> Form,
        (side, triangle, diagonal): (Side, Triangle, Diagonal),
        (alpha, a): (T, MatRef<'a, T>),
        b: MatMut<'a, T>,
    ) -> Self {
        let (triangle, a, c) =
            if side == Side::Left { (triangle, a, b) } else { (triangle.transposed(), a.t(), b.t()) };
        Self { form: form(triangle, diagonal), alpha, a, b: a.part(..0, ..0), beta: T::ZERO, c }
    }

    /// Enqueues a job on device memory, and does one on host memory wherever that is quickest.
    pub fn run(&mut self, queue: &Queue) -> Result<()> {
        match Engine::for_operands(queue, &[self.a, self.b, self.c.view()])? {
            _ if self.is_idle() => Ok(()),
            Some(engine) => self.reborrowed().enqueue(engine),
            None => self.reborrowed().run_on_host(queue),
        }
    }

    /// Whether BLAS would change nothing, not even the diagonal of a Hermitian result.
    fn is_idle(&self) -> bool {
        self.c.is_empty() || self.only_scales() && self.beta == T::ONE
    }

    pub(super) fn only_scales(&self) -> bool {
        self.alpha == T::ZERO || self.a.is_empty()
    }

    pub(super) fn reborrowed(&mut self) -> Job<'_, T> {
        Job { c: self.c.view_mut(), ..*self }
    }

    pub(super) fn reads_c(&self) -> bool {
        matches!(self.form, Form::Multiply(..) | Form::Solve(..)) || self.beta != T::ZERO
    }

    /// The part of `C` that is referenced, if not all is.
    pub(super) fn part_of_c(&self) -> Option<Triangle> {
        matches!(self.form, Form::Update(..)).then_some(Triangle::Lower)
    }

    /// What placement needs to know of it.
    #[inline(always)]
    pub fn work(&self) -> Work {
        let entries = |matrix: MatRef<T>| matrix.rows() as f64 * matrix.cols() as f64;
        let unused = self.part_of_c().map_or(0.0, |_| (self.c.cols() as f64).powi(2) / 2.0);
        let (a, b, c) = (entries(self.a), entries(self.b), entries(self.c.view()) - unused);
        let (share, factors) = match self.form {
            _ if self.alpha == T::ZERO => (0.0, 0.0),
            Form::General | Form::Update(_, Terms::One) => (1.0, a + b),
            Form::Mirrored(_) => (1.0, a / 2.0 + b),
            Form::Update(_, Terms::Square) => (1.0, a),
            Form::Update(_, Terms::Two) => (2.0, a + b),
            Form::Multiply(..) | Form::Solve(..) => (0.5, a / 2.0),
        };
        let (sent, unsent) = if self.reads_c() { (factors + c, 0.0) } else { (factors, c) };
        let work = Work::new::<T>(share * c * self.a.cols() as f64, sent);
        work.with_workspace(unsent).returning(c).streaming(self.c.rows().min(self.c.cols()))
    }

    /// Passes the one or two products of a general job or an update to `multiply`.
    pub(super) fn as_products(&mut self, multiply: impl Fn(Factors<T>, Sum<T>) -> Result<()>) -> Result<()> {
        let Self { form, alpha, a, b, beta, .. } = *self;
        let Form::Update(symmetry, terms) = form else {
            return multiply((alpha, a, b), (beta, self.c.view_mut()));
        };
        let [right_a, right_b] = [a, b].map(|factor| symmetry.mirror(factor.part(..self.c.cols(), ..)));
        multiply((alpha, a, right_b), (beta, self.c.view_mut()))?;
        match terms {
            Terms::Two => multiply((symmetry.across(alpha), b, right_a), (T::ONE, self.c.view_mut())),
            _ => Ok(()),
        }
    }

    /// For operands on the device.
    pub(super) fn enqueue(mut self, engine: Engine) -> Result<()> {
        let Self { form, alpha, a, b, beta, .. } = self;
        let part = self.part_of_c();
        match form {
            Form::General | Form::Update(..) => {
                self.as_products(|(alpha, a, b), (beta, c)| {
                    engine.multiply(Product::new(alpha, a, b, beta, c).only(part))
                })?;
                let is_hermitian = matches!(form, Form::Update(Symmetry::Hermitian, _));
                if is_hermitian { engine.make_diagonal_real(self.c) } else { Ok(()) }
            }
            _ if self.only_scales() => engine.scale(None, beta, self.c),
            Form::Mirrored(symmetry) => engine.multiply_mirrored(symmetry, (alpha, a, b), (beta, self.c)),
            Form::Multiply(..) => self.multiply_triangular(engine),
            Form::Solve(triangle, diagonal) => {
                engine.scale(None, alpha, self.c.view_mut())?;
                engine.solve(triangle, diagonal, a, self.c)
            }
        }
    }
}
