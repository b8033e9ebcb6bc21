//! Intel's GPUs. Their threads have few registers, so the cautious tilings suit them. The rates are from data sheets.

use super::gpu::GPU;
use super::{Limits, Profile, Rates};

/// Arc cards and integrated graphics. The driver counts vector engines, of which at least eight share local memory.
const XE: Profile = Profile {
    units: 64,
    limits: Limits { reported_per_unit: 8, ..GPU.limits },
    rates: Rates { unit_flops: [1e11, 1.2e10], unit_bandwidth: 6e9, ..GPU.rates },
    ..GPU
};

/// The Data Center GPU Max, whose FP64 is as fast as single precision.
const MAX: Profile =
    Profile { rates: Rates { unit_flops: [2e11, 1.5e11], unit_bandwidth: 1.6e10, ..XE.rates }, ..XE };

pub(super) fn family(name: &str) -> Profile {
    if name.contains("GPU Max") { MAX } else { XE }
}
