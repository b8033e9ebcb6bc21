//! The schedule that both factorizations follow: the next panel is factored while the rest is updated.
//!
//! One queue runs the critical path, from each panel to the next. Another runs the bulk of each update, and leaves
//! some multiprocessors free for the panel. Those join the update when the panel is done.

use std::ops::Range;

use tephrite_blas::{Engine, Multiplier, NarrowLu, Product, Sharing};
use tephrite_core::internal::*;
use tephrite_core::profile::{Blocks, Instructions};
use tephrite_core::{Context, Event, MatRef, Panel, Queue, Result, Scalar};

/// The multiprocessors that are left to the transposing kernels of transfers in progress.
const TRANSFER_UNITS: usize = 4;
/// With less, the margin that a plan leaves is about what a self-check takes.
const LITTLE_ROOM: usize = 32 << 20;

/// What is known of a factorization beforehand.
pub(crate) struct Character {
    pub name: &'static str,
    /// The orders at each of which the block width doubles.
    pub widens_at: fn(&Blocks) -> [usize; 4],
    /// The microseconds for each column that a panel of so many rows takes however many multiprocessors it has, on the
    /// device with these instructions or on the CPU.
    pub latency: fn(f64, Option<Instructions>) -> f64,
    /// With emulated updates, into how many blocks what remains is cut, in real double precision, which gains least.
    pub emulated_blocks: usize,
    /// The time of a panel beside an update that it cannot join, over that of the model.
    pub overrun: f64,
    /// The fractions of the columns at which an upload is cut.
    pub cuts: &'static [f64],
}

/// One block of columns, in a slab whose diagonal starts in row `origin`.
#[derive(Clone)]
pub(crate) struct Step {
    pub index: usize,
    pub cols: Range<usize>,
    /// The rows in which the block meets the diagonal.
    pub rows: Range<usize>,
    /// The width of the next block, which is zero after the last.
    pub next_width: usize,
}

pub(crate) struct LookAhead {
    critical: Queue,
    bulk: Queue,
    character: &'static Character,
    /// How many buffers of a panel's size the factorization holds.
    buffers: usize,
    forced_width: Option<usize>,
    /// The device memory that was free at the start.
    room: usize,
    /// The widths of the two buffers that hold the panels in turn. No block is wider than the first.
    pub widths: [usize; 2],
    pub panels_on_device: bool,
}

impl LookAhead {
    /// For a matrix of this shape, in slabs of up to `widest` columns. The context must have a device for `T`.
    pub fn new<T: Scalar>(
        cx: &Context,
        character: &'static Character,
        buffers: usize,
        (rows, cols): (usize, usize),
        widest: usize,
    ) -> Result<Self> {
        let (critical, bulk) = (Queue::new(cx)?, Queue::new(cx)?);
        let engine = engine::<T>(&critical);
        let is_fast = !T::PRECISION.is_double() || engine.gpu.profile().has_fast_fp64();
        let panels_on_device = match cx.settings().panel.unwrap_or_default() {
            Panel::Auto => is_fast && NarrowLu::<T>::is_fast_on(&engine),
            chosen => chosen == Panel::Gpu,
        };
        let forced_width = cx.settings().forced_width()?;
        let room = cx.queue().room() as usize;
        if room < LITTLE_ROOM {
            // Left to the first product, its self-check could take the memory that transfers need meanwhile.
            engine.kernel_path::<T>();
        }
        let mut schedule =
            Self { critical, bulk, character, buffers, room, widths: [0; 2], forced_width, panels_on_device };
        let in_slab = rows.min(widest);
        let first = schedule.width::<T>(rows, in_slab);
        // A later slab may start with a narrower block, which leaves more for its second.
        let second = if widest < cols { in_slab / 2 } else { in_slab - first };
        schedule.widths = [first, second.max(1).min(first)];
        Ok(schedule)
    }

