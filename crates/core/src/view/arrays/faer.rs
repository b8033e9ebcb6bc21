//! faer's matrices and columns. Owned ones have consecutive columns, but a view may have any strides.

use faer::{Col, ColMut, ColRef, Mat};

use crate::{Element, Error, MatMut, MatRef, Result};

impl<'a, T: Element> TryFrom<faer::MatRef<'a, T>> for MatRef<'a, T> {
    type Error = Error;

    fn try_from(view: faer::MatRef<'a, T>) -> Result<Self> {
        let strides = (view.row_stride(), view.col_stride());
        // SAFETY: these are the entries that the view borrows for `'a`.
        unsafe { Self::from_raw_parts(view.as_ptr(), view.nrows(), view.ncols(), strides) }
    }
}

impl<'a, T: Element> TryFrom<faer::MatMut<'a, T>> for MatMut<'a, T> {
    type Error = Error;

    fn try_from(view: faer::MatMut<'a, T>) -> Result<Self> {
        let strides = (view.row_stride(), view.col_stride());
        // SAFETY: these are the entries that the view holds exclusively for `'a`, and it is consumed.
        unsafe { Self::from_raw_parts(view.as_ptr_mut(), view.nrows(), view.ncols(), strides) }
    }
}

impl<'a, T: Element> TryFrom<ColRef<'a, T>> for MatRef<'a, T> {
    type Error = Error;

    fn try_from(column: ColRef<'a, T>) -> Result<Self> {
        column.as_mat().try_into()
    }
}

impl<'a, T: Element> TryFrom<ColMut<'a, T>> for MatMut<'a, T> {
    type Error = Error;

    fn try_from(column: ColMut<'a, T>) -> Result<Self> {
        column.as_mat_mut().try_into()
    }
}

macro_rules! owned {
    ($($owner:ident),+) => {$(
        impl<'a, T: Element> From<&'a $owner<T>> for MatRef<'a, T> {
            fn from(owner: &'a $owner<T>) -> Self {
                owner.as_ref().try_into().expect("owned columns are consecutive")
            }
        }

        impl<'a, T: Element> From<&'a mut $owner<T>> for MatMut<'a, T> {
            fn from(owner: &'a mut $owner<T>) -> Self {
                owner.as_mut().try_into().expect("owned columns are consecutive")
            }
        }
    )+};
}

owned!(Mat, Col);
