//! ScaLAPACK's way of naming a part of a distributed matrix.

use std::ffi::c_int;

use tephrite::{MatMut, MatRef, Scalar};
use tephrite_core::internal::*;
use tephrite_distributed::{Axis, Grid, Layout};

use super::blacs::Blacs;

/// The type of descriptor that dense matrices have.
const BLOCK_CYCLIC: c_int = 1;

/// Each pair is for the rows and the columns.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Descriptor {
    kind: c_int,
    pub context: c_int,
    pub shape: [c_int; 2],
    pub block: [c_int; 2],
    first_rank: [c_int; 2],
    ld: c_int,
}

/// The arguments `A, IA, JA, DESCA`.
#[derive(Clone, Copy)]
pub struct Submatrix<T> {
    pub entries: *mut T,
    /// The first row and column, counted from 1.
    pub corner: [c_int; 2],
    pub descriptor: Descriptor,
}

/// This rank's share of a submatrix.
#[derive(Clone, Copy)]
pub struct Share<T> {
    pub layout: Layout,
    /// The local row at which it starts.
    pub top: usize,
    first: *mut T,
    ld: usize,
}

impl<T: Scalar> Submatrix<T> {
    /// What must be the same on all ranks.
    pub fn global_part(&self) -> [[c_int; 2]; 4] {
        let Descriptor { shape, block, first_rank, .. } = self.descriptor;
        [self.corner, shape, block, first_rank]
    }

    /// `None` unless it is legal, has entries, and starts at the corner of a block.
    pub fn share(&self, grid: &Blacs, shape: [c_int; 2]) -> Option<Share<T>> {
        let (descriptor, ranks, here) =
            (self.descriptor, <[_; 2]>::from(grid.shape()), <[_; 2]>::from(grid.here()));
        let positive = |value: c_int| usize::try_from(value).ok().filter(|&value| value > 0);
        let along = |side: usize| {
            let (block, ranks, here) = (positive(descriptor.block[side])?, ranks[side], here[side]);
            let first = usize::try_from(descriptor.first_rank[side]).ok().filter(|&first| first < ranks)?;
            let whole = Axis { len: positive(descriptor.shape[side])?, block, ranks, first, here };
            let (start, len) = (positive(self.corner[side])? - 1, positive(shape[side])?);
            let part = Axis { len, first: whole.owner(start), ..whole };
            (start.is_multiple_of(block) && start + len <= whole.len)
                .then(|| (part, whole.held(0..start).end, whole))
        };
        let ((rows, top, all_rows), (cols, left, _), ld) = (along(0)?, along(1)?, positive(descriptor.ld)?);
        let is_legal = descriptor.kind == BLOCK_CYCLIC && descriptor.context == grid.context;
        // A rank with no columns may give any leading dimension.
        let has_room = ld >= all_rows.count() || cols.count() == 0;
        let first = self.entries.wrapping_add(top + left * ld);
        (is_legal && has_room).then(|| Share {
            layout: Layout { rows, cols },
            top,
            first,
            ld: ld.max(rows.count()),
        })
    }
}

impl<T: Scalar> Share<T> {
    /// # Safety
    /// The caller's array must be as its descriptor says, and stay unchanged while the view lives.
    pub unsafe fn view<'a>(self) -> MatRef<'a, T> {
        let (rows, cols) = self.layout.share();
        // SAFETY: the leading dimension has been checked, and the caller vouches for the entries.
        unsafe { MatRef::foreign(self.first, rows, cols, self.ld) }
    }

    /// # Safety
    /// The caller's array must be as its descriptor says, and be used through this view alone.
    pub unsafe fn view_mut<'a>(self) -> MatMut<'a, T> {
        let (rows, cols) = self.layout.share();
        // SAFETY: as in `view`.
        unsafe { MatMut::foreign(self.first, rows, cols, self.ld) }
    }
}
