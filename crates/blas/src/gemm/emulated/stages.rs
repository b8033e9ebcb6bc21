//! The launches of an emulated product, in their order.

use std::ops::Range;

use tephrite_core::device::{Counters, part_code};
use tephrite_core::internal::*;
use tephrite_core::tally::Tally;
use tephrite_core::{Buffer, Kernel, Launch, MatMut, MatRef, Matrix, Result, Scalar};
use tephrite_kernels::{
    MODULAR_BALANCE, MODULAR_COMBINE, MODULAR_GROUPS, MODULAR_GUARD, MODULAR_PORTABLE, MODULAR_RESIDUES,
    MODULAR_SCALES, MODULAR_WARPS, Source,
};

use super::layout::{DEPTH_UNIT, LINE_WORDS, Layout, TILE, Tiles};
use super::moduli::{moduli, tables};
use crate::Engine;
use crate::gemm::Product;

/// Who multiplies the planes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Multipliers {
    Portable,
    /// Each warp, from its registers.
    Warps,
    /// Four warps together, from local memory.
    WarpGroups,
}

/// The parts of the workspace, as matrices of words. Pairs are for A and for B.
pub(super) struct Stages<'a> {
    engine: Engine<'a>,
    multipliers: Multipliers,
    layout: Layout,
    shifts: MatMut<'a, u32>,
    /// A column for each tile's side.
    lines: [MatMut<'a, u32>; 2],
    planes: [MatMut<'a, u32>; 2],
    /// An entry for each tile.
    pub verdicts: MatMut<'a, u32>,
    sums: MatMut<'a, u32>,
}

/// `Window` in `modular.cl`.
#[derive(Clone, Copy, bytemuck::NoUninit)]
#[repr(C)]
struct Window {
    first: [u32; 2],
    tiles: [u32; 2],
    part: u32,
    depth: u32,
}

impl<'a> Stages<'a> {
    pub fn new(
        engine: Engine<'a>,
        multipliers: Multipliers,
        layout: Layout,
        memory: &'a mut Buffer<u32>,
    ) -> Result<Self> {
        let (Layout { tiles, held, .. }, sizes) = (layout, layout.parts());
        let shapes = [
            (layout.depth, 1),
            (TILE[0] * LINE_WORDS, tiles[0]),
            (TILE[1] * LINE_WORDS, tiles[1]),
            (tiles[0], tiles[1]),
            (layout.block_words(0), held[0]),
            (layout.block_words(1), held[1]),
            (sizes[6], 1),
        ];
        let [shifts, rows, cols, verdicts, left, right, sums] =
            memory.carved(std::array::from_fn(|nth| (sizes[nth], shapes[nth])))?;
        Ok(Self {
            engine,
            multipliers,
            layout,
            shifts,
            lines: [rows, cols],
            planes: [left, right],
            verdicts,
            sums,
        })
    }

    fn kernel<T: Scalar>(&self, source: &Source, threads: usize) -> Result<Kernel> {
        let mut defines = vec![
            ("MODULI", moduli(T::PRECISION).len()),
            ("PTX", (self.multipliers != Multipliers::Portable).into()),
            ("THREADS", threads),
        ];
        let slice = if self.multipliers == Multipliers::WarpGroups { 128 } else { 32 };
        defines.extend(source.parameters.contains(&"SLICE").then_some(("SLICE", slice)));
        self.engine.gpu.kernel_with_tables::<T>(source, &defines, || tables(T::PRECISION))
    }

    /// A multiple of eight.
    fn threads(&self) -> usize {
        self.engine.gpu.group_size(self.engine.gpu.profile().blocks.panel_threads)
    }

    pub fn fetch_verdicts(&self) -> Result<Matrix<u32>> {
        let mut copy = Matrix::zeros(self.verdicts.rows(), self.verdicts.cols())?;
        self.engine.queue.copy(self.verdicts.view(), &mut copy).map(|()| copy)
    }

    /// Finds the scaling of both operands, which come as (lines) x (depth).
    pub fn scale<T: Scalar>(&mut self, operands: [MatRef<T>; 2]) -> Result<()> {
        let (queue, threads, [a, b]) = (self.engine.queue, self.threads(), operands);
        let kernel = self.kernel::<T>(&MODULAR_BALANCE, threads)?;
        let launch = Launch::new(&kernel).reads(a).reads(b).writes(self.shifts.view_mut());
        // SAFETY: these are the kernel's arguments, with a shift for each depth.
        unsafe { launch.run(queue, a.cols().div_ceil(threads / 8), threads) }?;

        let kernel = self.kernel::<T>(&MODULAR_SCALES, threads)?;
        for ((operand, lines), sign) in operands.into_iter().zip(&mut self.lines).zip([1, -1]) {
            let launch = Launch::new(&kernel).reads(operand).reads(self.shifts.view()).value::<i32>(sign);
            // SAFETY: these are the kernel's arguments, with room for each line.
            unsafe {
                launch.writes(lines.view_mut()).run(queue, operand.rows().div_ceil(threads / 8), threads)
            }?;
        }
        Ok(())
    }

    /// Writes the planes of an operand for some tiles, no more than are held.
    pub fn convert<T: Scalar>(&mut self, side: usize, operand: MatRef<T>, tiles: Range<usize>) -> Result<()> {
        let (queue, threads, size) = (self.engine.queue, self.threads(), TILE[side]);
        let kernel = self.kernel::<T>(&MODULAR_RESIDUES, threads)?;
        let groups = tiles.len() * size / (threads / 8) * (self.layout.depth / DEPTH_UNIT);
        let launch = Launch::new(&kernel)
            .reads(operand.part(tiles.start * size..operand.rows().min(tiles.end * size), ..))
            .reads(self.shifts.view())
            .reads(self.lines[side].view().part(.., tiles.clone()))
            .value(size as u32)
            .writes(self.planes[side].part_mut(.., ..tiles.len()));
        // SAFETY: these are the kernel's arguments, and the groups cover the planes exactly.
        unsafe { launch.run(queue, groups, threads) }
    }

    /// Judges the tiles of a window, and updates those that pass. `held` are the first tiles whose planes are there.
    pub fn update<T: Scalar>(
        &mut self,
        product: &mut Product<T>,
        (tiles, held): (Tiles, [usize; 2]),
        rejections: &Counters,
    ) -> Result<()> {
        let (Engine { queue, gpu, units, .. }, count) = (self.engine, tiles[0].len() * tiles[1].len());
        let (first, part) = (tiles.clone().map(|tiles| tiles.start as u32), part_code(product.part));
        let window = Window {
            first,
            tiles: tiles.clone().map(|t| t.len() as u32),
            part,
            depth: self.layout.depth as u32,
        };
        let (source, multiplying_threads) = match self.multipliers {
            Multipliers::Portable => (&MODULAR_PORTABLE, self.threads()),
            Multipliers::Warps => (&MODULAR_WARPS, 256),
            Multipliers::WarpGroups => (&MODULAR_GROUPS, 288),
        };
        // A confined launch has one large work-group for each multiprocessor.
        let is_confined = units < gpu.profile().units;
        let threads = gpu.group_size(if is_confined { 2 * self.threads() } else { self.threads() }).max(64);
        let most_groups = if is_confined { units } else { 64 * units };
        let multiplying = self.kernel::<T>(source, multiplying_threads)?;
        let (guard, combine) =
            (self.kernel::<T>(&MODULAR_GUARD, threads)?, self.kernel::<T>(&MODULAR_COMBINE, threads)?);

        let [left, right] = [0, 1].map(|side| {
            self.planes[side].view().part(.., tiles[side].start - held[side]..tiles[side].end - held[side])
        });
        let [rows, cols] = [self.lines[0].view(), self.lines[1].view()];
        let (mut verdicts, sums) =
            (self.verdicts.part_mut(tiles[0].clone(), tiles[1].clone()), &mut self.sums);
        let multiply = |is_guard: bool, verdicts: MatRef<u32>, sums: MatMut<u32>| {
            let launch = Launch::new(&multiplying).reads(left).reads(right).structure(&window);
            let counter = queue.counters(1)?;
            let launch =
                launch.value(u32::from(is_guard)).reads(verdicts).writes(sums).counters(Some(&counter));
            // SAFETY: these are the arguments of `modular_tasks.cl`, with planes and sums for the window.
            unsafe { launch.run(queue, units, multiplying_threads) }
        };

        multiply(true, verdicts.view(), sums.view_mut())?;
        let launch = Launch::new(&guard).reads(sums.view()).reads(rows).reads(cols).structure(&window);
        let launch =
            launch.structure(&bound(product)).reads(product.c.view().first()).writes(verdicts.view_mut());
        Tally::lend(queue, |tally| {
            let launch = launch.counters(Some(rejections)).value(product.depth() as u32);
            let launch = if let Some(words) = tally { launch.writes(words) } else { launch.no_matrix() };
            // SAFETY: these are the kernel's arguments, with a line for each row and column of C.
            unsafe { launch.run(queue, count.min(most_groups), threads) }
        })?;

        multiply(false, verdicts.view(), sums.view_mut())?;
        let launch = Launch::new(&combine).reads(sums.view()).reads(rows).reads(cols).structure(&window);
        let launch = launch.reads(verdicts.view()).value(product.alpha).value(product.beta);
        let launch = launch.value(u32::from(product.beta != T::ZERO)).writes(product.c.get_mut(0));
        // SAFETY: as above.
        unsafe { launch.run(queue, (count * TILE[0] * TILE[1] / 4 / threads).min(most_groups), threads) }
    }
}

/// `Bound` in `modular_guard.cl`. Alpha and beta are finite, and alpha is not zero.
fn bound<T: Scalar>(product: &Product<T>) -> [f32; 5] {
    /// The roundings of the sum and of the update of C.
    const LAST_ROUNDINGS: f64 = 6.0;
    /// It covers the guard's own rounding in single precision.
    const SAFE_FACTOR: f64 = 0.99;

    let (depth, roundoff) = (
        product.depth() as f64,
        if T::PRECISION.is_double() { f64::EPSILON } else { f32::EPSILON.into() } / 2.0,
    );
    let tolerance = SAFE_FACTOR * (depth.min(8.0 * depth.sqrt()) - LAST_ROUNDINGS).max(0.0) * roundoff;
    let parts = |x: T| [x.re().into(), x.im().into()].map(f64::abs);
    let (alpha, beta) = (parts(product.alpha), parts(product.beta));
    // The guard caps C at 2^100, and this keeps its sums in range. What is left out only makes it stricter.
    let relative = |part: f64| match part / (alpha[0] + alpha[1]) {
        ratio if ratio < f32::MIN_POSITIVE.into() => 0.0,
        ratio => ratio.min(1e6) as f32,
    };
    [tolerance as f32, relative(alpha[0]), relative(alpha[1]), relative(beta[0]), relative(beta[1])]
}
