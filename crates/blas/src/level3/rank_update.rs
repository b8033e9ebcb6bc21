//! Updates of one triangle of a symmetric or Hermitian matrix.

use tephrite_core::{MatMut, MatRef, Queue, Result, Scalar, Triangle, ensure_shape};

use super::{Job, Terms};
use crate::Symmetry::{self, Hermitian, Symmetric};

/// `C = alpha A A' + beta C` in one triangle of `C`. For `A' A`, pass `a.t()`.
pub fn syrk<'a, T: Scalar>(
    queue: &Queue,
    triangle: Triangle,
    alpha: T,
    a: impl Into<MatRef<'a, T>>,
    beta: T,
    c: impl Into<MatMut<'a, T>>,
) -> Result<()> {
    update(queue, (Symmetric, triangle), (alpha, a.into(), None), (beta, c.into()))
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
    update(queue, (Hermitian, triangle), (alpha, a.into(), None), (beta, c.into()))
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
    update(queue, (Symmetric, triangle), (alpha, a.into(), Some(b.into())), (beta, c.into()))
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
    update(queue, (Hermitian, triangle), (alpha, a.into(), Some(b.into())), (beta, c.into()))
}

/// A rank-2k update has a second factor.
fn update<T: Scalar>(
    queue: &Queue,
    (symmetry, triangle): (Symmetry, Triangle),
    (alpha, a, b): (T, MatRef<T>, Option<MatRef<T>>),
    (beta, c): (T, MatMut<T>),
) -> Result<()> {
    let (terms, b) = b.map_or((Terms::Square, a), |b| (Terms::Two, b));
    ensure_shape!(a.shape() == b.shape(), "the factors must have one shape, but are {a:?} and {b:?}");
    ensure_shape!(
        c.shape() == (a.rows(), a.rows()),
        "{a:?} updates a matrix of order {}, not {c:?}",
        a.rows()
    );
    Job::update((symmetry, terms), triangle, (alpha, a, b), (beta, c)).run(queue)
}
