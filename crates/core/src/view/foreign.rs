//! Views of host matrices that other libraries hold. Their lines may interleave, so they cannot be slices.

use super::{Layout, MatMut, MatRef};
use crate::memory::Memory;
use crate::{Element, Result};

impl<T: Element> MatRef<'_, T> {
    /// Views host memory in which `strides` are the distances in elements to the next row and to the next column.
    ///
    /// One stride must be 1, and the other at least the length of the lines that this makes. Anything else is
    /// [`Error::Shape`](crate::Error::Shape). The stride across a single row or column has no effect, so a vector
    /// may have any positive one.
    ///
    /// # Safety
    /// Each entry must be an aligned, initialised `T`, all in one allocation, and stay unchanged while the view lives.
    /// What lies between the entries is never touched.
    pub unsafe fn from_raw_parts(
        first: *const T,
        rows: usize,
        cols: usize,
        strides: (isize, isize),
    ) -> Result<Self> {
        // Even an empty slice needs a proper address.
        let first = if rows == 0 || cols == 0 { std::ptr::dangling() } else { first };
        Ok(Self::new(Memory::host(first.cast_mut()), Layout::strided(rows, cols, strides)?))
    }
}

impl<T: Element> MatMut<'_, T> {
    /// Like [`MatRef::from_raw_parts`], for writing.
    ///
    /// # Safety
    /// As there, and the entries must be writable, and used through this view alone while it lives.
    pub unsafe fn from_raw_parts(
        first: *mut T,
        rows: usize,
        cols: usize,
        strides: (isize, isize),
    ) -> Result<Self> {
        // SAFETY: the caller promises more than that view needs.
        unsafe { MatRef::from_raw_parts(first, rows, cols, strides) }.map(Self::new)
    }
}

/// A C or Fortran caller's input.
#[easy_ext::ext(ForeignRef)]
impl<T: Element> MatRef<'_, T>
where
    Self: Sized,
{
    /// Views `cols` columns of `rows` elements that start `ld` apart.
    ///
    /// # Safety
    /// `ld` must be at least `rows`. The entries that are read must be valid, and unchanged while the view lives.
    pub unsafe fn foreign(first: *const T, rows: usize, cols: usize, ld: usize) -> Self {
        Self::new(Memory::host(first.cast_mut()), Layout { ld, ..Layout::packed(rows, cols) })
    }
}

/// A C or Fortran caller's output.
#[easy_ext::ext(ForeignMut)]
impl<T: Element> MatMut<'_, T>
where
    Self: Sized,
{
    /// Like [`ForeignRef::foreign`], for writing.
    ///
    /// # Safety
    /// `ld` must be at least `rows`. The entries that are used must be valid, and used through this view alone.
    pub unsafe fn foreign(first: *mut T, rows: usize, cols: usize, ld: usize) -> Self {
        // SAFETY: the caller promises more than that view needs.
        Self::new(unsafe { MatRef::foreign(first, rows, cols, ld) })
    }
}
