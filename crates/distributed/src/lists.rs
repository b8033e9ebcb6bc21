//! Lists of rows and columns on the device.

use std::ops::Range;

use tephrite_blas::List;
use tephrite_core::internal::*;
use tephrite_core::{DeviceMatrix, Queue, Result};

use crate::Axis;

/// A list that the host has made.
pub(crate) struct Indices(DeviceMatrix<u32>);

impl Indices {
    pub fn new(queue: &Queue, indices: impl Iterator<Item = usize>) -> Result<Self> {
        let indices: Vec<_> = indices.map(|index| index as u32).collect();
        let mut on_device = DeviceMatrix::scratch(queue, indices.len(), 1)?;
        queue.copy(indices.as_slice(), &mut on_device).map(|()| Self(on_device))
    }

    pub fn part(&self, range: Range<usize>) -> List<'_> {
        List(self.0.view().part(range, ..), 0)
    }
}

/// The global indices of an axis, rank by rank.
pub(crate) struct Hands(Axis, Indices);

impl Hands {
    pub fn new(queue: &Queue, axis: Axis) -> Result<Self> {
        let indices = (0..axis.ranks).flat_map(|rank| axis.globals_of(rank, 0..axis.len));
        Ok(Self(axis, Indices::new(queue, indices)?))
    }

    /// Those that a rank holds of a range, for a matrix that starts where the range does.
    pub fn of(&self, rank: usize, range: Range<usize>) -> List<'_> {
        let Self(axis, indices) = self;
        let start: usize = (0..rank).map(|earlier| axis.held_by(earlier, 0..axis.len).end).sum();
        let held = axis.held_by(rank, range.clone());
        List(indices.part(start + held.start..start + held.end).0, range.start)
    }
}