    /// What forms the updates of a matrix of this shape, in blocks of up to `width`.
    pub fn multiplier<T: Scalar>(&self, shape: (usize, usize), width: usize) -> Result<Multiplier<T>> {
        Multiplier::new(&engine::<T>(&self.critical), shape, width)
    }

    /// The critical path's engine, and the bulk's. Only the updates may be 3M or split products.
    pub fn engines<T: Scalar>(&self, during_transfers: bool) -> (Engine<'_>, Engine<'_>) {
        let on = |queue| {
            let whole = engine::<T>(queue).accurate().awaited();
            if during_transfers {
                whole.within(whole.units - TRANSFER_UNITS.min(whole.units / 8))
            } else {
                whole
            }
        };
        (on(&self.critical), on(&self.bulk))
    }

    /// The block width while `remaining` columns of `rows` rows are left. Wide blocks make efficient updates, and
    /// narrow ones a short critical path.
    fn width<T: Scalar>(&self, rows: usize, remaining: usize) -> usize {
        let chosen =
            || self.ordinary_width::<T>(rows, remaining).max(self.emulated_width::<T>(rows, remaining));
        self.forced_width.unwrap_or_else(chosen).min(remaining)
    }

    /// Emulation costs as much for each entry of an update as 600 more columns would, so its blocks are wider. It is
    /// zero where that would not gain.
    fn emulated_width<T: Scalar>(&self, rows: usize, remaining: usize) -> usize {
        /// Over the profile's rate. Below it, the wider panels cost more than the updates gain.
        const LEAST_SPEED: f64 = 1.45;
        let (engine, Character { name, emulated_blocks, .. }) = (engine::<T>(&self.critical), self.character);
        let tuned = |field: &str, built_in| {
            engine.gpu.tuned(format_args!("{}{name}.emulated_{field}", T::PRECISION.letter()), built_in)
        };
        let is_real_double = T::PRECISION.is_double() && !T::PRECISION.is_complex();
        let blocks = tuned("blocks", if is_real_double { *emulated_blocks } else { 8 });
        let most = (self.room / (4 * self.buffers * size_of::<T>() * rows.max(1))).min(tuned("width", 4096));
        let width = ((rows as f64 * remaining as f64).sqrt() as usize / blocks).min(most) / 512 * 512;
        let update = (rows.saturating_sub(2 * width), remaining.saturating_sub(2 * width));
        let gains = engine.emulation_speed::<T>(update, width).is_some_and(|speed| speed > LEAST_SPEED);
        if self.panels_on_device && gains { width } else { 0 }
    }

    fn ordinary_width<T: Scalar>(&self, rows: usize, remaining: usize) -> usize {
        let gpu = engine::<T>(&self.critical).gpu;
        // A complex update takes four times as long, which can hide the panel of a wider block.
        let weight = if T::PRECISION.is_complex() { 2.5 } else { 1.0 };
        let order = (weight * rows as f64 * remaining as f64).sqrt() as usize;
        let is_wider = |(from, width): &(usize, usize)| {
            order
                >= gpu.tuned(
                    format_args!("{}{}.width_{width}_from", T::PRECISION.letter(), self.character.name),
                    *from,
                )
        };
        let blocks = &gpu.profile().blocks;
        let tiers = (self.character.widens_at)(blocks).into_iter().zip([256, 512, 1024, 2048]);
        let width = tiers.filter(is_wider).map(|tier| tier.1).max().unwrap_or(128) * blocks.narrowest / 128;
        // Wide blocks gain nothing where CPU panels set the pace, and the buffers must fit in 15% of the matrix.
        let widest =
            if self.panels_on_device { 1 << (rows / (7 * self.buffers)).max(512).ilog2() } else { 512 };
        width.min(widest)
    }

