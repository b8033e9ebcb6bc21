//! NumPy's arrays as views.

use numpy::prelude::*;
use numpy::{PyArray1, PyArrayDyn, PyReadonlyArrayDyn, PyReadwriteArrayDyn, PyUntypedArray};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use tephrite::{BatchMut, BatchRef, Context, MatMut, MatRef, Matrix, Op, Scalar, Triangle};

use crate::failure::Failure;

/// An array of any element type.
pub type Array<'py> = Bound<'py, PyUntypedArray>;

pub trait Entry: Scalar + numpy::Element {}

impl<T: Scalar + numpy::Element> Entry for T {}

/// NumPy's letter for the element type.
pub fn letter_of(array: &Array) -> u8 {
    array.dtype().char()
}

/// Evaluates the body with `$T` as the type of this letter. Borrowing refuses an array that is of none of the four.
macro_rules! with_entry {
    ($letter:expr, $T:ident => $body:expr) => {
        match $letter {
            b'f' => {
                type $T = f32;
                $body
            }
            b'F' => {
                type $T = tephrite::Complex32;
                $body
            }
            b'D' => {
                type $T = tephrite::Complex64;
                $body
            }
            _ => {
                type $T = f64;
                $body
            }
        }
    };
}

macro_rules! with_entry_of {
    ($array:expr, $T:ident => $body:expr) => {
        $crate::arrays::with_entry!($crate::arrays::letter_of($array), $T => $body)
    };
}
pub(crate) use {with_entry, with_entry_of};

/// The shape of a stack of matrices. A matrix is a stack of one.
#[derive(Clone, Copy)]
struct Layout {
    count: usize,
    rows: usize,
    cols: usize,
    /// C's order. In Fortran's, the members of a stack are column-major, and interleaved.
    is_row_major: bool,
}

impl Layout {
    fn of(array: &Array) -> PyResult<Self> {
        let (count, rows, cols) = match *array.shape() {
            [rows, cols] => (1, rows, cols),
            [count, rows, cols] => (count, rows, cols),
            _ => return Err(PyValueError::new_err("expected a matrix or a stack of them")),
        };
        // A single column or row is in both orders, and quickest as one run.
        let is_row_major = !array.is_fortran_contiguous() || array.is_c_contiguous() && rows == 1;
        Ok(Self { count, rows, cols, is_row_major })
    }

    /// The rows, columns and leading dimension of the members as they are stored, one after the other, and their stride.
    fn stored(self) -> (usize, usize, usize, usize) {
        let (length, lines) = if self.is_row_major { (self.cols, self.rows) } else { (self.rows, self.cols) };
        (length, lines, length.max(1), length * lines)
    }

    /// A copy of the storage with the members one after the other, if they are interleaved.
    fn disentangled<T: Entry>(self, entries: &[T]) -> tephrite::Result<Option<Matrix<T>>> {
        if self.is_row_major || self.count < 2 {
            return Ok(None);
        }
        let size = self.rows * self.cols;
        let mut copy = Matrix::zeros(size, self.count)?;
        Context::host()
            .queue()
            .copy(MatRef::from_row_major(entries, size, self.count, self.count)?, &mut copy)?;
        Ok(Some(copy))
    }
}

/// The storage of a stack, which needs no GIL.
pub struct Stack<S>(S, Layout);

impl<T: Entry> Stack<&[T]> {
    pub fn reading<R>(self, read: impl FnOnce(BatchRef<T>) -> tephrite::Result<R>) -> tephrite::Result<R> {
        let (Self(entries, layout), (rows, cols, ld, stride)) = (&self, self.1.stored());
        let copy = layout.disentangled(entries)?;
        let entries = copy.as_ref().map_or(*entries, Matrix::as_slice);
        let batch = BatchRef::from_column_major(entries, rows, cols, ld, stride, layout.count)?;
        read(if layout.is_row_major { batch.t() } else { batch })
    }
}

