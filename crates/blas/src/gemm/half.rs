//! Products of half-precision matrices, summed in single precision.

use tephrite_core::internal::*;
use tephrite_core::profile::Blocks;
use tephrite_core::{
    BatchMut, BatchRef, Context, DeviceMatrix, Element, Error, Float, Launch, MatRef, Matrix, Queue, Result,
    f16,
};
use tephrite_kernels::GEMM_HALF;

use super::launch::BAND;
use super::product::ensure_product;
use super::{blocks, gemm};
use crate::Engine;
use crate::matcopy::{convert, scale_batch};

/// Without tensor cores, operands are widened in blocks of this size each way.
const BLOCK: usize = 4096;

/// `C = alpha A B + beta C` for `f16` matrices or strided batches, summed in `f32` and rounded once to the type of `C`,
/// which is `f16` or `f32`.
///
/// It uses NVIDIA's tensor cores from compute capability 8.0 on, where an operand whose lines do not start on 16-byte
/// boundaries is copied first. Elsewhere, and in host memory, the workspace is at most 3 x 4096² `f32`.
pub fn gemm_f16<'a, C: Float<Wide = f32>>(
    queue: &Queue,
    alpha: f32,
    a: impl Into<BatchRef<'a, f16>>,
    b: impl Into<BatchRef<'a, f16>>,
    beta: f32,
    c: impl Into<BatchMut<'a, C>>,
) -> Result<()> {
    let (a, b, c) = (a.into(), b.into(), c.into());
    ensure_product(a, b, c.view())?;
    let engine = Engine::for_operands(queue, &[a.first(), b.first()])?;
    if Engine::for_operands(queue, &[c.view().first()])?.is_some() != engine.is_some() {
        return Err(Error::WrongMemory("some operands are in host memory and others on the device".into()));
    }
    let (a, b, mut c) = if c.view().first().is_row_major() { (b.t(), a.t(), c.t()) } else { (a, b, c) };
    if alpha == 0.0 || a.first().is_empty() || b.first().is_empty() {
        return scale_batch(queue, beta, c);
    }
    let Some((engine, instructions)) = engine.and_then(|engine| Some((engine, engine.half_tensor_cores()?)))
    else {
        return multiply_widened(queue, (alpha, a, b), (beta, c));
    };
    if a.is_aligned() && b.is_aligned() {
        return engine.launch_half((instructions, Operands::Half), (alpha, a, b), (beta, c));
    }
    (0..c.len()).try_for_each(|member| {
        let (a, b, c) = (a.get(member), b.get(member), c.get_mut(member));
        let (a_copy, b_copy) = (engine.aligned_copy(a)?, engine.aligned_copy(b)?);
        let (a, b) =
            (a_copy.as_ref().map_or(a, DeviceMatrix::view), b_copy.as_ref().map_or(b, DeviceMatrix::view));
        engine.launch_half((instructions, Operands::Half), (alpha, a.into(), b.into()), (beta, c.into()))
    })
}

/// Who drives the tensor cores.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Instructions {
    /// Each warp, from its registers.
    Warp,
    /// Four warps together, from local memory. Only compute capability 9.0 has these.
    WarpGroup,
}

/// What the 16 bits of an operand's entries are.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Operands {
    Half,
    /// The bfloat16 parts of floats. A complex result is taken as a real one of twice the rows.
    Split {
        is_complex: bool,
    },
}

