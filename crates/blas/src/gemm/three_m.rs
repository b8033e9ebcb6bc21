//! A complex product from three real ones: `Ar Br`, `Ai Bi` and `(Ar + Ai) (Br + Bi)`.

use tephrite_core::device::part_code;
use tephrite_core::{DeviceMatrix, Launch, MatMut, MatRef, Result, Scalar, Triangle};
use tephrite_kernels::{JOIN_PRODUCTS, SPLIT_PARTS};

use super::{ComplexProduct, Product};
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

impl Engine<'_> {
    /// Below this size, splitting and joining cost more than the fourth product.
    pub(super) fn gains_by_3m<T: Scalar>(&self, product: &Product<T>) -> bool {
        let smallest = product.c.shape().0.min(product.c.shape().1).min(product.depth());
        T::PRECISION.is_complex()
            && self.complex_product == ComplexProduct::ThreeM
            && smallest >= if self.gpu.is_cpu() { 16 } else { 512 }
    }

    /// For a single product.
    pub(super) fn multiply_3m<T: Scalar>(&self, product: Product<T>) -> Result<()> {
        if !T::PRECISION.is_complex() || product.only_scales() {
            return self.multiply(product);
        }
        let Product { part, alpha, a, b, beta, mut c } = product.column_major();
        let (a, b, mut c) = (a.get(0), b.get(0), c.get_mut(0));
        let ((rows, cols), depth) = (c.shape(), a.cols());
        let mut a_parts = Planes::<T::Real>::new(self, rows, depth)?;
        let mut b_parts = Planes::new(self, depth, cols)?;
        let mut products = Planes::new(self, rows, cols)?;
        let blocks = |len: usize| (0..len).step_by(BLOCK).map(move |start| start..len.min(start + BLOCK));
        for (cols, inner) in
            blocks(cols).flat_map(|cols| blocks(depth).map(move |inner| (cols.clone(), inner)))
        {
            let b = b.part(inner.clone(), cols.clone());
            self.split_parts(b, &mut b_parts)?;
            for rows in
                blocks(rows).filter(|rows| part.is_none_or(|part| part.contains(rows.start, cols.start)))
            {
                let part = part.filter(|_| rows.start == cols.start);
                let (a, c) = (a.part(rows.clone(), inner.clone()), c.part_mut(rows, cols.clone()));
                self.split_parts(a, &mut a_parts)?;
                for which in 0..3 {
                    let (a, b) = (
                        a_parts.one(which, a.shape()).into_view(),
                        b_parts.one(which, b.shape()).into_view(),
                    );
                    let c = products.one(which, c.shape());
                    self.multiply(Product::new(T::Real::ONE, a, b, T::Real::ZERO, c).only(part))?;
                }
                self.join_products(
                    part,
                    alpha,
                    &mut products,
                    if inner.start == 0 { beta } else { T::ONE },
                    c,
                )?;
            }
        }
        Ok(())
    }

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
