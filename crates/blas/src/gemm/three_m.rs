//! A complex product from three real ones: `Ar Br`, `Ai Bi` and `(Ar + Ai) (Br + Bi)`.

use std::ops::Range;

use tephrite_core::device::part_code;
use tephrite_core::internal::*;
use tephrite_core::{DeviceMatrix, Launch, MatMut, MatRef, Result, Scalar, Triangle};
use tephrite_kernels::{JOIN_PRODUCTS, SPLIT_PARTS};

use super::ways::Multiply;
use super::{Product, blocks};
use crate::Engine;

/// Products go in blocks of this size each way, which bounds the workspace.
const BLOCK: usize = 4096;

/// Room for three real matrices of one shape, side by side.
struct Planes<R>(DeviceMatrix<R>);

impl<R: Scalar> Planes<R> {
    fn new(engine: &Engine, rows: usize, cols: usize) -> Result<Self> {
        DeviceMatrix::aligned_scratch(engine.queue, rows.min(BLOCK), 3 * cols.min(BLOCK), false).map(Self)
    }

    fn all(&mut self, (rows, cols): (usize, usize)) -> MatMut<'_, R> {
        self.0.view_mut().part(..rows, ..3 * cols)
    }

    fn one(&mut self, which: usize, shape: (usize, usize)) -> MatMut<'_, R> {
        self.all(shape).part(.., which * shape.1..(which + 1) * shape.1)
    }
}

/// The workspace for forming complex products from three real ones.
pub(super) struct ThreeM<T: Scalar> {
    a: Planes<T::Real>,
    b: Planes<T::Real>,
    products: Planes<T::Real>,
}

/// Whether a product is large enough that splitting and joining cost less than the fourth real one.
fn gains<T: Scalar>(engine: &Engine, (rows, cols): (usize, usize), depth: usize) -> bool {
    T::PRECISION.is_complex() && rows.min(cols).min(depth) >= engine.gpu.profile().blocks.three_m_from
}

impl<T: Scalar> ThreeM<T> {
    /// For results of up to this shape, in either storage order.
    pub fn new(engine: &Engine, (rows, cols): (usize, usize), depth: usize) -> Result<Self> {
        let side = rows.max(cols);
        let (a, b) = (Planes::new(engine, side, depth)?, Planes::new(engine, depth, side)?);
        Ok(Self { a, b, products: Planes::new(engine, side, side)? })
    }

    pub fn if_gaining(engine: &Engine, shape: (usize, usize), depth: usize) -> Result<Option<Self>> {
        gains::<T>(engine, shape, depth).then(|| Self::new(engine, shape, depth)).transpose()
    }

    fn multiply_in_blocks(&mut self, engine: &Engine, product: Product<T>) -> Result<()> {
        let Product { part, alpha, a, b, beta, mut c } = product;
        let (a, b, mut c) = (a.get(0), b.get(0), c.get_mut(0));
        for cols in blocks(b.cols(), BLOCK) {
            let b = b.part(.., cols.clone());
            engine.split_parts(b, &mut self.b)?;
            let is_wanted =
                |rows: &Range<usize>| part.is_none_or(|part| part.contains(rows.start, cols.start));
            for rows in blocks(a.rows(), BLOCK).filter(is_wanted) {
                let part = part.filter(|_| rows.start == cols.start);
                let (a, c) = (a.part(rows.clone(), ..), c.part_mut(rows, cols.clone()));
                engine.split_parts(a, &mut self.a)?;
                for which in 0..3 {
                    let (a, b) = (self.a.one(which, a.shape()), self.b.one(which, b.shape()));
                    let c = self.products.one(which, c.shape());
                    engine.multiply(
                        Product::new(T::Real::ONE, a.view(), b.view(), T::Real::ZERO, c).only(part),
                    )?;
                }
                engine.join_products(part, alpha, &mut self.products, beta, c)?;
            }
        }
        Ok(())
    }
}

impl<T: Scalar> Multiply<T> for ThreeM<T> {
    /// Splitting and joining take about what the fourth product would, while a panel runs beside them.
    fn speed(&self, engine: &Engine, product: &Product<T>) -> Option<f64> {
        gains::<T>(engine, product.shape(), product.depth()).then_some(1.0)
    }

    fn most_depth(&self) -> usize {
        self.b.0.rows()
    }

    fn prepare<'a>(&mut self, _: &Engine, product: Product<'a, T>) -> Result<Product<'a, T>> {
        Ok(if product.part == Some(Triangle::Upper) { product.transposed() } else { product })
    }

    fn multiply_share(&mut self, engine: &Engine, product: &mut Product<T>, share: Range<f64>) -> Result<()> {
        let cols = product.columns_with(share, 16);
        let Product { part, alpha, a, b, beta, c } = product;
        let top = if part.is_some() { cols.start.min(a.shape().0) } else { 0 };
        let (a, b, c) =
            (a.get(0).part(top.., ..), b.get(0).part(.., cols.clone()), c.get_mut(0).part(top.., cols));
        self.multiply_in_blocks(engine, Product::new(*alpha, a, b, *beta, c).only(*part).column_major())
    }
}

impl Engine<'_> {
    fn split_parts<T: Scalar>(&self, a: MatRef<T>, parts: &mut Planes<T::Real>) -> Result<()> {
        let kernel = self.gpu.kernel::<T>(&SPLIT_PARTS, &[])?;
        // SAFETY: these are the kernel's arguments, with three planes of A's shape.
        unsafe { self.for_each_entry(Launch::new(&kernel).reads(a).writes(parts.all(a.shape())), a.shape()) }
    }

    fn join_products<T: Scalar>(
        &self,
        part: Option<Triangle>,
        alpha: T,
        products: &mut Planes<T::Real>,
        beta: T,
        c: MatMut<T>,
    ) -> Result<()> {
        let (kernel, shape) = (self.gpu.kernel::<T>(&JOIN_PRODUCTS, &[])?, c.shape());
        let launch =
            Launch::new(&kernel).value(alpha).reads(products.all(shape).into_view()).value(beta).writes(c);
        // SAFETY: these are the kernel's arguments, with three planes of C's shape.
        unsafe { self.for_each_entry(launch.value(part_code(part)), shape) }
    }
}
