//! What a device can do and how fast, as data: one short file for each family.
//!
//! No other code asks for a compute capability. A family's rates give way to those that are measured on the device
//! and cached, and these and its tilings to the tuning file.

mod amd;
mod cpu;
mod gpu;
mod intel;
mod sm100;
mod sm70;
mod sm80;
mod sm86;
mod sm90;

use crate::device::Maker;
use crate::{Device, DeviceKind, Precision};

/// One device.
#[derive(Clone, Copy, Debug)]
pub struct Profile {
    /// The multiprocessors or cores.
    pub units: usize,
    /// The NVIDIA instructions that kernels may use, once they have passed a self-check.
    pub instructions: Instructions,
    /// What the driver allows.
    pub limits: Limits,
    /// What placement and the schedules predict with.
    pub rates: Rates,
    /// The sizes that work is cut into.
    pub blocks: Blocks,
}

/// Instructions beyond OpenCL C.
#[derive(Clone, Copy, Debug)]
pub struct Instructions {
    /// Those of compute capability 8.0: asynchronous copies, reductions in a warp, and products of halves.
    pub warp: bool,
    /// Products of doubles on the tensor cores.
    pub fp64_products: bool,
    /// The same in one instruction for 16 x 8 x 8, which doubles their speed on the H100.
    pub wide_fp64_products: bool,
    /// Products that four warps form together, from local memory.
    pub warp_groups: bool,
}

impl Instructions {
    const NONE: Self =
        Self { warp: false, fp64_products: false, wide_fp64_products: false, warp_groups: false };
}

/// What a driver allows, where it reports nothing or something else.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Whether the threads of a work-group run one after another, as on a CPU. Kernels then take their serial forms,
    /// and come in fewer variants.
    pub is_serial: bool,
    /// Whether queues may work at once on disjoint parts of one buffer.
    pub queues_share_buffers: bool,
    /// Whether an update can leave whole multiprocessors to a panel, whose work-groups then all run at once.
    pub leaves_units_free: bool,
    /// Whether the driver's limit on the threads of each kernel is the true one. NVIDIA's says 256 of any.
    pub reports_kernel_threads: bool,
    /// How many of the compute units that the driver reports make up a multiprocessor.
    pub reported_per_unit: usize,
    /// The local memory that a static array may take, if that is more than the driver reports and a trial succeeds.
    pub static_local_bytes: usize,
    /// What the driver keeps for itself of the local memory that it reports.
    pub reserved_local_bytes: usize,
    /// Whether the driver's own cache serves better than ours. To hand over a binary, PoCL compiles each kernel a
    /// second time, for work-groups of any size, which takes twice as long as the first.
    pub caches_programs: bool,
}

/// Speeds, which need only be right to a factor of two.
#[derive(Clone, Copy, Debug)]
pub struct Rates {
    /// The flop/s of one unit in a large update, in single and in double precision.
    pub unit_flops: [f64; 2],
    /// The operations a second of one unit's tensor cores on bytes. A family without them has an ordinary core's.
    pub unit_byte_products: f64,
    /// One unit's share of the memory's bytes a second.
    pub unit_bandwidth: f64,
    /// The bytes a second between ordinary host memory and the device.
    pub link: f64,
    /// The seconds that any call on host memory spends on waking threads and waiting.
    pub call_seconds: f64,
    /// The seconds that each column of a factorization adds.
    pub column_seconds: f64,
    /// The same for LDL, whose columns take all multiprocessors and run beside no update.
    pub ldl_column_seconds: f64,
}

/// Block sizes. Pairs are for single and double precision, and fours for s, d, c and z.
#[derive(Clone, Copy, Debug)]
pub struct Blocks {
    /// The large and the small tiling of the portable GEMM.
    pub portable: [[Tiling; 2]; 4],
    /// The same on tensor cores, for d and z.
    pub tensor: [[Tiling; 2]; 2],
    /// The bytes along the depth of a slice on tensor cores: 128, or 64 to keep within 48 KB.
    pub line_bytes: usize,
    /// The tile height and the stages of the half-precision GEMM.
    pub half: (usize, usize),
    /// The dimensions from which three real products beat a complex one.
    pub three_m_from: usize,
    /// The threads of a kernel that runs through memory.
    pub streaming_threads: usize,
    /// The threads of a kernel that works on a panel or a triangle.
    pub panel_threads: usize,
    /// The rows that a thread of an LU panel holds in its registers.
    pub panel_rows: usize,
    /// The columns of a narrow LU panel that the CPU factors, few enough for each core's share to stay in its cache.
    pub cpu_panel: usize,
    /// The largest real triangle that one launch solves.
    pub solved_triangle: usize,
    /// The diagonal blocks of a triangular product.
    pub multiplied_triangle: usize,
    /// The largest order of a batched kernel.
    pub batched_order: usize,
    /// The narrowest block of LU and Cholesky.
    pub narrowest: usize,
    /// At each of these orders, LU's blocks double in width.
    pub lu_widens_at: [usize; 4],
    /// The same for Cholesky.
    pub cholesky_widens_at: [usize; 4],
    /// The threads of a work-group of the LDL panel.
    pub ldl_threads: usize,
    /// The depth of LDL's updates, and the order from which it is twice that.
    pub ldl_depth: (usize, usize),
    /// The fewest and the most reflectors that are applied as one block.
    pub reflectors: (usize, usize),
    /// The blocks of QR for a tall matrix with too few columns for those. Others then take single narrow panels.
    pub tall_reflectors: Option<usize>,
    /// The largest part of a tridiagonal whose eigenvalues are left to the CPU.
    pub eigen_leaf: usize,
}

