//! Level 3 on the CPU, where everything is GEMM or a triangular solve.

use std::cmp::Ordering;

use tephrite_core::internal::*;
use tephrite_core::{Context, Diagonal, MatRef, Matrix, Queue, Result, Scalar};

use super::{Form, Job};
use crate::Symmetry::Hermitian;
use crate::level1::scal;
use crate::level2::trmv;

/// A symmetric or triangular matrix up to this order is written out in full.
const FULL_ORDER: usize = 64;

impl<T: Scalar> Job<'_, T> {
    /// Does the job in one go. The views must be ready for the CPU.
    pub(super) fn compute(mut self, queue: &Queue) -> Result<()> {
        let Self { form, alpha, a, b, beta, .. } = self;
        match form {
            _ if self.c.is_empty() => {}
            Form::General | Form::Update(..) => {
                let part = self.part_of_c();
                self.make_diagonal_real();
                self.as_products(|(alpha, a, b), (beta, c)| {
                    match part {
                        None if queue.settings().has_short_sums => {
                            tephrite_host::gemm_in_short_sums(alpha, a, b, beta, c);
                        }
                        None => tephrite_host::gemm(alpha, a, b, beta, c),
                        Some(triangle) => tephrite_host::gemmt(triangle, alpha, a, b, beta, c),
                    }
                    Ok(())
                })?;
                self.make_diagonal_real();
            }
            _ if self.only_scales() => {
                let no_rows = MatRef::from_column_major(&[], 0, self.c.cols(), 1)?;
                tephrite_host::gemm(alpha, a.part(.., ..0), no_rows, beta, self.c);
            }
            Form::Solve(triangle, diagonal) => tephrite_host::trsm(triangle, diagonal, alpha, a, self.c),
            _ if a.rows() > FULL_ORDER => self.split(&mut |part| part.compute(queue))?,
            Form::Mirrored(symmetry) => {
                let full = Matrix::from_fn(a.rows(), a.cols(), |row, col| match row.cmp(&col) {
                    Ordering::Greater => a.get(row, col),
                    Ordering::Equal => symmetry.on_diagonal(a.get(row, col)),
                    Ordering::Less => symmetry.across(a.get(col, row)),
                })?;
                tephrite_host::gemm(alpha, full.view(), b, beta, self.c);
            }
            Form::Multiply(triangle, diagonal) => {
                let full =
                    Matrix::from_fn(a.rows(), a.cols(), |row, col| match triangle.contains(row, col) {
                        true if row == col && diagonal == Diagonal::Unit => T::ONE,
                        true => a.get(row, col),
                        false => T::ZERO,
                    })?;
                let (cx, mut before) = (Context::host(), Matrix::zeros(self.c.rows(), self.c.cols())?);
                cx.queue().copy(&self.c, &mut before)?;
                tephrite_host::gemm(alpha, full.view(), before.view(), T::ZERO, self.c.view_mut());
                // The zeros take an infinity or NaN to every entry of its column, which is then done again without them.
                for col in 0..self.c.cols() {
                    if !self.c.view().get(0, col).abs1().into().is_finite() {
                        cx.queue().copy(before.view().part(.., col..=col), self.c.part_mut(.., col..=col))?;
                        trmv(cx.queue(), triangle, diagonal, a, self.c.view_mut().col(col))?;
                        scal(cx.queue(), alpha, self.c.view_mut().col(col))?;
                    }
                }
            }
        }
        Ok(())
    }

    fn make_diagonal_real(&mut self) {
        if matches!(self.form, Form::Update(Hermitian, _)) {
            (0..self.c.cols()).for_each(|i| self.c.set(i, i, T::from_real(self.c.view().get(i, i).re())));
        }
    }
}
