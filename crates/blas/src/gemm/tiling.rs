//! How a product is cut into tiles, and a tile among threads.

mod rules;

use std::fmt;

use tephrite_core::profile::Tiling;
use tephrite_core::{Precision, Result, Scalar};

use super::KernelPath;
use crate::Engine;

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

    pub(super) fn built_in_tiling<T: Scalar>(&self, path: KernelPath, size: Size) -> Tiling {
        let (blocks, is_complex) = (&self.gpu.profile().blocks, usize::from(T::PRECISION.is_complex()));
        let both = match path {
            KernelPath::TensorCore => blocks.tensor[is_complex],
            _ => blocks.portable[2 * is_complex + usize::from(T::PRECISION.is_double())],
        };
        both[size as usize]
    }

    pub(super) fn tiling<T: Scalar>(&self, path: KernelPath, size: Size) -> Tiling {
        let Tiling { tile, share, depth, per_unit } = self.built_in_tiling::<T>(path, size);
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

    /// The size that finishes first, counting whole rounds of tiles.
    pub(super) fn best_size<T: Scalar>(&self, path: KernelPath, shape: (usize, usize), depth: usize) -> Size {
        let (large, small) = (self.tiling::<T>(path, Size::Large), self.tiling::<T>(path, Size::Small));
        let cost = |&Tiling { tile, .. }: &Tiling| {
            (shape.0.div_ceil(tile.0) * shape.1.div_ceil(tile.1)).div_ceil(self.units) * tile.0 * tile.1
        };
        // Small tiles overlap each other's start and end, which counts for more as the depth shrinks.
        // No file can set this: the search does, to make products use the tiling that it is timing.
        let small_percent = self.gpu.tuned("gemm.small_cost", if depth <= 128 { 95 } else { 114 });
        if cost(&small) * small_percent < cost(&large) * 100 { Size::Small } else { Size::Large }
    }
}
