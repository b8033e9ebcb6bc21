//! How the stored triangle of a matrix gives the other.

use tephrite_core::{MatRef, Scalar};

/// How the stored triangle of a matrix gives the other.
#[derive(Clone, Copy, PartialEq)]
pub enum Symmetry {
    /// By transposition.
    Symmetric,
    /// By conjugate transposition.
    Hermitian,
}

impl Symmetry {
    #[inline]
    pub(crate) fn mirror<T: Scalar>(self, a: MatRef<T>) -> MatRef<T> {
        if self == Self::Hermitian { a.adjoint() } else { a.t() }
    }

    /// The entry across the diagonal from this one.
    pub(crate) fn across<T: Scalar>(self, value: T) -> T {
        if self == Self::Hermitian { value.conj() } else { value }
    }

    /// What counts of an entry on the diagonal.
    pub(crate) fn on_diagonal<T: Scalar>(self, value: T) -> T {
        if self == Self::Hermitian { T::from_real(value.re()) } else { value }
    }
}
