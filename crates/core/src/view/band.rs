//! The view of a band matrix.

use std::fmt;

use super::MatRef;
use crate::{Element, Result, ensure_shape};

/// A read-only view of a band matrix in BLAS's storage.
///
/// Entry `(i, j)` lies in row `above + i - j` of column `j` of the storage, whose unused corners are never read.
/// CBLAS's row-major band is the transpose of a view with the two sizes and the two bandwidths exchanged.
#[derive(Clone, Copy)]
pub struct BandRef<'a, T> {
    storage: MatRef<'a, T>,
    /// These two describe the matrix as it is stored.
    rows: usize,
    below: usize,
    transposed: bool,
}

impl<'a, T: Element> BandRef<'a, T> {
    /// Views a matrix of `rows` rows, with `below` diagonals under the main one and `above` over it.
    ///
    /// `storage` is column-major, with `below + 1 + above` rows and a column for each of the matrix.
    pub fn new(storage: impl Into<MatRef<'a, T>>, rows: usize, below: usize, above: usize) -> Result<Self> {
        let (storage, diagonals) = (storage.into(), below as u128 + 1 + above as u128);
        ensure_shape!(
            storage.rows() as u128 == diagonals,
            "a band of {diagonals} diagonals is stored in as many rows, not in {storage:?}"
        );
        ensure_shape!(!storage.is_row_major(), "the storage of a band must be column-major");
        Ok(Self { storage, rows, below, transposed: false })
    }

    /// The numbers of rows and columns.
    pub fn shape(&self) -> (usize, usize) {
        self.as_viewed((self.rows, self.storage.cols()))
    }

    /// The numbers of diagonals below and above the main one.
    pub fn bandwidths(&self) -> (usize, usize) {
        self.as_viewed((self.below, self.storage.rows() - 1 - self.below))
    }

    /// The transpose.
    #[must_use]
    pub fn t(self) -> Self {
        Self { transposed: !self.transposed, ..self }
    }

    /// The complex conjugate.
    #[must_use]
    pub fn conj(self) -> Self {
        Self { storage: self.storage.conj(), ..self }
    }

    /// The conjugate transpose.
    #[must_use]
    pub fn adjoint(self) -> Self {
        self.t().conj()
    }

    fn as_viewed(&self, (first, second): (usize, usize)) -> (usize, usize) {
        if self.transposed { (second, first) } else { (first, second) }
    }
}

/// What routines need to know of the storage.
#[easy_ext::ext(BandInternals)]
impl<'a, T: Element> BandRef<'a, T>
where
    Self: Sized,
{
    /// The storage, and whether this view is its transpose.
    pub fn into_storage(self) -> (MatRef<'a, T>, bool) {
        (self.storage, self.transposed)
    }
}

impl<T: Element> fmt::Debug for BandRef<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ((rows, cols), (below, above)) = (self.shape(), self.bandwidths());
        write!(f, "a {rows} x {cols} band with {below} diagonals below and {above} above")
    }
}
