//! Gathering and scattering listed rows and columns on the device.

use tephrite_core::{Launch, MatMut, MatRef, Queue, Result, Scalar};
use tephrite_kernels::MOVE_PICKED;

use crate::Engine;

/// Indices on the device, and the one among them that means a matrix's first line.
#[derive(Clone, Copy)]
pub struct List<'a>(pub MatRef<'a, u32>, pub usize);

/// Some entries of a matrix on the device. An index outside it is passed over.
#[derive(Clone, Copy)]
pub enum Picks<'a> {
    /// All of these rows.
    Rows(List<'a>),
    /// All of these columns.
    Columns(List<'a>),
    /// Where these rows and columns cross.
    Both(List<'a>, List<'a>),
}

impl Picks<'_> {
    /// Copies them out of `from`.
    pub fn gather<T: Scalar>(self, queue: &Queue, from: MatRef<T>, to: MatMut<T>) -> Result<()> {
        self.run(queue, from, to, false)
    }

    /// Overwrites them in `to`.
    pub fn scatter<T: Scalar>(self, queue: &Queue, from: MatRef<T>, to: MatMut<T>) -> Result<()> {
        self.run(queue, from, to, true)
    }

    fn run<T: Scalar>(self, queue: &Queue, from: MatRef<T>, to: MatMut<T>, scatters: bool) -> Result<()> {
        let dense = if scatters { from } else { to.view() };
        let (shape, is_row_major) = (dense.shape(), dense.is_row_major());
        if is_row_major {
            let transposed = match self {
                Self::Rows(rows) => Self::Columns(rows),
                Self::Columns(cols) => Self::Rows(cols),
                Self::Both(rows, cols) => Self::Both(cols, rows),
            };
            return transposed.run(queue, from.t(), to.t(), scatters);
        }
        let origin = |List(indices, origin): List, len: usize| {
            assert_eq!(indices.rows(), len, "each line needs an index");
            origin as i32
        };
        let (rows, cols) = match self {
            Self::Rows(rows) => ((rows.0, origin(rows, shape.0)), (rows.0, -1)),
            Self::Columns(cols) => ((cols.0, -1), (cols.0, origin(cols, shape.1))),
            Self::Both(rows, cols) => ((rows.0, origin(rows, shape.0)), (cols.0, origin(cols, shape.1))),
        };
        if shape.0 == 0 || shape.1 == 0 {
            return Ok(());
        }
        let engine = Engine::of::<T>(queue).expect("the operands are on its device");
        let kernel = engine.gpu.kernel::<T>(&MOVE_PICKED, &[])?;
        let launch = Launch::new(&kernel);
        let launch = if scatters { launch.writes(to).reads(from) } else { launch.reads(from).writes(to) };
        let launch =
            launch.reads(rows.0).value(rows.1).reads(cols.0).value(cols.1).value(i32::from(scatters));
        // SAFETY: these are the kernel's arguments. It checks each index, and the lists' lengths were checked above.
        unsafe { engine.for_each_entry(launch, shape) }
    }
}
