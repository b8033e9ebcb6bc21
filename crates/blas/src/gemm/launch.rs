//! Launching the GEMM kernels, whose work-groups stay resident and draw tiles from a counter.

use std::ops::Range;

use tephrite_core::device::{Counters, Opening, part_code};
use tephrite_core::internal::*;
use tephrite_core::profile::{Profile, Tiling};
use tephrite_core::{BatchRef, DeviceMatrix, Kernel, Launch, MatRef, Result, Scalar, Triangle};
use tephrite_kernels::{ADD_TERMS, ANY_LAYOUT, GEMM_PORTABLE, GEMM_TENSOR};

use super::tiling::Size;
use super::{KernelPath, Product};
use crate::Engine;

/// The tile rows that tickets run down before they move right.
pub(super) const BAND: usize = 8;

/// What a launch takes of a product.
#[derive(Clone, Copy)]
enum Cut {
    Whole,
    /// All of it, in slices of this depth.
    Slices(usize),
    Masked,
}

/// The kernel for one product, and how it is launched.
struct Plan {
    kernel: Kernel,
    threads: usize,
    per_unit: usize,
    tickets: usize,
    /// The work-groups for each member of the batch.
    groups: usize,
    /// If not zero, the members are slices of the depth, this deep.
    slice: usize,
    /// Hands out the tickets beyond the first `groups`.
    counter: Option<Counters>,
}

impl Plan {
    fn run<T: Scalar>(&self, engine: &Engine, product: &mut Product<T>) -> Result<()> {
        let groups = self.groups * members(product, self.slice);
        // SAFETY: these are the arguments of `gemm_tiles.cl`, and the kernel was built for their layouts.
        unsafe { self.arguments(product, false).run(engine.queue, groups, self.threads) }
    }

    /// `product` must be the one that was planned.
    fn arguments<'a, T: Scalar>(&'a self, product: &'a mut Product<T>, joining: bool) -> Launch<'a> {
        let Product { part, alpha, a, b, beta, c } = product;
        let launch = Launch::new(&self.kernel)
            .value(*alpha)
            .reads_batch(*a)
            .reads_batch(*b)
            .value(*beta)
            .writes_batch(c);
        launch
            .value(part_code(*part))
            .value(self.slice as u32)
            .counters(self.counter.as_ref())
            .value(self.groups as u32)
            .value(u32::from(joining))
    }
}

/// The tiles that the guard of an emulated product has rejected.
pub(super) struct Mask<'a> {
    /// Those on the tiles in `cols`.
    pub verdicts: MatRef<'a, u32>,
    pub cols: Range<usize>,
    pub rejections: &'a Counters,
}

/// A product under way, which the multiprocessors that it left free can still join.
pub(super) struct SharedProduct<'a, T>(Option<(Product<'a, T>, Plan, Opening)>);

impl<T: Scalar> SharedProduct<'_, T> {
    pub(super) const NONE: Self = Self(None);

    /// Has the engine's multiprocessors take tiles too, once its queue comes to it.
    pub fn join(self, engine: &Engine) -> Result<()> {
        let Some((mut product, plan, opening)) = self.0 else { return Ok(()) };
        let (groups, threads) =
            ((engine.units * plan.per_unit).min(plan.tickets - plan.groups), plan.threads);
        // SAFETY: the operands have stayed borrowed since the first launch, and each ticket is drawn once.
        unsafe { plan.arguments(&mut product, true).join(engine.queue, &opening, groups, threads) }
    }
}

