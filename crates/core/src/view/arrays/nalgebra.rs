//! nalgebra's matrices and vectors. Owned ones are packed by columns, but a view may have any strides.

use nalgebra::{Dim, IsContiguous, Matrix, MatrixView, MatrixViewMut, RawStorageMut, SMatrix, VecStorage};

use crate::{Element, Error, MatMut, MatRef, Result};

const PACKED: &str = "an owned matrix is packed by columns";

macro_rules! owned {
    ([$($generics:tt)*] $matrix:ty $(where $($bounds:tt)*)?) => {
        impl<'a, T: Element, $($generics)*> From<&'a $matrix> for MatRef<'a, T> $(where $($bounds)*)? {
            fn from(matrix: &'a $matrix) -> Self {
                let (rows, cols) = matrix.shape();
                Self::from_column_major(matrix.as_slice(), rows, cols, rows.max(1)).expect(PACKED)
            }
        }

        impl<'a, T: Element, $($generics)*> From<&'a mut $matrix> for MatMut<'a, T> $(where $($bounds)*)? {
            fn from(matrix: &'a mut $matrix) -> Self {
                let (rows, cols) = matrix.shape();
                Self::from_column_major(matrix.as_mut_slice(), rows, cols, rows.max(1)).expect(PACKED)
            }
        }
    };
}

owned!([const R: usize, const C: usize] SMatrix<T, R, C>);
owned!([R: Dim, C: Dim] Matrix<T, R, C, VecStorage<T, R, C>>
    where VecStorage<T, R, C>: RawStorageMut<T, R, C> + IsContiguous);

/// A stride beyond `isize::MAX` is never taken, so its value has no effect.
fn signed((down, across): (usize, usize)) -> (isize, isize) {
    (down as isize, across as isize)
}

impl<'a, T: Element, R: Dim, C: Dim, RS: Dim, CS: Dim> TryFrom<MatrixView<'a, T, R, C, RS, CS>>
    for MatRef<'a, T>
{
    type Error = Error;

    fn try_from(view: MatrixView<'a, T, R, C, RS, CS>) -> Result<Self> {
        // SAFETY: these are the entries that the view borrows for `'a`.
        unsafe { Self::from_raw_parts(view.as_ptr(), view.nrows(), view.ncols(), signed(view.strides())) }
    }
}

impl<'a, T: Element, R: Dim, C: Dim, RS: Dim, CS: Dim> TryFrom<MatrixViewMut<'a, T, R, C, RS, CS>>
    for MatMut<'a, T>
{
    type Error = Error;

    fn try_from(mut view: MatrixViewMut<'a, T, R, C, RS, CS>) -> Result<Self> {
        // SAFETY: these are the entries that the view holds exclusively for `'a`, and it is consumed.
        unsafe { Self::from_raw_parts(view.as_mut_ptr(), view.nrows(), view.ncols(), signed(view.strides())) }
    }
}
