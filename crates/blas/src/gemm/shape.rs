//! Keeping the device busy on products that are small, skinny or batched.

use tephrite_core::Scalar;
use tephrite_core::profile::Tiling;

use super::{KernelPath, Product};
use crate::Engine;

/// A thinner slice of the depth would not repay storing its term.
const THINNEST_SLICE: usize = 256;

impl Engine<'_> {
    /// A stand-in for the usual tiling, if that would leave most multiprocessors, or much of each tile, empty.
    pub(super) fn tiny_tiling_for<T: Scalar>(
        &self,
        path: KernelPath,
        usual: Tiling,
        product: &Product<T>,
    ) -> Option<Tiling> {
        let ((rows, cols), count) = (product.c.shape(), product.c.len());
        let share = match path {
            KernelPath::TensorCore if T::PRECISION.is_complex() => (16, 16),
            KernelPath::TensorCore => (32, 16),
            _ => (4, 4),
        };
        let depth = if path == KernelPath::TensorCore { 4 } else { 8 };
        let tiny = Tiling { tile: (32, 32), share, depth, per_unit: 6 };
        let area =
            |tiling: &Tiling| rows.next_multiple_of(tiling.tile.0) * cols.next_multiple_of(tiling.tile.1);
        let is_sparse =
            2 * tiles(&usual, product) * count <= self.units && self.slice_for(&usual, product).is_none();
        let is_smaller = usual.tile.0 * usual.tile.1 > 32 * 32;
        (is_smaller && (is_sparse || 2 * area(&usual) >= 3 * area(&tiny))).then_some(tiny)
    }

    /// The depth of the slices into which to cut a deep product that has too few tiles.
    pub(super) fn slice_for<T: Scalar>(&self, tiling: &Tiling, product: &Product<T>) -> Option<usize> {
        let slices = (self.units / tiles(tiling, product)).min(product.depth() / THINNEST_SLICE);
        let is_deep = product.depth() >= 4 * THINNEST_SLICE;
        let for_speed =
            (is_deep && slices > 1).then(|| product.depth().div_ceil(slices).next_multiple_of(32));
        let slice = for_speed.unwrap_or(usize::MAX).min(self.longest_sum);
        (slice < product.depth() && product.c.len() == 1).then_some(slice)
    }
}

fn tiles<T: Scalar>(tiling: &Tiling, product: &Product<T>) -> usize {
    product.c.shape().0.div_ceil(tiling.tile.0) * product.c.shape().1.div_ceil(tiling.tile.1)
}
