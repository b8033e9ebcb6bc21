//! One product, or a batch of them, and the choice of how to form it.

use std::ops::Range;

use tephrite_core::internal::*;
use tephrite_core::{
    BatchMut, BatchRef, Element, MatMut, MatRef, Queue, Result, Scalar, Triangle, ensure_shape,
};

use super::Multiplier;
use super::launch::SharedProduct;
use crate::Engine;
use crate::level3::multiply_on_host;
use crate::matcopy::scale_batch;

/// `C = alpha A B + beta C` for each member of a batch, in all of `C` or in a triangle.
pub struct Product<'a, T> {
    pub(super) part: Option<Triangle>,
    pub(super) alpha: T,
    pub(super) a: BatchRef<'a, T>,
    pub(super) b: BatchRef<'a, T>,
    pub(super) beta: T,
    pub(super) c: BatchMut<'a, T>,
}

impl<'a, T: Scalar> Product<'a, T> {
    /// The operands are checked when the product is enqueued.
    pub fn new(
        alpha: T,
        a: impl Into<BatchRef<'a, T>>,
        b: impl Into<BatchRef<'a, T>>,
        beta: T,
        c: impl Into<BatchMut<'a, T>>,
    ) -> Self {
        Self { part: None, alpha, a: a.into(), b: b.into(), beta, c: c.into() }
    }

    /// `C -= A B`.
    pub fn subtracting(a: MatRef<'a, T>, b: MatRef<'a, T>, c: MatMut<'a, T>) -> Self {
        Self::new(-T::ONE, a, b, T::ONE, c)
    }

    /// The same, on and below the diagonal of `C` only.
    #[must_use]
    pub fn lower(self) -> Self {
        self.only(Some(Triangle::Lower))
    }

    /// The same for a triangle of `C`, if one is given.
    pub fn only(self, part: Option<Triangle>) -> Self {
        Self { part, ..self }
    }

    /// How many multiplications each member takes.
    pub fn multiplications(&self) -> f64 {
        let (rows, cols) = (self.c.shape().0 as f64, self.c.shape().1 as f64);
        let (side, long) = (rows.min(cols), if self.part == Some(Triangle::Lower) { rows } else { cols });
        let entries = if self.part.is_some() { side * (long - (side - 1.0) / 2.0) } else { rows * cols };
        entries * self.depth() as f64
    }

    /// The shape of `C`.
    pub fn shape(&self) -> (usize, usize) {
        self.c.shape()
    }

    /// The inner dimension.
    pub fn depth(&self) -> usize {
        self.a.shape().1
    }

    /// The columns, in multiples of `unit`, that hold these fractions of the work.
    pub(super) fn columns_with(&self, share: Range<f64>, unit: usize) -> Range<usize> {
        let cols = self.shape().1;
        let column_at = |fraction: f64| {
            let across = match self.part {
                None => fraction,
                Some(Triangle::Lower) => 1.0 - (1.0 - fraction).sqrt(),
                Some(Triangle::Upper) => fraction.sqrt(),
            };
            cols.min(((across * cols as f64).ceil() as usize).next_multiple_of(unit))
        };
        column_at(share.start)..column_at(share.end)
    }

    /// Has `take` add each member's terms in turn, up to `step` at a time.
    pub(super) fn in_steps(self, step: usize, mut take: impl FnMut(Product<T>) -> Result<()>) -> Result<()> {
        let (depth, Self { part, alpha, a, b, beta, mut c }) = (self.depth(), self);
        (0..c.len()).try_for_each(|member| {
            super::blocks(depth, step).try_for_each(|inner| {
                let beta = if inner.start == 0 { beta } else { T::ONE };
                let (a, b) = (a.get(member).part(.., inner.clone()), b.get(member).part(inner, ..));
                take(Product::new(alpha, a, b, beta, c.get_mut(member)).only(part))
            })
        })
    }

    pub(super) fn only_scales(&self) -> bool {
        self.alpha == T::ZERO || self.depth() == 0 || self.c.is_empty() || self.c.view().first().is_empty()
    }

    /// The kernels want `C` column-major.
    pub(super) fn column_major(self) -> Self {
        if self.c.view().first().is_row_major() { self.transposed() } else { self }
    }

    /// The same product, as that of the transposes.
    pub(super) fn transposed(self) -> Self {
        let Self { part, a, b, c, .. } = self;
        Self { part: part.map(Triangle::transposed), a: b.t(), b: a.t(), c: c.t(), ..self }
    }

    /// Checks the operands, and finds their device if they are on one.
    pub(super) fn check<'q>(&self, queue: &'q Queue) -> Result<Option<Engine<'q>>> {
        ensure_product(self.a, self.b, self.c.view())?;
        Engine::for_operands(queue, &[self.a.first(), self.b.first(), self.c.view().first()])
    }

    pub(super) fn run(self, queue: &Queue) -> Result<()> {
        match self.check(queue)? {
            Some(engine) => engine.multiply(self),
            None => multiply_on_host(queue, self.part, (self.alpha, self.a, self.b), (self.beta, self.c)),
        }
    }
}

pub(super) fn ensure_product<S: Element, T: Element>(
    a: BatchRef<S>,
    b: BatchRef<S>,
    c: BatchRef<T>,
) -> Result<()> {
    let fits = a.shape().1 == b.shape().0 && c.shape() == (a.shape().0, b.shape().1);
    ensure_shape!(fits && a.len() == c.len() && b.len() == c.len(), "{a:?} times {b:?} does not fit {c:?}");
    Ok(())
}

impl Engine<'_> {
    /// Enqueues a product, in this engine's way if that gains.
    pub fn multiply<T: Scalar>(&self, product: Product<T>) -> Result<()> {
        ensure_product(product.a, product.b, product.c.view())?;
        Multiplier::new(self, product.shape(), product.depth())?.multiply(self, product)
    }

    pub(super) fn multiply_ordinarily<T: Scalar>(&self, mut product: Product<T>) -> Result<()> {
        ensure_product(product.a, product.b, product.c.view())?;
        if !product.only_scales() {
            self.in_short_sums(product, |engine, part| engine.launch_product(part, self.kernel_path::<T>()))
        } else if product.c.len() == 1 {
            self.scale(product.part, product.beta, product.c.get_mut(0))
        } else {
            assert!(product.part.is_none(), "no routine takes a batch of triangles");
            scale_batch(self.queue, product.beta, product.c)
        }
    }

    /// Enqueues a product that keeps off the multiprocessors beyond this engine's, until another queue joins it.
    pub(super) fn start_product<'a, T: Scalar>(
        &self,
        product: Product<'a, T>,
    ) -> Result<SharedProduct<'a, T>> {
        ensure_product(product.a, product.b, product.c.view())?;
        if product.only_scales() {
            self.multiply_ordinarily(product).map(|()| SharedProduct::NONE)
        } else {
            self.open_product(product, self.kernel_path::<T>())
        }
    }
}
