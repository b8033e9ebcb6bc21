//! Which tilings the GEMM kernels can be built with. Tuned ones come from a file that users edit.

use tephrite_core::{Scalar, Verdict, require};

use super::Tiling;
use crate::{Engine, KernelPath};

/// The bytes of sums in a thread, and of operands on their way, that can stay in registers.
const MOST_SUM_BYTES: usize = 1024;
const MOST_FETCHED_BYTES: usize = 512;

impl Engine<'_> {
    /// The sizes are powers of two, as the tuning file's reader has checked. Only the driver knows what else stops a
    /// kernel, such as its use of registers, and that shows when each variant is launched.
    pub(super) fn judge_tiling<T: Scalar>(&self, tiling: Tiling, path: KernelPath) -> Verdict {
        let (Tiling { tile, .. }, workers, device) = (tiling, tiling.workers(), self.gpu.device());
        let threads = workers.0 * workers.1 * if path == KernelPath::TensorCore { 32 } else { 1 };
        require!(threads > 0, "a share must not be larger than the tile");
        let (least, most) = (tile.0.max(tile.1), device.max_group_size().min(1024));
        require!(
            (least..=most).contains(&threads),
            "it makes {threads} threads, and this tile on this device takes {least} to {most}"
        );
        match path {
            KernelPath::TensorCore => suits_tensor_kernel(
                tiling,
                threads,
                (size_of::<T>(), self.gpu.profile().blocks.line_bytes),
                device.static_local_memory(),
            ),
            _ => suits_portable_kernel(tiling, threads, size_of::<T>(), device.local_memory()),
        }
    }
}

/// The assumptions of `gemm_portable.cl`.
fn suits_portable_kernel(
    tiling: Tiling,
    threads: usize,
    element_bytes: usize,
    local_bytes: usize,
) -> Verdict {
    let (Tiling { tile, share, depth, .. }, per_chunk) = (tiling, 16 / element_bytes);
    require!(share.0.min(share.1) >= per_chunk, "each share must be at least {per_chunk}");
    require!(tiling.workers().0 >= 8, "tile_m must be at least 8 times share_m");
    let slice = tile.0.min(tile.1) * depth;
    require!(
        (depth..=slice).contains(&threads),
        "it makes {threads} threads, and a depth of {depth} takes {depth} to {slice}"
    );
    let (sums, fetched) =
        (share.0 * share.1 * element_bytes, (tile.0 + tile.1) * depth / threads * element_bytes);
    require!(
        sums <= MOST_SUM_BYTES && fetched <= MOST_FETCHED_BYTES,
        "a thread's share does not fit in registers"
    );
    fits(depth * ((tile.0 + tile.1) * element_bytes + 32) + 64, local_bytes)
}

/// The assumptions of `gemm_tensor.cl`.
fn suits_tensor_kernel(
    Tiling { tile, share, depth, .. }: Tiling,
    threads: usize,
    (element_bytes, line_bytes): (usize, usize),
    local_bytes: usize,
) -> Verdict {
    require!(depth >= 3 || line_bytes < 128, "the depth must be at least 3");
    let two_fragments = 256 / element_bytes;
    require!(
        share.0 >= two_fragments && share.1 >= 16,
        "share_m must be at least {two_fragments}, and share_n 16"
    );
    let most = line_bytes / 16 * tile.0.min(tile.1);
    require!(threads <= most, "it makes {threads} threads, and this tile takes at most {most}");
    // A thread needs about 60 registers beside its sums, and a multiprocessor has 65536.
    let for_sums = share.0 * share.1 * element_bytes / 128;
    require!(
        for_sums <= 128 && threads * (for_sums + 60) <= 1 << 16,
        "a warp's share does not fit in registers"
    );
    fits(depth * (tile.0 + tile.1) * line_bytes, local_bytes)
}

fn fits(needed: usize, local_bytes: usize) -> Verdict {
    require!(
        needed <= local_bytes,
        "it needs {needed} bytes of local memory, and the device has {local_bytes}"
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// No device in CI runs this kernel, so the rules are checked by themselves.
    #[test]
    fn tensor_tilings_need_two_fragments_whole_passes_and_room() {
        let suits = |tile, share, depth, element_bytes| {
            let tiling = Tiling::new(tile, share, depth, 1);
            suits_tensor_kernel(
                tiling,
                32 * tiling.workers().0 * tiling.workers().1,
                (element_bytes, 128),
                225 << 10,
            )
            .is_ok()
        };
        assert!(suits((128, 128), (64, 32), 5, 8) && suits((128, 128), (32, 32), 4, 8));
        assert!(suits((64, 128), (32, 32), 6, 16) && suits((32, 64), (16, 32), 4, 16));
        assert!(!suits((64, 64), (16, 32), 4, 8) && !suits((64, 64), (32, 8), 4, 8));
        assert!(!suits((16, 128), (16, 16), 4, 16));
        assert!(!suits((128, 128), (64, 64), 4, 8) && !suits((256, 128), (64, 32), 4, 8));
        assert!(!suits((128, 128), (64, 32), 8, 8));
    }
}
