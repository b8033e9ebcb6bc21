//! Cutting a job into smaller ones.

use std::ops::Range;

use tephrite_core::{MatMut, MatRef, Result, Scalar, Triangle};

use super::{Form, Job, Terms};

impl<T: Scalar> Job<'_, T> {
    /// The job for these columns of the result.
    pub(super) fn columns(&mut self, cols: Range<usize>) -> Job<'_, T> {
        let (top, &mut Job { form, alpha, a, b, beta, .. }) = (cols.start, &mut *self);
        let (a, b, c) = match form {
            Form::General | Form::Mirrored(_) => (a, b.part(.., cols.clone()), self.c.part_mut(.., cols)),
            Form::Update(..) => (a.part(top.., ..), b.part(top.., ..), self.c.part_mut(top.., cols)),
            Form::Multiply(..) | Form::Solve(..) => (a, b, self.c.part_mut(.., cols)),
        };
        Job { form, alpha, a, b, beta, c }
    }

    /// Does the job as a sequence of jobs on halves or quarters of `A`.
    pub(super) fn split(self, run: &mut dyn FnMut(Job<T>) -> Result<()>) -> Result<()> {
        let unit = if self.a.rows().max(self.a.cols()) > 64 { 32 } else { 1 };
        self.split_by(unit, run)
    }

    /// The same, at a multiple of `unit`, which `A` must exceed.
    pub(super) fn split_by(self, unit: usize, run: &mut dyn FnMut(Job<T>) -> Result<()>) -> Result<()> {
        let Self { form, alpha, a, b, beta, mut c } = self;
        let (half, general, one) =
            (a.rows().max(a.cols()).div_ceil(2).next_multiple_of(unit), Form::General, T::ONE);
        let mut run = |form, alpha, a: MatRef<T>, b: MatRef<T>, beta, c: MatMut<T>| {
            run(Job { form, alpha, a, b, beta, c })
        };
        if a.cols() > a.rows() {
            let ((a1, a2), (b1, b2)) =
                (a.split_cols(half), if form == general { b.split_rows(half) } else { b.split_cols(half) });
            run(form, alpha, a1, b1, beta, c.view_mut())?;
            return run(form, alpha, a2, b2, one, c);
        }
        // A tall update parts into its triangle and the rows below.
        let half = if matches!(form, Form::Update(..)) && c.rows() > c.cols() { c.cols() } else { half };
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
