//! Triangular solves, all by substitution: inverting diagonal blocks would lose accuracy on ill-conditioned ones.

use tephrite_core::internal::*;
use tephrite_core::{
    Diagonal, Kernel, Launch, MatMut, MatRef, Matrix, Queue, Result, Scalar, Side, Triangle,
};
use tephrite_kernels::{ANY_LAYOUT, TRSM, TRSV};

use crate::level3::{Form, Job, ensure_beside};
use crate::{Engine, Product};

/// Up to so many right-hand sides, streaming the matrix past them beats products.
const FEW_COLUMNS: usize = 16;
/// Up to so many entries of those for each multiprocessor, each column gets work-groups of its own.
const ENTRIES_FOR_EACH_UNIT: usize = 1000;

/// Overwrites `B` with the `X` of `A X = alpha B` on the left side, or of `X A = alpha B` on the right.
///
/// Only `triangle` of `A` is read, and with `alpha = 0` nothing is. As in BLAS, a zero on the diagonal is not
/// looked for, and gives infinities or NaN.
pub fn trsm<'a, T: Scalar>(
    queue: &Queue,
    side: Side,
    triangle: Triangle,
    diagonal: Diagonal,
    alpha: T,
    a: impl Into<MatRef<'a, T>>,
    b: impl Into<MatMut<'a, T>>,
) -> Result<()> {
    let (a, b) = (a.into(), b.into());
    ensure_beside(side, a, b.view())?;
    Job::triangular(Form::Solve, (side, triangle, diagonal), (alpha, a), b).run(queue)
}

/// One triangle, and what the kernels of `triangular.cl` need to know of it.
#[derive(Clone, Copy)]
struct System<'a, T> {
    triangle: Triangle,
    diagonal: Diagonal,
    a: MatRef<'a, T>,
}

impl<'a, T: Scalar> System<'a, T> {
    fn arguments(self, kernel: &'a Kernel, b: MatMut<'a, T>) -> Launch<'a> {
        let (upper, unit) = (self.triangle == Triangle::Upper, self.diagonal == Diagonal::Unit);
        Launch::new(kernel).reads(self.a).writes(b).value(u32::from(upper)).value(u32::from(unit))
    }
}

