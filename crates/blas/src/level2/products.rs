//! Products of a vector with a general, symmetric or Hermitian matrix.

use tephrite_core::{BandRef, MatRef, PackedRef, Queue, Result, Scalar, Triangle, VecMut, VecRef};

use super::matvec::{AddedDiagonal, Term};
use super::on_host;
use super::stored::Stored;
use crate::Symmetry::{self, Hermitian, Symmetric};
use crate::level1::scale_beside;
use crate::staging::staged;
use crate::vectors::{directed, directed_mut, is_reversed};

/// `y = alpha A x + beta y`, where `A` is all of `a`, or is mirrored from one triangle of it.
fn multiply<T: Scalar>(
    queue: &Queue,
    mirrored: Option<(Symmetry, Triangle)>,
    alpha: T,
    a: Stored<T>,
    x: VecRef<T>,
    beta: T,
    y: VecMut<T>,
) -> Result<()> {
    mirrored.map_or(Ok(()), |_| a.pattern.ensure_square())?;
    a.pattern.ensure_fits(y.len(), x.len())?;
    if alpha == T::ZERO || x.is_empty() || y.is_empty() {
        return scale_beside(queue, &[a.storage, x.as_column()], beta, y);
    }
    let (x_falls, y_falls) = (is_reversed(x), is_reversed(y.view()));
    staged(queue, [a.storage, x.as_column()], ([y.into_column()], None), |engine, [storage, x], [y]| {
        let (a, x, y) = (Stored { storage, ..a }, directed(x, x_falls), directed_mut(y, y_falls));
        let Some(engine) = engine else {
            let stored = mirrored.map_or(a, |(_, triangle)| a.triangle(triangle, true));
            on_host::multiply(mirrored.map(|(symmetry, _)| symmetry), (alpha, stored, x), (beta, y));
            return Ok(());
        };
        let term = |a, diagonal| Term::new(&engine, a, diagonal, x);
        let Some((symmetry, triangle)) = mirrored else {
            return engine.add_terms(alpha, &[term(a, AddedDiagonal::None)?], beta, y);
        };
        let strict = a.triangle(triangle, false);
        let terms = match symmetry {
            Symmetric => [
                term(a.triangle(triangle, true), AddedDiagonal::None)?,
                term(strict.t(), AddedDiagonal::None)?,
            ],
            Hermitian => {
                [term(strict, AddedDiagonal::RealPart)?, term(strict.t().conj(), AddedDiagonal::None)?]
            }
        };
        engine.add_terms(alpha, &terms, beta, y)
    })
}

/// `y = alpha A x + beta y`.
///
/// Transpose or conjugate through the views. With `beta = 0`, `y` is not read; with `alpha = 0`, nor are `A` and `x`.
/// If `A` has no columns, `y` is still scaled.
pub fn gemv<'a, T: Scalar>(
    queue: &Queue,
    alpha: T,
    a: impl Into<MatRef<'a, T>>,
    x: impl Into<VecRef<'a, T>>,
    beta: T,
    y: impl Into<VecMut<'a, T>>,
) -> Result<()> {
    multiply(queue, None, alpha, Stored::dense(a.into()), x.into(), beta, y.into())
}

/// [`gemv`] with a band matrix.
pub fn gbmv<'a, T: Scalar>(
    queue: &Queue,
    alpha: T,
    a: BandRef<'a, T>,
    x: impl Into<VecRef<'a, T>>,
    beta: T,
    y: impl Into<VecMut<'a, T>>,
) -> Result<()> {
    multiply(queue, None, alpha, Stored::banded(a), x.into(), beta, y.into())
}

/// [`gemv`] with the symmetric matrix that has this `triangle` of `A`. The other one is not read.
pub fn symv<'a, T: Scalar>(
    queue: &Queue,
    triangle: Triangle,
    alpha: T,
    a: impl Into<MatRef<'a, T>>,
    x: impl Into<VecRef<'a, T>>,
    beta: T,
    y: impl Into<VecMut<'a, T>>,
) -> Result<()> {
    multiply(queue, Some((Symmetric, triangle)), alpha, Stored::dense(a.into()), x.into(), beta, y.into())
}

/// Like [`symv`], with a Hermitian matrix. The diagonal's imaginary parts are taken as zero.
pub fn hemv<'a, T: Scalar>(
    queue: &Queue,
    triangle: Triangle,
    alpha: T,
    a: impl Into<MatRef<'a, T>>,
    x: impl Into<VecRef<'a, T>>,
    beta: T,
    y: impl Into<VecMut<'a, T>>,
) -> Result<()> {
    multiply(queue, Some((Hermitian, triangle)), alpha, Stored::dense(a.into()), x.into(), beta, y.into())
}

/// [`symv`] with a band matrix.
pub fn sbmv<'a, T: Scalar>(
    queue: &Queue,
    triangle: Triangle,
    alpha: T,
    a: BandRef<'a, T>,
    x: impl Into<VecRef<'a, T>>,
    beta: T,
    y: impl Into<VecMut<'a, T>>,
) -> Result<()> {
    multiply(queue, Some((Symmetric, triangle)), alpha, Stored::banded(a), x.into(), beta, y.into())
}

/// [`hemv`] with a band matrix.
pub fn hbmv<'a, T: Scalar>(
    queue: &Queue,
    triangle: Triangle,
    alpha: T,
    a: BandRef<'a, T>,
    x: impl Into<VecRef<'a, T>>,
    beta: T,
    y: impl Into<VecMut<'a, T>>,
) -> Result<()> {
    multiply(queue, Some((Hermitian, triangle)), alpha, Stored::banded(a), x.into(), beta, y.into())
}

/// [`symv`] with a packed triangle.
pub fn spmv<'a, T: Scalar>(
    queue: &Queue,
    alpha: T,
    a: PackedRef<'a, T>,
    x: impl Into<VecRef<'a, T>>,
    beta: T,
    y: impl Into<VecMut<'a, T>>,
) -> Result<()> {
    multiply(queue, Some((Symmetric, a.triangle())), alpha, Stored::packed(a), x.into(), beta, y.into())
}

/// [`hemv`] with a packed triangle.
pub fn hpmv<'a, T: Scalar>(
    queue: &Queue,
    alpha: T,
    a: PackedRef<'a, T>,
    x: impl Into<VecRef<'a, T>>,
    beta: T,
    y: impl Into<VecMut<'a, T>>,
) -> Result<()> {
    multiply(queue, Some((Hermitian, a.triangle())), alpha, Stored::packed(a), x.into(), beta, y.into())
}
