//! ndarray's arrays. Even an owned one may have any strides, so every conversion can fail.

use ndarray::{ArrayBase, ArrayRef, ArrayView, ArrayViewMut, Data, DataMut, Dimension};

use crate::{Element, Error, MatMut, MatRef, Result};

/// The rows, columns and strides of an array as a matrix.
fn as_matrix(shape: &[usize], strides: &[isize]) -> Result<(usize, usize, (isize, isize))> {
    match (shape, strides) {
        (&[len], &[stride]) => Ok((len, 1, (stride, 0))),
        (&[rows, cols], &[down, across]) => Ok((rows, cols, (down, across))),
        _ => Err(Error::Shape(format!("an array of shape {shape:?} is neither a matrix nor a vector"))),
    }
}

impl<'a, T: Element, D: Dimension> TryFrom<ArrayView<'a, T, D>> for MatRef<'a, T> {
    type Error = Error;

    fn try_from(array: ArrayView<'a, T, D>) -> Result<Self> {
        let (rows, cols, strides) = as_matrix(array.shape(), array.strides())?;
        // SAFETY: these are the entries that the array borrows for `'a`.
        unsafe { Self::from_raw_parts(array.as_ptr(), rows, cols, strides) }
    }
}

impl<'a, T: Element, D: Dimension> TryFrom<ArrayViewMut<'a, T, D>> for MatMut<'a, T> {
    type Error = Error;

    fn try_from(mut array: ArrayViewMut<'a, T, D>) -> Result<Self> {
        let (rows, cols, strides) = as_matrix(array.shape(), array.strides())?;
        // SAFETY: these are the entries that the array holds exclusively for `'a`, and it is consumed.
        unsafe { Self::from_raw_parts(array.as_mut_ptr(), rows, cols, strides) }
    }
}

impl<'a, T: Element, S: Data<Elem = T>, D: Dimension> TryFrom<&'a ArrayBase<S, D>> for MatRef<'a, T> {
    type Error = Error;

    fn try_from(array: &'a ArrayBase<S, D>) -> Result<Self> {
        array.view().try_into()
    }
}

/// An array that shares its entries gets a copy of its own first, as for any write.
impl<'a, T: Element, S: DataMut<Elem = T>, D: Dimension> TryFrom<&'a mut ArrayBase<S, D>> for MatMut<'a, T> {
    type Error = Error;

    fn try_from(array: &'a mut ArrayBase<S, D>) -> Result<Self> {
        array.view_mut().try_into()
    }
}

impl<'a, T: Element, D: Dimension> TryFrom<&'a ArrayRef<T, D>> for MatRef<'a, T> {
    type Error = Error;

    fn try_from(array: &'a ArrayRef<T, D>) -> Result<Self> {
        array.view().try_into()
    }
}

impl<'a, T: Element, D: Dimension> TryFrom<&'a mut ArrayRef<T, D>> for MatMut<'a, T> {
    type Error = Error;

    fn try_from(array: &'a mut ArrayRef<T, D>) -> Result<Self> {
        array.view_mut().try_into()
    }
}
