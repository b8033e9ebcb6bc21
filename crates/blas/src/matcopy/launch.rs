//! Launching the matcopy kernels.

use tephrite_core::device::part_code;
use tephrite_core::internal::*;
use tephrite_core::{Element, Float, Launch, Result, Scalar};
use tephrite_kernels::{MATCOPY_PARALLEL, MATCOPY_SERIAL};

use super::grid::{Extent, Grid};
use super::sum::Sum;
use crate::Engine;

/// `Blocks` in `matcopy.cl`.
#[derive(Clone, Copy, bytemuck::NoUninit)]
#[repr(C)]
struct Blocks {
    extent: [u64; 3],
    bits: [u32; 2],
    counts: [u32; 2],
}

impl Blocks {
    /// Blocks of `tile` x `tile` entries, `height` rows high unless the matrices are too short or narrow for that,
    /// and how many of them there are.
    fn of(extent: Extent, tile: usize, height: usize, is_mirrored: bool) -> (Self, usize) {
        let ([rows, cols, members], slots) = (extent, tile * tile);
        let width = cols.next_power_of_two().min(slots / rows.next_power_of_two().min(height));
        let height = rows.next_power_of_two().min(slots / width);
        let across = cols.div_ceil(width);
        let down = if is_mirrored { across / 2 + 1 } else { rows.div_ceil(height) };
        let blocks = Self {
            extent: extent.map(|count| count as u64),
            bits: [height.ilog2(), width.ilog2()],
            counts: [down as u32, across as u32],
        };
        (blocks, down * across * members.div_ceil(slots / (height * width)))
    }
}

/// Adds the arguments of `GRID` in `matcopy.cl`.
fn with_grid<'a, T: Element>(launch: Launch<'a>, grid: Grid<'a, T>, writes: bool) -> Launch<'a> {
    let [row_stride, col_stride, member_stride] = grid.strides;
    let fields = [grid.offset, row_stride, col_stride, member_stride, grid.conjugated.into()];
    launch.start_of(grid.view, writes).structure(&fields.map(|field| field as u64))
}

impl<S: Float, T: Float> Sum<'_, S, T> {
    /// The sum must be checked and straightened, and not empty.
    pub fn launch(self, engine: &Engine) -> Result<()> {
        engine.gpu.with_transposition_tile::<T>(|tile, threads| self.launch_tiled(engine, tile, threads))
    }

    fn launch_tiled(self, engine: &Engine, tile: usize, threads: usize) -> Result<()> {
        let Self { alpha, a, beta, b, c, part, is_mirrored } = self;
        let (gpu, terms) = (engine.gpu, usize::from(a.is_some()) + usize::from(b.is_some()));
        let (a_turns, b_turns) = (a.is_some_and(|a| a.runs_across()), b.is_some_and(|b| b.runs_across()));
        let mut defines = vec![("TILE", tile), ("MIRRORED", is_mirrored.into())];
        let is_complex = S::Wide::PRECISION.is_complex();
        let part_bytes = if self.converts() { size_of::<S>() / if is_complex { 2 } else { 1 } } else { 0 };
        defines.extend([("SOURCE_BYTES", part_bytes), ("SOURCE_COMPLEX", is_complex.into())]);
        let (source, threads, straight_height) = if gpu.is_serial() {
            (&MATCOPY_SERIAL, 1, tile * tile)
        } else {
            let b_turns = a_turns && b_turns;
            defines.extend([("THREADS", threads), ("TERMS", terms)]);
            defines.extend([("A_TURNS", a_turns.into()), ("B_TURNS", b_turns.into())]);
            (&MATCOPY_PARALLEL, threads, 4 * tile)
        };
        let kernel = gpu.kernel::<T>(source, &defines)?;
        let height = if a_turns || is_mirrored { tile } else { straight_height };
        let (blocks, groups) = Blocks::of(c.extent, tile, height, is_mirrored);

        // C stands in for a term that the kernel does not read.
        let launch = Launch::new(&kernel).value(alpha);
        let launch = match a {
            Some(a) => with_grid(launch, a, false),
            None => with_grid(launch, c, false),
        };
        let launch = with_grid(with_grid(launch.value(beta), b.unwrap_or(c), false), c, true);
        let launch = launch.structure(&blocks).value(terms as u32).value(part_code(part));
        // SAFETY: these are the arguments of `matcopy.cl`. The grids have one extent, against which the kernels check
        // each entry, and lie inside their views, of which C's is exclusive.
        unsafe { launch.run(engine.queue, groups, threads) }
    }
}
