//! What one rank keeps on its device.

use std::ops::Range;

use tephrite_blas::{Engine, blocks};
use tephrite_core::internal::*;
use tephrite_core::{DeviceMatrix, Result, Scalar};

use crate::flat::{Flat, Patch};
use crate::lists::Hands;
use crate::post::Post;
use crate::team::Team;
use crate::{Layout, Position};

/// How a factorization is cut into panels, and the memory that it takes. An upper triangle has been transposed.
#[derive(Clone, Copy)]
pub(crate) struct Plan {
    pub layout: Layout,
    /// Whether only the lower triangle counts.
    pub is_triangle: bool,
    /// The columns of a panel, however many of the layout's blocks that is.
    pub width: usize,
}

impl Plan {
    /// Updates reach their speed at half of this depth, and fewer panels mean fewer waits.
    const WIDEST: usize = 1024;

    /// Enough panels for the look-ahead to gain.
    pub fn usual_width(layout: Layout) -> usize {
        (layout.order() / 16).next_power_of_two().clamp(Self::WIDEST / 4, Self::WIDEST)
    }

    /// The global columns of each panel.
    pub fn panels(&self) -> impl DoubleEndedIterator<Item = Range<usize>> + use<> {
        blocks(self.layout.order(), self.width)
    }

    /// The rank that factors a panel, and keeps its top square.
    pub fn root(&self, panel: &Range<usize>) -> Position {
        (self.layout.rows.owner(panel.start), self.layout.cols.owner(panel.start))
    }

    /// A panel's place in [`Resident::whole_panel`], by global rows.
    pub fn whole_panel(&self) -> Patch {
        Patch::aligned((self.layout.rows.len, self.width))
    }

    /// A panel's place in [`Resident::own_panels`], by local rows.
    pub fn own_panel(&self) -> Patch {
        Patch::aligned((self.layout.rows.count(), self.width))
    }

    /// The place in [`Resident::block_row`], which for a triangle holds the adjoint.
    pub fn block_row(&self) -> Patch {
        let cols = self.layout.cols.count();
        Patch::aligned(if self.is_triangle { (cols, self.width) } else { (self.width, cols) })
    }

    /// The local columns that go to or from the host at a time: whole blocks.
    pub fn batch(&self) -> usize {
        self.layout.cols.block * (self.width / self.layout.cols.block).max(1)
    }

    /// The entries of a mailbox, which are as many on all ranks.
    fn mailbox(&self) -> usize {
        let Layout { rows, cols } = self.layout;
        let batch = rows.most() * self.batch().min(cols.most());
        self.whole_panel().span().end.max(self.width * cols.most()).max(batch)
    }

    /// The entries that this rank holds on its device.
    pub fn entries(&self) -> usize {
        let ((rows, cols), panel) = (self.layout.share(), self.whole_panel().span().end);
        let beside = 2 * (self.own_panel().span().end + self.mailbox()) + self.block_row().span().end;
        // Factoring a panel takes up to its size again.
        rows * cols + 2 * panel + beside
    }
}

pub(crate) struct Resident<'a, T> {
    pub team: &'a Team<'a>,
    pub plan: Plan,
    pub post: Post<'a, T>,
    /// Row-major, so that rows move in whole cache lines.
    pub share: DeviceMatrix<T>,
    /// On its root, a panel from the diagonal down. Later panels leave its top square there, for the solves.
    pub whole_panel: Flat<T>,
    /// This rank's rows of the last two panels.
    pub own_panels: [Flat<T>; 2],
    /// This rank's columns of what the last panel is multiplied by.
    pub block_row: Flat<T>,
    pub inbox: Flat<T>,
    pub outbox: Flat<T>,
    pub row_hands: Hands,
    pub column_hands: Hands,
}

impl<'a, T: Scalar> Resident<'a, T> {
    pub fn new(team: &'a Team<'a>, plan: Plan) -> Result<Self> {
        let (queue, (rows, cols)) = (team.queue(), plan.layout.share());
        let flat = |patch: Patch| Flat::new(queue, patch.span().end);
        Ok(Self {
            team,
            plan,
            share: DeviceMatrix::aligned_scratch(queue, rows, cols, true)?,
            whole_panel: flat(plan.whole_panel())?,
            own_panels: [flat(plan.own_panel())?, flat(plan.own_panel())?],
            block_row: flat(plan.block_row())?,
            inbox: Flat::new(queue, plan.mailbox())?,
            outbox: Flat::new(queue, plan.mailbox())?,
            row_hands: Hands::new(queue, plan.layout.rows)?,
            column_hands: Hands::new(queue, plan.layout.cols)?,
            post: Post::new(team, plan.mailbox())?,
        })
    }

    /// Enqueues kernels and starts them. Messages that need their results do not wait for later kernels.
    pub fn enqueue(&mut self, kernels: impl FnOnce(&mut Self, Engine) -> Result<()>) {
        let (team, queue) = (self.team, self.team.queue());
        team.attempt(|| {
            kernels(self, Engine::of::<T>(queue).expect("the rank has a device"))?;
            queue.record().and_then(|_| queue.flush())
        });
    }

    /// Which of [`Resident::own_panels`] a panel takes.
    pub fn turn_of(&self, panel: &Range<usize>) -> usize {
        panel.start / self.plan.width % 2
    }
}
