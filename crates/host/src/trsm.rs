//! Triangular solves by recursive substitution.

use tephrite_core::{Diagonal, MatMut, MatRef, Scalar, Triangle};

use crate::copy::{copy, scale};
use crate::gemm::Update;
use crate::kernels::Kernels;
use crate::product::{THIN, blocks, subtract_in_scratch};
use crate::scratch::Scratch;
use crate::tasks::{self, Grain, halfway, product_work};
use crate::vectorised::{add_multiple, inner_product, vectorised};

/// Triangles up to this order are solved on a copy of the right-hand sides that fits the cache.
const LEAF_ORDER: usize = 128;
const LEAF_ROW_BYTES: usize = 768;
/// So few right-hand sides would leave vectors along their rows nearly empty.
const PLAIN_COLUMNS: usize = 2;
/// Narrower tasks would spend too much of their time packing the triangle.
const NARROWEST_TASK: usize = 128;

/// `B := alpha inverse(A) B`, where `A` is triangular.
///
/// The other triangle and a unit diagonal are never read. With `alpha` zero, nothing is read.
pub fn trsm<T: Scalar>(triangle: Triangle, diagonal: Diagonal, alpha: T, a: MatRef<T>, mut b: MatMut<T>) {
    assert!(a.shape() == (b.rows(), b.rows()), "{a:?} cannot solve for {b:?}");
    let system = Triangular { a, triangle, diagonal };
    let work = system.work(b.cols());
    tasks::run(work, || {
        scale(alpha, b.view_mut(), Grain::of(work));
        if alpha != T::ZERO {
            // With few right-hand sides only the updates run in parallel, and most of them are small.
            system.solve(b, Grain::of(work / 4));
        }
    });
}

/// A square view of which one triangle counts.
#[derive(Clone, Copy)]
pub(crate) struct Triangular<'a, T> {
    a: MatRef<'a, T>,
    triangle: Triangle,
    diagonal: Diagonal,
}

impl<'a, T: Scalar> Triangular<'a, T> {
    pub fn lower(a: MatRef<'a, T>, diagonal: Diagonal) -> Self {
        Self { a, triangle: Triangle::Lower, diagonal }
    }

    pub fn work(self, right_hand_sides: usize) -> usize {
        product_work::<T>(self.a.rows(), right_hand_sides, self.a.rows()) / 2
    }

    /// `B := inverse(A) B`.
    pub fn solve(self, mut b: MatMut<T>, grain: Grain) {
        let (order, cols) = b.shape();
        let work = self.work(cols);
        let narrowest = if order <= LEAF_ORDER { THIN } else { NARROWEST_TASK };
        if b.is_empty() {
        } else if grain.splits(work) && cols >= 2 * narrowest {
            let (left, right) = b.split_cols(halfway(cols));
            grain.join(work, || self.solve(left, grain), || self.solve(right, grain));
        } else if order <= LEAF_ORDER && cols <= PLAIN_COLUMNS {
            let mut columns = Scratch::copy_of(b.view());
            (0..cols).for_each(|col| self.solve_column(columns.column_mut(col)));
            copy(columns.view(), b);
        } else if order <= LEAF_ORDER {
            for cols in blocks(cols, LEAF_ROW_BYTES / size_of::<T>()) {
                let b = b.part_mut(.., cols);
                let mut rows = Scratch::copy_of(b.view().t());
                self.solve_in_scratch(rows.view_mut().t());
                copy(rows.view().t(), b);
            }
        } else {
            let ((first, mut b1), coupling, (second, mut b2)) = self.split(b);
            first.solve(b1.view_mut(), grain);
            Update::subtract(grain).full(coupling, b1.view(), b2.view_mut());
            second.solve(b2, grain);
        }
    }

    /// Substitutes in one column, reading the triangle as it is stored.
    fn solve_column(self, x: &mut [T]) {
        let (order, by_rows) = (x.len(), self.a.is_row_major());
        let stored = if by_rows { self.a.t() } else { self.a };
        // Inner products conjugate the triangle. Conjugating the column before and after has the same effect.
        let conjugate = |x: &mut [T]| {
            if T::PRECISION.is_complex() && self.a.is_conjugated() != by_rows {
                x.iter_mut().for_each(|entry| *entry = entry.conj());
            }
        };
        let divided =
            |entry: T, divisor| if self.diagonal == Diagonal::Unit { entry } else { entry.divide(divisor) };
        conjugate(x);
        vectorised(
            #[inline(always)]
            || {
                for step in 0..order {
                    let k = if self.triangle == Triangle::Lower { step } else { order - 1 - step };
                    let others =
                        if (self.triangle == Triangle::Lower) == by_rows { 0..k } else { k + 1..order };
                    let line = stored.column_slice(k);
                    if by_rows {
                        x[k] =
                            divided(x[k] - inner_product(&line[others.clone()], &x[others]), line[k].conj());
                    } else {
                        x[k] = divided(x[k], line[k]);
                        let factor = -x[k];
                        add_multiple(&mut x[others.clone()], factor, &line[others]);
                    }
                }
            },
        );
        conjugate(x);
    }

    /// [`solve`](Self::solve) for a row-major `B` in scratch memory, with vectors along its rows.
    pub fn solve_in_scratch(self, b: MatMut<T>) {
        if b.rows() > 1 {
            let ((first, mut b1), coupling, (second, mut b2)) = self.split(b);
            first.solve_in_scratch(b1.view_mut());
            subtract_in_scratch(b1.view().t(), coupling.t(), b2.view_mut().t());
            second.solve_in_scratch(b2);
        } else if self.diagonal == Diagonal::NonUnit {
            let divisor = self.a.get(0, 0);
            match b.t().column_slice_mut(0) {
                [single] => *single = single.divide(divisor),
                row => Kernels::get().divide(row, divisor),
            }
        }
    }

    /// The half of the system to solve first, the block that carries its solution over, and the other half.
    #[inline]
    fn split<'b>(self, b: MatMut<'b, T>) -> (Half<'a, 'b, T>, MatRef<'a, T>, Half<'a, 'b, T>) {
        let cut = halfway(b.rows());
        let (b1, b2) = b.split_rows(cut);
        let top = (Self { a: self.a.part(..cut, ..cut), ..self }, b1);
        let bottom = (Self { a: self.a.part(cut.., cut..), ..self }, b2);
        match self.triangle {
            Triangle::Lower => (top, self.a.part(cut.., ..cut), bottom),
            Triangle::Upper => (bottom, self.a.part(..cut, cut..), top),
        }
    }
}

/// A diagonal block and its rows of the right-hand sides.
type Half<'a, 'b, T> = (Triangular<'a, T>, MatMut<'b, T>);
