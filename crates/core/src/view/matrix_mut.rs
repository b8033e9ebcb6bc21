//! The writable matrix view.

use std::fmt;
use std::marker::PhantomData;
use std::ops::RangeBounds;

use super::{Layout, MatRef};
use crate::memory::Memory;
use crate::{Element, Result};

/// An exclusive view of a matrix in host, pinned or device memory.
///
/// It splits into disjoint parts, which different threads and queues may use at once. Methods that narrow it
/// consume it: call them on [`view_mut`](Self::view_mut) to keep the whole.
///
/// ```
/// # mod tephrite { pub use tephrite_core::*; }
/// use tephrite::{Context, Matrix};
///
/// let mut a = Matrix::from_column_major(vec![1.0, 2.0, 0.0, 0.0], 2, 2)?;
/// let (left, right) = a.view_mut().split_cols(1);
/// Context::host().queue().copy(&left, right)?;
/// assert_eq!(a.as_slice(), [1.0, 2.0, 1.0, 2.0]);
/// # Ok::<(), tephrite::Error>(())
/// ```
pub struct MatMut<'a, T> {
    inner: MatRef<'a, T>,
    exclusive: PhantomData<&'a mut [T]>,
}

impl<'a, T: Element> MatMut<'a, T> {
    /// The caller must hold the entries of `inner` exclusively for `'a`.
    pub(crate) fn new(inner: MatRef<'a, T>) -> Self {
        Self { inner, exclusive: PhantomData }
    }

    /// Views `data` as `cols` columns of `rows` elements that start `ld` apart.
    pub fn from_column_major(data: &'a mut [T], rows: usize, cols: usize, ld: usize) -> Result<Self> {
        let layout = Layout::within(data.len(), 0, rows, cols, ld)?;
        Ok(Self::new(MatRef::new(Memory::host(data.as_mut_ptr()), layout)))
    }

    /// Views `data` as `rows` rows of `cols` elements that start `ld` apart.
    pub fn from_row_major(data: &'a mut [T], rows: usize, cols: usize, ld: usize) -> Result<Self> {
        Ok(Self::from_column_major(data, cols, rows, ld)?.t())
    }

    /// Lends the view for reading.
    pub fn view(&self) -> MatRef<'_, T> {
        self.inner
    }

    /// Lends the view for writing.
    pub fn view_mut(&mut self) -> MatMut<'_, T> {
        MatMut::new(self.inner)
    }

    /// Gives up writing, for the rest of the borrow.
    pub fn into_view(self) -> MatRef<'a, T> {
        self.inner
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.inner.rows()
    }

    /// The number of columns.
    pub fn cols(&self) -> usize {
        self.inner.cols()
    }

    /// The numbers of rows and columns.
    pub fn shape(&self) -> (usize, usize) {
        self.inner.shape()
    }

    /// Whether there are no entries.
    pub fn is_empty(&self) -> bool {
        self.inner.is_empty()
    }

    /// Whether each row, rather than each column, is consecutive in memory.
    pub fn is_row_major(&self) -> bool {
        self.inner.is_row_major()
    }

    /// Whether the entries lie in a device's memory, out of the CPU's reach.
    pub fn is_on_device(&self) -> bool {
        self.inner.is_on_device()
    }

    /// The transpose.
    #[must_use]
    pub fn t(self) -> Self {
        Self::new(self.inner.t())
    }

    /// The sub-matrix in the given rows and columns.
    #[must_use]
    #[track_caller]
    pub fn part(self, rows: impl RangeBounds<usize>, cols: impl RangeBounds<usize>) -> Self {
        Self::new(self.inner.part(rows, cols))
    }

    /// Lends the sub-matrix in the given rows and columns.
    #[track_caller]
    pub fn part_mut(
        &mut self,
        rows: impl RangeBounds<usize>,
        cols: impl RangeBounds<usize>,
    ) -> MatMut<'_, T> {
        self.view_mut().part(rows, cols)
    }

    /// The first `count` rows, and the rest.
    #[track_caller]
    pub fn split_rows(self, count: usize) -> (Self, Self) {
        let (top, bottom) = self.inner.split_rows(count);
        (Self::new(top), Self::new(bottom))
    }

    /// The first `count` columns, and the rest.
    #[track_caller]
    pub fn split_cols(self, count: usize) -> (Self, Self) {
        let (left, right) = self.inner.split_cols(count);
        (Self::new(left), Self::new(right))
    }

    /// The blocks `(a11, a12, a21, a22)`, where `a11` has the given numbers of rows and columns.
    #[track_caller]
    pub fn split_at(self, rows: usize, cols: usize) -> (Self, Self, Self, Self) {
        let (top, bottom) = self.split_rows(rows);
        let ((a11, a12), (a21, a22)) = (top.split_cols(cols), bottom.split_cols(cols));
        (a11, a12, a21, a22)
    }

    /// The same view, ready for the CPU: it waits for transfers from and into pinned memory.
    ///
    /// Device memory is an error.
    pub fn on_host(mut self) -> Result<Self> {
        self.inner.memory = self.inner.memory.on_host(self.inner.layout.region::<T>(), true)?;
        Ok(self)
    }

    /// The address of the first entry. It panics where [`MatRef::as_ptr`] does.
    #[track_caller]
    pub fn as_mut_ptr(&mut self) -> *mut T {
        self.inner.as_ptr().cast_mut()
    }

    /// Writes one entry. It panics where [`MatRef::get`] does.
    #[track_caller]
    #[inline]
    pub fn set(&mut self, row: usize, col: usize, value: T) {
        // SAFETY: `part` checked that the entry is inside this view, which holds it exclusively.
        unsafe { *self.part_mut(row..=row, col..=col).as_mut_ptr() = value };
    }

    /// A column as a slice. It panics where [`MatRef::column_slice`] does.
    #[track_caller]
    #[inline]
    pub fn column_slice_mut(&mut self, col: usize) -> &mut [T] {
        // SAFETY: `column_start` checked that the column is consecutive, and inside host memory that this view holds exclusively.
        unsafe { std::slice::from_raw_parts_mut(self.inner.column_start(col).cast_mut(), self.rows()) }
    }
}

impl<T> fmt::Debug for MatMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.inner.fmt(f)
    }
}

impl<'a, T: Element> From<&'a MatMut<'_, T>> for MatRef<'a, T> {
    fn from(view: &'a MatMut<'_, T>) -> Self {
        view.view()
    }
}

impl<'a, T: Element> From<&'a mut MatMut<'_, T>> for MatMut<'a, T> {
    fn from(view: &'a mut MatMut<'_, T>) -> Self {
        view.view_mut()
    }
}

/// A slice is a matrix of one column.
impl<'a, T: Element> From<&'a mut [T]> for MatMut<'a, T> {
    fn from(column: &'a mut [T]) -> Self {
        Self::new(MatRef::new(Memory::host(column.as_mut_ptr()), Layout::packed(column.len(), 1)))
    }
}
