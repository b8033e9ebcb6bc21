//! Copying a row of a large matrix, as NumPy does for each column that it hands to LAPACK.
//!
//! Each element then lies in a page of its own, and a core waits for memory. Several cores wait side by side.

use tephrite_core::{Scalar, VecMut, VecRef, threads};

use crate::items::{Items, ItemsMut};

/// The fewest elements that repay sharing, and that a thread gets.
const SHORTEST: usize = 2048;
const SMALLEST_SHARE: usize = 256;
/// Fewer may be the threads of one core, which gain nothing.
const FEWEST_CORES: usize = 4;
const PAGE_BYTES: usize = 4096;

/// How many threads copy between these vectors in host memory, if so many `cores` may be used.
#[inline]
pub fn threads_for_copy<T: Scalar>(x: VecRef<T>, y: VecRef<T>, cores: impl FnOnce() -> usize) -> usize {
    match if may_be_shared(x, y) { cores().min(threads::count_for_brief_jobs()) } else { 1 } {
        ..FEWEST_CORES => 1,
        cores => (cores - cores / 4).min(x.len() / SMALLEST_SHARE),
    }
}

#[inline]
fn may_be_shared<T: Scalar>(x: VecRef<T>, y: VecRef<T>) -> bool {
    let widest = x.increment().unsigned_abs().max(y.increment().unsigned_abs());
    if x.len() < SHORTEST || widest < PAGE_BYTES / size_of::<T>() || y.increment() == 0 {
        return false;
    }
    // Old programs shift a vector by copying it onto itself, which needs the elements in order.
    let [from, to] = [x, y].map(|vector| {
        let lowest = vector.as_column().as_ptr();
        lowest..lowest.wrapping_add((vector.len() - 1) * vector.increment().unsigned_abs() + 1)
    });
    from.end <= to.start || to.end <= from.start
}

/// `y = x`, for vectors that are ready for the CPU.
pub(super) fn copy<T: Scalar>(x: VecRef<T>, y: VecMut<T>, threads: usize) {
    let (len, y) = (y.len(), y.into_view());
    let copy_part = |nth: usize| {
        let part = nth * len / threads..(nth + 1) * len / threads;
        // SAFETY: `y` was exclusive, and each part of it is written by one call.
        let mut to = unsafe { ItemsMut::of_shared(y.part(part.clone())) };
        let from = Items::of(x.part(part));
        (0..from.len).for_each(|i| to.set(i, from.get(i)));
    };
    if threads > 1 { tephrite_host::share_briefly(threads, &copy_part) } else { copy_part(0) }
}

#[cfg(test)]
mod tests {
    use tephrite_core::Matrix;

    use super::*;

    #[test]
    fn threads_copy_a_row_in_either_direction_but_never_onto_itself() {
        let a = Matrix::from_fn(520, 2051, |row, col| (row + 1000 * col) as f64).unwrap();
        let (row, mut copied) = (a.view().row(3), vec![0.0; a.cols()]);
        assert!(may_be_shared(row, copied.as_slice().into()) && may_be_shared(copied.as_slice().into(), row));
        assert!(!may_be_shared(row.part(1..), row.part(..a.cols() - 1)));

        copy(row.reversed(), copied.as_mut_slice().into(), 5);
        assert!(copied.iter().rev().enumerate().all(|(col, &entry)| entry == a[(3, col)]));
        let mut b = a.clone();
        copy(copied.as_slice().into(), b.view_mut().row(4).reversed(), 3);
        let expected = Matrix::from_fn(520, 2051, |row, col| a[(if row == 4 { 3 } else { row }, col)]);
        assert!(b == expected.unwrap());
    }
}
