//! A matrix that a factor object keeps.

use tephrite_core::{Context, DeviceMatrix, Element, MatMut, MatRef, Matrix, Result};

/// A [`Matrix`] or a [`DeviceMatrix`] that is given up to a factorization. Both convert into it.
#[derive(Debug)]
pub struct OwnedMatrix<T>(pub(crate) Storage<T>);

#[derive(Debug)]
pub(crate) enum Storage<T> {
    Host(Matrix<T>),
    Device(DeviceMatrix<T>),
}

impl<T: Element> OwnedMatrix<T> {
    pub(crate) fn view(&self) -> MatRef<'_, T> {
        match &self.0 {
            Storage::Host(matrix) => matrix.view(),
            Storage::Device(matrix) => matrix.view(),
        }
    }

    pub(crate) fn view_mut(&mut self) -> MatMut<'_, T> {
        match &mut self.0 {
            Storage::Host(matrix) => matrix.view_mut(),
            Storage::Device(matrix) => matrix.view_mut(),
        }
    }
}

impl<T> From<Matrix<T>> for OwnedMatrix<T> {
    fn from(matrix: Matrix<T>) -> Self {
        Self(Storage::Host(matrix))
    }
}

impl<T> From<DeviceMatrix<T>> for OwnedMatrix<T> {
    fn from(matrix: DeviceMatrix<T>) -> Self {
        Self(Storage::Device(matrix))
    }
}

/// A copy in ordinary host memory of a matrix in any.
pub(crate) fn host_copy<T: Element>(cx: &Context, source: MatRef<T>) -> Result<Matrix<T>> {
    let mut copy = Matrix::zeros(source.rows(), source.cols())?;
    cx.queue().copy(source, &mut copy).map(|()| copy)
}
