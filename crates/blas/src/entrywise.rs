//! Launching the kernels that have a thread for each entry.

use tephrite_core::device::part_code;
use tephrite_core::{Launch, MatMut, Result, Scalar, Triangle};
use tephrite_kernels::{MAKE_REAL, SCALE};

use crate::Engine;

impl Engine<'_> {
    /// # Safety
    /// As for [`Launch::run`], with a kernel of `entrywise.cl` whose result has this shape.
    pub(crate) unsafe fn for_each_entry(&self, launch: Launch, (rows, cols): (usize, usize)) -> Result<()> {
        let threads = self.gpu.group_size(256);
        // SAFETY: the caller vouches for the arguments, and the kernel ignores threads past the last entry.
        unsafe { launch.run(self.queue, (rows * cols).div_ceil(threads), threads) }
    }

    /// Clears the imaginary parts of the diagonal.
    pub(crate) fn make_diagonal_real<T: Scalar>(&self, a: MatMut<T>) -> Result<()> {
        if !T::PRECISION.is_complex() {
            return Ok(());
        }
        let (kernel, diagonal) = (self.gpu.kernel::<T>(&MAKE_REAL, &[])?, a.diagonal().into_column());
        let shape = diagonal.shape();
        // SAFETY: this is the argument of `make_real`.
        unsafe { self.for_each_entry(Launch::new(&kernel).writes(diagonal), shape) }
    }

    /// Multiplies a matrix, or a triangle of it, by `factor`. Zero overwrites it unread.
    pub(crate) fn scale<T: Scalar>(&self, part: Option<Triangle>, factor: T, a: MatMut<T>) -> Result<()> {
        if factor == T::ONE || a.is_empty() {
            return Ok(());
        }
        if a.is_row_major() {
            return self.scale(part.map(Triangle::transposed), factor, a.t());
        }
        let (kernel, shape) = (self.gpu.kernel::<T>(&SCALE, &[])?, a.shape());
        // SAFETY: these are the arguments of `scale`.
        unsafe {
            self.for_each_entry(Launch::new(&kernel).value(factor).writes(a).value(part_code(part)), shape)
        }
    }
}
