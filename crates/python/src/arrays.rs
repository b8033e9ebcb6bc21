//! NumPy's arrays and `DeviceArray`s as views.

use numpy::prelude::*;
use numpy::{PyArray1, PyArrayDyn, PyReadonlyArrayDyn, PyReadwriteArrayDyn, PyUntypedArray};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use tephrite::{
    BatchMut, BatchRef, Buffer, Context, Diagonal, Element, MatMut, MatRef, Matrix, Op, Scalar, Side,
    Triangle,
};
use tephrite_core::internal::*;

use crate::failure::Failure;
use crate::storage::View;

/// An array of either kind and of any element type.
pub type Array<'py> = Bound<'py, PyAny>;

pub trait Entry: Scalar + numpy::Element {}

impl<T: Scalar + numpy::Element> Entry for T {}

/// NumPy's letter for the element type.
pub fn letter_of(array: &Array) -> PyResult<u8> {
    match array.cast::<PyUntypedArray>() {
        Ok(array) => Ok(array.dtype().char()),
        Err(_) => Ok(array.extract::<View>()?.storage.get().letter),
    }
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
        $crate::arrays::with_entry!($crate::arrays::letter_of($array)?, $T => $body)
    };
}
pub(crate) use {with_entry, with_entry_of};

/// Where the entries of a stack lie. A matrix is a stack of one, and a vector is a matrix of one column.
#[derive(Clone, Copy)]
struct Layout {
    offset: usize,
    count: usize,
    /// The length and the number of each member's lines, and the distance between them.
    lines: (usize, usize, usize),
    stride: usize,
    /// Whether the lines are rows.
    is_row_major: bool,
    /// Whether the members' entries alternate, as in Fortran's order. The other fields then describe a copy.
    is_interleaved: bool,
}

impl Layout {
    /// The members, rows and columns, given what stands for an axis that the array lacks.
    fn axes<A: Copy>(given: &[A], lacking: A) -> PyResult<[A; 3]> {
        match *given {
            [rows] => Ok([lacking, rows, lacking]),
            [rows, cols] => Ok([lacking, rows, cols]),
            [count, rows, cols] => Ok([count, rows, cols]),
            _ => Err(PyValueError::new_err("expected a vector, a matrix or a stack")),
        }
    }

    fn packed([count, rows, cols]: [usize; 3], is_row_major: bool) -> Self {
        let (length, number) = if is_row_major { (cols, rows) } else { (rows, cols) };
        let lines = (length, number, length.max(1));
        Self { offset: 0, count, lines, stride: length * number, is_row_major, is_interleaved: false }
    }

    fn of_contiguous(array: &Bound<PyUntypedArray>) -> PyResult<Self> {
        let shape @ [count, rows, _] = Self::axes(array.shape(), 1)?;
        // A single column or row is in both orders, and quickest as one run.
        let is_row_major = !array.is_fortran_contiguous() || array.is_c_contiguous() && rows == 1;
        Ok(Self { is_interleaved: !is_row_major && count > 1, ..Self::packed(shape, is_row_major) })
    }

    fn of_view(view: &View) -> PyResult<Self> {
        let shape @ [count, rows, cols] = Self::axes(&view.shape, 1)?;
        let [between, down, across] = Self::axes(&view.strides, 0)?;
        if shape.contains(&0) {
            return Ok(Self::packed(shape, false));
        }
        let in_lines = |is_row_major: bool| {
            let ((length, step), (number, ld)) =
                if is_row_major { ((cols, across), (rows, down)) } else { ((rows, down), (cols, across)) };
            let ld = if number == 1 { length } else { usize::try_from(ld).ok()? };
            let stride = if count == 1 { 0 } else { usize::try_from(between).ok()? };
            let layout = Self {
                offset: view.offset,
                lines: (length, number, ld),
                stride,
                ..Self::packed(shape, is_row_major)
            };
            ((length == 1 || step == 1) && ld >= length).then_some(layout)
        };
        let found = in_lines(rows == 1).or_else(|| in_lines(rows != 1));
        found.ok_or_else(|| PyValueError::new_err("the rows or the columns of a matrix must be consecutive"))
    }

