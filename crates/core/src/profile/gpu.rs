//! Any OpenCL 1.2 GPU, with 256 threads and 32 KB of local memory to a work-group.
//!
//! The values are cautious, and have not been measured.

use super::{Blocks, Instructions, Limits, Profile, Rates, Tiling};

const REAL: Tiling = Tiling::new((64, 64), (4, 4), 8, 3);
const DOUBLE_COMPLEX: Tiling = Tiling::new((32, 32), (2, 2), 8, 3);

pub(super) const GPU: Profile = Profile {
    units: 40,
    instructions: Instructions::NONE,
    limits: Limits {
        is_serial: false,
        queues_share_buffers: false,
        leaves_units_free: false,
        reports_kernel_threads: true,
        reported_per_unit: 1,
        static_local_bytes: 0,
        reserved_local_bytes: 0,
        caches_programs: false,
    },
    rates: Rates {
        unit_flops: [1e11, 7e9],
        unit_byte_products: 5e10,
        unit_bandwidth: 7.5e9,
        link: 10e9,
        call_seconds: 400e-6,
        column_seconds: 8e-6,
        ldl_column_seconds: 15e-6,
    },
    blocks: Blocks {
        portable: [[REAL; 2], [REAL; 2], [REAL; 2], [DOUBLE_COMPLEX; 2]],
        tensor: [
            [Tiling::new((128, 128), (64, 32), 5, 1), Tiling::new((64, 64), (32, 32), 4, 3)],
            [Tiling::new((64, 128), (32, 32), 6, 1), Tiling::new((32, 64), (16, 32), 4, 3)],
        ],
        line_bytes: 128,
        half: (128, 3),
        three_m_from: 512,
        streaming_threads: 256,
        panel_threads: 256,
        panel_rows: 1,
        cpu_panel: 32,
        solved_triangle: 128,
        multiplied_triangle: 256,
        batched_order: 1024,
        narrowest: 128,
        lu_widens_at: [4000, 8500, 18000, usize::MAX],
        cholesky_widens_at: [0, 3500, 14000, 28000],
        ldl_threads: 256,
        ldl_depth: (128, 20000),
        reflectors: (128, 512),
        tall_reflectors: Some(64),
        eigen_leaf: 256,
    },
};
