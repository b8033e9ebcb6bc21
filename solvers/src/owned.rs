//! A matrix that a factor object keeps.

use tephrite_core::{DeviceMatrix, Element, MatMut, MatRef, Matrix};

use crate::slabs::SlabRef;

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

/// Factors in one matrix, or in several side by side where the device grants no buffer for the whole.
#[derive(Debug)]
pub(crate) struct Stored<T>(Vec<OwnedMatrix<T>>);

impl<T: Element> Stored<T> {
    pub fn slabs(&self) -> impl Iterator<Item = SlabRef<'_, T>> {
        let width = self.0[0].view().cols();
        self.0.iter().enumerate().map(move |(nth, part)| SlabRef { start: nth * width, columns: part.view() })
    }
}

impl<T> From<OwnedMatrix<T>> for Stored<T> {
    fn from(whole: OwnedMatrix<T>) -> Self {
        Self(vec![whole])
    }
}

/// All but the last must be of one width.
impl<T> FromIterator<DeviceMatrix<T>> for Stored<T> {
    fn from_iter<I: IntoIterator<Item = DeviceMatrix<T>>>(parts: I) -> Self {
        Self(parts.into_iter().map(OwnedMatrix::from).collect())
    }
}
