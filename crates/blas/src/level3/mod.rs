//! The symmetric, Hermitian and triangular products, each a few calls of GEMM.

mod rank_update;
mod symmetric;
mod triangular;

pub use rank_update::{her2k, herk, syr2k, syrk};
pub use symmetric::{hemm, symm};
use tephrite_core::{MatMut, MatRef, Result, Scalar, Side, Triangle, ensure_shape};
pub use triangular::trmm;

/// How the stored triangle gives the other.
#[derive(Clone, Copy, PartialEq)]
enum Symmetry {
    Symmetric,
    Hermitian,
}

impl Symmetry {
    fn mirror<T: Scalar>(self, a: MatRef<T>) -> MatRef<T> {
        if self == Self::Hermitian { a.adjoint() } else { a.t() }
    }
}

/// Checks that the square `a` fits `b` on that side, and transposes both if that brings it to the left.
pub(crate) fn from_the_left<'a, T: Scalar>(
    side: Side,
    triangle: Triangle,
    a: MatRef<'a, T>,
    b: MatMut<'a, T>,
) -> Result<(Triangle, MatRef<'a, T>, MatMut<'a, T>)> {
    let order = if side == Side::Left { b.rows() } else { b.cols() };
    ensure_shape!(
        a.shape() == (order, order),
        "on that side, {b:?} takes a matrix of order {order}, not {a:?}"
    );
    Ok(if side == Side::Left { (triangle, a, b) } else { (triangle.transposed(), a.t(), b.t()) })
}
