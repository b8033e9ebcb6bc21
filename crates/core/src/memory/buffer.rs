//! A typed run of elements in a context's memory.

use std::fmt;

use super::Memory;
use crate::device::allocation::Allocation;
use crate::device::fill_zeros;
use crate::matrix::zeroed_vec;
use crate::view::Layout;
use crate::{BatchMut, BatchRef, Context, Element, MatMut, MatRef, Queue, Result, VecMut, VecRef};

enum Storage<T> {
    Host(Vec<T>),
    Driver(Allocation),
}

/// Elements in a context's memory: on its device, or on the host where it has none for `T`.
///
/// View it as matrices and vectors with BLAS's offsets, leading dimensions and increments.
pub struct Buffer<T> {
    storage: Storage<T>,
    len: usize,
}

impl<T: Element> Buffer<T> {
    /// Allocates `len` zeros.
    pub fn zeros(cx: &Context, len: usize) -> Result<Self> {
        Self::allocate(cx.queue(), len as u128, false)?.cleared()
    }

    /// Allocates a copy of `values`.
    pub fn from_slice(cx: &Context, values: &[T]) -> Result<Self> {
        let mut buffer = Self::allocate(cx.queue(), values.len() as u128, false)?;
        cx.queue().copy(values, buffer.column_mut())?;
        Ok(buffer)
    }

    /// Allocates `len` arbitrary elements.
    #[doc(hidden)]
    pub fn scratch(queue: &Queue, len: usize) -> Result<Self> {
        Self::allocate(queue, len as u128, false)
    }

    /// Copies the elements to the host, once the work on them is done.
    pub fn to_vec(&self, queue: &Queue) -> Result<Vec<T>> {
        let mut values = zeroed_vec(self.len as u128)?;
        queue.copy(self.view(Layout::packed(self.len, 1)), values.as_mut_slice())?;
        Ok(values)
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Views a column-major matrix that starts at `offset`. For a row-major one, swap the sizes and transpose.
    pub fn matrix(&self, offset: usize, rows: usize, cols: usize, ld: usize) -> Result<MatRef<'_, T>> {
        Ok(self.view(Layout::within(self.len, offset, rows, cols, ld)?))
    }

    /// Like [`matrix`](Self::matrix), for writing.
    pub fn matrix_mut(
        &mut self,
        offset: usize,
        rows: usize,
        cols: usize,
        ld: usize,
    ) -> Result<MatMut<'_, T>> {
        Ok(self.view_mut(Layout::within(self.len, offset, rows, cols, ld)?))
    }

    /// Views `count` matrices, each as [`matrix`](Self::matrix) would, that start `stride` elements apart. They may
    /// overlap: a stride of zero repeats one matrix.
    pub fn batch(
        &self,
        offset: usize,
        rows: usize,
        cols: usize,
        ld: usize,
        stride: usize,
        count: usize,
    ) -> Result<BatchRef<'_, T>> {
        let first = Layout::first_of_batch(self.len, offset, (rows, cols, ld), stride, count)?;
        Ok(BatchRef::new(self.view(first), stride, count))
    }

    /// Like [`batch`](Self::batch), for writing. The matrices may interleave, but not share an element.
    pub fn batch_mut(
        &mut self,
        offset: usize,
        rows: usize,
        cols: usize,
        ld: usize,
        stride: usize,
        count: usize,
    ) -> Result<BatchMut<'_, T>> {
        let first = Layout::first_of_batch(self.len, offset, (rows, cols, ld), stride, count)?;
        BatchMut::new(self.view_mut(first), stride, count)
    }

    /// Views `len` elements `increment` apart. As in BLAS, `offset` is the lowest address even when the
    /// increment is negative.
    pub fn vector(&self, offset: usize, len: usize, increment: isize) -> Result<VecRef<'_, T>> {
        Ok(VecRef::along(self.matrix(offset, 1, len, increment.unsigned_abs())?.t(), increment < 0))
    }

    /// Like [`vector`](Self::vector), for writing.
    pub fn vector_mut(&mut self, offset: usize, len: usize, increment: isize) -> Result<VecMut<'_, T>> {
        Ok(VecMut::along(self.matrix_mut(offset, 1, len, increment.unsigned_abs())?.t(), increment < 0))
    }

    /// Device and pinned memory hold arbitrary values.
    pub(crate) fn allocate(queue: &Queue, len: u128, pinned: bool) -> Result<Self> {
        let storage = match queue.gpu_for::<T>() {
            Some(gpu) => {
                Storage::Driver(Allocation::new(gpu, len.saturating_mul(size_of::<T>() as u128), pinned)?)
            }
            None => Storage::Host(zeroed_vec(len)?),
        };
        Ok(Self { storage, len: len as usize })
    }

    pub(super) fn cleared(mut self) -> Result<Self> {
        match &self.storage {
            Storage::Host(_) => {}
            Storage::Driver(allocation) if !allocation.is_pinned() => fill_zeros(allocation)?,
            Storage::Driver(_) => self.column_mut().on_host()?.column_slice_mut(0).fill(T::default()),
        }
        Ok(self)
    }

    fn column_mut(&mut self) -> MatMut<'_, T> {
        self.view_mut(Layout::packed(self.len, 1))
    }

    pub(super) fn view(&self, layout: Layout) -> MatRef<'_, T> {
        let memory = match &self.storage {
            Storage::Host(values) => Memory::host(values.as_ptr().cast_mut()),
            Storage::Driver(allocation) => memory_of(allocation),
        };
        MatRef::new(memory, layout)
    }

    pub(super) fn view_mut(&mut self, layout: Layout) -> MatMut<'_, T> {
        let memory = match &mut self.storage {
            Storage::Host(values) => Memory::host(values.as_mut_ptr()),
            Storage::Driver(allocation) => memory_of(allocation),
        };
        MatMut::new(MatRef::new(memory, layout))
    }
}

fn memory_of(allocation: &Allocation) -> Memory<'_> {
    if allocation.is_pinned() { Memory::Pinned(allocation) } else { Memory::Device(allocation) }
}

impl<T> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Buffer").field("len", &self.len).finish_non_exhaustive()
    }
}

impl<'a, T: Element> From<&'a Buffer<T>> for VecRef<'a, T> {
    fn from(buffer: &'a Buffer<T>) -> Self {
        Self::along(buffer.view(Layout::packed(buffer.len, 1)), false)
    }
}

impl<'a, T: Element> From<&'a mut Buffer<T>> for VecMut<'a, T> {
    fn from(buffer: &'a mut Buffer<T>) -> Self {
        Self::along(buffer.column_mut(), false)
    }
}
