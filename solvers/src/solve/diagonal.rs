//! A diagonal matrix, which is its own factor.

use tephrite_core::internal::*;
use tephrite_core::{Context, Error, MatMut, MatRef, Matrix, Op, Result, Scalar};

use crate::host_matrix::{deliver, host_copy, largest, moduli};
use crate::{Determinant, Factorization, Magnitude};

pub(super) struct DiagonalMatrix<T>(Matrix<T>);

impl<T: Scalar> DiagonalMatrix<T> {
    pub fn of(cx: &Context, a: MatRef<T>) -> Result<Self> {
        host_copy(cx, a.diagonal().as_column()).map(Self)
    }
}

impl<T: Scalar> Factorization<T> for DiagonalMatrix<T> {
    fn shape(&self) -> (usize, usize) {
        (self.0.rows(), self.0.rows())
    }

    /// A division is as good at the ends of the range as anywhere.
    fn magnitude(&self) -> Magnitude {
        let is_finite = self.0.as_slice().iter().all(|&entry| crate::residual::widen(entry).is_finite());
        Magnitude { norm: if is_finite { largest(&self.0, 0).min(f64::MAX) } else { f64::NAN }, exponent: 0 }
    }

    fn used_device(&self) -> bool {
        false
    }

    fn divide(&self, cx: &Context, op: Op, b: MatMut<T>) -> Result<()> {
        let diagonal = self.0.as_slice();
        diagonal
            .iter()
            .position(|&entry| entry == T::ZERO)
            .map_or(Ok(()), |zero| Err(Error::singular(zero)))?;
        let mut x = host_copy(cx, b.view())?;
        cx.settings().in_blocks(x.shape(), |rows, cols| {
            for col in cols {
                let column = &mut x.as_mut_slice()[col * diagonal.len()..][rows.clone()];
                for (entry, &divisor) in column.iter_mut().zip(&diagonal[rows.clone()]) {
                    *entry = entry.divide(if op == Op::Adjoint { divisor.conj() } else { divisor });
                }
            }
            Ok(())
        })?;
        deliver(cx, x.view(), b)
    }

    fn solve_in(&self, cx: &Context, op: Op, b: MatMut<T>) -> Result<()> {
        let is_finite = || Ok(self.magnitude().norm.is_finite());
        crate::range::watching_range(cx.queue(), (None, b), is_finite, |b| self.divide(cx, op, b))
    }

    fn scaled_determinant(&self, _: &Context) -> Result<Determinant<T>> {
        Ok(Determinant::product(self.0.as_slice().iter().copied()))
    }

    fn rcond_in(&self, _: &Context) -> Result<f64> {
        let (least, norm) = (moduli(&self.0, 0).into_iter().reduce(f64::min), self.magnitude().norm);
        Ok(least.map_or(1.0, |least| if least == 0.0 { 0.0 } else { least.min(f64::MAX) / norm }))
    }
}
