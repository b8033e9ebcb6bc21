//! Floating-point products from exact products of bytes, for tensor cores. docs/accuracy.md has the method.
//!
//! A guard passes only the tiles whose entries it can show to be as accurate as the ordinary kernel guarantees. That
//! kernel takes the others.

mod layout;
mod moduli;
mod stages;

use std::ops::Range;

use tephrite_core::internal::*;
use tephrite_core::{Buffer, Error, Matrix, Products, Result, Scalar, Triangle, notice};

use self::layout::{Layout, MOST_DEPTH, TILE, Tiles};
use self::stages::{Multipliers, Stages};
use super::Product;
use super::launch::Mask;
use super::ways::{Multiply, Way, multiply_by};
use crate::Engine;

/// A product is emulated if it reaches so many times the profile's rate, which ordinary ones beat by 30% at best.
const LEAST_SPEED: f64 = 1.35;
/// The smallest work-group of the guard.
const FEWEST_THREADS: usize = 64;
/// `EMULATED` in `modular.cl`.
const EMULATED: u32 = 0;

pub(super) struct Emulation {
    multipliers: Multipliers,
    memory: Buffer<u32>,
    most_depth: usize,
    /// The tiles whose planes of A, and of B, are in the memory.
    held: Tiles,
}

impl Engine<'_> {
    /// How many times the profile's rate this device would reach by emulating a product, if it would.
    pub fn emulation_speed<T: Scalar>(&self, shape: (usize, usize), depth: usize) -> Option<f64> {
        self.emulation_speed_in::<T>(None, shape, depth)
    }

    fn emulation_speed_in<T: Scalar>(
        &self,
        part: Option<Triangle>,
        shape: (usize, usize),
        depth: usize,
    ) -> Option<f64> {
        let (profile, is_forced) = (self.gpu.profile(), self.products == Products::Emulated);
        // Where they are allowed, split products of real numbers are faster still.
        let is_beaten = self.way == Way::Split && !T::PRECISION.is_complex() && !T::PRECISION.is_double();
        let may_gain = self.products == Products::Auto
            && profile.instructions.warp
            && !is_beaten
            && shape.0.min(shape.1) >= TILE[1];
        let has_threads = self.gpu.group_size(FEWEST_THREADS) == FEWEST_THREADS;
        if !(is_forced || may_gain) || !has_threads || shape.0.min(shape.1).min(depth) == 0 {
            return None;
        }
        let depth = depth.div_ceil(depth.div_ceil(MOST_DEPTH));
        let layout = Layout::within(T::PRECISION, shape, depth, usize::MAX)?;
        let entries = |(rows, cols): (usize, usize), edge: usize| {
            let left_out = if part.is_some() { rows.min(cols).saturating_sub(edge) } else { 0 };
            rows as f64 * cols as f64 - (left_out as f64).powi(2) / 2.0
        };
        let padded = entries((layout.tiles[0] * TILE[0], layout.tiles[1] * TILE[1]), TILE[0]);
        let speed = layout.speed::<T>(profile, entries(shape, 0) * depth as f64, padded);
        if is_forced { Some(speed.max(1.0)) } else { (speed >= LEAST_SPEED).then_some(speed) }
    }
}

impl Emulation {
    /// For results of up to this shape, in either storage order, if they would be emulated and there is room.
    pub fn if_gaining<T: Scalar>(
        engine: &Engine,
        shape: (usize, usize),
        depth: usize,
    ) -> Result<Option<Self>> {
        if engine.emulation_speed::<T>(shape, depth).is_none() {
            return Ok(None);
        }
        let Some(multipliers) = Self::multipliers::<T>(engine) else { return Ok(None) };
        // A factorization has two at once: for its updates, and for its panels.
        let bytes = engine.gpu.most_workspace_bytes().min(engine.queue.room() as usize) / 2;
        let emulation = Self::with::<T>(engine, multipliers, (shape, depth.min(MOST_DEPTH)), bytes / 4)?;
        if emulation.is_none() && engine.products == Products::Emulated {
            notice!("some products are not emulated, as there is no room for even the smallest workspace");
        }
        Ok(emulation)
    }

    /// The fastest that pass their self-check.
    fn multipliers<T: Scalar>(engine: &Engine) -> Option<Multipliers> {
        let (offered, wants_groups) = (
            engine.gpu.profile().instructions,
            engine.gpu.tuned(format_args!("{}gemm.emulated.warp_groups", T::PRECISION.letter()), 1) > 0,
        );
        let candidates = [
            (Multipliers::WarpGroups, offered.warp_groups && wants_groups),
            (Multipliers::Warps, offered.warp),
            (Multipliers::Portable, engine.products == Products::Emulated),
        ];
        let passes = |&multipliers: &Multipliers| {
            let (name, check) = (format!("the emulated GEMM ({multipliers:?})"), Self::is_right::<T>);
            multipliers == Multipliers::Portable
                || engine.passes_self_check(&name, T::PRECISION, |engine| check(&engine, multipliers))
        };
        candidates.into_iter().filter_map(|(multipliers, exist)| exist.then_some(multipliers)).find(passes)
    }

