//! Single-precision products on the half-precision tensor cores, good to 16 bits instead of 24.
//!
//! Each entry is split into two bfloat16, which have the range of `f32`. The three products that matter are one
//! product of three times the depth.

use std::ops::Range;

use tephrite_core::internal::*;
use tephrite_core::{Buffer, Launch, MatMut, MatRef, Matrix, Result, Scalar, Triangle, f16};
use tephrite_kernels::SPLIT_FLOATS;

use super::half::{Instructions, Operands};
use super::ways::{Multiply, multiply_by};
use super::{Product, blocks};
use crate::Engine;

/// A lower product goes in strips of this many columns.
const STRIP: usize = 2048;

/// The workspace for split products. It may write anything above the diagonal of a lower one.
pub(super) struct SplitProducts {
    instructions: Instructions,
    left: Parts,
    right: Parts,
    most_depth: usize,
}

/// The parts of one operand, as (outer) x (depth). The `f16` stand for any 16 bits.
struct Parts {
    buffer: Buffer<f16>,
    shape: (usize, usize),
    is_row_major: bool,
}

/// Whether a product is large enough to repay the splitting.
fn gains((rows, cols): (usize, usize), depth: usize) -> bool {
    rows.min(cols) >= 256 && rows.max(cols) >= 1024 && depth >= 128
}

impl SplitProducts {
    /// For products of up to this shape, if they are large and the device has the tensor cores for `T`.
    pub fn if_gaining<T: Scalar>(
        engine: &Engine,
        shape: (usize, usize),
        depth: usize,
    ) -> Result<Option<Self>> {
        let is_candidate = !T::PRECISION.is_double() && gains(shape, depth);
        let passes = |&instructions: &Instructions| {
            let check = |engine: Engine| Self::are_right::<T>(&engine, instructions);
            engine.passes_self_check("the split GEMM", T::PRECISION, check)
        };
        let instructions = is_candidate.then(|| engine.half_tensor_cores()).flatten().filter(passes);
        instructions.map(|chosen| Self::with::<T>(engine, chosen, shape.0.max(shape.1), depth)).transpose()
    }

    fn with<T: Scalar>(
        engine: &Engine,
        instructions: Instructions,
        side: usize,
        depth: usize,
    ) -> Result<Self> {
        let parts = |outer| Parts::new(engine, outer, 3 * reals::<T>() * depth);
        Ok(Self { instructions, left: parts(reals::<T>() * side)?, right: parts(side)?, most_depth: depth })
    }

    /// The left operand needs its tails and the right one does not, and then the reverse. All sums are exact.
    fn are_right<T: Scalar>(engine: &Engine, instructions: Instructions) -> Result<bool> {
        let (order, depth) = (300, 72);
        let small = |i: usize, j: usize| ((7 * i + 3 * j + i * j) % 5) as f64 - 2.0;
        let entry = |tail: f64| move |i, j| T::from_f64(small(i, j) + tail * small(j, i), small(i + 1, j));
        let mut products = Self::with::<T>(engine, instructions, order, depth)?;
        let mut expected = Matrix::from_fn(order, order, entry(0.0))?;
        let mut found = engine.upload(&expected)?;
        for (left_tail, right_tail) in [(1.0 / 1024.0, 0.0), (0.0, 1.0 / 1024.0)] {
            let (a, b) = (
                Matrix::from_fn(order, depth, entry(left_tail))?,
                Matrix::from_fn(depth, order, entry(right_tail))?,
            );
            tephrite_host::gemm(-T::ONE, a.view(), b.view(), T::ONE, expected.view_mut());
            let (a, b) = (engine.upload(&a)?, engine.upload(&b)?);
            let product = Product::subtracting(a.view(), b.view(), found.view_mut());
            multiply_by(&mut products, &engine.within(2), product)?;
        }
        Ok(found.to_host(engine.queue)? == expected)
    }
}

impl<T: Scalar> Multiply<T> for SplitProducts {
    /// It only adds real multiples to a result that is whole, or lower and column-major.
    fn speed(&self, _: &Engine, product: &Product<T>) -> Option<f64> {
        let is_in_columns = |part| (part == Triangle::Lower) != product.c.view().first().is_row_major();
        let adds = product.beta == T::ONE && product.alpha.conj() == product.alpha;
        (adds && product.part.is_none_or(is_in_columns) && gains(product.shape(), product.depth()))
            .then_some(3.2)
    }

    fn most_depth(&self) -> usize {
        self.most_depth
    }

    fn prepare<'a>(&mut self, engine: &Engine, product: Product<'a, T>) -> Result<Product<'a, T>> {
        let product = product.column_major();
        self.left.fill(engine, product.a.get(0), true)?;
        self.right.fill(engine, product.b.get(0).t(), false).map(|()| product)
    }

    fn multiply_share(&mut self, engine: &Engine, product: &mut Product<T>, share: Range<f64>) -> Result<()> {
        let (cols, is_lower) = (product.columns_with(share, 128), product.part.is_some());
        let (left, right) = (self.left.view()?, self.right.view()?.t());
        for strip in blocks(cols.len(), if is_lower { STRIP } else { usize::MAX / 2 }) {
            let strip = cols.start + strip.start..cols.start + strip.end;
            let top = if is_lower { strip.start } else { 0 };
            let (a, b) = (left.part(reals::<T>() * top.., ..), right.part(.., strip.clone()));
            let c = product.c.get_mut(0).part(top.., strip);
            let operands = Operands::Split { is_complex: T::PRECISION.is_complex() };
            let alpha = product.alpha.re().into() as f32;
            engine.launch_half(
                (self.instructions, operands),
                (alpha, a.into(), b.into()),
                (1.0, c.into()),
            )?;
        }
        Ok(())
    }
}