impl Engine<'_> {
    /// The shapes must fit, and none may be empty.
    pub(crate) fn launch_product<T: Scalar>(&self, product: Product<T>, path: KernelPath) -> Result<()> {
        let mut product = product.column_major();
        let (rows, cols) = product.shape();
        let size = self.best_size::<T>(path, (rows, cols.saturating_mul(product.c.len())), product.depth());
        self.with_tiling::<T, _>(path, size, |usual| {
            let tiling = self.tiny_tiling_for(path, usual, &product).unwrap_or(usual);
            self.launch_tiled(&mut product, path, tiling)
        })
    }

    /// Only the last launch writes to `C`.
    fn launch_tiled<T: Scalar>(
        &self,
        product: &mut Product<T>,
        path: KernelPath,
        tiling: Tiling,
    ) -> Result<()> {
        let shape = product.shape();
        // Slicing is only for speed, so without room for the terms the product goes whole.
        let with_room = |slice| {
            let cols = product.depth().div_ceil(slice) * shape.1;
            let is_modest = shape.0 * cols * size_of::<T>() <= self.gpu.most_optional_bytes();
            let terms = is_modest.then(|| DeviceMatrix::aligned_scratch(self.queue, shape.0, cols, false))?;
            Some((slice, terms.ok()?))
        };
        let Some((slice, mut terms)) = self.slice_for(&tiling, product).and_then(with_room) else {
            return self.plan(product, path, tiling, Cut::Whole)?.run(self, product);
        };

        // Each slice of the depth leaves a term, and these are added in order.
        let Product { part, alpha, a, b, beta, ref mut c } = *product;
        let mut sliced = Product::new(T::ONE, a, b, T::ZERO, &mut terms).only(part);
        self.plan(&sliced, path, tiling, Cut::Slices(slice))?.run(self, &mut sliced)?;
        let kernel = self.gpu.kernel::<T>(&ADD_TERMS, &[])?;
        let launch = Launch::new(&kernel).value(alpha).reads(&terms).value(beta).writes(c.get_mut(0));
        // SAFETY: these are the arguments of `add_terms`, with terms of C's shape.
        unsafe { self.for_each_entry(launch.value(part_code(part)), shape) }
    }

    /// Takes a column-major product in the family's own large tiles, each of which lies within one of the mask's.
    pub(super) fn launch_masked<T: Scalar>(&self, product: &mut Product<T>, mask: Mask) -> Result<()> {
        let Product { part, alpha, a, b, beta, ref mut c } = *product;
        let path = self.kernel_path::<T>();
        let (b, c) = (b.get(0).part(.., ..mask.cols.end), c.get_mut(0).part(.., ..mask.cols.end));
        let mut product = Product::new(alpha, a, b, beta, c).only(part);
        let plan = self.plan(&product, path, self.built_in_tiling::<T>(path, Size::Large), Cut::Masked)?;
        let launch = plan.arguments(&mut product, false).reads(mask.verdicts).value(mask.cols.start as u32);
        // SAFETY: as in `Plan::run`, with a verdict for each tile from that column on.
        unsafe { launch.counters(Some(mask.rejections)).run(self.queue, plan.groups, plan.threads) }
    }

    pub(super) fn open_product<'a, T: Scalar>(
        &self,
        product: Product<'a, T>,
        path: KernelPath,
    ) -> Result<SharedProduct<'a, T>> {
        let mut product = product.column_major();
        let opened = self.with_tiling::<T, _>(path, Size::Large, |tiling| {
            let plan = self.plan(&product, path, tiling, Cut::Whole)?;
            if plan.counter.is_none() || !self.gpu.profile().limits.queues_share_buffers {
                return plan.run(self, &mut product).map(|()| None);
            }
            // SAFETY: as in `Plan::run`.
            let opening =
                unsafe { plan.arguments(&mut product, false).open(self.queue, plan.groups, plan.threads) }?;
            Ok(Some((plan, opening)))
        })?;
        self.queue.flush()?;
        Ok(SharedProduct(opened.map(|(plan, opening)| (product, plan, opening))))
    }

    fn plan<T: Scalar>(
        &self,
        product: &Product<T>,
        path: KernelPath,
        tiling: Tiling,
        cut: Cut,
    ) -> Result<Plan> {
        let slice = if let Cut::Slices(depth) = cut { depth } else { 0 };
        let Tiling { tile, share, depth, per_unit } = tiling;
        let (a, b, workers) = (product.a, product.b.t(), tiling.workers());
        let mut defines = vec![("TILE_M", tile.0), ("TILE_N", tile.1), ("BAND", BAND)];
        defines.push(("MASKED", matches!(cut, Cut::Masked).into()));
        let is_batched = members(product, slice) > 1;
        // Only small portable tiles have the registers to serve both ways with one build.
        defines.push(("BATCHED", (is_batched || per_unit > 1 && path == KernelPath::Portable).into()));
        let is_generic = self.gpu.is_serial() && path == KernelPath::Portable;
        let layout = |x: BatchRef<T>| if is_generic { ANY_LAYOUT } else { x.first().is_row_major().into() };
        defines.extend([("A_ALONG_DEPTH", layout(a)), ("B_ALONG_DEPTH", layout(b))]);
        let (source, threads) = if path == KernelPath::TensorCore {
            let width = if size_of::<T>() == 8 && comes_in_pairs(a) && comes_in_pairs(b) { 2 } else { 1 };
            defines.extend([("WARP_M", share.0), ("WARP_N", share.1), ("STAGES", depth), ("WIDTH", width)]);
            let threads = 32 * workers.0 * workers.1;
            defines.extend([("C_ALIGNED", product.c.view().is_aligned().into()), ("THREADS", threads)]);
            let Profile { blocks, instructions, .. } = self.gpu.profile();
            defines.extend([
                ("LINE_BYTES", blocks.line_bytes),
                ("WIDE", instructions.wide_fp64_products.into()),
            ]);
            (&GEMM_TENSOR, threads)
        } else {
            defines.extend(tiling.portable_defines(size_of::<T>(), self.gpu.device().local_memory()));
            (&GEMM_PORTABLE, workers.0 * workers.1)
        };
        let kernel = self.gpu.kernel::<T>(source, &defines)?;
        let tickets = tickets((a.shape().0, b.shape().0), tile, product.part);
        let groups = if is_batched { tickets } else { tickets.min(self.units * per_unit) };
        let counter = (groups < tickets).then(|| self.queue.counters(1)).transpose()?;
        Ok(Plan { kernel, threads, per_unit, tickets, groups, slice, counter })
    }
}

fn members<T: Scalar>(product: &Product<T>, slice: usize) -> usize {
    if slice == 0 { product.c.len() } else { product.depth().div_ceil(slice) }
}

/// Whether an operand, seen as (tile direction) x (depth), can be read two entries at a time. Along the tile, one
/// entry too many only reaches results that are not stored.
fn comes_in_pairs<T: Scalar>(operand: BatchRef<T>) -> bool {
    operand.is_aligned() && (!operand.first().is_row_major() || operand.shape().1.is_multiple_of(2))
}

/// How many tickets `tile_of` in `gemm_tiles.cl` honours.
fn tickets((rows, cols): (usize, usize), (height, width): (usize, usize), part: Option<Triangle>) -> usize {
    let (tile_rows, tile_cols) = (rows.div_ceil(height), cols.div_ceil(width));
    let in_band = |band: usize| {
        let end = tile_rows.min(band + BAND);
        (end - band)
            * match part {
                None => tile_cols,
                Some(Triangle::Lower) => tile_cols.min((end * height).div_ceil(width)),
                Some(Triangle::Upper) => tile_cols.saturating_sub(band * height / width),
            }
    };
    (0..tile_rows).step_by(BAND).map(in_band).sum()
}
