//! The matcopy family in host memory.

use std::ops::Range;

use rayon::prelude::*;
use tephrite_core::internal::*;
use tephrite_core::{Element, Float, Queue, Result, Scalar, threads};

use super::grid::Grid;
use super::sum::Sum;

/// The side of the squares whose lines stay in the first-level cache, whichever way the operands lie.
const SQUARE: usize = 32;
/// Enough squares to pay for waking a thread.
const SHARE: usize = 64;

/// A grid in host memory that no transfer is using.
#[derive(Clone, Copy)]
struct Entries<T> {
    first: *mut T,
    strides: [usize; 3],
    conjugated: bool,
}

// SAFETY: the threads of one sum write different entries, and read none that another writes.
unsafe impl<T> Sync for Entries<T> {}

impl<T: Element> Entries<T> {
    fn of(grid: Grid<T>) -> Result<Self> {
        let first = grid.view.first().host_address(grid.is_writable)?.wrapping_add(grid.offset);
        Ok(Self { first, strides: grid.strides, conjugated: grid.conjugated })
    }

    fn place(&self, [row, col, member]: [usize; 3]) -> *mut T {
        let [down, across, between] = self.strides.map(usize::cast_signed);
        self.first.wrapping_offset(row as isize * down + col as isize * across + member as isize * between)
    }
}

impl<T: Float> Entries<T> {
    /// # Safety
    /// The entry must lie within the grid's extent.
    unsafe fn read(&self, at: [usize; 3]) -> T {
        // SAFETY: the grid lies inside host memory that its view borrows.
        let stored = unsafe { *self.place(at) };
        if self.conjugated { T::narrowed(stored.widened().conj()) } else { stored }
    }
}

/// A real factor keeps a NaN or an infinity in its own part.
pub(crate) fn scaled<T: Scalar>(factor: T, x: T) -> T {
    if factor.im() == T::Real::ZERO {
        T::from_parts(factor.re() * x.re(), factor.re() * x.im())
    } else {
        factor * x
    }
}

impl<S: Float, T: Float> Sum<'_, S, T> {
    /// The sum must be checked, and not empty.
    pub fn run_on_host(self, queue: &Queue) -> Result<()> {
        let Self { alpha, beta, part, is_mirrored, .. } = self;
        let (a, b) = (self.a.map(Entries::of).transpose()?, self.b.map(Entries::of).transpose()?);
        let (c, converts) = (Entries::of(self.c)?, self.converts());
        // SAFETY: `for_each_entry` keeps within the extent, which all the grids share.
        let value_at = |at: [usize; 3]| unsafe {
            let Some(x) = a.as_ref().map(|a| a.read(at)) else {
                return T::narrowed(if at[0] == at[1] { beta } else { alpha });
            };
            let x = if converts {
                T::nearest(x.widened().re().into(), x.widened().im().into())
            } else {
                bytemuck::cast(x)
            };
            match &b {
                Some(b) => T::narrowed(scaled(alpha, x.widened()) + scaled(beta, b.read(at).widened())),
                None if alpha == T::Wide::ONE => x,
                None => T::narrowed(scaled(alpha, x.widened())),
            }
        };
        // SAFETY: as above, and C's view is exclusive. An entry and its mirror image belong to one thread.
        for_each_entry(queue, self.c.extent, |at @ [row, col, member]| unsafe {
            if is_mirrored && row >= col {
                let mirror = [col, row, member];
                (*c.place(at), *c.place(mirror)) = (value_at(at), value_at(mirror));
            } else if !is_mirrored && part.is_none_or(|triangle| triangle.contains(row, col)) {
                *c.place(at) = value_at(at);
            }
        })
    }
}

fn for_each_entry(
    queue: &Queue,
    [rows, cols, members]: [usize; 3],
    visit: impl Fn([usize; 3]) + Sync,
) -> Result<()> {
    let height = SQUARE * SQUARE / cols.min(SQUARE);
    let (down, across) = (rows.div_ceil(height), cols.div_ceil(SQUARE));
    let stretch =
        |nth: usize, size: usize, len: usize| -> Range<usize> { nth * size..len.min((nth + 1) * size) };
    let visit_square = |index: usize| {
        for col in stretch(index / down % across, SQUARE, cols) {
            stretch(index % down, height, rows).for_each(|row| visit([row, col, index / (down * across)]));
        }
    };
    queue.settings().in_runs(down * across * members, height.min(rows) * cols.min(SQUARE), |squares| {
        if squares.len() <= SHARE || threads::count() == 1 {
            squares.for_each(visit_square);
        } else {
            threads::pool().install(|| squares.into_par_iter().with_min_len(SHARE).for_each(visit_square));
        }
        Ok(())
    })
}
