//! NVIDIA's GPUs before compute capability 8.0, which run the portable kernels. The tilings are the H100's.

use super::gpu::GPU;
use super::{Blocks, Limits, Profile, Rates, Tiling};

/// The P100 and V100.
pub(super) const SM70: Profile = Profile {
    units: 80,
    limits: Limits {
        queues_share_buffers: true,
        leaves_units_free: true,
        reports_kernel_threads: false,
        reserved_local_bytes: 512,
        ..GPU.limits
    },
    rates: Rates { unit_flops: [1.3e11, 6e10], unit_bandwidth: 1e10, ..GPU.rates },
    blocks: Blocks {
        portable: [
            [Tiling::new((256, 128), (8, 8), 8, 1), GPU.blocks.portable[0][1]],
            [Tiling::new((128, 128), (8, 8), 8, 1), GPU.blocks.portable[1][1]],
            [Tiling::new((128, 128), (8, 4), 8, 1), GPU.blocks.portable[2][1]],
            [Tiling::new((128, 64), (8, 4), 8, 1), GPU.blocks.portable[3][1]],
        ],
        panel_rows: 2,
        ..GPU.blocks
    },
    ..GPU
};

/// The others, such as the T4 and GeForce 10 and 20, whose FP64 runs at a 32nd.
pub(super) const SM75: Profile = Profile { rates: Rates { unit_flops: [1.5e11, 5e9], ..GPU.rates }, ..SM70 };
