//! The H100, as measured.

use super::gpu::GPU;
use super::sm80::SM80;
use super::{Blocks, Instructions, Limits, Profile, Rates};

pub(super) const SM90: Profile = Profile {
    units: 132,
    instructions: Instructions {
        warp: true,
        fp64_products: true,
        wide_fp64_products: true,
        warp_groups: true,
    },
    limits: Limits { static_local_bytes: 224 << 10, ..SM80.limits },
    rates: Rates {
        unit_flops: [2.8e11, 3.4e11],
        unit_byte_products: 1.15e13,
        unit_bandwidth: 2.3e10,
        link: 25e9,
        ..SM80.rates
    },
    blocks: Blocks { tensor: GPU.blocks.tensor, half: (256, 4), ..SM80.blocks },
};
