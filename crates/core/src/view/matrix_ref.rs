//! The read-only matrix view.

use std::fmt;
use std::marker::PhantomData;
use std::ops::RangeBounds;

use super::Layout;
use crate::memory::Memory;
use crate::{Element, Op, Result};

/// A read-only view of a matrix in host, pinned or device memory.
///
/// Transposing, conjugating and taking parts only change the view. As with slices, a range or index that
/// lies outside the view panics.
///
/// ```
/// # mod tephrite { pub use tephrite_core::*; }
/// use tephrite::MatRef;
///
/// let a = MatRef::from_row_major(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0], 2, 3, 3)?;
/// let corner = a.t().part(1.., ..);
/// assert_eq!((corner.shape(), corner.get(1, 0)), ((2, 2), 3.0));
/// # Ok::<(), tephrite::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct MatRef<'a, T> {
    pub(crate) memory: Memory<'a>,
    pub(crate) layout: Layout,
    pub(crate) conjugated: bool,
    elements: PhantomData<&'a [T]>,
}

impl<'a, T: Element> MatRef<'a, T> {
    /// `layout` must lie inside `memory`, counted in elements of `T`.
    pub(crate) fn new(memory: Memory<'a>, layout: Layout) -> Self {
        Self { memory, layout, conjugated: false, elements: PhantomData }
    }

    /// Views `data` as `cols` columns of `rows` elements that start `ld` apart.
    pub fn from_column_major(data: &'a [T], rows: usize, cols: usize, ld: usize) -> Result<Self> {
        let layout = Layout::within(data.len(), 0, rows, cols, ld)?;
        Ok(Self::new(Memory::host(data.as_ptr().cast_mut()), layout))
    }

    /// Views `data` as `rows` rows of `cols` elements that start `ld` apart.
    pub fn from_row_major(data: &'a [T], rows: usize, cols: usize, ld: usize) -> Result<Self> {
        Ok(Self::from_column_major(data, cols, rows, ld)?.t())
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.layout.rows
    }

    /// The number of columns.
    pub fn cols(&self) -> usize {
        self.layout.cols
    }

    /// The numbers of rows and columns.
    pub fn shape(&self) -> (usize, usize) {
        (self.rows(), self.cols())
    }

    /// Whether there are no entries.
    pub fn is_empty(&self) -> bool {
        self.rows() == 0 || self.cols() == 0
    }

    /// The distances in elements to the next row and to the next column. One of them is 1.
    pub fn strides(&self) -> (usize, usize) {
        self.layout.strides()
    }

    /// Whether each row, rather than each column, is consecutive in memory.
    pub fn is_row_major(&self) -> bool {
        self.layout.row_major
    }

    /// Whether the entries are the conjugates of what is stored. Never so for real types.
    pub fn is_conjugated(&self) -> bool {
        self.conjugated
    }

    /// Whether the entries lie in a device's memory, out of the CPU's reach.
    pub fn is_on_device(&self) -> bool {
        self.memory.is_device()
    }

    /// The transpose.
    #[must_use]
    pub fn t(self) -> Self {
        Self { layout: self.layout.transposed(), ..self }
    }

    /// The complex conjugate.
    #[must_use]
    pub fn conj(self) -> Self {
        Self { conjugated: T::IS_COMPLEX && !self.conjugated, ..self }
    }

    /// The conjugate transpose.
    #[must_use]
    pub fn adjoint(self) -> Self {
        self.t().conj()
    }

    /// `op(A)`: the view itself, its transpose or its adjoint.
    #[must_use]
    pub fn under(self, op: Op) -> Self {
        match op {
            Op::None => self,
            Op::Transpose => self.t(),
            Op::Adjoint => self.adjoint(),
        }
    }

    /// The sub-matrix in the given rows and columns.
    #[must_use]
    #[track_caller]
    pub fn part(self, rows: impl RangeBounds<usize>, cols: impl RangeBounds<usize>) -> Self {
        Self { layout: self.layout.part(rows, cols), ..self }
    }

