//! Views of matrices that a C or Fortran caller holds. Their columns may interleave, so they cannot be slices.

use super::{Layout, MatMut, MatRef};
use crate::Element;
use crate::memory::Memory;

impl<T: Element> MatRef<'_, T> {
    /// Views `cols` columns of `rows` elements that start `ld` apart.
    ///
    /// # Safety
    /// `ld` must be at least `rows`. The entries that are read must be valid, and unchanged while the view lives.
    #[doc(hidden)]
    pub unsafe fn foreign(first: *const T, rows: usize, cols: usize, ld: usize) -> Self {
        Self::new(Memory::host(first.cast_mut()), Layout { ld, ..Layout::packed(rows, cols) })
    }
}

impl<T: Element> MatMut<'_, T> {
    /// Like [`MatRef::foreign`], for writing.
    ///
    /// # Safety
    /// `ld` must be at least `rows`. The entries that are used must be valid, and used through this view alone.
    #[doc(hidden)]
    pub unsafe fn foreign(first: *mut T, rows: usize, cols: usize, ld: usize) -> Self {
        // SAFETY: the caller promises more than that view needs.
        Self::new(unsafe { MatRef::foreign(first, rows, cols, ld) })
    }
}
