//! The matrix of a linear system, as refinement uses it. Vectors are in host memory, wherever the matrix is.

use tephrite_blas::level2::{gemv, hemv};
use tephrite_blas::level3::{hemm, symm};
use tephrite_blas::{Fold, blocks, fold_rows, gemm};
use tephrite_core::Triangle::{Lower, Upper};
use tephrite_core::internal::*;
use tephrite_core::{
    Context, DeviceMatrix, MatMut, MatRef, Matrix, Queue, Result, Scalar, Side, Symmetry, Triangle,
};

use crate::host_matrix::host_copy;
use crate::site::columns_with_room;

#[derive(Clone, Copy)]
pub(crate) struct System<'a, T> {
    pub cx: &'a Context,
    /// All of the matrix, or the lower triangle of one with a symmetry.
    pub a: MatRef<'a, T>,
    pub symmetry: Option<Symmetry>,
}

impl<'a, T: Scalar> System<'a, T> {
    pub fn general(cx: &'a Context, a: MatRef<'a, T>) -> Self {
        Self { cx, a, symmetry: None }
    }

    pub fn hermitian(cx: &'a Context, triangle: Triangle, a: MatRef<'a, T>) -> Self {
        Self::mirrored(cx, Symmetry::Hermitian, triangle, a)
    }

    pub fn mirrored(cx: &'a Context, symmetry: Symmetry, triangle: Triangle, a: MatRef<'a, T>) -> Self {
        let symmetry = if T::PRECISION.is_complex() { symmetry } else { Symmetry::Hermitian };
        Self { cx, a: if triangle == Lower { a } else { a.under(symmetry.op()) }, symmetry: Some(symmetry) }
    }

    pub fn part(&self) -> Option<Triangle> {
        self.symmetry.map(|_| Lower)
    }

    /// `B - A X`, for `X` in host memory.
    pub fn residual(&self, b: MatRef<T>, x: MatRef<T>) -> Result<Matrix<T>> {
        let mut r = host_copy(self.cx, b)?;
        if !self.a.is_on_device() {
            return System { cx: &self.cx.quiet(), ..*self }.subtract_on_host(x, r.view_mut()).map(|()| r);
        }
        // X and R each take a quarter of the room, which leaves some for the product itself.
        let width = (columns_with_room::<T>(self.cx, b.rows()) / 4).max(1);
        for cols in blocks(b.cols(), width) {
            self.subtract_on_device(x.part(.., cols.clone()), r.view_mut().part(.., cols))?;
        }
        Ok(r)
    }

    fn subtract_on_device(&self, x: MatRef<T>, on_host: MatMut<T>) -> Result<()> {
        let (cx, queue) = (self.cx, self.cx.queue());
        let (x, mut r) = (DeviceMatrix::copy_of(cx, x)?, DeviceMatrix::copy_of(cx, &on_host)?);
        match (self.symmetry, x.cols() == 1) {
            (None, true) => gemv(queue, -T::ONE, self.a, x.view().col(0), T::ONE, r.view_mut().col(0)),
            (None, false) => gemm(queue, -T::ONE, self.a, &x, T::ONE, &mut r),
            (Some(Symmetry::Symmetric), _) => {
                symm(queue, Side::Left, Lower, -T::ONE, self.a, &x, T::ONE, &mut r)
            }
            (Some(_), true) => {
                hemv(queue, Lower, -T::ONE, self.a, x.view().col(0), T::ONE, r.view_mut().col(0))
            }
            (Some(_), false) => hemm(queue, Side::Left, Lower, -T::ONE, self.a, &x, T::ONE, &mut r),
        }?;
        queue.copy(&r, on_host)
    }

    fn subtract_on_host(&self, x: MatRef<T>, r: MatMut<T>) -> Result<()> {
        let (queue, order) = (self.cx.queue(), self.a.rows());
        let Some(symmetry) = self.symmetry else { return gemm(queue, -T::ONE, self.a, x, T::ONE, r) };
        if order <= 64 {
            let lower = self.a.on_host()?;
            let whole = Matrix::from_fn(order, order, |row, col| match row.cmp(&col) {
                std::cmp::Ordering::Less => symmetry.across(lower.get(col, row)),
                std::cmp::Ordering::Equal => symmetry.on_diagonal(lower.get(row, col)),
                std::cmp::Ordering::Greater => lower.get(row, col),
            })?;
            return gemm(queue, -T::ONE, &whole, x, T::ONE, r);
        }
        let half = order / 2;
        let (a21, (x1, x2), (mut r1, mut r2)) =
            (self.a.part(half.., ..half), x.split_rows(half), r.split_rows(half));
        gemm(queue, -T::ONE, a21.under(symmetry.op()), x2, T::ONE, &mut r1)?;
        gemm(queue, -T::ONE, a21, x1, T::ONE, &mut r2)?;
        Self { a: self.a.part(..half, ..half), ..*self }.subtract_on_host(x1, r1)?;
        Self { a: self.a.part(half.., half..), ..*self }.subtract_on_host(x2, r2)
    }

    /// The moduli in each row, times the weights of their columns if there are any, folded into one.
    pub fn fold_rows(&self, fold: Fold, weights: Option<&[f64]>) -> Result<Vec<f64>> {
        let queue = self.cx.queue();
        let Some(symmetry) = self.symmetry.filter(|_| !self.a.is_empty()) else {
            return fold_rows(queue, fold, None, self.a, weights);
        };
        let mut totals = vec![0.0; self.a.rows()];
        fold_mirrored(queue, fold, (symmetry, self.a), weights, &mut totals).map(|()| totals)
    }

    /// The largest sum of moduli in a row.
    pub fn infinity_norm(&self) -> Result<f64> {
        Ok(Fold::Largest.all(&self.fold_rows(Fold::Sum, None)?))
    }
}

/// Folds into each row's total what a lower trapezoid, and its mirror image, have in that row.
pub(crate) fn fold_mirrored<T: Scalar>(
    queue: &Queue,
    fold: Fold,
    (symmetry, lower): (Symmetry, MatRef<T>),
    weights: Option<&[f64]>,
    totals: &mut [f64],
) -> Result<()> {
    let mut diagonal = vec![T::ZERO; lower.cols()];
    queue.copy(lower.diagonal().as_column(), &mut diagonal[..])?;
    let size = |(i, &entry): (usize, &T)| {
        symmetry.on_diagonal(entry).abs().into() * weights.map_or(1.0, |weights| weights[i])
    };
    let below = lower.part(1.., ..);
    let left = fold_rows(queue, fold, Some(Lower), below, weights.map(|weights| &weights[..below.cols()]))?;
    let right = fold_rows(queue, fold, Some(Upper), below.t(), weights.map(|weights| &weights[1..]))?;
    for (first, sizes) in [(0, diagonal.iter().enumerate().map(size).collect()), (1, left), (0, right)] {
        totals[first..].iter_mut().zip(sizes).for_each(|(total, size)| *total = fold.two(*total, size));
    }
    Ok(())
}
