//! Stacks of matrices, which go through the batched routines a share at a time.

use std::ops::Range;

use pyo3::prelude::*;
use tephrite::{BatchMut, Buffer, MatMut, MatRef, Op, Result, Scalar, batched, blas};

use crate::arrays::{Array, Entry, Input, Layout, Output, op, triangle, with_entry_of};
use crate::context::Context;
use crate::interrupt::{Interrupt, run};
use crate::product::repays_transfers;

/// With fewer entries in all, the CPU is done before a GPU would be.
const LEAST_DEVICE_ENTRIES: usize = 1 << 18;
/// The entries in a share, on the device and on the CPU.
const SHARE_ENTRIES: [usize; 2] = [1 << 26, 1 << 21];

/// Some members of a stack, in the memory where the work is done.
struct Share<'c, T> {
    cx: &'c tephrite::Context,
    buffer: Buffer<T>,
    layout: Layout,
    members: Range<usize>,
}

impl<'c, T: Entry> Share<'c, T> {
    fn zeros(cx: &'c tephrite::Context, layout: Layout, members: &Range<usize>) -> Result<Self> {
        let buffer = Buffer::zeros(cx, layout.rows * layout.cols * members.len())?;
        Ok(Self { cx, buffer, layout, members: members.clone() })
    }

    fn load(mut self, stack: MatRef<T>) -> Result<Self> {
        self.cx.queue().copy(stack.part(.., self.members.clone()), self.columns()?).map(|()| self)
    }

    fn store(mut self, stack: &mut MatMut<T>) -> Result<()> {
        let to = stack.part_mut(.., self.members.clone());
        self.cx.queue().copy(&self.columns()?, to)
    }

    fn columns(&mut self) -> Result<MatMut<'_, T>> {
        let size = self.layout.rows * self.layout.cols;
        self.buffer.matrix_mut(0, size, self.members.len(), size.max(1))
    }

    fn batch(&mut self) -> Result<BatchMut<'_, T>> {
        let Layout { rows, cols, is_row_major, .. } = self.layout;
        let (length, lines) = if is_row_major { (cols, rows) } else { (rows, cols) };
        let stored =
            self.buffer.batch_mut(0, length, lines, length.max(1), rows * cols, self.members.len())?;
        Ok(if is_row_major { stored.t() } else { stored })
    }
}

/// Gives `work` the context and the members for each share of stacks that have these layouts.
fn in_shares<T: Entry>(
    py: Python,
    cx: &Context,
    layouts: &[Layout],
    suits_device: bool,
    mut work: impl FnMut(&tephrite::Context, &Range<usize>) -> Result<()> + Send,
) -> PyResult<()> {
    let (count, size) =
        (layouts[0].count, layouts.iter().map(|layout| layout.rows * layout.cols).sum::<usize>());
    let (cx, room) = match cx.takes::<T>(size, suits_device && size * count >= LEAST_DEVICE_ENTRIES) {
        true => (cx.0.clone(), cx.room::<T>().min(SHARE_ENTRIES[0])),
        false => (tephrite::Context::host(), SHARE_ENTRIES[1]),
    };
    let share = (room / size.max(1)).max(1);
    run(py, size * count, |interrupt: &Interrupt| {
        let mut shares = (0..count).step_by(share).map(|start| start..count.min(start + share));
        shares.try_for_each(|members| interrupt.check().and_then(|()| work(&cx, &members)))
    })
}

