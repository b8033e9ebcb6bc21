//! The A100. The rates are from its data sheet.

use super::sm70::SM70;
use super::{Blocks, Instructions, Limits, Profile, Rates, Tiling};

pub(super) const SM80: Profile = Profile {
    units: 108,
    instructions: Instructions { warp: true, fp64_products: true, ..SM70.instructions },
    limits: Limits { static_local_bytes: 160 << 10, ..SM70.limits },
    rates: Rates {
        unit_flops: [1.4e11, 1.4e11],
        unit_byte_products: 4e12,
        unit_bandwidth: 1.4e10,
        link: 15e9,
        column_seconds: 2.5e-6,
        ldl_column_seconds: 7e-6,
        ..SM70.rates
    },
    blocks: Blocks {
        tensor: [
            [Tiling::new((128, 128), (64, 32), 4, 1), Tiling::new((64, 64), (32, 32), 3, 3)],
            [Tiling::new((64, 128), (32, 32), 6, 1), Tiling::new((32, 64), (16, 32), 4, 3)],
        ],
        half: (256, 3),
        ldl_threads: 512,
        ..SM70.blocks
    },
};

/// The same device under a driver that allows no more local memory than it reports.
pub(super) fn within_48_kb(profile: Profile) -> Profile {
    Profile {
        instructions: Instructions { warp_groups: false, ..profile.instructions },
        limits: Limits { static_local_bytes: 0, ..profile.limits },
        blocks: Blocks {
            tensor: [
                [Tiling::new((128, 128), (64, 32), 2, 1), Tiling::new((64, 64), (32, 32), 4, 3)],
                [Tiling::new((64, 128), (32, 32), 3, 1), Tiling::new((32, 64), (16, 32), 4, 3)],
            ],
            line_bytes: 64,
            half: (128, 2),
            ..profile.blocks
        },
        ..profile
    }
}