    /// Other programs may hold some of the memory, so the workspace shrinks until it can be had.
    fn with<T: Scalar>(
        engine: &Engine,
        multipliers: Multipliers,
        ((rows, cols), depth): ((usize, usize), usize),
        mut words: usize,
    ) -> Result<Option<Self>> {
        loop {
            let needed = |shape| Some(Layout::within(T::PRECISION, shape, depth, words)?.words());
            let Some((upright, turned)) = needed((rows, cols)).zip(needed((cols, rows))) else {
                return Ok(None);
            };
            match Buffer::workspace(engine.queue, upright.max(turned)) {
                Err(Error::OutOfMemory { .. }) => words = upright.max(turned) / 2,
                memory => {
                    return Ok(Some(Self {
                        multipliers,
                        memory: memory?,
                        most_depth: depth,
                        held: [0..0, 0..0],
                    }));
                }
            }
        }
    }

    /// Whole numbers make the right product exact, and the guard must pass them.
    fn is_right<T: Scalar>(engine: &Engine, multipliers: Multipliers) -> Result<bool> {
        let (order, depth) = (300, 700);
        let part = |i: usize, j: usize| ((7 * i + 3 * j + i * j) % 61) as f64 - 30.0;
        let whole = |rows, cols| Matrix::from_fn(rows, cols, |i, j| T::from_f64(part(i, j), part(j + 1, i)));
        let (a, b, mut expected) = (whole(order, depth)?, whole(depth, order)?, whole(order, order)?);
        let (device_a, device_b, mut found) =
            (engine.upload(&a)?, engine.upload(&b)?, engine.upload(&expected)?);
        let layout =
            Layout::within(T::PRECISION, (order, order), depth, usize::MAX).expect("any layout fits");
        let memory = Buffer::scratch(engine.queue, layout.words())?;
        let mut emulation = Self { multipliers, memory, most_depth: depth, held: [0..0, 0..0] };
        let product = Product::subtracting(device_a.view(), device_b.view(), found.view_mut());
        multiply_by(&mut emulation, engine, product)?;
        let stages = Stages::new(*engine, multipliers, layout, &mut emulation.memory)?;
        let is_emulated = stages.fetch_verdicts()?.as_slice().iter().all(|&v| v == EMULATED);
        tephrite_host::gemm(-T::ONE, a.view(), b.view(), T::ONE, expected.view_mut());
        Ok(is_emulated && found.to_host(engine.queue)? == expected)
    }

    fn layout<T: Scalar>(&self, product: &Product<T>) -> Layout {
        Layout::within(T::PRECISION, product.shape(), product.depth(), self.memory.len())
            .expect("`speed` has seen that it fits")
    }
}

impl<T: Scalar> Multiply<T> for Emulation {
    fn speed(&self, engine: &Engine, product: &Product<T>) -> Option<f64> {
        let ((rows, cols), depth) = (product.shape(), product.depth().min(self.most_depth));
        let shape = if product.c.view().first().is_row_major() { (cols, rows) } else { (rows, cols) };
        Layout::within(T::PRECISION, shape, depth, self.memory.len())?;
        let is_finite = |x: T| f64::is_finite(x.re().into()) && f64::is_finite(x.im().into());
        // The choice does not look at the workspace, whose size thus changes no bit of the result.
        let speed = engine.emulation_speed_in::<T>(product.part, shape, depth);
        speed.filter(|_| is_finite(product.alpha) && is_finite(product.beta))
    }

    fn most_depth(&self) -> usize {
        self.most_depth
    }

    fn prepare<'a>(&mut self, engine: &Engine, product: Product<'a, T>) -> Result<Product<'a, T>> {
        let product = product.column_major();
        let (layout, operands) = (self.layout(&product), [product.a.get(0), product.b.get(0).t()]);
        let mut stages = Stages::new(*engine, self.multipliers, layout, &mut self.memory)?;
        stages.scale(operands)?;
        self.held = layout.held.map(|tiles| 0..tiles);
        (0..2).try_for_each(|side| stages.convert(side, operands[side], self.held[side].clone()))?;
        Ok(product)
    }

    fn multiply_share(&mut self, engine: &Engine, product: &mut Product<T>, share: Range<f64>) -> Result<()> {
        let (layout, cols) = (self.layout(product), product.columns_with(share, TILE[1]));
        if cols.is_empty() {
            return Ok(());
        }
        let (operands, rejections) = ([product.a.get(0), product.b.get(0).t()], engine.queue.counters(1)?);
        let mut stages = Stages::new(*engine, self.multipliers, layout, &mut self.memory)?;
        let tile_cols = cols.start / TILE[1]..cols.end.div_ceil(TILE[1]);
        for (held, tiles) in layout.windows(tile_cols.clone()) {
            for side in (0..2).filter(|&side| self.held[side] != held[side]) {
                stages.convert(side, operands[side], held[side].clone())?;
            }
            stages.update(product, (tiles, [held[0].start, held[1].start]), &rejections)?;
            self.held = held;
        }
        let mask =
            Mask { verdicts: stages.verdicts.view().part(.., tile_cols), cols, rejections: &rejections };
        engine.launch_masked(product, mask)
    }
}
