//! The owned matrix in ordinary host memory.

use std::ops::{Index, IndexMut};

use crate::memory::Memory;
use crate::view::Layout;
use crate::{Element, Error, MatMut, MatRef, Result, ensure_shape};

/// A matrix in ordinary host memory, column-major or row-major, with no padding.
#[derive(Clone, Debug)]
pub struct Matrix<T> {
    data: Vec<T>,
    layout: Layout,
}

impl<T: Element> Matrix<T> {
    /// A column-major matrix of zeros, or an error if it cannot be allocated.
    pub fn zeros(rows: usize, cols: usize) -> Result<Self> {
        Ok(Self { data: zeroed_vec(rows as u128 * cols as u128)?, layout: Layout::packed(rows, cols) })
    }

    /// A column-major matrix with `entry(row, col)` in each place.
    pub fn from_fn(rows: usize, cols: usize, mut entry: impl FnMut(usize, usize) -> T) -> Result<Self> {
        let mut matrix = Self::zeros(rows, cols)?;
        for (col, column) in matrix.data.chunks_mut(rows.max(1)).enumerate() {
            column.iter_mut().enumerate().for_each(|(row, place)| *place = entry(row, col));
        }
        Ok(matrix)
    }

    /// Takes `data` as the columns, one after another.
    pub fn from_column_major(data: Vec<T>, rows: usize, cols: usize) -> Result<Self> {
        let len = data.len();
        ensure_shape!(
            rows.checked_mul(cols) == Some(len),
            "{len} elements do not make {cols} runs of {rows}"
        );
        Ok(Self { data, layout: Layout::packed(rows, cols) })
    }

    /// Takes `data` as the rows, one after another, and keeps that order.
    pub fn from_row_major(data: Vec<T>, rows: usize, cols: usize) -> Result<Self> {
        let Self { data, layout } = Self::from_column_major(data, cols, rows)?;
        Ok(Self { data, layout: layout.transposed() })
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.layout.rows
    }

    /// The number of columns.
    pub fn cols(&self) -> usize {
        self.layout.cols
    }

    /// The numbers of rows and columns.
    pub fn shape(&self) -> (usize, usize) {
        (self.rows(), self.cols())
    }

    /// Whether [`as_slice`](Self::as_slice) holds rows rather than columns.
    pub fn is_row_major(&self) -> bool {
        self.layout.row_major
    }

    /// The entries in storage order.
    pub fn as_slice(&self) -> &[T] {
        &self.data
    }

    /// The entries in storage order.
    pub fn as_mut_slice(&mut self) -> &mut [T] {
        &mut self.data
    }

    /// The entries in storage order.
    pub fn into_vec(self) -> Vec<T> {
        self.data
    }

    /// Lends the matrix for reading.
    pub fn view(&self) -> MatRef<'_, T> {
        MatRef::new(Memory::host(self.data.as_ptr().cast_mut()), self.layout)
    }

    /// Lends the matrix for writing.
    pub fn view_mut(&mut self) -> MatMut<'_, T> {
        MatMut::new(MatRef::new(Memory::host(self.data.as_mut_ptr()), self.layout))
    }

    #[track_caller]
    fn position(&self, (row, col): (usize, usize)) -> usize {
        assert!(row < self.rows() && col < self.cols(), "({row}, {col}) lies outside {:?}", self.view());
        self.layout.position(row, col)
    }
}

pub(crate) fn zeroed_vec<T: Element>(len: u128) -> Result<Vec<T>> {
    usize::try_from(len)
        .ok()
        .and_then(|len| bytemuck::allocation::try_zeroed_vec(len).ok())
        .ok_or_else(|| Error::out_of_host_memory(len.saturating_mul(size_of::<T>() as u128)))
}

/// Matrices are equal when their entries are, whatever the storage order.
impl<T: Element> PartialEq for Matrix<T> {
    fn eq(&self, other: &Self) -> bool {
        self.shape() == other.shape()
            && (0..self.cols()).all(|col| (0..self.rows()).all(|row| self[(row, col)] == other[(row, col)]))
    }
}

impl<T: Element> Index<(usize, usize)> for Matrix<T> {
    type Output = T;

    #[track_caller]
    fn index(&self, place: (usize, usize)) -> &T {
        &self.data[self.position(place)]
    }
}

impl<T: Element> IndexMut<(usize, usize)> for Matrix<T> {
    #[track_caller]
    fn index_mut(&mut self, place: (usize, usize)) -> &mut T {
        let position = self.position(place);
        &mut self.data[position]
    }
}

impl<'a, T: Element> From<&'a Matrix<T>> for MatRef<'a, T> {
    fn from(matrix: &'a Matrix<T>) -> Self {
        matrix.view()
    }
}

impl<'a, T: Element> From<&'a mut Matrix<T>> for MatMut<'a, T> {
    fn from(matrix: &'a mut Matrix<T>) -> Self {
        matrix.view_mut()
    }
}