/// Factors each matrix into `target`, solves in `x`, or both. `pivots` has a row for each, and so has `status`, which
/// takes LAPACK's `info`.
#[pyfunction]
pub fn factor_stack(
    cx: &Context,
    a: &Array,
    lower: Option<bool>,
    pivots: &Array,
    status: &Array,
    target: Option<&Array>,
    x: Option<&Array>,
) -> PyResult<()> {
    let (py, mut pivots, mut status) = (a.py(), Output::<u32>::of(pivots)?, Output::<u32>::of(status)?);
    let (mut pivots, mut status) = (pivots.matrix()?.t(), status.matrix()?);
    with_entry_of!(a, T => {
        let a = Input::<T>::of(a)?;
        let (mut target, mut x) = (target.map(Output::<T>::of).transpose()?, x.map(Output::<T>::of).transpose()?);
        let layouts: Vec<_> = [a.layout].into_iter().chain(x.as_ref().map(|x| x.layout)).collect();
        let (a, mut target) = (a.members()?, target.as_mut().map(Output::members).transpose()?);
        let mut x = x.as_mut().map(Output::members).transpose()?;
        in_shares::<T>(py, cx, &layouts, true, |cx, members| {
            let (mut pivots, status) = (pivots.part_mut(.., members.clone()), status.part_mut(members.clone(), ..));
            let mut factors = Share::zeros(cx, layouts[0], members)?.load(a)?;
            match triangle(lower) {
                None => batched::getrf(cx, factors.batch()?, &mut pivots, status)?,
                Some(triangle) => batched::potrf(cx, triangle, factors.batch()?, status)?,
            }
            if let Some(x) = &mut x {
                let mut same_status = vec![0; members.len()];
                factors.solve((pivots.view(), lower), Op::None, (x, layouts[1]), same_status[..].as_mut().into())?;
            }
            target.as_mut().map_or(Ok(()), |target| factors.store(target))
        })
    })
}

/// Solves in `x` with the factors that [`factor_stack`] gave.
#[pyfunction]
pub fn substitute_stack(
    cx: &Context,
    factors: &Array,
    lower: Option<bool>,
    pivots: &Array,
    status: &Array,
    trans: i64,
    x: &Array,
) -> PyResult<()> {
    let (py, op, pivots, mut status) =
        (x.py(), op(trans)?, Input::<u32>::of(pivots)?, Output::<u32>::of(status)?);
    let (pivots, mut status) = (pivots.matrix()?.t(), status.matrix()?);
    with_entry_of!(factors, T => {
        let (factors, mut x) = (Input::<T>::of(factors)?, Output::<T>::of(x)?);
        let layouts = [factors.layout, x.layout];
        let (factors, mut x) = (factors.members()?, x.members()?);
        in_shares::<T>(py, cx, &layouts, true, |cx, members| {
            let (pivots, status) = (pivots.part(.., members.clone()), status.part_mut(members.clone(), ..));
            Share::zeros(cx, layouts[0], members)?.load(factors)?.solve((pivots, lower), op, (&mut x, layouts[1]), status)
        })
    })
}

impl<T: Entry> Share<'_, T> {
    /// Solves with these factors for the same members of a stack of right-hand sides.
    fn solve(
        &mut self,
        (pivots, lower): (MatRef<u32>, Option<bool>),
        op: Op,
        (stack, layout): (&mut MatMut<T>, Layout),
        status: MatMut<u32>,
    ) -> Result<()> {
        let (cx, mut x) = (self.cx, Share::zeros(self.cx, layout, &self.members)?.load(stack.view())?);
        match triangle(lower) {
            None => batched::getrs(cx, op, self.batch()?.into_view(), pivots, x.batch()?, status),
            Some(triangle) => batched::potrs(cx, triangle, self.batch()?.into_view(), x.batch()?, status),
        }?;
        x.store(stack)
    }
}

/// `c = a b`, member by member.
#[pyfunction]
pub fn multiply_stacks(py: Python, cx: &Context, a: &Array, b: &Array, c: &Array) -> PyResult<()> {
    with_entry_of!(c, T => {
        let (a, b, mut c) = (Input::<T>::of(a)?, Input::<T>::of(b)?, Output::<T>::of(c)?);
        let layouts = [a.layout, b.layout, c.layout];
        let suits_device = repays_transfers([a.layout.rows, b.layout.cols, a.layout.cols]);
        let (a, b, mut c) = (a.members()?, b.members()?, c.members()?);
        in_shares::<T>(py, cx, &layouts, suits_device, |cx, members| {
            let [left, right, product] = layouts.map(|layout| Share::<T>::zeros(cx, layout, members));
            let (mut left, mut right, mut product) = (left?.load(a)?, right?.load(b)?, product?);
            let (left, right) = (left.batch()?.into_view(), right.batch()?.into_view());
            blas::gemm(cx.queue(), T::ONE, left, right, T::ZERO, product.batch()?)?;
            product.store(&mut c)
        })
    })
}
