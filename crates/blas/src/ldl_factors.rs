//! What the factors of LDL need beyond the BLAS, in host or in device memory.

use std::ops::Range;

use tephrite_core::{Launch, MatMut, Matrix, Queue, Result, Scalar, Symmetry};
use tephrite_host::PairInverse;
use tephrite_kernels::{LDL_DIVIDE, LDL_REVERSE, LDL_SWAP};

use crate::panel::hermitian_flag;
use crate::{Engine, blocks};

/// Solves `D X = B`. The columns of `d` are its diagonal and the entries below that, which are zero outside pairs.
pub fn divide_by_blocks<T: Scalar>(
    queue: &Queue,
    symmetry: Symmetry,
    d: &Matrix<T>,
    b: MatMut<T>,
) -> Result<()> {
    let (order, cols) = b.shape();
    assert!(d.shape() == (order, 2) && (order == 0 || d[(order - 1, 1)] == T::ZERO), "D does not fit {b:?}");
    if let Some(engine) = Engine::for_operands(queue, &[b.view()])? {
        let (kernel, d) = (engine.gpu.kernel::<T>(&LDL_DIVIDE, &[])?, engine.upload(d)?);
        let launch = Launch::new(&kernel).reads(&d).writes(b).value(hermitian_flag(symmetry));
        // SAFETY: these are the kernel's arguments, and no pair starts in the last row.
        return unsafe { engine.for_each_entry(launch, (order, cols)) };
    }
    let mut b = b.on_host()?;
    for cols in blocks(cols, 16) {
        for row in (0..order).filter(|&row| row == 0 || d[(row - 1, 1)] == T::ZERO) {
            let (first, link) = (d[(row, 0)], d[(row, 1)]);
            if link == T::ZERO {
                cols.clone().for_each(|col| b.set(row, col, b.view().get(row, col).divide(first)));
                continue;
            }
            let upper = PairInverse::new(symmetry, first, d[(row + 1, 0)], symmetry.across(link));
            let lower = PairInverse::new(symmetry, d[(row + 1, 0)], first, link);
            for col in cols.clone() {
                let (x, y) = (b.view().get(row, col), b.view().get(row + 1, col));
                b.set(row, col, upper.first(x, y));
                b.set(row + 1, col, lower.first(y, x));
            }
        }
    }
    Ok(())
}

/// In each column, swaps rows `i` and `pivots[i]` for each `i` of that column's span: from the last, if `descending`.
pub fn swap_in_columns<T: Scalar>(
    queue: &Queue,
    a: MatMut<T>,
    (pivots, spans): (&[u32], &[Range<usize>]),
    descending: bool,
) -> Result<()> {
    let are_inside =
        pivots.iter().all(|&row| (row as usize) < a.rows()) && spans.iter().all(|span| span.end <= a.rows());
    assert!(are_inside && a.shape() == (pivots.len(), spans.len()), "the swaps do not fit {a:?}");
    let Some(engine) = Engine::for_operands(queue, &[a.view()])? else {
        let mut a = a.on_host()?;
        for (col, span) in spans.iter().enumerate() {
            tephrite_host::swap_rows(
                a.part_mut(.., col..=col),
                &pivots[span.clone()],
                span.start,
                descending,
            );
        }
        return Ok(());
    };
    let ends = Matrix::from_fn(spans.len(), 2, |col, end| [spans[col].start, spans[col].end][end] as u32)?;
    let (kernel, pivots, ends) =
        (engine.gpu.kernel::<T>(&LDL_SWAP, &[])?, engine.upload(pivots)?, engine.upload(&ends)?);
    let launch = Launch::new(&kernel).writes(a).reads(&pivots).reads(&ends).value(u32::from(descending));
    // SAFETY: these are the kernel's arguments, and all rows were checked above.
    unsafe { engine.for_each_entry(launch, (spans.len(), 1)) }
}

/// Reflects a lower triangle in its other diagonal. The transpose of an upper triangle thus becomes the lower one of
/// the matrix whose rows and columns run backwards.
pub fn reverse_lower<T: Scalar>(queue: &Queue, a: MatMut<T>) -> Result<()> {
    let order = a.rows();
    assert_eq!(order, a.cols(), "{a:?} is not square");
    if let Some(engine) = Engine::for_operands(queue, &[a.view()])? {
        let kernel = engine.gpu.kernel::<T>(&LDL_REVERSE, &[])?;
        // SAFETY: this is the kernel's argument, of which it needs threads for the left half.
        return unsafe { engine.for_each_entry(Launch::new(&kernel).writes(a), (order, order / 2)) };
    }
    let mut a = a.on_host()?;
    // Narrow bands keep the strided side in cache.
    for band in blocks(order / 2, 16) {
        for row in band.start..order {
            for col in band.clone().filter(|&col| col <= row && row + col + 1 < order) {
                let (across, down) = (order - 1 - row, order - 1 - col);
                let held = a.view().get(row, col);
                a.set(row, col, a.view().get(down, across));
                a.set(down, across, held);
            }
        }
    }
    Ok(())
}