    /// A copy of the storage with the members one after the other, if they are interleaved.
    fn disentangled<T: Element>(self, cx: &Context, entries: &[T]) -> tephrite::Result<Option<Matrix<T>>> {
        if !self.is_interleaved {
            return Ok(None);
        }
        let mut copy = Matrix::zeros(self.stride, self.count)?;
        cx.queue().copy(MatRef::from_row_major(entries, self.stride, self.count, self.count)?, &mut copy)?;
        Ok(Some(copy))
    }

    fn reading<'a, T: Element>(self, memory: Memory<'a, &'a [T], T>) -> tephrite::Result<BatchRef<'a, T>> {
        let Self { offset, count, lines: (rows, cols, ld), stride, .. } = self;
        let stored = match memory {
            Memory::NumPy(entries) => BatchRef::from_column_major(entries, rows, cols, ld, stride, count),
            Memory::Own(buffer) => buffer.batch(offset, rows, cols, ld, stride, count),
        }?;
        Ok(if self.is_row_major { stored.t() } else { stored })
    }

    fn writing<'a, T: Element>(
        self,
        memory: Memory<'a, &'a mut [T], T>,
    ) -> tephrite::Result<BatchMut<'a, T>> {
        let Self { offset, count, lines: lines @ (rows, cols, ld), stride, .. } = self;
        let stored = match memory {
            Memory::NumPy(entries) => BatchMut::from_column_major(entries, rows, cols, ld, stride, count),
            // SAFETY: the Python modules copy any operand that overlaps a result. As with NumPy's arrays, it is for the
            // caller to keep other threads from the entries.
            Memory::Own(buffer) => unsafe { buffer.shared_batch_mut(offset, lines, stride, count) },
        }?;
        Ok(if self.is_row_major { stored.t() } else { stored })
    }
}

enum Memory<'a, Slice, T> {
    NumPy(Slice),
    Own(&'a Buffer<T>),
}

/// The storage of a stack, which needs no GIL.
pub struct Stack<'a, Slice, T>(Memory<'a, Slice, T>, Layout);

impl<'a, T: Entry> Stack<'a, &'a [T], T> {
    pub fn reading<R>(
        self,
        cx: &Context,
        read: impl FnOnce(BatchRef<T>) -> tephrite::Result<R>,
    ) -> tephrite::Result<R> {
        let Self(memory, layout) = self;
        let copy = if let Memory::NumPy(entries) = memory { layout.disentangled(cx, entries)? } else { None };
        read(layout.reading(copy.as_ref().map_or(memory, |copy| Memory::NumPy(copy.as_slice())))?)
    }
}

impl<'a, T: Entry> Stack<'a, &'a mut [T], T> {
    pub fn changing<R>(
        self,
        cx: &Context,
        change: impl FnOnce(BatchMut<T>) -> tephrite::Result<R>,
    ) -> tephrite::Result<R> {
        let Self(memory, layout @ Layout { count, stride, .. }) = self;
        let Memory::NumPy(entries) = memory else { return change(layout.writing(memory)?) };
        let Some(mut copy) = layout.disentangled(cx, entries)? else {
            return change(layout.writing(Memory::NumPy(entries))?);
        };
        let outcome = change(layout.writing(Memory::NumPy(copy.as_mut_slice()))?)?;
        cx.queue().copy(&copy, MatMut::from_row_major(entries, stride, count, count)?).map(|()| outcome)
    }
}

enum Held<Borrow> {
    NumPy(Borrow),
    Own(View),
}

impl<Borrow> Held<Borrow> {
    fn of(array: &Array, borrow: impl FnOnce() -> PyResult<Borrow>) -> PyResult<(Self, Layout)> {
        match array.cast::<PyUntypedArray>() {
            Ok(array) => Ok((Self::NumPy(borrow()?), Layout::of_contiguous(array)?)),
            Err(_) => {
                let view: View = array.extract()?;
                Layout::of_view(&view).map(|layout| (Self::Own(view), layout))
            }
        }
    }
}

