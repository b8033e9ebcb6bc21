//! Matrix products.

mod launch;
mod path;
mod three_m;
mod tiling;

use tephrite_core::{MatMut, MatRef, Queue, Result, Scalar, Triangle, ensure_shape};

pub use self::launch::SharedProduct;
pub use self::path::{KernelPath, kernel_path};
use crate::Engine;

/// How complex matrices are multiplied.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ComplexProduct {
    /// Four real products for each complex one.
    #[default]
    Standard,
    /// Three, in the products that are large enough to gain: see [`gemm_3m`] for the error bound.
    ThreeM,
}

/// `C = alpha A B + beta C`.
///
/// Transpose or conjugate through the views. With `beta = 0`, `C` is not read; with `alpha = 0`, nor are `A` and `B`.
pub fn gemm<'a, T: Scalar>(
    queue: &Queue,
    alpha: T,
    a: impl Into<MatRef<'a, T>>,
    b: impl Into<MatRef<'a, T>>,
    beta: T,
    c: impl Into<MatMut<'a, T>>,
) -> Result<()> {
    Product { part: None, alpha, a: a.into(), b: b.into(), beta, c: c.into() }.run(queue, Engine::multiply)
}

/// [`gemm`] for the entries of `C` in `triangle`. The others are neither read nor written. `C` need not be square.
pub fn gemmt<'a, T: Scalar>(
    queue: &Queue,
    triangle: Triangle,
    alpha: T,
    a: impl Into<MatRef<'a, T>>,
    b: impl Into<MatRef<'a, T>>,
    beta: T,
    c: impl Into<MatMut<'a, T>>,
) -> Result<()> {
    Product { part: Some(triangle), alpha, a: a.into(), b: b.into(), beta, c: c.into() }
        .run(queue, Engine::multiply)
}

/// [`gemm`] with three real products in place of a complex one's four. Real types, and the CPU, use `gemm` itself.
///
/// To first order, each part of an entry errs by at most `2 (k + 4) u (|Re A| + |Im A|) (|Re B| + |Im B|)`, where
/// `u` is the unit roundoff. That is small beside the entry's scale, but an imaginary part that is much smaller
/// than the real one loses relative accuracy, which `gemm` keeps. The workspace is at most 9 x 4096² real numbers.
pub fn gemm_3m<'a, T: Scalar>(
    queue: &Queue,
    alpha: T,
    a: impl Into<MatRef<'a, T>>,
    b: impl Into<MatRef<'a, T>>,
    beta: T,
    c: impl Into<MatMut<'a, T>>,
) -> Result<()> {
    Product { part: None, alpha, a: a.into(), b: b.into(), beta, c: c.into() }.run(queue, Engine::multiply_3m)
}

/// `C = alpha A B + beta C`, in all of `C` or in a triangle.
pub struct Product<'a, T> {
    part: Option<Triangle>,
    alpha: T,
    a: MatRef<'a, T>,
    b: MatRef<'a, T>,
    beta: T,
    c: MatMut<'a, T>,
}

impl<'a, T: Scalar> Product<'a, T> {
    /// `C -= A B`.
    pub fn subtracting(a: MatRef<'a, T>, b: MatRef<'a, T>, c: MatMut<'a, T>) -> Self {
        Self { part: None, alpha: -T::ONE, a, b, beta: T::ONE, c }
    }

    /// The same, on and below the diagonal of `C` only.
    #[must_use]
    pub fn lower(self) -> Self {
        Self { part: Some(Triangle::Lower), ..self }
    }

    /// About how many multiplications it takes.
    pub fn multiplications(&self) -> f64 {
        let entries = self.c.rows() as f64 * self.c.cols() as f64;
        let left_out =
            if self.part.is_some() { (self.c.rows().min(self.c.cols()) as f64).powi(2) / 2.0 } else { 0.0 };
        (entries - left_out) * self.a.cols() as f64
    }

    fn ensure_shapes(&self) -> Result<()> {
        let Self { a, b, c, .. } = self;
        ensure_shape!(
            a.cols() == b.rows() && c.shape() == (a.rows(), b.cols()),
            "{a:?} times {b:?} does not fit {c:?}"
        );
        Ok(())
    }

    fn only_scales(&self) -> bool {
        self.alpha == T::ZERO || self.a.cols() == 0 || self.c.is_empty()
    }

    /// The kernels want `C` column-major.
    fn column_major(self) -> Self {
        let Self { part, a, b, c, .. } = self;
        match c.is_row_major() {
            true => Self { part: part.map(Triangle::transposed), a: b.t(), b: a.t(), c: c.t(), ..self },
            false => Self { part, a, b, c, ..self },
        }
    }

    fn run<'q>(self, queue: &'q Queue, on_device: fn(&Engine<'q>, Self) -> Result<()>) -> Result<()> {
        self.ensure_shapes()?;
        if let Some(engine) = Engine::for_operands(queue, &[self.a, self.b, self.c.view()])? {
            return on_device(&engine, self);
        }
        let (a, b, c) = (self.a.on_host()?, self.b.on_host()?, self.c.on_host()?);
        match self.part {
            None => tephrite_host::gemm(self.alpha, a, b, self.beta, c),
            Some(triangle) => tephrite_host::gemmt(triangle, self.alpha, a, b, self.beta, c),
        }
        Ok(())
    }
}

impl Engine<'_> {
    /// Enqueues a product.
    pub fn multiply<T: Scalar>(&self, product: Product<T>) -> Result<()> {
        product.ensure_shapes()?;
        if product.only_scales() {
            self.scale(product.part, product.beta, product.c)
        } else if self.gains_by_3m(&product) {
            self.multiply_3m(product)
        } else {
            self.launch_product(product, self.kernel_path::<T>())
        }
    }

    /// Enqueues a product that keeps off the multiprocessors beyond this engine's, until another queue joins it.
    pub fn start_product<'a, T: Scalar>(&self, product: Product<'a, T>) -> Result<SharedProduct<'a, T>> {
        product.ensure_shapes()?;
        if product.only_scales() || self.gains_by_3m(&product) {
            self.multiply(product).map(|()| SharedProduct::NONE)
        } else {
            self.open_product(product, self.kernel_path::<T>())
        }
    }
}
