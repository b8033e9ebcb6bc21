//! Scaling, transposing and changing the leading dimension within one buffer.

use tephrite_core::internal::*;
use tephrite_core::{Buffer, Error, Float, Queue, Result, Scalar, ensure_shape};

use super::grid::{Extent, Grid};
use super::sum::Sum;
use crate::Engine;

/// The workspace for what can go in pieces: enough to hide the launches, and within a large GPU's cache.
const PIECE_BYTES: usize = 16 << 20;

/// What [`imatcopy`] does: where a matrix lies in its buffer, and how it is to lie there afterwards.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Rearrangement {
    offset: usize,
    shape: (usize, usize),
    lds: (usize, usize),
    transposes: bool,
    conjugates: bool,
    stride: usize,
    count: usize,
}

impl Rearrangement {
    /// Takes a column-major matrix at `offset` from the leading dimension `ld` to `new_ld`. For a row-major one, swap
    /// the sizes.
    pub fn new(offset: usize, rows: usize, cols: usize, ld: usize, new_ld: usize) -> Self {
        Self {
            offset,
            shape: (rows, cols),
            lds: (ld, new_ld),
            transposes: false,
            conjugates: false,
            stride: 0,
            count: 1,
        }
    }

    /// Also transposes, so that `new_ld` is that of a `cols` x `rows` matrix.
    pub fn t(self) -> Self {
        Self { transposes: !self.transposes, ..self }
    }

    /// Also conjugates.
    pub fn conj(self) -> Self {
        Self { conjugates: !self.conjugates, ..self }
    }

    /// Also transposes and conjugates.
    pub fn adjoint(self) -> Self {
        self.t().conj()
    }

    /// Treats `count` matrices that start `stride` elements apart. Each must end before the next starts, both before
    /// and afterwards.
    pub fn batch(self, stride: usize, count: usize) -> Self {
        Self { stride, count, ..self }
    }
}

/// `A = alpha op(A)` where it lies, with any shape and leading dimensions.
///
/// Elements that belong to neither the old matrix nor the new stay as they are. Only a rectangular matrix that is
/// transposed to another leading dimension needs a workspace of its own size. Other changes of the leading dimension
/// take at most 16 MiB, and the rest nothing. The workspace is secured before anything is overwritten.
pub fn imatcopy<T: Float>(
    queue: &Queue,
    alpha: T::Wide,
    a: &mut Buffer<T>,
    change: Rearrangement,
) -> Result<()> {
    imatcopy_grouped(queue, [(alpha, a, change)])
}

/// [`imatcopy`] for each `(alpha, a, change)`. All groups are checked first, and they share one workspace.
pub fn imatcopy_grouped<'a, T: Float>(
    queue: &Queue,
    groups: impl IntoIterator<Item = (T::Wide, &'a mut Buffer<T>, Rearrangement)>,
) -> Result<()> {
    let plans = groups.into_iter().map(|(alpha, a, change)| Move::new(queue, alpha, a, change));
    let plans: Vec<_> = plans.collect::<Result<_>>()?;
    let is_here = |plan: &Move<T>| plan.to.view.first().is_on_device() == queue.gpu_for::<T>().is_some();
    if !plans.iter().all(is_here) {
        return Err(Error::WrongMemory("the buffer belongs to another context".into()));
    }
    let room = plans.iter().filter_map(Move::piece).map(|piece| piece.iter().product()).max();
    let mut workspace = room.map(|len| Buffer::scratch(queue, len)).transpose()?;
    plans.into_iter().try_for_each(|plan| plan.run(queue, workspace.as_mut()))
}

/// Two grids of one extent that start at the same element.
struct Move<'a, T: Float> {
    alpha: T::Wide,
    from: Grid<'a, T>,
    to: Grid<'a, T>,
    transposes: bool,
    keeps_ld: bool,
}