impl<T: Entry> Stack<&mut [T]> {
    pub fn changing<R>(self, change: impl FnOnce(BatchMut<T>) -> tephrite::Result<R>) -> tephrite::Result<R> {
        let ((rows, cols, ld, stride), Self(entries, layout)) = (self.1.stored(), self);
        let mut copy = layout.disentangled(entries)?;
        let storage = copy.as_mut().map_or(&mut *entries, Matrix::as_mut_slice);
        let batch = BatchMut::from_column_major(storage, rows, cols, ld, stride, layout.count)?;
        let outcome = change(if layout.is_row_major { batch.t() } else { batch })?;
        if let Some(copy) = copy {
            Context::host()
                .queue()
                .copy(&copy, MatMut::from_row_major(entries, stride, layout.count, layout.count)?)?;
        }
        Ok(outcome)
    }
}

/// An array that is borrowed for reading.
pub struct Input<'py, T: numpy::Element> {
    array: PyReadonlyArrayDyn<'py, T>,
    layout: Layout,
}

/// An array that is borrowed for writing.
pub struct Output<'py, T: numpy::Element> {
    array: PyReadwriteArrayDyn<'py, T>,
    layout: Layout,
}

impl<'py, T: tephrite::Element + numpy::Element> Input<'py, T> {
    pub fn of(array: &Array<'py>) -> PyResult<Self> {
        Ok(Self { array: array.cast::<PyArrayDyn<T>>()?.try_readonly()?, layout: Layout::of(array)? })
    }

    pub fn matrix(&self) -> PyResult<MatRef<'_, T>> {
        let (rows, cols, ld, _) = self.layout.stored();
        let stored =
            MatRef::from_column_major(self.array.as_slice()?, rows, cols, ld).map_err(Failure::raised)?;
        Ok(if self.layout.is_row_major { stored.t() } else { stored })
    }

    pub fn stack(&self) -> PyResult<Stack<&[T]>> {
        Ok(Stack(self.array.as_slice()?, self.layout))
    }
}

impl<'py, T: tephrite::Element + numpy::Element> Output<'py, T> {
    pub fn of(array: &Array<'py>) -> PyResult<Self> {
        Ok(Self { array: array.cast::<PyArrayDyn<T>>()?.try_readwrite()?, layout: Layout::of(array)? })
    }

    pub fn matrix(&mut self) -> PyResult<MatMut<'_, T>> {
        let (rows, cols, ld, _) = self.layout.stored();
        let stored =
            MatMut::from_column_major(self.array.as_slice_mut()?, rows, cols, ld).map_err(Failure::raised)?;
        Ok(if self.layout.is_row_major { stored.t() } else { stored })
    }

    pub fn stack(&mut self) -> PyResult<Stack<&mut [T]>> {
        Ok(Stack(self.array.as_slice_mut()?, self.layout))
    }
}

pub fn entries<T: Entry>(a: MatRef<T>) -> usize {
    a.rows() * a.cols()
}

/// Hands a column-major matrix over to NumPy.
pub fn into_array<T: Entry>(py: Python, matrix: Matrix<T>) -> PyResult<Py<PyAny>> {
    let shape = [matrix.rows(), matrix.cols()];
    let order = numpy::npyffi::NPY_ORDER::NPY_FORTRANORDER;
    Ok(PyArray1::from_vec(py, matrix.into_vec()).reshape_with_order(shape, order)?.into_any().unbind())
}

pub fn triangle(lower: bool) -> Triangle {
    if lower { Triangle::Lower } else { Triangle::Upper }
}

/// SciPy's `trans`.
pub fn op(trans: i64) -> PyResult<Op> {
    match trans {
        0 => Ok(Op::None),
        1 => Ok(Op::Transpose),
        2 => Ok(Op::Adjoint),
        _ => Err(PyValueError::new_err(format!("trans must be 0, 1 or 2, not {trans}"))),
    }
}

/// NumPy's own check takes longer on a large matrix than a GPU does to factor it.
#[pyfunction]
pub fn is_finite(a: &Array) -> PyResult<bool> {
    with_entry_of!(a, T => {
        let borrowed = a.cast::<PyArrayDyn<T>>()?.try_readonly()?;
        // Any cut into columns will do, and the threads share those.
        let (values, length) = (borrowed.as_slice()?, 1 << 12);
        let (whole, rest) = values.split_at(values.len() / length * length);
        let is_finite = |part| tephrite_blas::is_finite(Context::host().queue(), None, part);
        let columns = MatRef::from_column_major(whole, length, whole.len() / length, length);
        a.py().detach(|| Ok(is_finite(columns?)? && is_finite(rest.into())?)).map_err(tephrite::Error::raised)
    })
}
