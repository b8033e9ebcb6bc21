//! The features of `tephrite` for other crates' matrices.

#![allow(unused_imports, reason = "each feature uses some")]

use tephrite::{Element, Error, MatMut, MatRef};

#[cfg(feature = "ndarray")]
types! {
    &'a ndarray::ArrayBase<S, D> ['a, T: Element, S: ndarray::Data<Elem = T>, D: ndarray::Dimension]: [TryInto<MatRef<'a, T>, Error = Error>];
    &'a mut ndarray::ArrayBase<S, D> ['a, T: Element, S: ndarray::DataMut<Elem = T>, D: ndarray::Dimension]: [TryInto<MatMut<'a, T>, Error = Error>];
    &'a ndarray::ArrayRef<T, D> ['a, T: Element, D: ndarray::Dimension]: [TryInto<MatRef<'a, T>, Error = Error>];
    &'a mut ndarray::ArrayRef<T, D> ['a, T: Element, D: ndarray::Dimension]: [TryInto<MatMut<'a, T>, Error = Error>];
    ndarray::ArrayView<'a, T, D> ['a, T: Element, D: ndarray::Dimension]: [TryInto<MatRef<'a, T>, Error = Error>];
    ndarray::ArrayViewMut<'a, T, D> ['a, T: Element, D: ndarray::Dimension]: [TryInto<MatMut<'a, T>, Error = Error>];
}

#[cfg(feature = "nalgebra")]
use nalgebra::{Dim, Dyn};
#[cfg(feature = "nalgebra")]
types! {
    &'a nalgebra::SMatrix<T, R, C> ['a, T: Element, const R: usize, const C: usize]: [Into<MatRef<'a, T>>];
    &'a mut nalgebra::SMatrix<T, R, C> ['a, T: Element, const R: usize, const C: usize]: [Into<MatMut<'a, T>>];
    &'a nalgebra::OMatrix<T, Dyn, C> ['a, T: Element, C: Dim]: [Into<MatRef<'a, T>>];
    &'a mut nalgebra::OMatrix<T, Dyn, C> ['a, T: Element, C: Dim]: [Into<MatMut<'a, T>>];
    &'a nalgebra::RowDVector<T> ['a, T: Element]: [Into<MatRef<'a, T>>];
    &'a mut nalgebra::RowDVector<T> ['a, T: Element]: [Into<MatMut<'a, T>>];
    nalgebra::MatrixView<'a, T, R, C, RS, CS> ['a, T: Element, R: Dim, C: Dim, RS: Dim, CS: Dim]: [TryInto<MatRef<'a, T>, Error = Error>];
    nalgebra::MatrixViewMut<'a, T, R, C, RS, CS> ['a, T: Element, R: Dim, C: Dim, RS: Dim, CS: Dim]: [TryInto<MatMut<'a, T>, Error = Error>];
}

#[cfg(feature = "faer")]
types! {
    &'a faer::Mat<T> ['a, T: Element]: [Into<MatRef<'a, T>>];
    &'a mut faer::Mat<T> ['a, T: Element]: [Into<MatMut<'a, T>>];
    &'a faer::Col<T> ['a, T: Element]: [Into<MatRef<'a, T>>];
    &'a mut faer::Col<T> ['a, T: Element]: [Into<MatMut<'a, T>>];
    faer::MatRef<'a, T> ['a, T: Element]: [TryInto<MatRef<'a, T>, Error = Error>];
    faer::MatMut<'a, T> ['a, T: Element]: [TryInto<MatMut<'a, T>, Error = Error>];
    faer::ColRef<'a, T> ['a, T: Element]: [TryInto<MatRef<'a, T>, Error = Error>];
    faer::ColMut<'a, T> ['a, T: Element]: [TryInto<MatMut<'a, T>, Error = Error>];
}
