//! Sums of entries that lie at any three strides in a buffer, as those of an array library do.

use tephrite_core::{Buffer, Float, Queue, Result, Scalar, Triangle, ensure_shape};

use super::grid::Grid;
use super::sum::Sum;

/// Rows, columns and members of a buffer. A stride may be negative, or zero to repeat an entry.
#[derive(Clone, Copy)]
pub struct Strided<'a, T>(Grid<'a, T>);

impl<'a, T: Float> Strided<'a, T> {
    /// The entries from `offset` on, which must all lie in the buffer.
    pub fn new(
        buffer: &'a Buffer<T>,
        offset: usize,
        extent: [usize; 3],
        strides: [isize; 3],
    ) -> Result<Self> {
        let reaches = [0, 1, 2].map(|axis| extent[axis].saturating_sub(1) as i128 * strides[axis] as i128);
        let end = |side: fn(i128, i128) -> i128| {
            offset as i128 + reaches.iter().map(|&reach| side(reach, 0)).sum::<i128>()
        };
        let (low, high, is_empty) = (end(i128::min), end(i128::max), extent.contains(&0));
        ensure_shape!(is_empty || 0 <= low && high < buffer.len() as i128, "the entries leave their buffer");
        // Its two members are the first and the last element, so that it spans all.
        let view = match is_empty {
            true => buffer.batch(0, 0, 0, 1, 0, 1),
            false => buffer.batch(low as usize, 1, 1, 1, (high - low) as usize, 2),
        }?;
        // Negative strides wrap around, and the positions made from them wrap back.
        let (offset, strides) = (offset.wrapping_sub(low as usize), strides.map(|stride| stride as usize));
        Ok(Self(Grid { view, is_writable: false, offset, extent, strides, conjugated: false }))
    }

    /// Their complex conjugates.
    #[must_use]
    pub fn conj(self) -> Self {
        Self(Grid { conjugated: T::Wide::PRECISION.is_complex() && !self.0.conjugated, ..self.0 })
    }

    fn writable(self) -> Grid<'a, T> {
        Grid { is_writable: true, ..self.0 }
    }

    /// Makes them `alpha A + beta B`. An operand whose factor is zero is not read.
    ///
    /// # Safety
    /// Nothing else may use these entries meanwhile, and none may be repeated. An operand must either be these very
    /// entries, or share none of them.
    pub unsafe fn set_to_sum(
        self,
        queue: &'a Queue,
        (alpha, a): (T::Wide, Self),
        (beta, b): (T::Wide, Self),
    ) -> Result<()> {
        Sum::adding(alpha, a.0, beta, b.0, self.writable()).run(queue)
    }

    /// Makes them those of `from`, rounded to nearest.
    ///
    /// # Safety
    /// As for [`set_to_sum`](Self::set_to_sum).
    pub unsafe fn set_to<S: Float>(self, queue: &'a Queue, from: Strided<'a, S>) -> Result<()> {
        Sum::scaling(T::Wide::ONE, from.0, self.writable()).check(queue)?.run()
    }

    /// Sets each member's diagonal to one value, and the other entries in `part` to another.
    ///
    /// # Safety
    /// As for [`set_to_sum`](Self::set_to_sum).
    pub unsafe fn fill(
        self,
        queue: &'a Queue,
        part: Option<Triangle>,
        elsewhere: T::Wide,
        diagonal: T::Wide,
    ) -> Result<()> {
        Sum::setting(part, elsewhere, diagonal, self.writable()).run(queue)
    }
}
