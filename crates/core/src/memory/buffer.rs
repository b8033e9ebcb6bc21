//! A typed run of elements in a context's memory.

use std::ffi::c_void;
use std::fmt;
use std::sync::Arc;

use super::Memory;
use crate::device::allocation::Allocation;
use crate::device::{Gpu, fill_zeros};
use crate::internal::*;
use crate::matrix::zeroed_vec;
use crate::view::Layout;
use crate::{BatchMut, BatchRef, Context, Element, Error, MatMut, MatRef, Queue, Result, VecMut, VecRef};

enum Storage<T> {
    Host(Vec<T>),
    /// Host memory that a C caller holds.
    Lent(Memory<'static>),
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

    /// Takes a reference to a `cl_mem` of the context's `cl_context`, as a buffer of all the elements that fit in it.
    ///
    /// Tephrite's work on it follows the commands that are in the context's queue now, and precedes those that enter the
    /// queue once the buffer is dropped. It does not count as memory that the context holds.
    ///
    /// # Safety
    /// `memory` must be a live `cl_mem`. While the buffer lives, other handles may use its elements only in the
    /// context's queue, and only where the work on this one is in that queue too, or finished.
    pub unsafe fn from_raw(cx: &Context, memory: *mut c_void) -> Result<Self> {
        device_for::<T>(cx)?;
        // SAFETY: the caller vouches for it.
        let allocation = unsafe { Allocation::adopted(cx.queue.clone(), memory, size_of::<T>()) }?;
        Ok(Self { len: allocation.bytes() / size_of::<T>(), storage: Storage::Driver(allocation) })
    }

    /// The `cl_mem`, if the elements are on a device. It is lent for the buffer's life, and may be larger.
    ///
    /// Tephrite does not know of commands that others enqueue on it, so finish the work of each side before the other's.
    pub fn raw(&self) -> Option<*mut c_void> {
        match &self.storage {
            Storage::Driver(allocation) => Some(allocation.raw()),
            _ => None,
        }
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
        let storage = match queue.gpu_for::<T>().and(queue.lane()) {
            Some((gpu, lane)) => Storage::Driver(Allocation::new(
                gpu,
                lane,
                len.saturating_mul(size_of::<T>() as u128),
                pinned,
            )?),
            None => Storage::Host(zeroed_vec(len)?),
        };
        Ok(Self { storage, len: len as usize })
    }

    pub(super) fn cleared(mut self) -> Result<Self> {
        match &self.storage {
            Storage::Host(_) | Storage::Lent(_) => {}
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
            Storage::Lent(memory) => *memory,
            Storage::Driver(allocation) => memory_of(allocation),
        };
        MatRef::new(memory, layout)
    }

    pub(super) fn view_mut(&mut self, layout: Layout) -> MatMut<'_, T> {
        let memory = match &mut self.storage {
            Storage::Host(values) => Memory::host(values.as_mut_ptr()),
            Storage::Lent(memory) => *memory,
            Storage::Driver(allocation) => memory_of(allocation),
        };
        MatMut::new(MatRef::new(memory, layout))
    }
}

/// Buffers as workspace, and for C callers.
#[easy_ext::ext(BufferInternals)]
impl<T: Element> Buffer<T>
where
    Self: Sized,
{
    /// Allocates `len` arbitrary elements.
    pub fn scratch(queue: &Queue, len: usize) -> Result<Self> {
        Self::allocate(queue, len as u128, false)
    }

    /// The same on a device, which keeps the memory for the next workspace, however large it is.
    pub fn workspace(queue: &Queue, len: usize) -> Result<Self> {
        let (gpu, lane) = queue.lane().expect("only a device has workspaces");
        Ok(Self { storage: Storage::Driver(Allocation::workspace(gpu, lane, len * size_of::<T>())?), len })
    }

    /// Dense matrices, one after the other. Each comes as the room that it takes, and its shape.
    pub fn carved<const N: usize>(
        &mut self,
        parts: [(usize, (usize, usize)); N],
    ) -> Result<[MatMut<'_, T>; N]> {
        let (mut end, mut layouts) = (0, Vec::new());
        for (room, (rows, cols)) in parts {
            assert!(rows * cols <= room, "the parts would overlap");
            layouts.push(self.matrix(end, rows, cols, rows)?.layout);
            end += room;
        }
        Ok(std::array::from_fn(|nth| MatMut::new(self.view(layouts[nth]))))
    }

    /// Allocates `len` arbitrary elements on the device, for a caller who will work with the [`raw`](Buffer::raw) handle.
    pub fn dedicated(cx: &Context, len: usize) -> Result<Self> {
        let allocation = Allocation::dedicated(device_for::<T>(cx)?, len as u128 * size_of::<T>() as u128)?;
        Ok(Self { storage: Storage::Driver(allocation), len })
    }

    /// Like [`batch_mut`](Buffer::batch_mut), for a buffer that several arrays share.
    ///
    /// # Safety
    /// Nothing else may use the entries of the view while it lives.
    pub unsafe fn shared_batch_mut(
        &self,
        offset: usize,
        shape: (usize, usize, usize),
        stride: usize,
        count: usize,
    ) -> Result<BatchMut<'_, T>> {
        let first = Layout::first_of_batch(self.len, offset, shape, stride, count)?;
        BatchMut::new(MatMut::new(self.view(first)), stride, count)
    }

    /// Keeps the memory from ever being reused, as somebody else now holds its [`raw`](Buffer::raw) handle.
    pub fn dedicate(&mut self) {
        if let Storage::Driver(allocation) = &mut self.storage {
            allocation.dedicate();
        }
    }

    /// Host memory as a buffer. Unlike a slice, it claims only the elements that its views hold.
    ///
    /// # Safety
    /// The entries of each view must be valid while it lives, and not be changed through another.
    pub unsafe fn lent(first: *mut T, len: usize) -> Self {
        Self { storage: Storage::Lent(Memory::host(first)), len }
    }
}

fn device_for<T: Element>(cx: &Context) -> Result<&Arc<Gpu>> {
    crate::fork::ensure_opencl()?;
    cx.queue().gpu_for::<T>().ok_or_else(|| {
        Error::Unsupported(match cx.device() {
            Some(device) => format!("{} has no double precision", device.name()),
            None => "device memory needs a context with an OpenCL device".into(),
        })
    })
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
