//! Applying and forming Q, and solving, with the factors that `geqrf` leaves.

use tephrite_blas::matcopy::laset;
use tephrite_blas::trsm;
use tephrite_core::{Context, DeviceMatrix, Diagonal, MatMut, MatRef, Op, Result, Scalar, Side, Triangle};

use super::block::{Block, Reflection, form_t};
use crate::progress::Progress;
use crate::site::Site;

/// A matrix in any of its four forms, of which [`Op`] lacks the plain conjugate.
#[derive(Clone, Copy)]
pub(super) struct Form {
    pub transposed: bool,
    pub conjugated: bool,
}

impl Form {
    pub fn of(op: Op) -> Self {
        Self { transposed: op != Op::None, conjugated: op == Op::Adjoint }
    }

    pub fn t(self) -> Self {
        Self { transposed: !self.transposed, ..self }
    }

    pub fn adjoint(self) -> Self {
        Self { transposed: !self.transposed, conjugated: !self.conjugated }
    }

    fn view<T: Scalar>(self, a: MatRef<T>) -> MatRef<T> {
        let a = if self.transposed { a.t() } else { a };
        if self.conjugated { a.conj() } else { a }
    }
}

/// `R` with the reflectors below it, and a column of their `tau`.
#[derive(Clone, Copy)]
pub(super) struct Reflectors<'a, T> {
    pub a: MatRef<'a, T>,
    pub tau: MatRef<'a, T>,
}

impl<'a, T: Scalar> Reflectors<'a, T> {
    /// The square part of `R`.
    pub fn triangle(self) -> MatRef<'a, T> {
        self.a.part(..self.tau.rows(), ..self.tau.rows())
    }
}

/// `C = Q C`, given the factors and their `tau`. All are at the site.
pub(crate) fn multiply_by_q<T: Scalar>(
    cx: &Context,
    site: Site,
    (a, tau): (MatRef<T>, MatRef<T>),
    c: MatMut<T>,
) -> Result<()> {
    Reflecting::new(cx, site, a.shape(), c.cols())?.apply(Reflectors { a, tau }, Form::of(Op::None), c)
}

/// `count` columns: `Q` times a square `top` that goes on as the identity. The factors are destroyed.
pub(crate) fn q_times_square<T: Scalar>(
    cx: &Context,
    site: Site,
    (mut a, tau): (MatMut<T>, MatRef<T>),
    top: MatRef<T>,
    count: usize,
) -> Result<DeviceMatrix<T>> {
    let (order, mut product) = (a.cols(), site.scratch(a.rows(), count)?);
    let widest = site.engine.map_or(0, |engine| engine.gpu.profile().blocks.reflectors.1);
    if count > order || order > widest {
        laset(site.queue, None, T::ZERO, T::ONE, &mut product)?;
        site.queue.copy(top, product.view_mut().part(..order, ..order))?;
        return multiply_by_q(cx, site, (a.view(), tau), product.view_mut()).map(|()| product);
    }
    // As one block, the reflectors can stay where they are, and need not meet the zeros below `top`.
    laset(site.queue, Some(Triangle::Upper), T::ZERO, T::ONE, a.part_mut(..order, ..))?;
    let (v, mut overlaps, mut t) = (a.view(), site.scratch(order, order)?, site.scratch(order, order)?);
    form_t(site, (v, tau), overlaps.view_mut(), t.view_mut())?;
    let mut reflection = Reflection::new(site, order, order)?;
    let weights = reflection.weights(site, v.part(..order, ..), t.view(), top)?;
    site.multiply(-T::ONE, v, weights, T::ZERO, product.view_mut())?;
    let mut head = product.view_mut().part(..order, ..);
    site.queue.copy(top, &mut head)?;
    site.multiply(-T::ONE, v.part(..order, ..), weights, T::ONE, head).map(|()| product)
}

/// Room to multiply some columns by Q.
pub(super) struct Reflecting<'q, T> {
    site: Site<'q>,
    width: usize,
    block: Block<T>,
    reflection: Reflection<T>,
    /// It counts reflectors.
    progress: Progress,
}

