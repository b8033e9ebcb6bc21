//! NumPy's arrays as views.

use numpy::prelude::*;
use numpy::{PyArray1, PyArrayDyn, PyReadonlyArrayDyn, PyReadwriteArrayDyn, PyUntypedArray};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use tephrite::{MatMut, MatRef, Matrix, Op, Scalar, Triangle};

use crate::failure::Failure;

/// An array of any element type.
pub type Array<'py> = Bound<'py, PyUntypedArray>;

pub trait Entry: Scalar + numpy::Element {}

impl<T: Scalar + numpy::Element> Entry for T {}

/// Evaluates the body with `$T` as the array's element type. Borrowing refuses one that is none of the four.
macro_rules! with_entry_of {
    ($array:expr, $T:ident => $body:expr) => {{
        use numpy::prelude::*;
        match $array.dtype().char() {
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
    }};
}
pub(crate) use with_entry_of;

/// The shape of a stack of matrices. A matrix is a stack of one.
#[derive(Clone, Copy)]
pub struct Layout {
    pub count: usize,
    pub rows: usize,
    pub cols: usize,
    /// C's order. In Fortran's, the members of a stack are column-major, and interleaved.
    pub is_row_major: bool,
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

    /// The storage as a matrix with a column for each member: its rows, its columns, and whether it is row-major.
    fn as_members(self) -> (usize, usize, bool) {
        (self.rows * self.cols, self.count, !self.is_row_major && self.count > 1)
    }
}

/// An array that is borrowed for reading.
pub struct Input<'py, T: numpy::Element> {
    array: PyReadonlyArrayDyn<'py, T>,
    pub layout: Layout,
}

/// An array that is borrowed for writing.
pub struct Output<'py, T: numpy::Element> {
    array: PyReadwriteArrayDyn<'py, T>,
    pub layout: Layout,
}

impl<'py, T: tephrite::Element + numpy::Element> Input<'py, T> {
    pub fn of(array: &Array<'py>) -> PyResult<Self> {
        Ok(Self { array: array.cast::<PyArrayDyn<T>>()?.try_readonly()?, layout: Layout::of(array)? })
    }

    pub fn matrix(&self) -> PyResult<MatRef<'_, T>> {
        self.view((self.layout.rows, self.layout.cols, self.layout.is_row_major))
    }

    /// A column for each member of a stack, with its entries in storage order.
    pub fn members(&self) -> PyResult<MatRef<'_, T>> {
        self.view(self.layout.as_members())
    }

    fn view(&self, (rows, cols, is_row_major): (usize, usize, bool)) -> PyResult<MatRef<'_, T>> {
        match is_row_major {
            true => MatRef::from_row_major(self.array.as_slice()?, rows, cols, cols.max(1)),
            false => MatRef::from_column_major(self.array.as_slice()?, rows, cols, rows.max(1)),
        }
        .map_err(Failure::raised)
    }
}

impl<'py, T: tephrite::Element + numpy::Element> Output<'py, T> {
    pub fn of(array: &Array<'py>) -> PyResult<Self> {
        Ok(Self { array: array.cast::<PyArrayDyn<T>>()?.try_readwrite()?, layout: Layout::of(array)? })
    }

    pub fn matrix(&mut self) -> PyResult<MatMut<'_, T>> {
        self.view((self.layout.rows, self.layout.cols, self.layout.is_row_major))
    }

    /// As [`Input::members`].
    pub fn members(&mut self) -> PyResult<MatMut<'_, T>> {
        self.view(self.layout.as_members())
    }

    fn view(&mut self, (rows, cols, is_row_major): (usize, usize, bool)) -> PyResult<MatMut<'_, T>> {
        match is_row_major {
            true => MatMut::from_row_major(self.array.as_slice_mut()?, rows, cols, cols.max(1)),
            false => MatMut::from_column_major(self.array.as_slice_mut()?, rows, cols, rows.max(1)),
        }
        .map_err(Failure::raised)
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

/// The triangle for Cholesky, or none for LU.
pub fn triangle(lower: Option<bool>) -> Option<Triangle> {
    lower.map(|lower| if lower { Triangle::Lower } else { Triangle::Upper })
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
    const ENTRIES_A_THREAD: usize = 1 << 22;
    with_entry_of!(a, T => {
        let borrowed = a.cast::<PyArrayDyn<T>>()?.try_readonly()?;
        let values = borrowed.as_slice()?;
        let all_finite = |values: &[T]| {
            values.iter().fold(true, |all, value| all & value.re().is_finite() & value.im().is_finite())
        };
        if values.len() <= ENTRIES_A_THREAD {
            return Ok(all_finite(values));
        }
        let share = values.len().div_ceil(std::thread::available_parallelism()?.get()).max(ENTRIES_A_THREAD);
        Ok(a.py().detach(|| {
            std::thread::scope(|scope| {
                let checks: Vec<_> = values.chunks(share).map(|part| scope.spawn(move || all_finite(part))).collect();
                checks.into_iter().all(|check| check.join().is_ok_and(|is_finite| is_finite))
            })
        }))
    })
}
