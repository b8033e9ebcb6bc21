//! Householder QR of a narrow panel on the device, by work-groups that never wait for each other.
//!
//! The rows below the top square are cut into blocks, and each is reduced to a triangle by itself. Reflectors do not
//! depend on the basis of those rows. So the top square over the stacked triangles has the panel's own R and T, and
//! each block's Q turns its part of that stack's reflectors into the panel's.

use tephrite_core::internal::*;
use tephrite_core::{DeviceMatrix, Kernel, Launch, MatMut, Result, Scalar};
use tephrite_kernels::{QR_BLOCKS, QR_EXPAND};

use crate::Engine;

struct Kernels {
    blocks: Kernel,
    expand: Kernel,
    threads: usize,
    block_rows: usize,
}

/// What one round of reduction leaves.
struct Level<T> {
    stack: DeviceMatrix<T>,
    ts: DeviceMatrix<T>,
}

/// Factors narrow panels up to some height.
pub struct NarrowQr<T> {
    kernels: Kernels,
    levels: Vec<Level<T>>,
    width: usize,
}

impl<T: Scalar> NarrowQr<T> {
    /// The most columns in a narrow panel.
    pub fn width(engine: &Engine) -> usize {
        // The bulge chase has four threads for each.
        (if size_of::<T>() == 16 || is_small(engine) { 16 } else { 32 }).min(engine.gpu.group_size(128) / 4)
    }

    /// Builds the kernels, and allocates what they need.
    pub fn new(engine: &Engine, mut rows: usize) -> Result<Self> {
        let width = Self::width(engine);
        let (lanes, crews, depth) =
            if is_small(engine) { (16, engine.gpu.group_size(64) / 16, 8) } else { (32, 8, 16) };
        let (threads, block_rows) = (lanes * crews, lanes * depth);
        let blocks = [("WIDTH", width), ("LANES", lanes), ("SPAN", width / crews), ("DEPTH", depth)];
        let expand = [("WIDTH", width), ("THREADS", threads), ("BLOCK_ROWS", block_rows)];
        let blocks = engine.gpu.kernel::<T>(&QR_BLOCKS, &blocks)?;
        let expand = engine.gpu.kernel::<T>(&QR_EXPAND, &expand)?;
        let mut levels = Vec::new();
        while rows > block_rows {
            rows = width * (1 + rows.div_ceil(block_rows));
            let scratch = |rows, cols| DeviceMatrix::scratch(engine.queue, rows, cols);
            levels.push(Level { stack: scratch(rows, width)?, ts: scratch(width, rows)? });
        }
        Ok(Self { kernels: Kernels { blocks, expand, threads, block_rows }, levels, width })
    }

    /// The multiprocessors that a panel of this height keeps busy.
    pub fn units_used(&self, rows: usize) -> usize {
        rows.div_ceil(self.kernels.block_rows)
    }

    /// Factors `a` as LAPACK's `geqrt` does: `Q = I - V T V'`, and `tau` is the diagonal of `T`.
    pub fn factor(&mut self, engine: &Engine, a: MatMut<T>, t: MatMut<T>, tau: MatMut<T>) -> Result<()> {
        let width = a.cols();
        let is_narrow = (1..=self.width.min(a.rows())).contains(&width);
        assert!(
            is_narrow && t.shape() == (width, width) && tau.shape() == (width, 1),
            "{a:?} is no narrow panel"
        );
        self.kernels.factor(engine, &mut self.levels, a, t, tau)
    }
}

/// Whether the device wants small work-groups.
fn is_small(engine: &Engine) -> bool {
    engine.gpu.is_serial() || engine.gpu.group_size(256) < 256
}

impl Kernels {
    fn factor<T: Scalar>(
        &self,
        engine: &Engine,
        levels: &mut [Level<T>],
        mut a: MatMut<T>,
        t: MatMut<T>,
        tau: MatMut<T>,
    ) -> Result<()> {
        let (rows, width) = a.shape();
        if rows <= self.block_rows {
            let launch = Launch::new(&self.blocks).writes(a).writes(t).writes(tau).no_matrix();
            // SAFETY: these are the kernel's arguments, their shapes were checked, and one block holds the panel.
            return unsafe { launch.run(engine.queue, 1, self.threads) };
        }
        let blocks = (rows - width).div_ceil(self.block_rows);
        let (level, higher) = levels.split_first_mut().expect("the panel is no taller than was announced");
        let mut stack = level.stack.view_mut().part(..(blocks + 1) * width, ..width);
        let mut ts = level.ts.view_mut().part(..width, ..blocks * width);

        let reduce = Launch::new(&self.blocks).writes(&mut a).writes(&mut ts).no_matrix().writes(&mut stack);
        // SAFETY: these are the kernel's arguments, and each block has its squares in `ts` and `stack`.
        unsafe { reduce.run(engine.queue, blocks, self.threads) }?;
        self.factor(engine, higher, stack.view_mut(), t, tau)?;
        // SAFETY: the same holds for this kernel.
        unsafe {
            Launch::new(&self.expand).writes(a).reads(&ts).reads(&stack).run(
                engine.queue,
                blocks,
                self.threads,
            )
        }
    }
}
