//! Launching the kernels that have a thread for each entry.

use tephrite_core::device::part_code;
use tephrite_core::internal::*;
use tephrite_core::threads::{self, pool};
use tephrite_core::{Launch, MatMut, Matrix, Queue, Result, Scalar, Triangle};
use tephrite_kernels::{MAKE_REAL, SCALE, SCALE_LINES};

use crate::Engine;
use crate::fold::span;

/// Multiplies each entry of a matrix, or of a triangle, by its row's factor and then by its column's.
pub fn scale_lines<T: Scalar>(
    queue: &Queue,
    part: Option<Triangle>,
    (left, right): (&[T::Real], &[T::Real]),
    a: MatMut<T>,
) -> Result<()> {
    assert_eq!((left.len(), right.len()), a.shape(), "there must be a factor for each row and column");
    let engine = Engine::for_operands(queue, &[a.view()])?;
    if a.is_empty() {
        return Ok(());
    }
    if let Some(engine) = engine {
        // Scaling is how subnormal numbers are brought into range and back, so it must not lose them.
        if engine.gpu.flushes::<T>() {
            let mut copy = Matrix::zeros(a.rows(), a.cols())?;
            queue.copy(a.view(), &mut copy)?;
            scale_lines(queue, part, (left, right), copy.view_mut())?;
            return queue.copy(&copy, a);
        }
        let upload = |factors: &[T::Real]| {
            engine.upload(factors.iter().map(|&factor| T::from_real(factor)).collect::<Vec<_>>().as_slice())
        };
        let (left, right, shape) = (upload(left)?, upload(right)?, a.shape());
        let kernel = engine.gpu.kernel::<T>(&SCALE_LINES, &[])?;
        let launch = Launch::new(&kernel).reads(&left).writes(a).reads(&right).value(part_code(part));
        // SAFETY: these are the arguments of `scale_lines`, with a factor for each line.
        return unsafe { engine.for_each_entry(launch, shape) };
    }
    let mut a = a.on_host()?;
    queue.settings().in_blocks(a.shape(), |rows, cols| {
        scale_lines_on_host(
            part,
            (left, right),
            a.part_mut(rows.clone(), cols.clone()),
            (rows.start, cols.start),
        );
        Ok(())
    })
}

/// `a` is the block that starts in row `top` and column `first`.
fn scale_lines_on_host<T: Scalar>(
    part: Option<Triangle>,
    factors @ (left, right): (&[T::Real], &[T::Real]),
    mut a: MatMut<T>,
    (top, first): (usize, usize),
) {
    if a.cols() > 1 && a.rows() * a.cols() > 1 << 18 && threads::count() > 1 {
        let half = a.cols() / 2;
        let (early, late) = a.split_cols(half);
        let scale = |a, first| scale_lines_on_host(part, factors, a, (top, first));
        pool().join(|| scale(early, first), || scale(late, first + half));
        return;
    }
    for (col, &right) in right[first..first + a.cols()].iter().enumerate() {
        for row in span(part, first + col, top..top + a.rows()) {
            let (entry, scaled) = (a.view().get(row - top, col), |part| part * left[row] * right);
            a.set(row - top, col, T::from_parts(scaled(entry.re()), scaled(entry.im())));
        }
    }
}

impl Engine<'_> {
    /// # Safety
    /// As for [`Launch::run`], with a kernel of `entrywise.cl` whose result has this shape.
    pub(crate) unsafe fn for_each_entry(&self, launch: Launch, (rows, cols): (usize, usize)) -> Result<()> {
        let threads = self.gpu.group_size(256).min(launch.most_threads());
        // SAFETY: the caller vouches for the arguments, and the kernel ignores threads past the last entry.
        unsafe { launch.run(self.queue, (rows * cols).div_ceil(threads), threads) }
    }

    /// Clears the imaginary parts of the diagonal.
    pub fn make_diagonal_real<T: Scalar>(&self, a: MatMut<T>) -> Result<()> {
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
