//! Device memory that is a run of entries to a message, and a row-major matrix to a kernel.

use std::ops::Range;

use tephrite_core::internal::*;
use tephrite_core::{Buffer, MatMut, MatRef, Queue, Result, Scalar};

pub(crate) struct Flat<T>(Buffer<T>);

/// Where a row-major matrix lies in a [`Flat`].
#[derive(Clone, Copy)]
pub(crate) struct Patch {
    start: usize,
    shape: (usize, usize),
    stride: usize,
}

impl Patch {
    /// With no gaps between its rows.
    pub fn dense(start: usize, shape: (usize, usize)) -> Self {
        Self { start, shape, stride: shape.1 }
    }

    /// With rows that start where the fastest kernels want them.
    pub fn aligned(shape: (usize, usize)) -> Self {
        Self { start: 0, shape, stride: shape.1.next_multiple_of(16) }
    }

    /// Some of its rows, and their first `cols` entries.
    pub fn part(self, rows: Range<usize>, cols: usize) -> Self {
        Self { start: self.start + rows.start * self.stride, shape: (rows.len(), cols), ..self }
    }

    pub fn moved_to(self, start: usize) -> Self {
        Self { start, ..self }
    }

    /// Its entries, with the gaps.
    pub fn span(self) -> Range<usize> {
        self.start..self.start + self.shape.0 * self.stride
    }
}

impl<T: Scalar> Flat<T> {
    pub fn new(queue: &Queue, len: usize) -> Result<Self> {
        Buffer::scratch(queue, len).map(Self)
    }

    pub fn at(&self, Patch { start, shape, stride }: Patch) -> MatRef<'_, T> {
        self.0.matrix(start, shape.1, shape.0, stride.max(1)).expect("the plan has made room").t()
    }

    pub fn at_mut(&mut self, Patch { start, shape, stride }: Patch) -> MatMut<'_, T> {
        self.0.matrix_mut(start, shape.1, shape.0, stride.max(1)).expect("the plan has made room").t()
    }

    /// As one column.
    pub fn run(&self, span: Range<usize>) -> MatRef<'_, T> {
        self.at(Patch::dense(span.start, (1, span.len()))).t()
    }

    pub fn run_mut(&mut self, span: Range<usize>) -> MatMut<'_, T> {
        self.at_mut(Patch::dense(span.start, (1, span.len()))).t()
    }
}
