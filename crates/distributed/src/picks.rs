//! Gathering and scattering listed rows and columns on the device.

use std::ops::Range;

use tephrite_core::internal::*;
use tephrite_core::{DeviceMatrix, Kernel, Launch, MatMut, MatRef, Queue, Result, Scalar};
use tephrite_kernels::Source;

use crate::Axis;

const MOVE_PICKED: Source =
    Source { name: "move_picked", files: &[include_str!("picks.cl")], parameters: &[] };

/// Indices on the device, and the one among them that means a matrix's first line.
#[derive(Clone, Copy)]
pub(crate) struct List<'a>(MatRef<'a, u32>, usize);

/// Some entries of a matrix.
#[derive(Clone, Copy)]
pub(crate) enum Picks<'a> {
    Rows(List<'a>),
    Columns(List<'a>),
    Both(List<'a>, List<'a>),
}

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

impl<'a> Picks<'a> {
    pub fn gather<T: Scalar>(self, queue: &Queue, from: MatRef<T>, to: MatMut<T>) -> Result<()> {
        let (kernel, shape) = (kernel::<T>(queue)?, to.shape());
        self.run(queue, Launch::new(&kernel).reads(from).writes(to), shape, false)
    }

    pub fn scatter<T: Scalar>(self, queue: &Queue, from: MatRef<T>, to: MatMut<T>) -> Result<()> {
        let kernel = kernel::<T>(queue)?;
        self.run(queue, Launch::new(&kernel).writes(to).reads(from), from.shape(), true)
    }

    fn run(self, queue: &Queue, launch: Launch<'a>, shape: (usize, usize), scatters: bool) -> Result<()> {
        let listed = |List(indices, origin): List<'a>, len: usize| {
            assert_eq!(indices.rows(), len, "each line needs an index");
            (indices, origin as i32)
        };
        let (rows, cols) = match self {
            Self::Rows(rows) => (listed(rows, shape.0), (rows.0, -1)),
            Self::Columns(cols) => ((cols.0, -1), listed(cols, shape.1)),
            Self::Both(rows, cols) => (listed(rows, shape.0), listed(cols, shape.1)),
        };
        if shape.0 == 0 || shape.1 == 0 {
            return Ok(());
        }
        let threads = queue.gpu_for::<u32>().expect("the rank has a device").group_size(256);
        let launch =
            launch.reads(rows.0).value(rows.1).reads(cols.0).value(cols.1).value(i32::from(scatters));
        // SAFETY: these are the kernel's arguments. It checks each index, and the lists' lengths were checked above.
        unsafe { launch.run(queue, shape.0 * shape.1.div_ceil(threads), threads) }
    }
}

fn kernel<T: Scalar>(queue: &Queue) -> Result<Kernel> {
    queue.gpu_for::<T>().expect("the rank has a device").kernel::<T>(&MOVE_PICKED, &[])
}
