//! Taking some members of a batch to another memory, and back.

use super::Buffer;
use crate::internal::*;
use crate::view::Layout;
use crate::{BatchMut, BatchRef, Element, MatMut, MatRef, Queue, Result};

/// Matrices of one shape, end to end in a queue's memory.
pub struct OwnedBatch<T> {
    buffer: Buffer<T>,
    member: Layout,
    count: usize,
}

impl<T: Element> OwnedBatch<T> {
    /// Arbitrary entries, in the shape and storage order of `model`.
    pub fn like(queue: &Queue, model: BatchRef<T>) -> Result<Self> {
        let ((rows, cols), count) = (model.shape(), model.len());
        let member = match model.first.is_row_major() {
            true => Layout::packed(cols, rows).transposed(),
            false => Layout::packed(rows, cols),
        };
        Ok(Self { buffer: Buffer::scratch(queue, rows * cols * count)?, member, count })
    }

    /// A copy of a batch in any memory.
    pub fn copy_of(queue: &Queue, source: BatchRef<T>) -> Result<Self> {
        let mut copy = Self::like(queue, source)?;
        queue.copy_batch(source, copy.view_mut()).map(|()| copy)
    }

    /// Lends it for reading.
    pub fn view(&self) -> BatchRef<'_, T> {
        BatchRef::new(self.buffer.view(self.member), self.member.rows * self.member.cols, self.count)
    }

    /// Lends it for writing.
    pub fn view_mut(&mut self) -> BatchMut<'_, T> {
        let (first, stride) = (self.buffer.view_mut(self.member), self.member.rows * self.member.cols);
        BatchMut::new(first, stride, self.count).expect("the members lie end to end")
    }
}

/// Copies of whole batches.
#[easy_ext::ext(BatchCopies)]
impl Queue {
    /// [`Queue::copy`] for each member, in one transfer if both batches store theirs alike and without gaps.
    pub fn copy_batch<T: Element>(&self, from: BatchRef<T>, mut to: BatchMut<T>) -> Result<()> {
        assert!(from.len() == to.len() && from.shape() == to.shape(), "cannot copy {from:?} into {to:?}");
        let is_vector = from.shape().0.min(from.shape().1) == 1;
        let are_alike = is_vector || from.first.is_row_major() == to.view().first.is_row_major();
        match (as_columns(from), as_columns(to.view())) {
            (Some(source), Some(target)) if are_alike => self.copy(source, MatMut::new(target)),
            _ => (0..from.len()).try_for_each(|nth| self.copy(from.get(nth), to.get_mut(nth))),
        }
    }
}

/// A matrix with a column for each member.
fn as_columns<T: Element>(batch: BatchRef<T>) -> Option<MatRef<T>> {
    let (mut columns, size) = (batch.first, batch.shape().0 * batch.shape().1);
    let is_packed = size > 0 && batch.first.layout.span() == size && batch.stride >= size;
    let layout =
        Layout { offset: columns.layout.offset, ld: batch.stride, ..Layout::packed(size, batch.len()) };
    columns.layout = layout;
    is_packed.then_some(columns)
}
