//! Matrix products on all cores, with a full or a triangular result.

use tephrite_core::{MatMut, MatRef, Scalar, Triangle};

use crate::copy::{scale, scale_run, zip_triangle};
use crate::product::{THIN, add_product};
use crate::scratch::Scratch;
use crate::tasks::{Grain, halfway, product_work};

/// A diagonal block up to this order is multiplied in full, and half of it is thrown away.
const DIAGONAL_BLOCK: usize = 48;
const SHORT_SUM: usize = 128;

/// `C := alpha A B + beta C`.
///
/// With `beta` zero, `C` is not read. With `alpha` zero, `A` and `B` are not read.
pub fn gemm<T: Scalar>(alpha: T, a: MatRef<T>, b: MatRef<T>, beta: T, c: MatMut<T>) {
    let (update, a, b) = Update::general(alpha, a, b, beta, c.shape());
    update.full(a, b, c);
}

/// [`gemm`] with few terms in each running sum. Like terms all round the same way, so their error grows with their number.
pub fn gemm_in_short_sums<T: Scalar>(alpha: T, a: MatRef<T>, b: MatRef<T>, beta: T, c: MatMut<T>) {
    let (update, a, b) = Update::general(alpha, a, b, beta, c.shape());
    Update { longest_sum: SHORT_SUM, ..update }.full(a, b, c);
}

/// [`gemm`] for the entries of `C` within `triangle`. The others are neither read nor written.
///
/// `C` need not be square.
pub fn gemmt<T: Scalar>(triangle: Triangle, alpha: T, a: MatRef<T>, b: MatRef<T>, beta: T, c: MatMut<T>) {
    let (update, a, b) = Update::general(alpha, a, b, beta, c.shape());
    match triangle {
        Triangle::Lower => update.lower(a, b, c),
        Triangle::Upper => update.lower(b.t(), a.t(), c.t()),
    }
}

/// `C := alpha A B + beta C`, to be applied to parts of the operands.
#[derive(Clone, Copy)]
pub(crate) struct Update<T> {
    alpha: T,
    beta: T,
    grain: Grain,
    longest_sum: usize,
}

impl<T: Scalar> Update<T> {
    /// `C -= A B`, the update of the factorizations.
    pub fn subtract(grain: Grain) -> Self {
        Self { alpha: -T::ONE, beta: T::ONE, grain, longest_sum: usize::MAX }
    }

    /// The update for a caller's operands, and those operands, which are emptied if they must not be read.
    fn general<'a>(
        alpha: T,
        a: MatRef<'a, T>,
        b: MatRef<'a, T>,
        beta: T,
        (rows, cols): (usize, usize),
    ) -> (Self, MatRef<'a, T>, MatRef<'a, T>) {
        assert!(a.rows() == rows && b.shape() == (a.cols(), cols), "{a:?} by {b:?} is not {rows} x {cols}");
        let depth = if alpha == T::ZERO { 0 } else { a.cols() };
        let grain = Grain::of(product_work::<T>(rows, cols, depth.max(1)));
        (Self { alpha, beta, grain, longest_sum: usize::MAX }, a.part(.., ..depth), b.part(..depth, ..))
    }

    /// Updates all of `C`.
    pub fn full(self, a: MatRef<T>, b: MatRef<T>, c: MatMut<T>) {
        let (rows, cols) = c.shape();
        let work = product_work::<T>(rows, cols, a.cols().max(1));
        if !self.grain.splits(work) || rows.max(cols) < 2 * THIN {
            self.block(a, b, c);
        } else if rows > cols {
            let ((a1, a2), (c1, c2)) = (a.split_rows(halfway(rows)), c.split_rows(halfway(rows)));
            self.grain.join(work, || self.full(a1, b, c1), || self.full(a2, b, c2));
        } else {
            let ((b1, b2), (c1, c2)) = (b.split_cols(halfway(cols)), c.split_cols(halfway(cols)));
            self.grain.join(work, || self.full(a, b1, c1), || self.full(a, b2, c2));
        }
    }

    /// Updates the entries of `C` on and below its diagonal.
    pub fn lower(self, a: MatRef<T>, b: MatRef<T>, c: MatMut<T>) {
        let (rows, order) = (c.rows(), c.rows().min(c.cols()));
        let (b, c) = (b.part(.., ..order), c.part(.., ..order));
        if order == 0 {
            return;
        }
        if rows == order && order <= DIAGONAL_BLOCK {
            return self.diagonal_block(a, b, c);
        }
        let cut = if rows > order { order } else { halfway(order) };
        let ((a1, a2), (b1, b2)) = (a.split_rows(cut), b.split_cols(cut));
        let (c11, _, c21, c22) = c.split_at(cut, cut);
        let work = product_work::<T>(rows, order, a.cols().max(1)) / 2;
        let triangles = || self.grain.join(work / 2, || self.lower(a1, b1, c11), || self.lower(a2, b2, c22));
        self.grain.join(work, triangles, || self.full(a2, b1, c21));
    }

    fn diagonal_block(self, a: MatRef<T>, b: MatRef<T>, c: MatMut<T>) {
        let mut scratch = Scratch::new(c.rows(), c.cols());
        let mut product = if c.is_row_major() { scratch.view_mut().t() } else { scratch.view_mut() };
        Self { beta: T::ZERO, ..self }.block(a, b, product.view_mut());
        zip_triangle(Triangle::Lower, product.view(), c, |terms, run| {
            scale_run(self.beta, run);
            run.iter_mut().zip(terms).for_each(|(entry, &term)| *entry += term);
        });
    }

    /// Updates all of `C` on one thread.
    fn block(self, a: MatRef<T>, b: MatRef<T>, mut c: MatMut<T>) {
        scale(self.beta, c.view_mut(), Grain::SERIAL);
        add_product(self.alpha, a, b, c, self.longest_sum);
    }
}
