//! Blocked Cholesky with look-ahead.

use std::ops::{ControlFlow, Range};

use tephrite_core::{Diagonal, MatMut, Real, Scalar, Triangle};

use crate::copy::zip_triangle;
use crate::gemm::Update;
use crate::kernels::Kernels;
use crate::product::subtract_in_scratch;
use crate::scratch::Scratch;
use crate::tasks::{self, Grain, halfway, in_runs, product_work};
use crate::trsm::Triangular;
use crate::{PanelBackend, Report};

/// Matrices up to this order are factored as a single block.
const SINGLE_BLOCK: usize = 160;

/// Factors `A = L L'` in place, as LAPACK's `?potrf` does, touching only the lower triangle.
///
/// The imaginary parts of the diagonal are ignored, and come out as zero. It stops at the first pivot that
/// is not positive, and returns its column.
pub fn potrf<T: Scalar>(a: MatMut<T>, backend: PanelBackend, progress: Report) -> Option<usize> {
    let order = a.rows();
    assert_eq!(order, a.cols(), "{a:?} is not square");
    let width = if order <= SINGLE_BLOCK { order } else { (order / 16).next_multiple_of(32).clamp(64, 256) };
    let work = if order == width { 0 } else { product_work::<T>(order, order, order) / 6 };
    let mut outcome = Ok(());
    tasks::run(work, || outcome = factor_by_blocks(a, width, backend, progress));
    outcome.err()
}

/// The error is the column of a pivot that is not positive.
type Outcome = Result<(), usize>;

fn factor_by_blocks<T: Scalar>(
    mut a: MatMut<T>,
    width: usize,
    backend: PanelBackend,
    progress: Report,
) -> Outcome {
    let order = a.rows();
    if order == 0 {
        return Ok(());
    }
    factor_block(a.part_mut(..width, ..width), backend)?;
    for done in (width..order).step_by(width) {
        let (l11, _, mut l21, trailing) = a.part_mut(done - width.., done - width..).split_at(width, width);
        let l11 = Triangular::lower(l11.view().conj(), Diagonal::NonUnit);
        l11.solve(l21.view_mut().t(), Grain::of(l11.work(order - done)));
        if progress(done).is_break() {
            return Ok(());
        }

        // Look ahead: one thread factors the next diagonal block while the others update the rest.
        let next_width = width.min(order - done);
        let (l_next, l_rest) = l21.view().split_rows(next_width);
        let (mut next, _, below, mut rest) = trailing.split_at(next_width, next_width);
        let work = product_work::<T>(order - done, order - done, width) / 2;
        let grain = Grain::of(work);
        let (mut outcome, mut flow) = (Ok(()), ControlFlow::Continue(()));
        let factor_next = || {
            Update::subtract(Grain::SERIAL).lower(l_next, l_next.adjoint(), next.view_mut());
            outcome = factor_block(next, backend);
        };
        grain.join(work, factor_next, || {
            let update_below = || Update::subtract(grain).full(l_rest, l_next.adjoint(), below);
            let update_rest = |cols: Range<usize>| {
                let (l, c) = (l_rest.part(cols.start.., ..), rest.part_mut(cols.start.., cols.clone()));
                let grain = Grain::of(product_work::<T>(l.rows() - cols.len() / 2, cols.len(), width));
                Update::subtract(grain).lower(l, l.part(..cols.len(), ..).adjoint(), c);
            };
            let column_work = work / (order - done);
            grain.join(work, update_below, || {
                flow = in_runs(l_rest.rows(), column_work, || progress(done), update_rest)
            });
        });
        if flow.is_break() {
            return Ok(());
        }
        outcome.map_err(|col| done + col)?;
    }
    let _ = progress(order);
    Ok(())
}

/// Factors a diagonal block in a column-major copy, whose upper triangle is free to be overwritten.
fn factor_block<T: Scalar>(mut a: MatMut<T>, backend: PanelBackend) -> Outcome {
    let copy_run = |from: &[T], to: &mut [T]| to.copy_from_slice(from);
    let mut block = Scratch::new(a.rows(), a.cols());
    block.fill(T::ZERO);
    let staged = if a.is_row_major() { block.view_mut().t() } else { block.view_mut() };
    zip_triangle(Triangle::Lower, a.view(), staged, copy_run);
    if a.is_row_major() {
        block = Scratch::copy_of(block.view().t());
    }
    let outcome = match backend {
        #[cfg(feature = "lapack")]
        PanelBackend::Lapack => crate::lapack::potrf(block.view_mut()),
        _ => factor_columns(block.view_mut()),
    };
    if a.is_row_major() {
        block = Scratch::copy_of(block.view().t());
    }
    let staged = if a.is_row_major() { block.view().t() } else { block.view() };
    zip_triangle(Triangle::Lower, staged, a.view_mut(), copy_run);
    outcome
}

/// Recursive Cholesky of the leading columns of a matrix, given from their diagonal down.
fn factor_columns<T: Scalar>(mut a: MatMut<T>) -> Outcome {
    let cols = a.cols();
    if cols == 1 {
        let (diagonal, below) = a.column_slice_mut(0).split_at_mut(1);
        let pivot = diagonal[0].re();
        let positive = pivot > T::Real::ZERO;
        diagonal[0] = T::from_real(if positive { pivot.sqrt() } else { pivot });
        if !positive {
            return Err(0);
        }
        Kernels::get().scale(T::from_real(T::Real::ONE / diagonal[0].re()), below);
        return Ok(());
    }
    let cut = halfway(cols);
    let (mut left, right) = a.split_cols(cut);
    factor_columns(left.view_mut())?;
    let (l21, mut a22) = (left.view().part(cut.., ..), right.part(cut.., ..));
    subtract_in_scratch(l21, l21.part(..cols - cut, ..).adjoint(), a22.view_mut());
    factor_columns(a22).map_err(|col| cut + col)
}
