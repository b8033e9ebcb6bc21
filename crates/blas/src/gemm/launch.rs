//! Launching the GEMM kernels, whose work-groups stay resident and draw tiles from a counter.

use tephrite_core::device::{Counters, Opening, part_code};
use tephrite_core::{Kernel, Launch, MatRef, Result, Scalar, Triangle};
use tephrite_kernels::{GEMM_PORTABLE, GEMM_TENSOR};

use super::tiling::{Size, Tiling};
use super::{KernelPath, Product};
use crate::Engine;

/// The tile rows that tickets run down before they move right.
const BAND: usize = 8;

/// A product with its kernel.
struct Plan<'a, T> {
    product: Product<'a, T>,
    kernel: Kernel,
    threads: usize,
    per_unit: usize,
    tickets: usize,
    groups: usize,
    /// Hands out the tickets beyond the first `groups`.
    counter: Option<Counters>,
}

impl<T: Scalar> Plan<'_, T> {
    fn arguments(&mut self, joining: bool) -> Launch<'_> {
        let Product { part, alpha, a, b, beta, c } = &mut self.product;
        let launch = Launch::new(&self.kernel).value(*alpha).reads(*a).reads(*b).value(*beta).writes(c);
        launch
            .value(part_code(*part))
            .counters(self.counter.as_ref())
            .value(self.groups as u32)
            .value(u32::from(joining))
    }
}

/// A product under way, which the multiprocessors that it left free can still join.
pub struct SharedProduct<'a, T>(Option<(Plan<'a, T>, Opening)>);

impl<T: Scalar> SharedProduct<'_, T> {
    pub(super) const NONE: Self = Self(None);

    /// Has the engine's multiprocessors take tiles too, once its queue comes to it.
    pub fn join(self, engine: &Engine) -> Result<()> {
        let Some((mut plan, opening)) = self.0 else { return Ok(()) };
        let (groups, threads) =
            ((engine.units * plan.per_unit).min(plan.tickets - plan.groups), plan.threads);
        // SAFETY: the operands have stayed borrowed since the first launch, and each ticket is drawn once.
        unsafe { plan.arguments(true).join(engine.queue, &opening, groups, threads) }
    }
}

impl Engine<'_> {
    /// The shapes must fit, and none may be empty.
    pub(super) fn launch_product<T: Scalar>(&self, product: Product<T>, path: KernelPath) -> Result<()> {
        let product = product.column_major();
        let tiling = self.best_tiling::<T>(path, product.c.shape(), product.a.cols());
        let mut plan = self.plan(product, path, tiling)?;
        let (groups, threads) = (plan.groups, plan.threads);
        // SAFETY: the plan has the arguments of `gemm_tiles.cl`, and a kernel built for their layouts.
        unsafe { plan.arguments(false).run(self.queue, groups, threads) }
    }

    pub(super) fn open_product<'a, T: Scalar>(
        &self,
        product: Product<'a, T>,
        path: KernelPath,
    ) -> Result<SharedProduct<'a, T>> {
        let mut plan = self.plan(product.column_major(), path, self.tiling::<T>(path, Size::Large))?;
        let (groups, threads) = (plan.groups, plan.threads);
        if plan.counter.is_none() || !self.gpu.overlaps_queues_within_buffers() {
            // SAFETY: as in `launch_product`.
            unsafe { plan.arguments(false).run(self.queue, groups, threads) }?;
            return self.queue.flush().map(|()| SharedProduct::NONE);
        }
        // SAFETY: as in `launch_product`.
        let opening = unsafe { plan.arguments(false).open(self.queue, groups, threads) }?;
        Ok(SharedProduct(Some((plan, opening))))
    }

    fn plan<'a, T: Scalar>(
        &self,
        product: Product<'a, T>,
        path: KernelPath,
        tiling: Tiling,
    ) -> Result<Plan<'a, T>> {
        let Tiling { tile, share, depth, per_unit } = tiling;
        let (a, b, workers) = (product.a, product.b.t(), tiling.workers());
        let mut defines = vec![("TILE_M", tile.0), ("TILE_N", tile.1), ("BAND", BAND)];
        if !self.gpu.is_cpu() {
            defines.extend([
                ("A_ALONG_DEPTH", a.is_row_major().into()),
                ("B_ALONG_DEPTH", b.is_row_major().into()),
            ]);
        }
        let (source, threads) = if path == KernelPath::TensorCore {
            let width = if size_of::<T>() == 8 && comes_in_pairs(a) && comes_in_pairs(b) { 2 } else { 1 };
            defines.extend([("WARP_M", share.0), ("WARP_N", share.1), ("STAGES", depth), ("WIDTH", width)]);
            defines.extend([("C_ALIGNED", product.c.view().is_aligned().into()), ("PTX", 1)]);

            (&GEMM_TENSOR, 32 * workers.0 * workers.1)
        } else {
            let slice_bytes = depth * ((tile.0 + tile.1) * size_of::<T>() + 32);
            let buffers = if 2 * slice_bytes + 64 <= self.gpu.device().local_memory() { 2 } else { 1 };
            defines.extend([
                ("THREADS_M", workers.0),
                ("THREADS_N", workers.1),
                ("DEPTH", depth),
                ("BUFFERS", buffers),
            ]);
            (&GEMM_PORTABLE, workers.0 * workers.1)
        };
        let kernel = self.gpu.kernel::<T>(source, &defines)?;
        let tickets = tickets(product.c.shape(), tile, product.part);
        let groups = tickets.min(self.units * per_unit);
        let counter = (groups < tickets).then(|| self.queue.counters(1)).transpose()?;
        Ok(Plan { product, kernel, threads, per_unit, tickets, groups, counter })
    }
}

/// Whether an operand, seen as (tile direction) x (depth), can be read two entries at a time. Along the tile, one
/// entry too many only reaches results that are not stored.
fn comes_in_pairs<T: Scalar>(operand: MatRef<T>) -> bool {
    operand.is_aligned() && (!operand.is_row_major() || operand.cols().is_multiple_of(2))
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
