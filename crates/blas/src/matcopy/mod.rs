//! Copying, scaling, adding and converting matrices, and their norms.
//!
//! Wherever a routine takes a matrix it takes a strided batch too, in one launch.

mod grid;
mod in_place;
mod launch;
mod norm;
mod on_host;
mod strided;
mod sum;

use tephrite_core::{BatchMut, BatchRef, Element, Float, MatMut, MatRef, Queue, Result, Scalar, Triangle};

use self::grid::Grid;
pub use self::in_place::{Rearrangement, imatcopy, imatcopy_grouped};
pub use self::norm::{Norm, lange, lange_into};
pub(crate) use self::on_host::scaled;
pub use self::strided::Strided;
use self::sum::Sum;

/// `B = alpha A`, for a matrix or a strided batch.
///
/// Transpose or conjugate through the view of `A`. With `alpha = 1` the copy is exact, and with `alpha = 0`, `A` is not
/// read.
pub fn omatcopy<'a, T: Float>(
    queue: &Queue,
    alpha: T::Wide,
    a: impl Into<BatchRef<'a, T>>,
    b: impl Into<BatchMut<'a, T>>,
) -> Result<()> {
    Sum::scaling(alpha, Grid::reading(a), Grid::writing(b)).run(queue)
}

/// [`omatcopy`] between strided elements: of each view, the first of every so many `(rows, columns)`.
///
/// The steps refer to the views as passed, after any transposition. What lies between is neither read nor written.
pub fn omatcopy2<'a, T: Float>(
    queue: &Queue,
    alpha: T::Wide,
    a: impl Into<BatchRef<'a, T>>,
    a_steps: (usize, usize),
    b: impl Into<BatchMut<'a, T>>,
    b_steps: (usize, usize),
) -> Result<()> {
    omatcopy2_grouped(queue, [(alpha, a, a_steps, b, b_steps)])
}

/// `C = alpha A + beta B`, for matrices or strided batches. An operand whose factor is zero is not read, nor is `C`.
pub fn omatadd<'a, T: Float>(
    queue: &Queue,
    alpha: T::Wide,
    a: impl Into<BatchRef<'a, T>>,
    beta: T::Wide,
    b: impl Into<BatchRef<'a, T>>,
    c: impl Into<BatchMut<'a, T>>,
) -> Result<()> {
    omatadd_grouped(queue, [(alpha, a, beta, b, c)])
}

/// `C = alpha A + beta C`, for matrices or strided batches. An operand whose factor is zero is not read.
///
/// This is cuBLAS's `geam` with `C` as either of its inputs, and [`omatadd`] is the one with three matrices.
pub fn geam<'a, T: Float>(
    queue: &Queue,
    alpha: T::Wide,
    a: impl Into<BatchRef<'a, T>>,
    beta: T::Wide,
    c: impl Into<BatchMut<'a, T>>,
) -> Result<()> {
    geam_grouped(queue, [(alpha, a, beta, c)])
}

/// Multiplies all members by `factor` in one launch. Zero overwrites them unread.
pub(crate) fn scale_batch<T: Float>(queue: &Queue, factor: T::Wide, batch: BatchMut<T>) -> Result<()> {
    let batch = Grid::writing(batch);
    if factor == T::Wide::ONE { Ok(()) } else { Sum::scaling(factor, batch, batch).run(queue) }
}

/// [`omatcopy`] for each `(alpha, a, b)`. All groups are checked before the first is started.
pub fn omatcopy_grouped<'a, T: Float>(
    queue: &Queue,
    groups: impl IntoIterator<Item = (T::Wide, impl Into<BatchRef<'a, T>>, impl Into<BatchMut<'a, T>>)>,
) -> Result<()> {
    omatcopy2_grouped(queue, groups.into_iter().map(|(alpha, a, b)| (alpha, a, (1, 1), b, (1, 1))))
}

/// [`omatcopy2`] for each `(alpha, a, a_steps, b, b_steps)`. All groups are checked before the first is started.
pub fn omatcopy2_grouped<'a, T: Float, A: Into<BatchRef<'a, T>>, B: Into<BatchMut<'a, T>>>(
    queue: &Queue,
    groups: impl IntoIterator<Item = (T::Wide, A, (usize, usize), B, (usize, usize))>,
) -> Result<()> {
    let sums = groups.into_iter().map(|(alpha, a, a_steps, b, b_steps)| {
        Ok(Sum::scaling(alpha, Grid::reading(a).every(a_steps)?, Grid::writing(b).every(b_steps)?))
    });
    Sum::run_all(queue, sums)
}

/// [`omatadd`] for each `(alpha, a, beta, b, c)`. All groups are checked before the first is started.
pub fn omatadd_grouped<'a, T: Float, A: Into<BatchRef<'a, T>>, B: Into<BatchRef<'a, T>>>(
    queue: &Queue,
    groups: impl IntoIterator<Item = (T::Wide, A, T::Wide, B, impl Into<BatchMut<'a, T>>)>,
) -> Result<()> {
    let sums = groups.into_iter().map(|(alpha, a, beta, b, c)| {
        Ok(Sum::adding(alpha, Grid::reading(a), beta, Grid::reading(b), Grid::writing(c)))
    });
    Sum::run_all(queue, sums)
}

/// [`geam`] for each `(alpha, a, beta, c)`. All groups are checked before the first is started.
pub fn geam_grouped<'a, T: Float>(
    queue: &Queue,
    groups: impl IntoIterator<Item = (T::Wide, impl Into<BatchRef<'a, T>>, T::Wide, impl Into<BatchMut<'a, T>>)>,
) -> Result<()> {
    let sums = groups.into_iter().map(|(alpha, a, beta, c)| {
        let c = Grid::writing(c);
        Ok(Sum::adding(alpha, Grid::reading(a), beta, c, c))
    });
    Sum::run_all(queue, sums)
}

/// Copies a matrix, or one triangle of it, between any two memories: [`Queue::copy`] under LAPACK's name.
pub fn lacpy<'a, T: Element>(
    queue: &Queue,
    part: Option<Triangle>,
    a: impl Into<MatRef<'a, T>>,
    b: impl Into<MatMut<'a, T>>,
) -> Result<()> {
    match part {
        None => queue.copy(a, b),
        Some(triangle) => queue.copy_triangle(triangle, a, b),
    }
}

/// Sets the diagonal of a matrix or a strided batch to one value, and the other entries in `part` to another.
pub fn laset<'a, T: Float>(
    queue: &Queue,
    part: Option<Triangle>,
    off_diagonal: T,
    diagonal: T,
    a: impl Into<BatchMut<'a, T>>,
) -> Result<()> {
    Sum::setting(part, off_diagonal.widened(), diagonal.widened(), Grid::writing(a)).run(queue)
}

/// Copies a matrix or a strided batch into another precision, transposing and conjugating as the view says.
///
/// Each part is rounded once, to nearest, and becomes infinite if it is too large. Real becomes complex, but complex to
/// real is an error.
pub fn convert<'a, S: Float, T: Float>(
    queue: &Queue,
    from: impl Into<BatchRef<'a, S>>,
    to: impl Into<BatchMut<'a, T>>,
) -> Result<()> {
    Sum::scaling(T::Wide::ONE, Grid::reading(from), Grid::writing(to)).check(queue)?.run()
}
