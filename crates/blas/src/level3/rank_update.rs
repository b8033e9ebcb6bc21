//! Updates of one triangle of a symmetric or Hermitian matrix.

use tephrite_core::{MatMut, MatRef, Queue, Result, Scalar, Triangle, ensure_shape};

use super::Symmetry::{self, Hermitian, Symmetric};
use crate::{Engine, Product};

/// `C = alpha A A' + beta C` in one triangle of `C`. For `A' A`, pass `a.t()`.
pub fn syrk<'a, T: Scalar>(
    queue: &Queue,
    triangle: Triangle,
    alpha: T,
    a: impl Into<MatRef<'a, T>>,
    beta: T,
    c: impl Into<MatMut<'a, T>>,
) -> Result<()> {
    Update { symmetry: Symmetric, triangle, alpha, a: a.into(), b: None, beta }.apply(queue, c.into())
}

/// `C = alpha A A^H + beta C` in one triangle of `C`, whose diagonal comes out real. For `A^H A`, pass `a.adjoint()`.
pub fn herk<'a, T: Scalar>(
    queue: &Queue,
    triangle: Triangle,
    alpha: T::Real,
    a: impl Into<MatRef<'a, T>>,
    beta: T::Real,
    c: impl Into<MatMut<'a, T>>,
) -> Result<()> {
    let (alpha, beta) = (T::from_real(alpha), T::from_real(beta));
    Update { symmetry: Hermitian, triangle, alpha, a: a.into(), b: None, beta }.apply(queue, c.into())
}

/// `C = alpha A B' + alpha B A' + beta C` in one triangle of `C`.
pub fn syr2k<'a, T: Scalar>(
    queue: &Queue,
    triangle: Triangle,
    alpha: T,
    a: impl Into<MatRef<'a, T>>,
    b: impl Into<MatRef<'a, T>>,
    beta: T,
    c: impl Into<MatMut<'a, T>>,
) -> Result<()> {
    Update { symmetry: Symmetric, triangle, alpha, a: a.into(), b: Some(b.into()), beta }
        .apply(queue, c.into())
}

/// `C = alpha A B^H + conj(alpha) B A^H + beta C` in one triangle of `C`, whose diagonal comes out real.
pub fn her2k<'a, T: Scalar>(
    queue: &Queue,
    triangle: Triangle,
    alpha: T,
    a: impl Into<MatRef<'a, T>>,
    b: impl Into<MatRef<'a, T>>,
    beta: T::Real,
    c: impl Into<MatMut<'a, T>>,
) -> Result<()> {
    let beta = T::from_real(beta);
    Update { symmetry: Hermitian, triangle, alpha, a: a.into(), b: Some(b.into()), beta }
        .apply(queue, c.into())
}

struct Update<'a, T> {
    symmetry: Symmetry,
    triangle: Triangle,
    alpha: T,
    a: MatRef<'a, T>,
    /// The second factor of a rank-2k update.
    b: Option<MatRef<'a, T>>,
    beta: T,
}

impl<T: Scalar> Update<'_, T> {
    fn apply(self, queue: &Queue, mut c: MatMut<T>) -> Result<()> {
        let Self { symmetry, triangle, alpha, a, beta, .. } = self;
        let b = self.b.unwrap_or(a);
        ensure_shape!(a.shape() == b.shape(), "the factors must have one shape, but are {a:?} and {b:?}");
        ensure_shape!(
            c.shape() == (a.rows(), a.rows()),
            "{a:?} updates a matrix of order {}, not {c:?}",
            a.rows()
        );
        let engine = Engine::holding(queue, &[a, b, c.view()])?;
        // As in BLAS, this leaves even the diagonal alone.
        if beta == T::ONE && (alpha == T::ZERO || a.is_empty()) {
            return Ok(());
        }
        engine
            .multiply(Product::new(alpha, a, symmetry.mirror(b), beta, c.view_mut()).only(Some(triangle)))?;
        if self.b.is_some() {
            let alpha = if symmetry == Hermitian { alpha.conj() } else { alpha };
            engine.multiply(
                Product::new(alpha, b, symmetry.mirror(a), T::ONE, c.view_mut()).only(Some(triangle)),
            )?;
        }
        if symmetry == Hermitian { engine.make_diagonal_real(c) } else { Ok(()) }
    }
}
