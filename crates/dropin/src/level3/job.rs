//! A level-3 operation, in a form in which the columns of the result do not depend on each other.

use std::ops::Range;

use tephrite::{Diagonal, MatMut, MatRef, Queue, Result, Scalar, Side, Triangle, blas};

use crate::arguments::Symmetry::{self, Hermitian, Symmetric};

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    /// `C = alpha A B + beta C`.
    General,
    /// The same, with the lower triangle of `A` standing for the whole.
    Mirrored(Symmetry),
    /// `C = alpha A B' + beta C` on and below the diagonal. `A` and `B` have as many rows as `C`, even if that is tall.
    Update(Symmetry, Terms),
    /// `C = alpha A C`.
    Multiply(Triangle, Diagonal),
    /// `C = alpha inv(A) C`.
    Solve(Triangle, Diagonal),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Terms {
    /// `B` is `A`.
    Square,
    One,
    /// The mirror image of the product is added too.
    Two,
}

/// The triangular forms have an empty `B`, and zero for `beta`.
pub struct Job<'a, T> {
    pub form: Form,
    pub alpha: T,
    pub a: MatRef<'a, T>,
    pub b: MatRef<'a, T>,
    pub beta: T,
    pub c: MatMut<'a, T>,
}

impl<T: Scalar> Job<'_, T> {
    /// Makes an update one of this triangle.
    pub fn within(self, triangle: Triangle) -> Self {
        match self.form {
            Form::Update(symmetry, _) if triangle == Triangle::Upper => {
                Self { a: symmetry.mirror(self.b).t(), b: symmetry.mirror(self.a).t(), c: self.c.t(), ..self }
            }
            _ => self,
        }
    }

    pub fn reborrowed(&mut self) -> Job<'_, T> {
        Job { c: self.c.view_mut(), ..*self }
    }

    pub fn reads_c(&self) -> bool {
        matches!(self.form, Form::Multiply(..) | Form::Solve(..)) || self.beta != T::ZERO
    }

    /// The part of `C` that is referenced, if not all is.
    pub fn part_of_c(&self) -> Option<Triangle> {
        matches!(self.form, Form::Update(..)).then_some(Triangle::Lower)
    }

    /// Runs the job under BLAS's rules on what is left unread, and on the diagonal of a Hermitian result.
    pub fn unless_idle(mut self, run: impl FnOnce(Job<T>) -> Result<()>) -> Result<()> {
        let only_scales = self.alpha == T::ZERO || self.a.is_empty();
        if self.c.is_empty() || only_scales && self.beta == T::ONE {
            return Ok(());
        }
        if only_scales {
            self.a = self.a.part(.., ..0);
            (self.form, self.b) = match self.form {
                Form::Update(..) => (self.form, self.a),
                _ => (Form::General, MatRef::from_column_major(&[], 0, self.c.cols(), 1)?),
            };
        }
        // What the imaginary parts were has no effect, so the job can still be handed on after this.
        self.make_diagonal_real();
        run(self.reborrowed())?;
        self.make_diagonal_real();
        Ok(())
    }

    fn make_diagonal_real(&mut self) {
        if matches!(self.form, Form::Update(Hermitian, _)) {
            (0..self.c.cols()).for_each(|i| self.c.set(i, i, T::from_real(self.c.view().get(i, i).re())));
        }
    }

    /// The job for these columns of the result.
    pub fn columns(&mut self, cols: Range<usize>) -> Job<'_, T> {
        let (top, &mut Job { form, alpha, a, b, beta, .. }) = (cols.start, &mut *self);
        let (a, b, c) = match form {
            Form::General | Form::Mirrored(_) => (a, b.part(.., cols.clone()), self.c.part_mut(.., cols)),
            Form::Update(..) => (a.part(top.., ..), b.part(top.., ..), self.c.part_mut(top.., cols)),
            Form::Multiply(..) | Form::Solve(..) => (a, b, self.c.part_mut(.., cols)),
        };
        Job { form, alpha, a, b, beta, c }
    }

    /// Does the job at once, where its operands are. The CPU has no `Mirrored` and no `Multiply`.
    pub fn enqueue(self, queue: &Queue) -> Result<()> {
        let (Self { form, alpha, a, b, beta, mut c }, left, lower) = (self, Side::Left, Triangle::Lower);
        match form {
            Form::General => blas::gemm(queue, alpha, a, b, beta, c),
            Form::Mirrored(Symmetric) => blas::symm(queue, left, lower, alpha, a, b, beta, c),
            Form::Mirrored(Hermitian) => blas::hemm(queue, left, lower, alpha, a, b, beta, c),
            Form::Multiply(triangle, diagonal) => blas::trmm(queue, left, triangle, diagonal, alpha, a, c),
            Form::Solve(triangle, diagonal) => blas::trsm(queue, left, triangle, diagonal, alpha, a, c),
            Form::Update(symmetry, terms) => {
                let [right_a, right_b] = [a, b].map(|factor| symmetry.mirror(factor.part(..c.cols(), ..)));
                blas::gemmt(queue, lower, alpha, a, right_b, beta, &mut c)?;
                match terms {
                    Terms::Two => blas::gemmt(queue, lower, symmetry.across(alpha), b, right_a, T::ONE, c),
                    _ => Ok(()),
                }
            }
        }
    }

    /// Does the job as a sequence of jobs on halves or quarters of `A`. An update's `C` must be square.
    pub fn split(self, run: &mut dyn FnMut(Job<T>) -> Result<()>) -> Result<()> {
        let Self { form, alpha, a, b, beta, mut c } = self;
        let (longer, general, one) = (a.rows().max(a.cols()), Form::General, T::ONE);
        let half = if longer > 64 { (longer / 2).next_multiple_of(32) } else { longer / 2 };
        let mut run = |form, alpha, a: MatRef<T>, b: MatRef<T>, beta, c: MatMut<T>| {
            run(Job { form, alpha, a, b, beta, c })
        };
        if a.cols() > a.rows() {
            let ((a1, a2), (b1, b2)) =
                (a.split_cols(half), if form == general { b.split_rows(half) } else { b.split_cols(half) });
            run(form, alpha, a1, b1, beta, c.view_mut())?;
            return run(form, alpha, a2, b2, one, c);
        }
        let ((a1, a2), (mut c1, mut c2)) = (a.split_rows(half), c.split_rows(half));
        match form {
            Form::General => {
                run(form, alpha, a1, b, beta, c1)?;
                run(form, alpha, a2, b, beta, c2)
            }
            Form::Mirrored(symmetry) => {
                let ((a21, a22), (b1, b2)) = (a2.split_cols(half), b.split_rows(half));
                run(form, alpha, a1.part(.., ..half), b1, beta, c1.view_mut())?;
                run(general, alpha, symmetry.mirror(a21), b2, one, c1)?;
                run(form, alpha, a22, b2, beta, c2.view_mut())?;
                run(general, alpha, a21, b1, one, c2)
            }
            Form::Update(symmetry, terms) => {
                let ((b1, b2), (mut c21, c22)) = (b.split_rows(half), c2.split_cols(half));
                run(form, alpha, a1, b1, beta, c1.part(.., ..half))?;
                run(general, alpha, a2, symmetry.mirror(b1), beta, c21.view_mut())?;
                if terms == Terms::Two {
                    run(general, symmetry.across(alpha), b2, symmetry.mirror(a1), one, c21)?;
                }
                run(form, alpha, a2, b2, beta, c22)
            }
            Form::Multiply(triangle, _) | Form::Solve(triangle, _) => {
                let ((a11, a12), (a21, a22)) = (a1.split_cols(half), a2.split_cols(half));
                // One half of the rows stands alone, and the other depends on it.
                let ((a_alone, mut alone), link, (a_dependent, mut dependent)) = match triangle {
                    Triangle::Lower => ((a11, c1), a21, (a22, c2)),
                    Triangle::Upper => ((a22, c2), a12, (a11, c1)),
                };
                if let Form::Solve(..) = form {
                    run(form, alpha, a_alone, b, beta, alone.view_mut())?;
                    run(general, -one, link, alone.view(), alpha, dependent.view_mut())?;
                    run(form, one, a_dependent, b, beta, dependent)
                } else {
                    run(form, alpha, a_dependent, b, beta, dependent.view_mut())?;
                    run(general, alpha, link, alone.view(), one, dependent)?;
                    run(form, alpha, a_alone, b, beta, alone)
                }
            }
        }
    }
}
