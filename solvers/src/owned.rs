//! Matrices that are given up to a factorization, or lent to it.

use tephrite_core::{Context, DeviceMatrix, Element, MatMut, MatRef, Matrix, Result};

use crate::site::if_room;
use crate::slabs::SlabRef;

/// A [`Matrix`] or a [`DeviceMatrix`] that is given up to a factorization. Both convert into it.
#[derive(Debug)]
pub struct OwnedMatrix<T>(Storage<T>);

#[derive(Debug)]
enum Storage<T> {
    Host(Matrix<T>),
    Device(DeviceMatrix<T>),
}

impl<T: Element> OwnedMatrix<T> {
    /// Zeros on the device if `neighbour` is there and there is room, and else in host memory.
    pub(crate) fn zeros_beside(
        cx: &Context,
        neighbour: MatRef<T>,
        (rows, cols): (usize, usize),
    ) -> Result<Self> {
        let on_device = neighbour.is_on_device().then(|| if_room(DeviceMatrix::zeros(cx, rows, cols)));
        on_device
            .transpose()?
            .flatten()
            .map_or_else(|| Matrix::zeros(rows, cols).map(Self::from), |a| Ok(a.into()))
    }

    /// A copy of a matrix, beside it.
    pub(crate) fn copy_of(cx: &Context, a: MatRef<T>) -> Result<Self> {
        let mut copy = Self::zeros_beside(cx, a, a.shape())?;
        cx.queue().copy(a, copy.view_mut()).map(|()| copy)
    }

    pub(crate) fn into_host(self, cx: &Context) -> Result<Matrix<T>> {
        match self.0 {
            Storage::Host(matrix) => Ok(matrix),
            Storage::Device(matrix) => matrix.to_host(cx.queue()),
        }
    }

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

/// The matrix of a system, in any memory. Whatever converts into a [`MatRef`] converts into one that stays as it is.
#[derive(Debug)]
pub struct Operand<'a, T: Element>(Access<'a, T>);

#[derive(Debug)]
enum Access<'a, T: Element> {
    Kept(MatRef<'a, T>),
    Disposable(MatMut<'a, T>),
}

impl<'a, T: Element> Operand<'a, T> {
    /// One that the solver may destroy, which spares a copy unless the matrix goes to the device.
    pub fn disposable(a: impl Into<MatMut<'a, T>>) -> Self {
        Self(Access::Disposable(a.into()))
    }

    pub(crate) fn view(&self) -> MatRef<'_, T> {
        match &self.0 {
            Access::Kept(a) => *a,
            Access::Disposable(a) => a.view(),
        }
    }

    pub(crate) fn as_mut(&mut self) -> Option<MatMut<'_, T>> {
        if let Access::Disposable(a) = &mut self.0 { Some(a.view_mut()) } else { None }
    }

    /// The matrix itself if it may be changed, and else a copy that is put in `spare`.
    pub(crate) fn into_mut(
        self,
        cx: &Context,
        spare: &'a mut Option<OwnedMatrix<T>>,
    ) -> Result<MatMut<'a, T>> {
        match self.0 {
            Access::Kept(a) => Ok(spare.insert(OwnedMatrix::copy_of(cx, a)?).view_mut()),
            Access::Disposable(a) => Ok(a),
        }
    }

    pub(crate) fn reborrow(&mut self) -> Operand<'_, T> {
        Operand(match &mut self.0 {
            Access::Kept(a) => Access::Kept(*a),
            Access::Disposable(a) => Access::Disposable(a.view_mut()),
        })
    }

    pub(crate) fn t(self) -> Self {
        Self(match self.0 {
            Access::Kept(a) => Access::Kept(a.t()),
            Access::Disposable(a) => Access::Disposable(a.t()),
        })
    }
}

impl<'a, T: Element, M: Into<MatRef<'a, T>>> From<M> for Operand<'a, T> {
    fn from(a: M) -> Self {
        Self(Access::Kept(a.into()))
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
