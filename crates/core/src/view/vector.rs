//! Vector views: one column of a matrix view, in either direction.

use std::ops::RangeBounds;

use super::layout::resolve;
use super::{Layout, MatMut, MatRef};
use crate::Element;

/// A read-only view of equally spaced elements in host, pinned or device memory.
#[derive(Clone, Copy, Debug)]
pub struct VecRef<'a, T> {
    column: MatRef<'a, T>,
    reversed: bool,
}

/// An exclusive view of equally spaced elements in host, pinned or device memory.
#[derive(Debug)]
pub struct VecMut<'a, T>(VecRef<'a, T>, std::marker::PhantomData<&'a mut [T]>);

impl<'a, T: Element> VecRef<'a, T> {
    pub(crate) fn along(column: MatRef<'a, T>, reversed: bool) -> Self {
        Self { column, reversed }
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.column.rows()
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The distance from each element to the next, which is negative in a reversed view.
    pub fn increment(&self) -> isize {
        self.column.strides().0 as isize * if self.reversed { -1 } else { 1 }
    }

    /// The same elements, last first.
    #[must_use]
    pub fn reversed(self) -> Self {
        Self { reversed: !self.reversed, ..self }
    }

    /// The complex conjugate.
    #[must_use]
    pub fn conj(self) -> Self {
        Self { column: self.column.conj(), ..self }
    }

    /// The elements in a range. It panics if they lie outside the view.
    #[must_use]
    #[track_caller]
    pub fn part(self, range: impl RangeBounds<usize>) -> Self {
        let range = resolve(range, self.len());
        let stored = if self.reversed { self.len() - range.end..self.len() - range.start } else { range };
        Self { column: self.column.part(stored, ..), ..self }
    }

    /// The elements as a matrix of one column, in the order of their addresses even if the view is reversed.
    pub fn as_column(self) -> MatRef<'a, T> {
        self.column
    }
}

/// What routines need to know of the storage.
#[easy_ext::ext(VectorInternals)]
impl<'a, T: Element> VecRef<'a, T>
where
    Self: Sized,
{
    /// Whether a device view runs upwards without gaps from a 16-byte boundary.
    pub fn is_aligned(&self) -> bool {
        self.increment() == 1
            && self.column.memory.is_aligned()
            && (self.column.layout.offset * size_of::<T>()).is_multiple_of(16)
    }
}

impl<'a, T: Element> VecMut<'a, T> {
    pub(crate) fn along(column: MatMut<'a, T>, reversed: bool) -> Self {
        Self::new(VecRef::along(column.into_view(), reversed))
    }

    fn new(exclusive: VecRef<'a, T>) -> Self {
        Self(exclusive, std::marker::PhantomData)
    }

    /// Lends the view for reading.
    pub fn view(&self) -> VecRef<'_, T> {
        self.0
    }

    /// Lends the view for writing.
    pub fn view_mut(&mut self) -> VecMut<'_, T> {
        VecMut::new(self.0)
    }

    /// Gives up writing, for the rest of the borrow.
    pub fn into_view(self) -> VecRef<'a, T> {
        self.0
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The same elements, last first.
    #[must_use]
    pub fn reversed(self) -> Self {
        Self::new(self.0.reversed())
    }

    /// The elements in a range. It panics if they lie outside the view.
    #[must_use]
    #[track_caller]
    pub fn part(self, range: impl RangeBounds<usize>) -> Self {
        Self::new(self.0.part(range))
    }

    /// The first `count` elements, and the rest.
    #[track_caller]
    pub fn split_at(self, count: usize) -> (Self, Self) {
        (Self::new(self.0.part(..count)), Self::new(self.0.part(count..)))
    }

    /// Like [`VecRef::as_column`], for writing.
    pub fn into_column(self) -> MatMut<'a, T> {
        MatMut::new(self.0.column)
    }
}

impl<'a, T: Element> MatRef<'a, T> {
    /// One column as a vector.
    #[track_caller]
    pub fn col(self, col: usize) -> VecRef<'a, T> {
        VecRef::along(self.part(.., col..=col), false)
    }

    /// One row as a vector.
    #[track_caller]
    pub fn row(self, row: usize) -> VecRef<'a, T> {
        self.t().col(row)
    }

    /// The main diagonal as a vector.
    pub fn diagonal(mut self) -> VecRef<'a, T> {
        let (rows, ld) = (self.rows().min(self.cols()), self.layout.ld.saturating_add(1));
        self.layout = Layout { rows, cols: 1, ld, row_major: true, ..self.layout };
        VecRef::along(self, false)
    }
}

impl<'a, T: Element> MatMut<'a, T> {
    /// One column as a vector.
    #[track_caller]
    pub fn col(self, col: usize) -> VecMut<'a, T> {
        VecMut::new(self.into_view().col(col))
    }

    /// One row as a vector.
    #[track_caller]
    pub fn row(self, row: usize) -> VecMut<'a, T> {
        self.t().col(row)
    }

    /// The main diagonal as a vector.
    pub fn diagonal(self) -> VecMut<'a, T> {
        VecMut::new(self.into_view().diagonal())
    }
}

impl<'a, T: Element> From<&'a VecMut<'_, T>> for VecRef<'a, T> {
    fn from(view: &'a VecMut<'_, T>) -> Self {
        view.view()
    }
}

impl<'a, T: Element> From<&'a mut VecMut<'_, T>> for VecMut<'a, T> {
    fn from(view: &'a mut VecMut<'_, T>) -> Self {
        view.view_mut()
    }
}

impl<'a, T: Element> From<&'a [T]> for VecRef<'a, T> {
    fn from(values: &'a [T]) -> Self {
        Self::along(values.into(), false)
    }
}

impl<'a, T: Element> From<&'a mut [T]> for VecMut<'a, T> {
    fn from(values: &'a mut [T]) -> Self {
        Self::along(values.into(), false)
    }
}