/// The real numbers in a `T`.
fn reals<T: Scalar>() -> usize {
    if T::PRECISION.is_complex() { 2 } else { 1 }
}

impl Parts {
    /// Lines start at multiples of this many elements.
    const ALIGNMENT: usize = 64;

    fn new(engine: &Engine, outer: usize, depth: usize) -> Result<Self> {
        let len = outer.next_multiple_of(Self::ALIGNMENT) * depth.next_multiple_of(Self::ALIGNMENT);
        Ok(Self { buffer: Buffer::scratch(engine.queue, len)?, shape: (0, 0), is_row_major: false })
    }

    /// Takes an operand that is (outer) x (depth), and keeps its storage order.
    fn fill<T: Scalar>(&mut self, engine: &Engine, operand: MatRef<T>, is_left: bool) -> Result<()> {
        self.shape =
            (operand.rows() * if is_left { reals::<T>() } else { 1 }, 3 * reals::<T>() * operand.cols());
        self.is_row_major = operand.is_row_major();
        let stored = if self.is_row_major { operand.t() } else { operand };
        let (threads, per_thread) = (engine.gpu.group_size(128), 4);
        let kernel =
            engine.gpu.kernel::<T>(&SPLIT_FLOATS, &[("THREADS", threads), ("PER_THREAD", per_thread)])?;
        let (groups, outer_is_rows) =
            (stored.rows().div_ceil(threads * per_thread) * stored.cols(), !self.is_row_major);
        let launch = Launch::new(&kernel).reads(stored).writes(self.view_mut()?);
        // SAFETY: these are the kernel's arguments, and the parts have the shape that it fills.
        unsafe {
            launch.value(u32::from(is_left)).value(u32::from(outer_is_rows)).run(
                engine.queue,
                groups,
                threads,
            )
        }
    }

    /// The length and number of the lines in storage, and their distance.
    fn lines(&self) -> (usize, usize, usize) {
        let (length, count) = if self.is_row_major { (self.shape.1, self.shape.0) } else { self.shape };
        (length, count, length.next_multiple_of(Self::ALIGNMENT))
    }

    fn view(&self) -> Result<MatRef<'_, f16>> {
        let (length, count, distance) = self.lines();
        self.buffer
            .matrix(0, length, count, distance)
            .map(|lines| if self.is_row_major { lines.t() } else { lines })
    }

    fn view_mut(&mut self) -> Result<MatMut<'_, f16>> {
        let ((length, count, distance), is_row_major) = (self.lines(), self.is_row_major);
        self.buffer
            .matrix_mut(0, length, count, distance)
            .map(|lines| if is_row_major { lines.t() } else { lines })
    }
}

#[cfg(test)]
mod tests {
    use tephrite_core::{Complex32, Context, ContextOptions};

    use super::*;

    /// Any device can split, so the host stands in for the tensor cores.
    fn parts_multiply_to_the_product<T: Scalar<Real = f32>>() {
        let cx = Context::new(&ContextOptions::default().require_opencl(true)).unwrap();
        let engine = Engine::of::<T>(cx.queue()).unwrap();
        let entry = |i: usize, j: usize| {
            T::from_f64(((i * 31 + j * 17) as f64).sin(), ((i * 7 + j * 3) as f64).cos())
        };
        let (order, depth) = (37, 21);
        let (a, b) =
            (Matrix::from_fn(order, depth, entry).unwrap(), Matrix::from_fn(depth, order, entry).unwrap());
        let (tall, wide) = (engine.upload(&a).unwrap(), engine.upload(&b).unwrap());
        let mut products = SplitProducts::with::<T>(&engine, Instructions::Warp, order, depth).unwrap();
        let as_given = ((tall.view(), wide.view()), (a.view(), b.view()));
        let exchanged = ((wide.view().t(), tall.view().adjoint()), (b.view().t(), a.view().adjoint()));
        for ((left, right), (a, b)) in [as_given, exchanged] {
            products.left.fill(&engine, left, true).unwrap();
            products.right.fill(&engine, right.t(), false).unwrap();
            let [left, right] = [&products.left, &products.right].map(|parts| {
                let mut bits = Matrix::zeros(parts.shape.0, parts.shape.1).unwrap();
                cx.queue().copy(parts.view().unwrap(), &mut bits).unwrap();
                move |outer, depth| f32::from_bits(u32::from(bits[(outer, depth)].to_bits()) << 16)
            });
            for (row, col) in (0..order).flat_map(|row| (0..order).map(move |col| (row, col))) {
                let sum = |row| (0..3 * reals::<T>() * depth).map(|k| left(row, k) * right(col, k)).sum();
                let found = T::from_parts(sum(reals::<T>() * row), sum(reals::<T>() * (row + 1) - 1));
                let error = found - (0..depth).map(|k| a.get(row, k) * b.get(k, col)).sum();
                assert!(error.abs() < 2e-4, "{error} at {row}, {col}");
            }
        }
    }

    #[test]
    fn real_parts_multiply_to_the_product() {
        parts_multiply_to_the_product::<f32>();
    }

    #[test]
    fn complex_parts_multiply_to_the_product() {
        parts_multiply_to_the_product::<Complex32>();
    }
}