impl Engine<'_> {
    /// Overwrites `B` with the `X` of `A X = B`.
    pub fn solve<T: Scalar>(
        &self,
        triangle: Triangle,
        diagonal: Diagonal,
        a: MatRef<T>,
        b: MatMut<T>,
    ) -> Result<()> {
        assert!(a.shape() == (b.rows(), b.rows()), "{a:?} cannot solve for {b:?}");
        let system = System { triangle, diagonal, a };
        if b.is_empty() {
            Ok(())
        } else if b.cols() <= FEW_COLUMNS && b.rows() > self.solve_order::<T>() {
            self.solve_few(system, b)
        } else {
            self.solve_many(system, b)
        }
    }

    /// The largest triangle that one launch solves for many right-hand sides.
    pub fn solve_order<T: Scalar>(&self) -> usize {
        self.gpu.group_size(self.gpu.profile().blocks.solved_triangle.min(1024 / size_of::<T>()))
    }

    /// Halves the triangle, which leaves most of the work to large products.
    fn solve_many<T: Scalar>(&self, system: System<T>, b: MatMut<T>) -> Result<()> {
        let (order, block) = (b.rows(), self.solve_order::<T>());
        if order <= block {
            return self.solve_block(system, b);
        }
        let half = order.div_ceil(2).next_multiple_of(block);
        let (top, bottom) = b.split_rows(half);
        let ((early, mut solved), (late, mut rest)) = match system.triangle {
            Triangle::Lower => ((0..half, top), (half..order, bottom)),
            Triangle::Upper => ((half..order, bottom), (0..half, top)),
        };
        let on_diagonal = |range: &std::ops::Range<usize>| System {
            a: system.a.part(range.clone(), range.clone()),
            ..system
        };
        self.solve_many(on_diagonal(&early), solved.view_mut())?;
        self.multiply(Product::subtracting(
            system.a.part(late.clone(), early),
            solved.view(),
            rest.view_mut(),
        ))?;
        self.solve_many(on_diagonal(&late), rest)
    }

    fn solve_block<T: Scalar>(&self, system: System<T>, b: MatMut<T>) -> Result<()> {
        let order = self.solve_order::<T>();
        let slab = if self.gpu.is_serial() { 8 } else { order / 8 };
        let threads = self.gpu.group_size(self.gpu.profile().blocks.panel_threads);
        // Fewer columns to a thread finish sooner, as long as there are multiprocessors to spare.
        let most = if size_of::<T>() == 16 { 2 } else { 4 };
        let is_crowded = self.gpu.is_serial() || b.cols() > self.units * (threads / slab) * most / 2;
        let per = if is_crowded { most } else { most / 2 };
        let cols = threads / slab * per;
        let mut defines = vec![("SLABS", order / slab), ("SLAB", slab), ("COLS", cols), ("PER", per)];
        let layout =
            |x: MatRef<T>| if self.gpu.is_serial() { ANY_LAYOUT } else { (!x.is_row_major()).into() };
        defines.extend([("A_DOWN", layout(system.a)), ("B_DOWN", layout(b.view()))]);
        let (kernel, groups) = (self.gpu.kernel::<T>(&TRSM, &defines)?, b.cols().div_ceil(cols));
        // SAFETY: these are the kernel's arguments, and the order is at most ORDER.
        unsafe { system.arguments(&kernel, b).run(self.queue, groups, threads) }
    }

    fn solve_few<T: Scalar>(&self, system: System<T>, b: MatMut<T>) -> Result<()> {
        // A work-group is done soonest with one column. Its set pays once the columns must wait for multiprocessors.
        let is_alone = b.cols() == 1 || b.rows() * b.cols() <= ENTRIES_FOR_EACH_UNIT * self.units;
        let set = if is_alone && !self.gpu.is_serial() { 1 } else { 4 };
        let check = |engine: Engine| engine.chain_is_right::<T>(set);
        if self.gpu.profile().instructions.warp
            && self.passes_self_check("the chained triangular solve", (T::PRECISION, set), check)
        {
            return self.solve_chained(system, b, set);
        }
        let most_threads = if size_of::<T>() == 16 { 128 } else { 256 };
        let block = if self.gpu.is_serial() { 16 } else { self.gpu.group_size(most_threads) / 4 };
        let kernel = self.trsv_kernel::<T>(block, set, false)?;
        let (sets, blocks) = (b.cols().div_ceil(set), b.rows().div_ceil(block));
        let launch = system.arguments(&kernel, b);
        (0..blocks).try_for_each(|step| {
            let launch = launch.clone().value(step as u32).counters(None);
            // SAFETY: these are the kernel's arguments, with a work-group for each set of each block left.
            unsafe { launch.run(self.queue, (blocks - step) * sets, 4 * block) }
        })
    }

    fn solve_chained<T: Scalar>(&self, system: System<T>, b: MatMut<T>, set: usize) -> Result<()> {
        // Local memory holds half of the diagonal block, and 26 more entries for each row.
        let fits = |block: usize| {
            block * (block / 2 + 26) * size_of::<T>() < self.gpu.device().static_local_memory()
        };
        let block = if size_of::<T>() == 16 { 64 } else { 128 };
        let block = if fits(block) { block } else { block / 2 };
        let kernel = self.trsv_kernel::<T>(block, set, true)?;
        let (sets, blocks) = (b.cols().div_ceil(set), b.rows().div_ceil(block));
        let progress = self.queue.counters(sets + 1)?;
        let launch = system.arguments(&kernel, b).value(0u32).counters(Some(&progress));
        // SAFETY: these are the kernel's arguments, with a counter for each set and one for tickets.
        unsafe { launch.run(self.queue, blocks * sets, 4 * block) }
    }

    fn trsv_kernel<T: Scalar>(&self, block: usize, set: usize, chained: bool) -> Result<Kernel> {
        self.gpu.kernel::<T>(&TRSV, &[("BLOCK", block), ("SET", set), ("PTX", chained.into())])
    }

    /// A lower triangle of ones turns 1, 2, 3, ... into ones.
    fn chain_is_right<T: Scalar>(&self, cols: usize) -> Result<bool> {
        let ones = |cols| Matrix::from_fn(300, cols, |_, _| T::ONE);
        let a = self.upload(&ones(300)?)?;
        let mut b = self.upload(&Matrix::from_fn(300, cols, |row, _| T::from_f64(row as f64 + 1.0, 0.0))?)?;
        self.solve_chained(
            System { triangle: Triangle::Lower, diagonal: Diagonal::NonUnit, a: a.view() },
            b.view_mut(),
            cols,
        )?;
        Ok(b.to_host(self.queue)? == ones(cols)?)
    }
}
