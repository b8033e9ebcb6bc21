//! Views of many matrices of one shape, a fixed distance apart.

use std::fmt;

use super::{Layout, MatMut, MatRef};
use crate::device::hazards::Region;
use crate::internal::*;
use crate::{Element, Result, ensure_shape};

/// A read-only view of matrices of one shape that start a fixed stride apart: a strided batch.
///
/// [`Buffer::batch`](crate::Buffer::batch) makes one, and any matrix converts into a batch of one.
#[derive(Clone, Copy)]
pub struct BatchRef<'a, T> {
    /// Has the members' shape, but lies in memory only if there is a member.
    pub(crate) first: MatRef<'a, T>,
    pub(crate) stride: usize,
    count: usize,
}

/// An exclusive view of a strided batch, whose members do not overlap.
///
/// [`Buffer::batch_mut`](crate::Buffer::batch_mut) makes one, and any matrix converts into a batch of one.
pub struct BatchMut<'a, T> {
    first: MatMut<'a, T>,
    stride: usize,
    count: usize,
}

impl Layout {
    /// The first of `count` column-major matrices, all checked against memory of `len` elements.
    pub(crate) fn first_of_batch(
        len: usize,
        offset: usize,
        (rows, cols, ld): (usize, usize, usize),
        stride: usize,
        count: usize,
    ) -> Result<Self> {
        let room = if count == 0 { usize::MAX } else { len };
        let first = Self::within(room, offset, rows, cols, ld)?;
        let extent = match count.checked_sub(1) {
            Some(last) if first.span() > 0 => last as u128 * stride as u128 + first.span() as u128,
            _ => 0,
        };
        let needed = offset as u128 + extent;
        ensure_shape!(needed <= len as u128, "the batch needs {needed} elements, but its memory holds {len}");
        Ok(first)
    }

    /// The elements from the first entry to the last.
    pub(crate) fn span(&self) -> usize {
        if self.rows == 0 || self.cols == 0 {
            return 0;
        }
        self.position(self.rows - 1, self.cols - 1) - self.offset + 1
    }

    /// Whether a column-major layout shares an element with its copy `distance` further on, inside its span.
    fn meets_itself(&self, distance: usize) -> bool {
        let (across, down) = (distance / self.ld, distance % self.ld);
        down < self.rows || (self.ld - down < self.rows && across + 1 < self.cols)
    }
}

impl<'a, T: Element> BatchRef<'a, T> {
    /// All members must lie inside the memory of `first`.
    pub(crate) fn new(first: MatRef<'a, T>, stride: usize, count: usize) -> Self {
        Self { first, stride: if count > 1 && !first.is_empty() { stride } else { 0 }, count }
    }

    /// Views `data` as `count` column-major matrices that start `stride` elements apart. They may overlap.
    pub fn from_column_major(
        data: &'a [T],
        rows: usize,
        cols: usize,
        ld: usize,
        stride: usize,
        count: usize,
    ) -> Result<Self> {
        let first = Layout::first_of_batch(data.len(), 0, (rows, cols, ld), stride, count)?;
        Ok(Self::new(MatRef::new(MatRef::from(data).memory, first), stride, count))
    }

    /// The number of matrices.
    pub fn len(&self) -> usize {
        self.count
    }

    /// Whether there are no matrices.
    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    /// The numbers of rows and columns of each matrix.
    pub fn shape(&self) -> (usize, usize) {
        self.first.shape()
    }

    /// One matrix. It panics unless `index` is less than [`len`](Self::len).
    #[track_caller]
    pub fn get(self, index: usize) -> MatRef<'a, T> {
        assert!(index < self.count, "matrix {index} lies outside {self:?}");
        let mut member = self.first;
        member.layout.offset += index * self.stride;
        member
    }

    /// The transpose of each matrix.
    #[must_use]
    pub fn t(self) -> Self {
        Self { first: self.first.t(), ..self }
    }

    /// The complex conjugate of each matrix.
    #[must_use]
    pub fn conj(self) -> Self {
        Self { first: self.first.conj(), ..self }
    }

    /// The conjugate transpose of each matrix.
    #[must_use]
    pub fn adjoint(self) -> Self {
        self.t().conj()
    }

    /// Holds all the members.
    pub(crate) fn region(&self) -> Region {
        if self.stride == 0 {
            return self.first().layout.region::<T>();
        }
        let start = self.first.layout.offset;
        let end = start + (self.count - 1) * self.stride + self.first.layout.span();
        Region::bytes(start * size_of::<T>()..end * size_of::<T>())
    }
}

/// What routines need to know of the storage.
#[easy_ext::ext(BatchInternals)]
impl<'a, T: Element> BatchRef<'a, T>
where
    Self: Sized,
{
    /// The first matrix, or in an empty batch a view of the same memory with no entries.
    pub fn first(self) -> MatRef<'a, T> {
        if self.is_empty() { self.first.part(..0, ..0) } else { self.first }
    }

    /// The members in this range.
    pub fn members(self, range: std::ops::Range<usize>) -> Self {
        assert!(range.end <= self.count, "{range:?} lies outside {self:?}");
        Self::new(if range.is_empty() { self.first } else { self.get(range.start) }, self.stride, range.len())
    }

    /// The diagonal of each matrix, as a column.
    pub fn diagonals(self) -> Self {
        Self::new(self.first.diagonal().as_column(), self.stride, self.count)
    }

    /// The distance in elements between members, which is zero unless there are two with entries.
    pub fn stride(&self) -> usize {
        self.stride
    }

    /// Whether every member of a device batch [is aligned](super::MatrixInternals::is_aligned).
    pub fn is_aligned(&self) -> bool {
        self.first.is_aligned() && self.stride.wrapping_mul(size_of::<T>()).is_multiple_of(16)
    }
}

