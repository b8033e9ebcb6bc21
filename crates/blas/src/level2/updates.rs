//! Updates of rank one and two. With `alpha = 0`, nothing is read or written.

use tephrite_core::{MatMut, PackedMut, Queue, Result, Scalar, Triangle, VecRef};

use super::rank_update::Updated;
use crate::Symmetry::{Hermitian, Symmetric};

/// `A += alpha x y^T`: `ger` and `geru`.
pub fn ger<'a, T: Scalar>(
    queue: &Queue,
    alpha: T,
    x: impl Into<VecRef<'a, T>>,
    y: impl Into<VecRef<'a, T>>,
    a: impl Into<MatMut<'a, T>>,
) -> Result<()> {
    Updated::general(a.into()).add_one(queue, alpha, x.into(), y.into())
}

/// `A += alpha x y^H`.
pub fn gerc<'a, T: Scalar>(
    queue: &Queue,
    alpha: T,
    x: impl Into<VecRef<'a, T>>,
    y: impl Into<VecRef<'a, T>>,
    a: impl Into<MatMut<'a, T>>,
) -> Result<()> {
    ger(queue, alpha, x, y.into().conj(), a)
}

/// `A += alpha x x^T`, in `triangle` only.
pub fn syr<'a, T: Scalar>(
    queue: &Queue,
    triangle: Triangle,
    alpha: T,
    x: impl Into<VecRef<'a, T>>,
    a: impl Into<MatMut<'a, T>>,
) -> Result<()> {
    let x = x.into();
    Updated::dense(Symmetric, triangle, a.into()).add_one(queue, alpha, x, x)
}

/// [`syr`] with a packed triangle.
pub fn spr<'a, T: Scalar>(
    queue: &Queue,
    alpha: T,
    x: impl Into<VecRef<'a, T>>,
    a: PackedMut<'a, T>,
) -> Result<()> {
    let x = x.into();
    Updated::packed(Symmetric, a).add_one(queue, alpha, x, x)
}

/// `A += alpha x x^H`, in `triangle` only. Unless `alpha = 0`, the diagonal's imaginary parts become zero.
pub fn her<'a, T: Scalar>(
    queue: &Queue,
    triangle: Triangle,
    alpha: T::Real,
    x: impl Into<VecRef<'a, T>>,
    a: impl Into<MatMut<'a, T>>,
) -> Result<()> {
    let x = x.into();
    Updated::dense(Hermitian, triangle, a.into()).add_one(queue, T::from_real(alpha), x, x)
}

/// [`her`] with a packed triangle.
pub fn hpr<'a, T: Scalar>(
    queue: &Queue,
    alpha: T::Real,
    x: impl Into<VecRef<'a, T>>,
    a: PackedMut<'a, T>,
) -> Result<()> {
    let x = x.into();
    Updated::packed(Hermitian, a).add_one(queue, T::from_real(alpha), x, x)
}

/// `A += alpha x y^T + alpha y x^T`, in `triangle` only.
pub fn syr2<'a, T: Scalar>(
    queue: &Queue,
    triangle: Triangle,
    alpha: T,
    x: impl Into<VecRef<'a, T>>,
    y: impl Into<VecRef<'a, T>>,
    a: impl Into<MatMut<'a, T>>,
) -> Result<()> {
    Updated::dense(Symmetric, triangle, a.into()).add_two(queue, alpha, x.into(), y.into())
}

/// [`syr2`] with a packed triangle.
pub fn spr2<'a, T: Scalar>(
    queue: &Queue,
    alpha: T,
    x: impl Into<VecRef<'a, T>>,
    y: impl Into<VecRef<'a, T>>,
    a: PackedMut<'a, T>,
) -> Result<()> {
    Updated::packed(Symmetric, a).add_two(queue, alpha, x.into(), y.into())
}

/// `A += alpha x y^H + conj(alpha) y x^H`, in `triangle` only, with the diagonal as in [`her`].
pub fn her2<'a, T: Scalar>(
    queue: &Queue,
    triangle: Triangle,
    alpha: T,
    x: impl Into<VecRef<'a, T>>,
    y: impl Into<VecRef<'a, T>>,
    a: impl Into<MatMut<'a, T>>,
) -> Result<()> {
    Updated::dense(Hermitian, triangle, a.into()).add_two(queue, alpha, x.into(), y.into())
}

/// [`her2`] with a packed triangle.
pub fn hpr2<'a, T: Scalar>(
    queue: &Queue,
    alpha: T,
    x: impl Into<VecRef<'a, T>>,
    y: impl Into<VecRef<'a, T>>,
    a: PackedMut<'a, T>,
) -> Result<()> {
    Updated::packed(Hermitian, a).add_two(queue, alpha, x.into(), y.into())
}