impl<'q, T: Scalar> Reflecting<'q, T> {
    pub fn new(
        cx: &Context,
        site: Site<'q>,
        (rows, reflectors): (usize, usize),
        cols: usize,
    ) -> Result<Self> {
        // Forming a block's T costs as much as applying it to half as many columns as it is wide. A GPU has
        // arithmetic to spare, and wants few launches.
        let (narrowest, widest) =
            site.engine.map_or((8, 192), |engine| engine.gpu.profile().blocks.reflectors);
        let width =
            (cols.min(reflectors) / 8).next_power_of_two().clamp(narrowest, widest).min(reflectors.max(1));
        Ok(Self {
            site,
            width,
            block: Block::new(site, rows, width)?,
            reflection: Reflection::new(site, width, cols)?,
            progress: Progress::of_work(cx, reflectors as f64).at(site),
        })
    }

    /// `C = form(Q) C`.
    pub fn apply(&mut self, factors: Reflectors<T>, form: Form, mut c: MatMut<T>) -> Result<()> {
        let conjugation = Form { transposed: false, conjugated: form.conjugated != form.transposed };
        let (a, tau) = (conjugation.view(factors.a), conjugation.view(factors.tau));
        let mut blocks: Vec<_> =
            tephrite_blas::blocks(if c.is_empty() { 0 } else { tau.rows() }, self.width).collect();
        if !form.transposed {
            blocks.reverse();
        }
        for cols in blocks {
            let panel = a.part(cols.start.., cols.clone());
            self.block.load(self.site, panel, tau.part(cols.clone(), ..))?;
            let (v, t) = self.block.parts(panel.shape());
            let t = if form.transposed { t.adjoint() } else { t };
            self.reflection.apply(self.site, v, t, c.part_mut(cols.start.., ..))?;
            self.progress.advanced(self.site.queue, cols.len() as f64)?;
        }
        self.progress.finish();
        Ok(())
    }

    /// Overwrites `a`, whose first columns hold reflectors, with as many columns of Q as it has.
    pub fn form_q(&mut self, mut a: MatMut<T>, tau: MatRef<T>) -> Result<()> {
        let queue = self.site.queue;
        let make_identity = |columns: MatMut<T>, start| {
            let (above, below) = columns.split_rows(start);
            laset(queue, None, T::ZERO, T::ZERO, above)
                .and_then(|()| laset(queue, None, T::ZERO, T::ONE, below))
        };
        make_identity(a.part_mut(.., tau.rows()..), tau.rows())?;
        for cols in tephrite_blas::blocks(tau.rows(), self.width).rev() {
            let panel = a.view().part(cols.start.., cols.clone());
            self.block.load(self.site, panel, tau.part(cols.clone(), ..))?;
            let (v, t) = self.block.parts(panel.shape());
            make_identity(a.part_mut(.., cols.clone()), cols.start)?;
            self.reflection.apply(self.site, v, t, a.part_mut(cols.start.., cols.start..))?;
            self.progress.advanced(queue, cols.len() as f64)?;
        }
        self.progress.finish();
        Ok(())
    }

    /// Solves `form(A) X = B` for the factors of a tall `A`: by least squares, or if that is transposed, with the least
    /// norm. `b` has as many rows as `A`, and `B` and `X` start in the first.
    pub fn solve(&mut self, factors: Reflectors<T>, form: Form, mut b: MatMut<T>) -> Result<()> {
        let (queue, order, r) = (self.site.queue, factors.tau.rows(), form.view(factors.triangle()));
        let substitute =
            |triangle, b: MatMut<T>| trsm(queue, Side::Left, triangle, Diagonal::NonUnit, T::ONE, r, b);
        if form.transposed {
            substitute(Triangle::Lower, b.part_mut(..order, ..))?;
            laset(queue, None, T::ZERO, T::ZERO, b.part_mut(order.., ..))?;
            self.apply(factors, form.adjoint(), b)
        } else {
            self.apply(factors, form.adjoint(), b.view_mut())?;
            substitute(Triangle::Upper, b.part(..order, ..))
        }
    }
}