impl<'a, T: Element> BatchMut<'a, T> {
    /// All members must lie inside the memory of `first`, which is column-major, and be held exclusively for `'a`.
    pub(crate) fn new(first: MatMut<'a, T>, stride: usize, count: usize) -> Result<Self> {
        let layout = first.view().layout;
        let mut distances = (1..count)
            .map(|apart| apart.saturating_mul(stride))
            .take_while(|&distance| distance < layout.span());
        ensure_shape!(
            !distances.any(|distance| layout.meets_itself(distance)),
            "{} x {} matrices with a leading dimension of {} overlap at a stride of {stride}",
            layout.rows,
            layout.cols,
            layout.ld
        );
        Ok(Self { first, stride, count })
    }

    /// Views `data` as `count` column-major matrices that start `stride` elements apart, and share no element.
    pub fn from_column_major(
        data: &'a mut [T],
        rows: usize,
        cols: usize,
        ld: usize,
        stride: usize,
        count: usize,
    ) -> Result<Self> {
        let first = Layout::first_of_batch(data.len(), 0, (rows, cols, ld), stride, count)?;
        Self::new(MatMut::new(MatRef::new(MatMut::from(data).into_view().memory, first)), stride, count)
    }

    /// The first `count` matrices, and the rest. It panics if there are fewer.
    #[track_caller]
    pub fn split_at(self, count: usize) -> (Self, Self) {
        assert!(count <= self.count, "{self:?} has no {count} matrices");
        let (stride, whole) = (self.stride, self.into_view());
        let rest = if count < whole.count { whole.get(count) } else { whole.first };
        let part = |first, count| Self { first: MatMut::new(first), stride, count };
        (part(whole.first, count), part(rest, whole.count - count))
    }

    /// Lends the batch for reading.
    pub fn view(&self) -> BatchRef<'_, T> {
        BatchRef::new(self.first.view(), self.stride, self.count)
    }

    /// Lends the batch for writing.
    pub fn view_mut(&mut self) -> BatchMut<'_, T> {
        BatchMut { first: self.first.view_mut(), stride: self.stride, count: self.count }
    }

    /// Gives up writing, for the rest of the borrow.
    pub fn into_view(self) -> BatchRef<'a, T> {
        BatchRef::new(self.first.into_view(), self.stride, self.count)
    }

    /// The number of matrices.
    pub fn len(&self) -> usize {
        self.count
    }

    /// Whether there are no matrices.
    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    /// The numbers of rows and columns of each matrix.
    pub fn shape(&self) -> (usize, usize) {
        self.first.shape()
    }

    /// Lends one matrix for writing. It panics unless `index` is less than [`len`](Self::len).
    #[track_caller]
    pub fn get_mut(&mut self, index: usize) -> MatMut<'_, T> {
        MatMut::new(self.view().get(index))
    }

    /// The transpose of each matrix.
    #[must_use]
    pub fn t(self) -> Self {
        Self { first: self.first.t(), ..self }
    }

    /// The first matrix, for the rest of the borrow. It panics if there is none.
    #[doc(hidden)]
    pub fn into_first(self) -> MatMut<'a, T> {
        MatMut::new(self.into_view().get(0))
    }
}

impl<T> fmt::Debug for BatchRef<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.count {
            1 => self.first.fmt(f),
            count => {
                write!(f, "a batch of {count} {} x {} views", self.first.layout.rows, self.first.layout.cols)
            }
        }
    }
}

impl<T: Element> fmt::Debug for BatchMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.view().fmt(f)
    }
}

/// A matrix is a batch of one.
impl<'a, T: Element, M: Into<MatRef<'a, T>>> From<M> for BatchRef<'a, T> {
    fn from(matrix: M) -> Self {
        Self::new(matrix.into(), 0, 1)
    }
}

/// A matrix is a batch of one.
impl<'a, T: Element, M: Into<MatMut<'a, T>>> From<M> for BatchMut<'a, T> {
    fn from(matrix: M) -> Self {
        Self { first: matrix.into(), stride: 0, count: 1 }
    }
}

impl<'a, T: Element> From<&'a mut BatchMut<'_, T>> for BatchMut<'a, T> {
    fn from(batch: &'a mut BatchMut<'_, T>) -> Self {
        batch.view_mut()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use crate::{Buffer, Context};

    #[test]
    fn a_batch_is_accepted_exactly_when_it_fits_and_its_writable_members_are_disjoint() {
        let mut buffer = Buffer::<f32>::zeros(&Context::host(), 30).unwrap();
        let shapes =
            (0..4).flat_map(|rows| (0..4).flat_map(move |cols| (3..9).map(move |ld| (rows, cols, ld))));
        for (rows, cols, ld) in shapes {
            for (stride, count) in (0..14).flat_map(|stride| (0..5).map(move |count| (stride, count))) {
                let place = |i: usize| 2 + i % rows + i / rows % cols * ld + i / (rows * cols) * stride;
                let places: HashSet<usize> = (0..rows * cols * count).map(place).collect();
                let fits = places.iter().all(|&place| place < 30);
                let disjoint = places.len() == rows * cols * count;
                let case = format!("{rows} x {cols}, ld {ld}, stride {stride}, count {count}");
                assert_eq!(buffer.batch(2, rows, cols, ld, stride, count).is_ok(), fits, "{case}");
                assert_eq!(
                    buffer.batch_mut(2, rows, cols, ld, stride, count).is_ok(),
                    fits && disjoint,
                    "{case}"
                );
            }
        }
        assert!(buffer.batch(0, 1, 1, 1, usize::MAX, usize::MAX).is_err());
    }
}