/// How a product is cut into tiles, and a tile among threads.
#[derive(Clone, Copy, Debug)]
pub struct Tiling {
    /// The rows and columns of a tile.
    pub tile: (usize, usize),
    /// The entries of a tile that one warp takes on tensor cores, or one thread elsewhere.
    pub share: (usize, usize),
    /// The slices in local memory on tensor cores, or the depth of one elsewhere.
    pub depth: usize,
    /// How many work-groups fit on one multiprocessor.
    pub per_unit: usize,
}

impl Tiling {
    /// The fields, in their order.
    pub const fn new(tile: (usize, usize), share: (usize, usize), depth: usize, per_unit: usize) -> Self {
        Self { tile, share, depth, per_unit }
    }

    /// The warps or threads along each side of a tile.
    pub fn workers(&self) -> (usize, usize) {
        (self.tile.0 / self.share.0, self.tile.1 / self.share.1)
    }

    /// The build parameters of the portable GEMM that follow from it. With room for two slices, it holds two.
    pub fn portable_defines(&self, element_bytes: usize, local_bytes: usize) -> [(&'static str, usize); 4] {
        let slice_bytes = self.depth * ((self.tile.0 + self.tile.1) * element_bytes + 32);
        let (buffers, workers) = (if 2 * slice_bytes + 64 <= local_bytes { 2 } else { 1 }, self.workers());
        [("THREADS_M", workers.0), ("THREADS_N", workers.1), ("DEPTH", self.depth), ("BUFFERS", buffers)]
    }
}

impl Profile {
    /// The profile of the device's family.
    pub(crate) fn of(device: &Device) -> Self {
        let mut profile = match (device.kind(), device.traits.maker) {
            (DeviceKind::Gpu, Maker::Amd { wavefront }) => amd::family(device.name(), wavefront),
            (DeviceKind::Gpu, Maker::Intel) => intel::family(device.name()),
            (kind, _) => Self::of_family(kind, device.compute_capability()),
        };
        if !device.traits.has_large_local_memory {
            profile = sm80::within_48_kb(profile);
        }
        if device.max_group_size() < 256 {
            profile.blocks.portable = [[cpu::NARROW; 2]; 4];
        }
        profile.limits.caches_programs = device.driver().starts_with("Portable Computing Language");
        Self { units: device.compute_units().div_ceil(profile.limits.reported_per_unit), ..profile }
    }

    /// That of a typical member of a family.
    pub fn of_family(kind: DeviceKind, compute_capability: Option<(u32, u32)>) -> Self {
        match (kind, compute_capability) {
            (DeviceKind::Cpu, _) => cpu::CPU,
            (_, None) => gpu::GPU,
            (_, Some((6 | 7, 0))) => sm70::SM70,
            (_, Some((..=7, _))) => sm70::SM75,
            (_, Some((8, 0))) => sm80::SM80,
            (_, Some((9, 0))) => sm90::SM90,
            (_, Some((10, 0))) => sm100::SM100,
            (_, Some(_)) => sm86::SM86,
        }
    }

    /// The same device, keeping to OpenCL C.
    pub(crate) fn portable(self) -> Self {
        Self { instructions: Instructions::NONE, ..self }
    }

    /// The flop/s of the whole device.
    pub fn flops(&self, precision: Precision) -> f64 {
        self.units as f64 * self.rates.unit_flops[usize::from(precision.is_double())]
    }

    /// Whether double precision runs at a quarter of the speed of single, or more.
    pub fn has_fast_fp64(&self) -> bool {
        4.0 * self.rates.unit_flops[1] >= self.rates.unit_flops[0]
    }
}

/// What is known of a device's family, for algorithms that choose their own way.
impl Device {
    /// Whether double precision is about as fast as single. Most GPUs that are sold for games run it at a 64th.
    pub fn has_fast_fp64(&self) -> bool {
        self.has_fp64() && Profile::of(self).has_fast_fp64()
    }

    /// A rough guess of the flop/s of a large matrix product.
    pub fn likely_flops(&self, precision: Precision) -> f64 {
        Profile::of(self).flops(precision)
    }

    /// A rough guess of the bytes a second that kernels can read and write.
    pub fn likely_bandwidth(&self) -> f64 {
        let profile = Profile::of(self);
        profile.units as f64 * profile.rates.unit_bandwidth
    }

    /// The bytes that a static `local` array may take, which can be more or less than
    /// [`local_memory`](Self::local_memory). Only the device of a context has been tried for more.
    pub fn static_local_memory(&self) -> usize {
        let limits = Profile::of(self).limits;
        self.local_memory().saturating_sub(limits.reserved_local_bytes).max(limits.static_local_bytes)
    }
}