impl<'a, T: Float> Move<'a, T> {
    fn new(queue: &Queue, alpha: T::Wide, buffer: &'a mut Buffer<T>, change: Rearrangement) -> Result<Self> {
        let Rearrangement { offset, shape, lds: (ld, new_ld), transposes, conjugates, stride, count } =
            change;
        let new_shape = if transposes { (shape.1, shape.0) } else { shape };
        let mut span = 0;
        for ((rows, cols), ld) in [(shape, ld), (new_shape, new_ld)] {
            let batch = buffer.batch(offset, rows, cols, ld, stride, count)?;
            span = if batch.first().is_empty() { 0 } else { span.max((cols - 1) * ld + rows) };
        }
        ensure_shape!(
            count < 2 || stride >= span,
            "the stride {stride} must be at least {span}, the span of a matrix"
        );
        let whole = Grid::writing(buffer.batch_mut(offset, span, 1, span.max(1), stride, count)?);
        Engine::for_operands(queue, &[whole.view.first()])?;
        let laid_out =
            |(rows, cols), ld| Grid { extent: [rows, cols, count], strides: [1, ld, stride], ..whole };
        let from = Grid { conjugated: conjugates && T::Wide::PRECISION.is_complex(), ..laid_out(shape, ld) };
        let (from, to) = (if transposes { from.t() } else { from }, laid_out(new_shape, new_ld));
        Ok(Self { alpha, from, to, transposes, keeps_ld: ld == new_ld })
    }

    fn is_square(&self) -> bool {
        self.to.extent[0] == self.to.extent[1]
    }

    /// How much passes through the workspace at a time, if anything has to.
    fn piece(&self) -> Option<Extent> {
        if self.keeps_ld || self.to.is_empty() || self.alpha == T::Wide::ZERO {
            return None;
        }
        let [rows, cols, members] = self.to.extent;
        let least = if self.transposes && !self.is_square() { rows * cols } else { 1 };
        let room = least.max(PIECE_BYTES / size_of::<T>());
        Some([rows.min(room), cols.min((room / rows).max(1)), members.min((room / (rows * cols)).max(1))])
    }

    fn run(self, queue: &Queue, workspace: Option<&mut Buffer<T>>) -> Result<()> {
        let Self { alpha, from, to, transposes, .. } = self;
        match self.piece().zip(workspace) {
            Some((piece, workspace)) if transposes && self.is_square() => {
                let transposed = Grid { conjugated: false, ..from.t() };
                transpose(queue, alpha, from, transposed)?;
                Self { alpha: T::Wide::ONE, from: transposed, ..self }.relay(queue, piece, workspace)
            }
            Some((piece, workspace)) => self.relay(queue, piece, workspace),
            None if transposes && self.keeps_ld && !to.is_empty() => transpose(queue, alpha, from, to),
            None => Sum::scaling(alpha, from, to).run(queue),
        }
    }

    /// Moves the pieces in an order in which none lands on one that has yet to move.
    fn relay(&self, queue: &Queue, piece: Extent, workspace: &mut Buffer<T>) -> Result<()> {
        let starts = |direction: usize| (0..self.to.extent[direction]).step_by(piece[direction]);
        let in_member = |member| starts(1).flat_map(move |col| starts(0).map(move |row| [row, col, member]));
        let mut order: Vec<Extent> = starts(2).flat_map(in_member).collect();
        if self.to.strides[1] > self.from.strides[1] {
            order.reverse();
        }
        order.into_iter().try_for_each(|start| {
            let (from, to) = (self.from.part(start, piece), self.to.part(start, piece));
            let [rows, cols, members] = to.extent;
            let between = Grid::writing(workspace.batch_mut(0, rows, cols, rows, rows * cols, members)?);
            Sum::scaling(self.alpha, from, between).run(queue)?;
            Sum::scaling(T::Wide::ONE, between, to).run(queue)
        })
    }
}

/// With one leading dimension, the leading square turns in place, and the rest lands where nothing lay.
fn transpose<T: Float>(queue: &Queue, alpha: T::Wide, from: Grid<T>, to: Grid<T>) -> Result<()> {
    let [rows, cols, members] = to.extent;
    let order = rows.min(cols);
    let scaling = |start, most| Sum::scaling(alpha, from.part(start, most), to.part(start, most));
    Sum { is_mirrored: true, ..scaling([0; 3], [order, order, members]) }.run(queue)?;
    scaling(if rows > cols { [order, 0, 0] } else { [0, order, 0] }, to.extent).run(queue)
}
