//! Copies within device memory.

use tephrite_kernels::COPY;

use super::Mask;
use crate::device::part_code;
use crate::{Element, Error, Launch, MatMut, MatRef, Queue, Result};

/// Both views are of the queue's device, not empty, and have one shape.
pub(super) fn copy<T: Element>(
    queue: &Queue,
    from: MatRef<'_, T>,
    to: MatMut<'_, T>,
    mask: Mask,
) -> Result<()> {
    if to.is_row_major() {
        return copy(queue, from.t(), to.t(), mask.transposed());
    }
    let gpu =
        queue.gpu_for::<T>().ok_or_else(|| Error::Unsupported("this copy needs an OpenCL device".into()))?;
    let (tile, threads) = gpu.transposition_tile::<T>();
    let kernel = gpu.kernel::<T>(&COPY, &[("TILE", tile), ("THREADS", threads)])?;
    let tiles = from.rows().div_ceil(tile) * from.cols().div_ceil(tile);
    let launch = Launch::new(&kernel).reads(from).writes(to).value(part_code(mask.triangle));
    let launch = launch.value(mask.origin.0 as u32).value(mask.origin.1 as u32);
    // SAFETY: the arguments are those of `copy.cl`, which checks each entry against the common shape.
    unsafe { launch.run(queue, tiles, threads) }
}

impl crate::device::Gpu {
    /// The side of the squares in which matrices are transposed, and the threads that share one.
    pub fn transposition_tile<T: Element>(&self) -> (usize, usize) {
        let tile = self.tuned("transpose.tile", if size_of::<T>() <= 4 { 64 } else { 32 });
        (tile, self.tuned("transpose.threads", self.group_size(256).max(tile)))
    }
}
