//! Where the entries of a batch lie, with a stride in every direction.

use tephrite_core::internal::*;
use tephrite_core::{BatchMut, BatchRef, Element, Result, ensure_shape};

/// Rows, columns and members.
pub(super) type Extent = [usize; 3];

/// Entries within the memory of a view. Unlike a view it is `Copy` even for writing, as the routines that work in
/// place read what they write.
#[derive(Clone, Copy)]
pub(super) struct Grid<'a, T> {
    pub view: BatchRef<'a, T>,
    pub is_writable: bool,
    /// From the view's first entry.
    pub offset: usize,
    pub extent: Extent,
    pub strides: [usize; 3],
    pub conjugated: bool,
}

impl<'a, T: Element> Grid<'a, T> {
    pub fn reading(view: impl Into<BatchRef<'a, T>>) -> Self {
        let view = view.into();
        let ((rows, cols), (row_stride, col_stride)) = (view.shape(), view.first().strides());
        Self {
            view,
            is_writable: false,
            offset: 0,
            extent: [rows, cols, view.len()],
            strides: [row_stride, col_stride, view.stride()],
            conjugated: view.first().is_conjugated(),
        }
    }

    pub fn writing(view: impl Into<BatchMut<'a, T>>) -> Self {
        Self { is_writable: true, ..Self::reading(view.into().into_view()) }
    }

    pub fn is_empty(&self) -> bool {
        self.extent.contains(&0)
    }

    /// Whether entries lie closer along a row than down a column.
    pub fn runs_across(&self) -> bool {
        let ([rows, cols, _], [row_stride, col_stride, _]) = (self.extent, self.strides);
        cols > 1 && (rows == 1 || (1..row_stride).contains(&col_stride))
    }

    pub fn t(mut self) -> Self {
        self.extent.swap(0, 1);
        self.strides.swap(0, 1);
        self
    }

    /// The first of every so many rows and columns.
    pub fn every(mut self, (row_step, col_step): (usize, usize)) -> Result<Self> {
        ensure_shape!(row_step > 0 && col_step > 0, "the steps ({row_step}, {col_step}) must be positive");
        for (direction, step) in [row_step, col_step].into_iter().enumerate() {
            self.extent[direction] = self.extent[direction].div_ceil(step);
            self.strides[direction] *= if self.extent[direction] > 1 { step } else { 1 };
        }
        Ok(self)
    }

    /// At most `most` from `start` on, in each direction.
    pub fn part(mut self, start: Extent, most: Extent) -> Self {
        for direction in 0..3 {
            self.extent[direction] = most[direction].min(self.extent[direction] - start[direction]);
            self.offset += start[direction] * self.strides[direction];
        }
        self
    }

    /// Whether `direction` carries on where the one before it ends.
    pub fn continues(&self, direction: usize) -> bool {
        self.extent[direction - 1].checked_mul(self.strides[direction - 1]) == Some(self.strides[direction])
    }

    /// Joins a direction that [continues](Self::continues) to the one before it.
    pub fn joined(mut self, direction: usize) -> Self {
        self.extent[direction - 1] *= std::mem::replace(&mut self.extent[direction], 1);
        self.extent[direction..].rotate_left(1);
        self.strides[direction..].rotate_left(1);
        self
    }

    pub fn describe(&self) -> String {
        match self.extent {
            [rows, cols, 1] => format!("a {rows} x {cols} matrix"),
            [rows, cols, members] => format!("a batch of {members} {rows} x {cols} matrices"),
        }
    }
}
