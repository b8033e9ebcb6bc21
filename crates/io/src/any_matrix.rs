//! A matrix whose type the file decides.

use std::any::Any;

use tephrite::{Complex32, Complex64, Matrix, Precision, Scalar};

use crate::{Error, Result, memory, number};

/// A matrix in the precision that its file had, in either storage order.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum AnyMatrix {
    /// From `.npy` files of `float32` or `float16`.
    F32(Matrix<f32>),
    /// From real text, and from `.npy` files of `float64`, integers or booleans.
    F64(Matrix<f64>),
    /// From `.npy` files of `complex64`.
    C32(Matrix<Complex32>),
    /// From complex text, and from `.npy` files of `complex128`.
    C64(Matrix<Complex64>),
}

impl AnyMatrix {
    /// The numbers of rows and columns.
    pub fn shape(&self) -> (usize, usize) {
        match self {
            Self::F32(matrix) => matrix.shape(),
            Self::F64(matrix) => matrix.shape(),
            Self::C32(matrix) => matrix.shape(),
            Self::C64(matrix) => matrix.shape(),
        }
    }

    /// The type of the entries.
    pub fn precision(&self) -> Precision {
        match self {
            Self::F32(_) => Precision::F32,
            Self::F64(_) => Precision::F64,
            Self::C32(_) => Precision::C32,
            Self::C64(_) => Precision::C64,
        }
    }

    /// The narrowest type that holds the entries of both matrices exactly.
    pub fn common_precision(&self, other: &Self) -> Precision {
        let (ours, theirs) = (self.precision(), other.precision());
        match (ours.is_complex() || theirs.is_complex(), ours.is_double() || theirs.is_double()) {
            (false, false) => Precision::F32,
            (false, true) => Precision::F64,
            (true, false) => Precision::C32,
            (true, true) => Precision::C64,
        }
    }

    /// Converts the entries to `T`, keeping the storage order. A matrix of `T` is not copied.
    ///
    /// Widening is exact and narrowing rounds. It is an error if an entry overflows, if a real `T` would
    /// lose an imaginary part that is not zero, or if memory cannot hold the copy.
    pub fn into_matrix<T: Scalar>(self) -> Result<Matrix<T>> {
        match self {
            Self::F32(matrix) => convert(matrix),
            Self::F64(matrix) => convert(matrix),
            Self::C32(matrix) => convert(matrix),
            Self::C64(matrix) => convert(matrix),
        }
    }
}

fn convert<S: Scalar, T: Scalar>(source: Matrix<S>) -> Result<Matrix<T>> {
    let source: Matrix<S> = match (Box::new(source) as Box<dyn Any>).downcast::<Matrix<T>>() {
        Ok(same) => return Ok(*same),
        Err(other) => *other.downcast().expect("the box was made from this type"),
    };
    let shape = Storage { rows: source.rows(), cols: source.cols(), row_major: source.is_row_major() };
    let mut entries = Vec::new();
    memory::ensure_room(source.as_slice().len() as u128 * size_of::<T>() as u128, "converting the matrix")?;
    memory::reserve(&mut entries, source.as_slice().len())?;
    for (position, &entry) in source.as_slice().iter().enumerate() {
        let (re, im) = number::parts(entry);
        let converted = T::from_f64(re, im);
        if im != 0.0 && !T::PRECISION.is_complex() {
            return Err(shape.fault_at(position, "is complex, and cannot be made real"));
        }
        if !number::is_finite(converted) && number::is_finite(entry) {
            let part = if re.abs() < im.abs() { im } else { re };
            return Err(shape.fault_at(position, &format!("overflows single precision ({part:e})")));
        }
        entries.push(converted);
    }
    shape.matrix(entries)
}

/// How a run of entries makes a matrix.
#[derive(Clone, Copy)]
pub(crate) struct Storage {
    pub rows: usize,
    pub cols: usize,
    pub row_major: bool,
}

impl Storage {
    pub fn matrix<T: Scalar>(self, entries: Vec<T>) -> Result<Matrix<T>> {
        let make = if self.row_major { Matrix::from_row_major } else { Matrix::from_column_major };
        make(entries, self.rows, self.cols).map_err(Error::from_core)
    }

    pub fn fault_at(self, position: usize, fault: &str) -> Error {
        if self.row_major {
            Error::in_entry(position / self.cols, position % self.cols, fault)
        } else {
            Error::in_entry(position % self.rows, position / self.rows, fault)
        }
    }
}
