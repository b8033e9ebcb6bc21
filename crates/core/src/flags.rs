//! The options that BLAS and LAPACK pass as letters.

/// Which triangle of a matrix is stored. It refers to the view as passed, after any transposition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Triangle {
    /// On and below the diagonal.
    Lower,
    /// On and above the diagonal.
    Upper,
}

impl Triangle {
    /// Where this triangle lies in the transposed matrix.
    #[must_use]
    pub fn transposed(self) -> Self {
        match self {
            Self::Lower => Self::Upper,
            Self::Upper => Self::Lower,
        }
    }

    /// Whether the entry in `row` and `col` belongs to this triangle.
    pub fn contains(self, row: usize, col: usize) -> bool {
        match self {
            Self::Lower => row >= col,
            Self::Upper => row <= col,
        }
    }
}

/// Whether the diagonal of a triangular matrix is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Diagonal {
    /// The diagonal is read from the matrix.
    NonUnit,
    /// The diagonal is taken as ones, and never read.
    Unit,
}

/// The side on which a triangular or symmetric matrix multiplies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    /// `A X`.
    Left,
    /// `X A`.
    Right,
}

/// Which system to solve with the factors of `A`, written `op(A)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// `A` itself (LAPACK's `N`).
    None,
    /// The transpose of `A` (`T`).
    Transpose,
    /// The conjugate transpose of `A` (`C`).
    Adjoint,
}

/// How the triangle that is not stored follows from the one that is. For real types the two are the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Symmetry {
    /// It is the transpose.
    Symmetric,
    /// It is the adjoint, and the diagonal is real.
    Hermitian,
}

impl Symmetry {
    /// The entry across the diagonal from this one.
    #[inline]
    pub fn across<T: crate::Scalar>(self, entry: T) -> T {
        if self == Self::Hermitian { entry.conj() } else { entry }
    }

    /// What counts of an entry on the diagonal.
    #[inline]
    pub fn on_diagonal<T: crate::Scalar>(self, entry: T) -> T {
        if self == Self::Hermitian { T::from_real(entry.re()) } else { entry }
    }

    /// The block across the diagonal from this one.
    #[inline]
    pub fn mirror<T: crate::Scalar>(self, a: crate::MatRef<T>) -> crate::MatRef<T> {
        a.under(self.op())
    }

    /// The operation that leaves such a matrix as it is.
    pub fn op(self) -> Op {
        if self == Self::Hermitian { Op::Adjoint } else { Op::Transpose }
    }
}
