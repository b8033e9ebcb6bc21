//! The B200, which lacks the H100's products by four warps.

use super::sm80::SM80;
use super::sm90::SM90;
use super::{Profile, Rates};

pub(super) const SM100: Profile = Profile {
    units: 148,
    instructions: SM80.instructions,
    rates: Rates { unit_flops: [2.8e11, 2e11], unit_byte_products: 6e12, ..SM90.rates },
    ..SM90
};