    /// The blocks of a slab of this shape. None is wider than the one before, or than its buffer.
    pub fn steps<T: Scalar>(&self, (rows, cols): (usize, usize), origin: usize) -> Vec<Step> {
        let count = cols.min(rows - origin);
        let width_at = |col: usize| self.width::<T>(rows - origin - col, count - col);
        let (mut steps, mut cols) = (Vec::new(), 0..width_at(0).min(self.widths[0]));
        while !cols.is_empty() {
            let next = cols.end..cols.end + width_at(cols.end).min(cols.len()).min(self.widths[1]);
            let rows = origin + cols.start..origin + cols.end;
            steps.push(Step { index: steps.len(), cols, rows, next_width: next.len() });
            cols = next;
        }
        assert_eq!(cols.end, count, "the second buffer has no room for a block");
        steps
    }

    /// Where to cut the upload of `a`, if it is large enough to gain by that. CPU panels need the cores themselves.
    pub fn cuts<T: Scalar>(&self, a: MatRef<T>) -> Vec<usize> {
        let order = a.rows().min(a.cols());
        let width = self.forced_width.unwrap_or_else(|| self.ordinary_width::<T>(a.rows(), order));
        if a.is_on_device() || !self.panels_on_device || order / width < 12 {
            return Vec::new();
        }
        let cut = |fraction: &f64| (fraction * order as f64) as usize / width * width;
        self.character.cuts.iter().map(cut).collect()
    }

    /// Divides the multiprocessors between a panel, which needs at least `least`, and an update.
    pub fn share_out<'q, T: Scalar>(
        &self,
        (critical, bulk): (Engine<'q>, Engine<'q>),
        panel: (usize, usize),
        least: usize,
        (update, multiplier): (&Product<T>, &Multiplier<T>),
    ) -> Sharing<'q> {
        let (all, (rows, width)) = (critical.units, (panel.0 as f64, panel.1 as f64));
        // A panel that needs nearly all of them takes its turn instead.
        if update.multiplications() == 0.0 || panel.1 == 0 || least > all * 7 / 8 {
            return Sharing { panel: critical, update: bulk, whole: critical, overlap: 1.0 };
        }
        // Times are in microseconds.
        let (profile, update_speed) = (critical.gpu.profile(), multiplier.speed(&critical, update));
        let speed = profile.flops(T::PRECISION) / profile.units as f64 / 2e6;
        let weight = if T::PRECISION.is_complex() { 4.0 } else { 1.0 };
        let time = |multiplications: f64, units: usize| multiplications * weight / speed / units as f64;
        let latency =
            width * (self.character.latency)(rows, self.panels_on_device.then_some(profile.instructions));
        // A panel's thin products run as if it were 200 columns wider.
        let panel_time = |units| latency + time(0.7 * rows * width * (width + 200.0), units);
        let overlap = |units| panel_time(units) / time(update.multiplications() / update_speed, all - units);

        // Multiprocessors that cannot join the update are lost to it.
        let most = if profile.limits.queues_share_buffers { all * 7 / 8 } else { all / 8 };
        let units = (1..most).find(|&units| overlap(units) <= 0.9).unwrap_or(most).max(least);
        Sharing {
            panel: critical.within(units),
            update: bulk.within(all - units),
            whole: critical,
            overlap: (self.character.overrun * overlap(units)).min(1.0),
        }
    }

    pub fn critical_queue(&self) -> &Queue {
        &self.critical
    }

    /// Marks the work so far, and hands it to the device.
    pub fn record(&self) -> Result<[Event; 2]> {
        let events = [self.critical.record()?, self.bulk.record()?];
        self.critical.flush().and(self.bulk.flush()).map(|()| events)
    }

    pub fn finish(&self) -> Result<()> {
        self.critical.finish().and(self.bulk.finish())
    }
}

fn engine<T: Scalar>(queue: &Queue) -> Engine<'_> {
    Engine::of::<T>(queue).expect("the route was chosen for a device")
}

/// The workspace of this step's panel, and of the next one's.
pub(crate) fn in_turn<'a, W>(step: &Step, [even, odd]: &'a mut [W; 2]) -> (&'a W, &'a mut W) {
    if step.index.is_multiple_of(2) { (even, odd) } else { (odd, even) }
}
