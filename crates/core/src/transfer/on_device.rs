//! Copies within device memory.

use tephrite_kernels::{COPY, COPY_SERIAL};

use super::Mask;
use crate::device::part_code;
use crate::internal::*;
use crate::{Element, Error, Launch, MatMut, MatRef, Queue, Result, require};

/// A thread holds its entries of a square in registers.
const MOST_PER_THREAD: usize = 64;

/// Both views are of the queue's device, not empty, and have one shape.
pub(super) fn copy<T: Element>(
    queue: &Queue,
    from: MatRef<'_, T>,
    mut to: MatMut<'_, T>,
    mask: Mask,
) -> Result<()> {
    if to.is_row_major() {
        return copy(queue, from.t(), to.t(), mask.transposed());
    }
    let gpu =
        queue.gpu_for::<T>().ok_or_else(|| Error::Unsupported("this copy needs an OpenCL device".into()))?;
    gpu.with_transposition_tile::<T>(|tile, threads| {
        let (kernel, threads) = if gpu.is_serial() {
            (gpu.kernel::<T>(&COPY_SERIAL, &[("TILE", tile)])?, 1)
        } else {
            (gpu.kernel::<T>(&COPY, &[("TILE", tile), ("THREADS", threads)])?, threads)
        };
        let tiles = from.rows().div_ceil(tile) * from.cols().div_ceil(tile);
        let launch = Launch::new(&kernel).reads(from).writes(&mut to).value(part_code(mask.triangle));
        let launch = launch.value(mask.origin.0 as u32).value(mask.origin.1 as u32);
        // SAFETY: the arguments are those of both kernels, which keep within the common shape.
        unsafe { launch.run(queue, tiles, threads) }
    })
}

impl crate::device::Gpu {
    /// Launches a kernel with the side of the squares in which matrices are transposed, and the threads that share one.
    pub fn with_transposition_tile<T: Element>(
        &self,
        mut launch: impl FnMut(usize, usize) -> Result<()>,
    ) -> Result<()> {
        let bytes = size_of::<T>();
        let set = match (bytes, T::IS_COMPLEX) {
            (2, _) => "htranspose",
            (4, _) => "stranspose",
            (8, false) => "dtranspose",
            (8, true) => "ctranspose",
            _ => "ztranspose",
        };
        self.with_fallback(set, || {
            let [tile, threads] = self.transposition_tile(set, bytes);
            launch(tile, threads)
        })
    }

    fn transposition_tile(&self, set: &str, bytes: usize) -> [usize; 2] {
        let tile = self.group_size(if bytes <= 4 { 64 } else { 32 });
        let built_in = [("tile", tile), ("threads", self.group_size(256))];
        self.tuned_set(set, built_in, |[tile, threads]| {
            let (least, most) = (tile.max(tile * tile / MOST_PER_THREAD), tile * tile);
            require!((least..=most).contains(&threads), "a tile of {tile} takes {least} to {most} threads");
            // A CPU's thread keeps its squares on its stack.
            let (needed, room) =
                (tile * (tile + 1 + tile / 16) * bytes, self.device().local_memory().min(80 << 10));
            require!(
                needed <= room,
                "a tile of {tile} needs {needed} bytes of local memory, and may take {room}"
            );
            Ok(())
        })
    }
}