    /// The first `count` rows, and the rest.
    #[track_caller]
    pub fn split_rows(self, count: usize) -> (Self, Self) {
        (self.part(..count, ..), self.part(count.., ..))
    }

    /// The first `count` columns, and the rest.
    #[track_caller]
    pub fn split_cols(self, count: usize) -> (Self, Self) {
        (self.part(.., ..count), self.part(.., count..))
    }

    /// The same view, ready for the CPU: it waits for transfers into pinned memory.
    ///
    /// Device memory is an error.
    pub fn on_host(self) -> Result<Self> {
        Ok(Self { memory: self.memory.on_host(self.layout.region::<T>(), false)?, ..self })
    }

    /// The address of the first entry as it is stored, unconjugated.
    ///
    /// # Panics
    /// Unless the view is of ordinary host memory or came from [`on_host`](Self::on_host).
    #[track_caller]
    pub fn as_ptr(&self) -> *const T {
        self.memory.host_address().cast::<T>().wrapping_add(self.layout.offset)
    }

    /// One entry. It panics where [`as_ptr`](Self::as_ptr) does.
    #[track_caller]
    #[inline]
    pub fn get(&self, row: usize, col: usize) -> T {
        assert!(row < self.rows() && col < self.cols(), "({row}, {col}) lies outside {self:?}");
        // SAFETY: the entry is inside the layout, hence inside host memory that this view borrows.
        let stored = unsafe { *self.as_ptr().add(self.layout.position(row, col) - self.layout.offset) };
        if self.conjugated { stored.conjugated() } else { stored }
    }

    /// A column as it is stored, unconjugated.
    ///
    /// # Panics
    /// In a row-major view, and where [`as_ptr`](Self::as_ptr) does.
    #[track_caller]
    #[inline]
    pub fn column_slice(self, col: usize) -> &'a [T] {
        // SAFETY: `column_start` checked that the column is consecutive, and inside host memory that stays borrowed for `'a`.
        unsafe { std::slice::from_raw_parts(self.column_start(col), self.rows()) }
    }

    #[track_caller]
    #[inline]
    pub(super) fn column_start(self, col: usize) -> *const T {
        assert!(!self.is_row_major(), "the columns of a row-major view are not slices");
        self.part(.., col..=col).as_ptr()
    }
}

/// What routines need to know of the storage.
#[easy_ext::ext(MatrixInternals)]
impl<'a, T: Element> MatRef<'a, T>
where
    Self: Sized,
{
    /// Whether a device view starts on a 16-byte boundary, and each of its lines with it.
    pub fn is_aligned(&self) -> bool {
        self.memory.is_aligned()
            && [self.layout.offset, self.layout.ld]
                .iter()
                .all(|count| count.wrapping_mul(size_of::<T>()) % 16 == 0)
    }

    /// All entries as one column, if no gap lies between the columns. A pass over short columns is much faster so.
    pub fn in_one_column(self) -> Option<Self> {
        let Layout { rows, cols, ld, row_major, .. } = self.layout;
        let layout = Layout { offset: self.layout.offset, ..Layout::packed(rows * cols, 1) };
        (!row_major && rows > 0 && ld == rows).then_some(Self { layout, ..self })
    }

    /// The address of the first entry, once the CPU may read the view, or write it if it came from an exclusive one.
    pub fn host_address(self, writes: bool) -> Result<*mut T> {
        let memory = self.memory.on_host(self.layout.region::<T>(), writes)?;
        Ok(Self { memory, ..self }.as_ptr().cast_mut())
    }
}

impl<T> fmt::Debug for MatRef<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a {} x {} view", self.layout.rows, self.layout.cols)
    }
}

/// A slice is a matrix of one column.
impl<'a, T: Element> From<&'a [T]> for MatRef<'a, T> {
    fn from(column: &'a [T]) -> Self {
        Self::new(Memory::host(column.as_ptr().cast_mut()), Layout::packed(column.len(), 1))
    }
}
