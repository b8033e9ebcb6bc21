//! The A100. The rates are from its data sheet.

use super::sm70::SM70;
use super::{Blocks, Instructions, Profile, Rates};

pub(super) const SM80: Profile = Profile {
    units: 108,
    instructions: Instructions { warp: true, ..SM70.instructions },
    rates: Rates {
        unit_flops: [1.4e11, 7e10],
        unit_byte_products: 4e12,
        unit_bandwidth: 1.4e10,
        link: 15e9,
        column_seconds: 2.5e-6,
        ldl_column_seconds: 7e-6,
        ..SM70.rates
    },
    blocks: Blocks { half: (256, 3), panel_rows: 2, ldl_threads: 512, ..SM70.blocks },
    ..SM70
};