/// An array that is borrowed for reading.
pub struct Input<'py, T: numpy::Element>((Held<PyReadonlyArrayDyn<'py, T>>, Layout));

/// An array that is borrowed for writing.
pub struct Output<'py, T: numpy::Element>((Held<PyReadwriteArrayDyn<'py, T>>, Layout));

impl<'py, T: Element + numpy::Element> Input<'py, T> {
    pub fn of(array: &Array<'py>) -> PyResult<Self> {
        Held::of(array, || Ok(array.cast::<PyArrayDyn<T>>()?.try_readonly()?)).map(Self)
    }

    pub fn matrix(&self) -> PyResult<MatRef<'_, T>> {
        let Stack(memory, layout) = self.stack()?;
        ensure_single(layout)?;
        Ok(layout.reading(memory).map_err(Failure::raised)?.get(0))
    }

    pub fn stack(&self) -> PyResult<Stack<'_, &[T], T>> {
        Ok(match &self.0 {
            (Held::NumPy(array), layout) => Stack(Memory::NumPy(array.as_slice()?), *layout),
            (Held::Own(view), layout) => Stack(Memory::Own(view.storage.get().buffer()?), *layout),
        })
    }
}

impl<'py, T: Element + numpy::Element> Output<'py, T> {
    pub fn of(array: &Array<'py>) -> PyResult<Self> {
        Held::of(array, || Ok(array.cast::<PyArrayDyn<T>>()?.try_readwrite()?)).map(Self)
    }

    pub fn matrix(&mut self) -> PyResult<MatMut<'_, T>> {
        let Stack(memory, layout) = self.stack()?;
        ensure_single(layout)?;
        Ok(layout.writing(memory).map_err(Failure::raised)?.into_first())
    }

    pub fn stack(&mut self) -> PyResult<Stack<'_, &mut [T], T>> {
        Ok(match &mut self.0 {
            (Held::NumPy(array), layout) => Stack(Memory::NumPy(array.as_slice_mut()?), *layout),
            (Held::Own(view), layout) => Stack(Memory::Own(view.storage.get().buffer()?), *layout),
        })
    }
}

fn ensure_single(layout: Layout) -> PyResult<()> {
    if layout.count == 1 { Ok(()) } else { Err(PyValueError::new_err("expected one matrix, not a stack")) }
}

/// Whether the routines can take a `DeviceArray` of up to three dimensions as it lies.
#[pyfunction]
pub fn is_regular(view: View) -> bool {
    Layout::of_view(&view).is_ok()
}

/// Hands a column-major matrix over to NumPy.
pub fn into_array<T: Entry>(py: Python, matrix: Matrix<T>) -> PyResult<Py<PyAny>> {
    let shape = [matrix.rows(), matrix.cols()];
    let order = numpy::npyffi::NPY_ORDER::NPY_FORTRANORDER;
    Ok(PyArray1::from_vec(py, matrix.into_vec()).reshape_with_order(shape, order)?.into_any().unbind())
}

pub fn into_vector<T: numpy::Element>(py: Python, entries: Vec<T>) -> Py<PyAny> {
    PyArray1::from_vec(py, entries).into_any().unbind()
}

/// A copy of a matrix in any memory, in the array that `allocate` makes for its shape.
pub fn handed_over<T: Entry>(
    cx: &crate::context::Context,
    matrix: MatRef<T>,
    allocate: &Array,
) -> PyResult<Py<PyAny>> {
    let array = allocate.call1((matrix.shape(),))?;
    let mut borrowed = Output::<T>::of(&array)?;
    let target = borrowed.matrix()?;
    cx.run(&[&array], |cx| cx.queue().copy(matrix, target))?;
    Ok(array.clone().unbind())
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

pub fn diagonal(is_unit: bool) -> Diagonal {
    if is_unit { Diagonal::Unit } else { Diagonal::NonUnit }
}

pub fn side(is_left: bool) -> Side {
    if is_left { Side::Left } else { Side::Right }
}
