//! The CPU as an OpenCL device, as measured with PoCL. It does best with small work-groups.

use super::gpu::GPU;
use super::{Blocks, Limits, Profile, Rates, Tiling};

/// Deep slices spare a CPU the barriers between them. PoCL's complex code gains nothing by that.
const DEEP: Tiling = Tiling::new((32, 32), (4, 4), 16, 4);
pub(super) const NARROW: Tiling = Tiling::new((32, 16), (4, 4), 4, 4);

pub(super) const CPU: Profile = Profile {
    units: 8,
    limits: Limits { is_serial: true, ..GPU.limits },
    rates: Rates { unit_flops: [1e10, 5e9], unit_bandwidth: 3e9, ..GPU.rates },
    blocks: Blocks {
        portable: [[DEEP; 2], [DEEP; 2], [NARROW; 2], [NARROW; 2]],
        three_m_from: 16,
        streaming_threads: 1,
        panel_threads: 32,
        cpu_panel: 16,
        solved_triangle: 32,
        multiplied_triangle: 64,
        batched_order: 256,
        narrowest: 64,
        ldl_threads: 32,
        ldl_depth: (64, usize::MAX),
        reflectors: (32, 64),
        tall_reflectors: None,
        eigen_leaf: 32,
        ..GPU.blocks
    },
    ..GPU
};
