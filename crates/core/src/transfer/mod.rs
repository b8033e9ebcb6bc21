//! Copies between any two memories, transposing and conjugating as the views say.

mod on_device;
mod on_host;
mod pipeline;

use std::sync::Arc;

use crate::internal::*;
use crate::memory::Memory;
use crate::{Element, Error, MatMut, MatRef, Queue, Result, Triangle, ensure_shape};

/// The entries to copy: all, or those in a triangle of a matrix in which this block starts at `origin`.
#[derive(Clone, Copy)]
struct Mask {
    triangle: Option<Triangle>,
    origin: (usize, usize),
}

impl Mask {
    const WHOLE: Self = Self { triangle: None, origin: (0, 0) };

    fn transposed(self) -> Self {
        Self { triangle: self.triangle.map(Triangle::transposed), origin: (self.origin.1, self.origin.0) }
    }

    fn shifted(self, rows: usize, cols: usize) -> Self {
        Self { origin: (self.origin.0 + rows, self.origin.1 + cols), ..self }
    }

    /// Those of the first `rows` rows that have an entry to copy in the columns `cols`.
    fn rows_in(self, cols: std::ops::Range<usize>, rows: usize) -> std::ops::Range<usize> {
        let diagonal_row = |col: usize| (self.origin.1 + col).saturating_sub(self.origin.0).min(rows);
        match self.triangle {
            None => 0..rows,
            Some(Triangle::Lower) => diagonal_row(cols.start)..rows,
            Some(Triangle::Upper) => 0..diagonal_row(cols.end),
        }
    }
}

impl Queue {
    /// Copies a matrix between any two of host, pinned and device memory.
    ///
    /// The views say how: `queue.copy(a.t(), &mut b)` transposes, and `a.adjoint()` conjugates as well. Large
    /// transfers go in pieces, so that packing, transfer and transposition overlap. The call does not wait for the
    /// device unless ordinary host memory is involved, which is never in use once it returns.
    pub fn copy<'a, T: Element>(
        &self,
        from: impl Into<MatRef<'a, T>>,
        to: impl Into<MatMut<'a, T>>,
    ) -> Result<()> {
        self.copy_masked(from.into(), to.into(), Mask::WHOLE)
    }

    /// Like [`copy`](Self::copy), for one triangle with its diagonal. The rest of `to` stays as it is.
    pub fn copy_triangle<'a, T: Element>(
        &self,
        triangle: Triangle,
        from: impl Into<MatRef<'a, T>>,
        to: impl Into<MatMut<'a, T>>,
    ) -> Result<()> {
        self.copy_masked(from.into(), to.into(), Mask { triangle: Some(triangle), origin: (0, 0) })
    }

    fn copy_masked<T: Element>(&self, from: MatRef<'_, T>, to: MatMut<'_, T>, mask: Mask) -> Result<()> {
        ensure_shape!(from.shape() == to.shape(), "cannot copy {from:?} into {to:?}");
        self.ensure_reachable(from)?;
        self.ensure_reachable(to.view())?;
        match (from.is_on_device(), to.is_on_device()) {
            _ if from.is_empty() => Ok(()),
            (false, false) => on_host::copy(self.settings(), from.on_host()?, to.on_host()?, mask),
            (true, true) => on_device::copy(self, from, to, mask),
            (false, true) => pipeline::upload(self, from, to, mask),
            (true, false) => pipeline::download(self, from, to, mask),
        }
    }

    /// Whether the view is of device or pinned memory of this queue's context.
    fn owns<T>(&self, matrix: MatRef<'_, T>) -> bool {
        match (matrix.memory, self.lane()) {
            (Memory::Device(allocation) | Memory::Pinned(allocation), Some((gpu, _))) => {
                Arc::ptr_eq(&allocation.gpu, gpu)
            }
            _ => false,
        }
    }
}

/// Which memory a queue can work on.
#[easy_ext::ext(Reach)]
impl Queue {
    /// Fails for device memory of another context.
    pub fn ensure_reachable<T: Element>(&self, matrix: MatRef<'_, T>) -> Result<()> {
        match matrix.memory {
            Memory::Device(_) if !self.owns(matrix) => {
                crate::fork::ensure_opencl()?;
                Err(Error::WrongMemory(format!("{matrix:?} belongs to another context")))
            }
            _ => Ok(()),
        }
    }
}
