//! GeForce 30 to 50, and their kin such as the A10 and L40, whose FP64 runs at a 64th. The rates are from data
//! sheets.

use super::sm70::SM70;
use super::sm80::SM80;
use super::{Instructions, Limits, Profile, Rates};

pub(super) const SM86: Profile = Profile {
    units: 68,
    instructions: Instructions { fp64_products: false, ..SM80.instructions },
    limits: Limits { static_local_bytes: 98 << 10, ..SM80.limits },
    rates: Rates {
        unit_flops: [2.5e11, 7e9],
        unit_byte_products: 2.5e12,
        unit_bandwidth: 7.5e9,
        ..SM80.rates
    },
    blocks: SM70.blocks,
};
