//! How a product is cut into tiles, and a tile among threads.

mod rules;

use std::fmt;

use tephrite_core::{Precision, Result, Scalar};

use super::KernelPath;
use crate::Engine;

/// The build parameters of a GEMM kernel.
#[derive(Clone, Copy, Debug)]
pub(super) struct Tiling {
    pub tile: (usize, usize),
    /// The entries of a tile that one warp takes on tensor cores, or one thread elsewhere.
    pub share: (usize, usize),
    /// The slices in local memory on tensor cores, or the depth of one elsewhere.
    pub depth: usize,
    /// How many work-groups fit on one multiprocessor.
    pub per_unit: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Size {
    /// The fastest on large products. A work-group fills a multiprocessor, so that others can be left free.
    Large,
    /// For products that have few tiles or little depth.
    Small,
}

/// Displays as the name of a tiling's parameters.
struct Parameters(Precision, KernelPath, Size);

impl fmt::Display for Parameters {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(precision, path, size) = self;
        write!(
            f,
            "{}gemm.{path}.{}",
            precision.letter(),
            if *size == Size::Large { "large" } else { "small" }
        )
    }
}

impl Tiling {
    const fn new(tile: (usize, usize), share: (usize, usize), depth: usize, per_unit: usize) -> Self {
        Self { tile, share, depth, per_unit }
    }

    /// The warps or threads along each side of a tile.
    pub fn workers(&self) -> (usize, usize) {
        (self.tile.0 / self.share.0, self.tile.1 / self.share.1)
    }

    fn tiles(&self, (rows, cols): (usize, usize)) -> usize {
        rows.div_ceil(self.tile.0) * cols.div_ceil(self.tile.1)
    }
}

impl Engine<'_> {
    /// Launches a product with the tiling of this size, or with the built-in one if the driver refuses a tuned one.
    pub(super) fn with_tiling<T: Scalar, R>(
        &self,
        path: KernelPath,
        size: Size,
        mut launch: impl FnMut(Tiling) -> Result<R>,
    ) -> Result<R> {
        self.gpu.with_fallback(Parameters(T::PRECISION, path, size), || launch(self.tiling::<T>(path, size)))
    }

    pub(super) fn tiling<T: Scalar>(&self, path: KernelPath, size: Size) -> Tiling {
        let built_in = self.built_in_tiling(T::PRECISION, path, size);
        let Tiling { tile, share, depth, per_unit } = built_in;
        let fields = [
            ("tile_m", tile.0),
            ("tile_n", tile.1),
            ("share_m", share.0),
            ("share_n", share.1),
            ("depth", depth),
            ("per_unit", per_unit),
        ];
        let of = |[m, n, share_m, share_n, depth, per_unit]: [usize; 6]| {
            Tiling::new((m, n), (share_m, share_n), depth, per_unit)
        };
        let set = Parameters(T::PRECISION, path, size);
        of(self.gpu.tuned_set(set, fields, |values| self.judge_tiling::<T>(of(values), path)))
    }

    /// NVIDIA's values were measured on the H100. Other GPUs get cautious ones, which are untested.
    fn built_in_tiling(&self, precision: Precision, path: KernelPath, size: Size) -> Tiling {
        use Precision::{C32, C64, F32, F64};
        let is_nvidia = self.gpu.device().compute_capability().is_some();
        match (path, size, precision) {
            (KernelPath::TensorCore, Size::Large, F64) => Tiling::new((128, 128), (64, 32), 5, 1),
            (KernelPath::TensorCore, Size::Small, F64) => Tiling::new((64, 64), (32, 32), 4, 3),
            (KernelPath::TensorCore, Size::Large, _) => Tiling::new((64, 128), (32, 32), 6, 1),
            (KernelPath::TensorCore, Size::Small, _) => Tiling::new((32, 64), (16, 32), 4, 3),
            // Deep slices spare a CPU the barriers between them. PoCL's complex code gains nothing by it.
            (_, _, F32 | F64) if self.gpu.is_cpu() => Tiling::new((32, 32), (4, 4), 16, 4),
            _ if self.gpu.is_cpu() || self.gpu.group_size(256) < 256 => Tiling::new((32, 16), (4, 4), 4, 4),
            (_, Size::Large, F32) if is_nvidia => Tiling::new((256, 128), (8, 8), 8, 1),
            (_, Size::Large, F64) if is_nvidia => Tiling::new((128, 128), (8, 8), 8, 1),
            (_, Size::Large, C32) if is_nvidia => Tiling::new((128, 128), (8, 4), 8, 1),
            (_, Size::Large, C64) if is_nvidia => Tiling::new((128, 64), (8, 4), 8, 1),
            (_, _, C64) => Tiling::new((32, 32), (2, 2), 8, 3),
            _ => Tiling::new((64, 64), (4, 4), 8, 3),
        }
    }

    /// The size that finishes first, counting whole rounds of tiles.
    pub(super) fn best_size<T: Scalar>(&self, path: KernelPath, shape: (usize, usize), depth: usize) -> Size {
        let (large, small) = (self.tiling::<T>(path, Size::Large), self.tiling::<T>(path, Size::Small));
        let cost = |tiling: &Tiling| tiling.tiles(shape).div_ceil(self.units) * tiling.tile.0 * tiling.tile.1;
        // Small tiles overlap each other's start and end, which counts for more as the depth shrinks.
        let small_percent = self.gpu.tuned("gemm.small_cost", if depth <= 128 { 95 } else { 114 });
        if cost(&small) * small_percent < cost(&large) * 100 { Size::Small } else { Size::Large }
    }
}
