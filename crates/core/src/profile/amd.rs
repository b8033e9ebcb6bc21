//! AMD's GPUs, which give a work-group 256 threads and up to 64 KB of local memory. The rates are from data sheets,
//! and the tilings are the largest that AMD's compiler keeps in registers at two wavefronts to a SIMD.

use super::gpu::GPU;
use super::{Blocks, Profile, Rates, Tiling};

/// Radeon cards up to Vega, with wavefronts of 64. Their FP64 runs at a 16th.
const GCN: Profile = Profile {
    units: 60,
    rates: Rates { unit_flops: [1.2e11, 9e9], unit_bandwidth: 6e9, ..GPU.rates },
    blocks: Blocks {
        portable: [
            [Tiling::new((128, 64), (8, 4), 8, 2), GPU.blocks.portable[0][1]],
            GPU.blocks.portable[1],
            GPU.blocks.portable[2],
            GPU.blocks.portable[3],
        ],
        ..GPU.blocks
    },
    ..GPU
};

/// Instinct cards, with wavefronts of 64 and fast FP64.
const CDNA: Profile = Profile {
    units: 110,
    rates: Rates { unit_flops: [1.5e11, 1e11], unit_bandwidth: 1.1e10, link: 15e9, ..GPU.rates },
    blocks: Blocks {
        portable: [
            [Tiling::new((128, 128), (8, 8), 8, 2), GPU.blocks.portable[0][1]],
            [Tiling::new((128, 64), (8, 4), 8, 2), GPU.blocks.portable[1][1]],
            [Tiling::new((128, 64), (8, 4), 8, 2), GPU.blocks.portable[2][1]],
            [Tiling::new((64, 64), (4, 4), 8, 2), GPU.blocks.portable[3][1]],
        ],
        ..GPU.blocks
    },
    ..GPU
};

/// Radeon cards from the 5000 series on, with wavefronts of 32. A unit is a pair of AMD's compute units, and FP64 runs
/// at a 16th or less.
const RDNA: Profile = Profile {
    units: 36,
    rates: Rates { unit_flops: [4e11, 1.8e10], unit_bandwidth: 1.4e10, ..GPU.rates },
    blocks: CDNA.blocks,
    ..GPU
};

/// AMD's driver names a GPU after its instruction set.
pub(super) fn family(name: &str, wavefront: u32) -> Profile {
    let is_instinct = ["gfx906", "gfx908", "gfx90a", "gfx94", "gfx95"].iter().any(|set| name.contains(set));
    match wavefront {
        32 => RDNA,
        _ if is_instinct => CDNA,
        _ => GCN,
    }
}