impl Engine<'_> {
    /// The fastest instructions that pass their self-check.
    pub(super) fn half_tensor_cores(&self) -> Option<Instructions> {
        let offered = self.gpu.profile().instructions;
        let candidates = [(Instructions::WarpGroup, offered.warp_groups), (Instructions::Warp, offered.warp)];
        let passes = |&instructions: &Instructions| {
            let name = format!("the half-precision GEMM ({instructions:?})");
            self.passes_self_check(&name, (), |engine| engine.multiplies_halves_right(instructions))
        };
        candidates.into_iter().filter_map(|(instructions, exist)| exist.then_some(instructions)).find(passes)
    }

    /// Small whole numbers make the right product exact.
    fn multiplies_halves_right(&self, instructions: Instructions) -> Result<bool> {
        let (order, whole) = (136, |i: usize, j: usize| ((7 * i + 3 * j + i * j) % 5) as f32 - 2.0);
        let (mut a, mut found) = (
            DeviceMatrix::scratch(self.queue, order, order)?,
            DeviceMatrix::scratch(self.queue, order, order)?,
        );
        self.queue.copy(&Matrix::from_fn(order, order, |i, j| f16::from_f32(whole(i, j)))?, &mut a)?;
        self.launch_half::<f16>(
            (instructions, Operands::Half),
            (1.0, a.view().into(), a.view().into()),
            (0.0, found.view_mut().into()),
        )?;
        let expected = |i, j| f16::from_f32((0..order).map(|k| whole(i, k) * whole(k, j)).sum());
        Ok(found.to_host(self.queue)? == Matrix::from_fn(order, order, expected)?)
    }

    fn aligned_copy<T: Element>(&self, matrix: MatRef<T>) -> Result<Option<DeviceMatrix<T>>> {
        if matrix.is_aligned() {
            return Ok(None);
        }
        let mut copy =
            DeviceMatrix::aligned_scratch(self.queue, matrix.rows(), matrix.cols(), matrix.is_row_major())?;
        self.queue.copy(matrix, &mut copy).map(|()| Some(copy))
    }

    pub(super) fn launch_half<C: Float>(
        &self,
        (instructions, operands): (Instructions, Operands),
        (alpha, a, b): (f32, BatchRef<f16>, BatchRef<f16>),
        (beta, c): (f32, BatchMut<C>),
    ) -> Result<()> {
        let Blocks { half: (height, stages), line_bytes, .. } = self.gpu.profile().blocks;
        let layouts = [
            ("A_ALONG_DEPTH", a.first().is_row_major().into()),
            ("B_ALONG_DEPTH", (!b.first().is_row_major()).into()),
        ];
        let shape = [
            ("TILE_M", height),
            ("TILE_N", 128),
            ("STAGES", stages),
            ("BAND", BAND),
            ("MASKED", 0),
            ("WARPGROUPS", (instructions == Instructions::WarpGroup).into()),
        ];
        let kinds = [
            ("SINGLE_C", (size_of::<C>() >= 4).into()),
            ("SPLIT", (operands != Operands::Half).into()),
            ("REALS", if operands == (Operands::Split { is_complex: true }) { 2 } else { 1 }),
        ];
        let feed = [("THREADS", height), ("WIDTH", 16 / size_of::<f16>()), ("LINE_BYTES", line_bytes)];
        let kernel = self.gpu.kernel::<f16>(&GEMM_HALF, &[&shape[..], &layouts, &kinds, &feed].concat())?;
        let tiles = a.shape().0.div_ceil(height) * c.shape().1.div_ceil(128);
        // A work-group fills a multiprocessor, and only those of a split product take tiles in turn.
        let is_confined = operands != Operands::Half && self.units < self.gpu.device().compute_units();
        let groups = if is_confined { tiles.min(self.units) } else { tiles * c.len() };
        let launch =
            Launch::new(&kernel).value(alpha).reads_batch(a).reads_batch(b).value(beta).writes_batch(c);
        // SAFETY: these are the kernel's arguments, it was built for their layouts, and A and B are aligned.
        unsafe { launch.value(tiles as u32).run(self.queue, groups, height) }
    }
}

/// Widens blocks in the memory that the operands are in.
fn multiply_widened<C: Float<Wide = f32>>(
    queue: &Queue,
    (alpha, a, b): (f32, BatchRef<f16>, BatchRef<f16>),
    (beta, mut c): (f32, BatchMut<C>),
) -> Result<()> {
    let (host, ((m, n), k)) = (Context::host(), (c.shape(), a.shape().1));
    let memory = if a.first().is_on_device() { queue } else { host.queue() };
    let block = |rows: usize, cols: usize| {
        DeviceMatrix::<f32>::aligned_scratch(memory, rows.min(BLOCK), cols.min(BLOCK), false)
    };
    let (mut wide_a, mut wide_b, mut wide_c) = (block(m, k)?, block(k, n)?, block(m, n)?);
    let (mut done, total) = (0.0, (c.len() * m * n) as f64 * k as f64);
    let tiles = || blocks(n, BLOCK).flat_map(|cols| blocks(m, BLOCK).map(move |rows| (rows, cols.clone())));
    for (nth, (rows, cols)) in (0..c.len()).flat_map(|nth| tiles().map(move |tile| (nth, tile))) {
        let mut c = c.get_mut(nth).part(rows.clone(), cols.clone());
        let mut sum = wide_c.view_mut().part(..rows.len(), ..cols.len());
        convert(queue, c.view(), &mut sum)?;
        for inner in blocks(k, BLOCK) {
            let mut x = wide_a.view_mut().part(..rows.len(), ..inner.len());
            let mut y = wide_b.view_mut().part(..inner.len(), ..cols.len());
            convert(queue, a.get(nth).part(rows.clone(), inner.clone()), &mut x)?;
            convert(queue, b.get(nth).part(inner.clone(), cols.clone()), &mut y)?;
            let start = done / total;
            done += (rows.len() * cols.len() * inner.len()) as f64;
            let stage = queue.adjusted(|settings| {
                settings.enter_stage(start..done / total);
                settings.must_finish |= start > 0.0;
            });
            gemm(&stage, alpha, &x, &y, if inner.start == 0 { beta } else { 1.0 }, &mut sum)?;
        }
        convert(queue, sum.view(), &mut c)?;
    }
    Ok(())
}
