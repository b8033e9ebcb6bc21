//! The memory of `DeviceArray`s, and the views of it that they are.

use std::any::Any;
use std::ffi::c_void;
use std::sync::atomic::{AtomicBool, Ordering};

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use tephrite::Buffer;
use tephrite_core::internal::*;

use crate::arrays::{Entry, with_entry};
use crate::context::Context;
use crate::failure::Failure;

/// Elements of one type in a context's memory: on its device, or on the host where it has none for that type.
#[pyclass(frozen, module = "tephrite._native")]
pub struct Storage {
    /// NumPy's letter for the element type `T`.
    pub letter: u8,
    /// A `Buffer<T>`.
    buffer: Box<dyn Any + Send + Sync>,
    /// Whether another library holds the buffer, and may do so for longer.
    is_lent: AtomicBool,
    /// The other library's object, if the buffer is that one's. Its pool would otherwise reuse the memory.
    _owner: Option<Py<PyAny>>,
}

/// The fields of a `DeviceArray`. The offset and the strides count elements.
#[derive(FromPyObject)]
pub struct View {
    #[pyo3(attribute("_storage"))]
    pub storage: Py<Storage>,
    #[pyo3(attribute("_offset"))]
    pub offset: usize,
    #[pyo3(attribute("_shape"))]
    pub shape: Vec<usize>,
    #[pyo3(attribute("_strides"))]
    pub strides: Vec<isize>,
}

impl Storage {
    pub fn buffer<T: tephrite::Element>(&self) -> PyResult<&Buffer<T>> {
        self.buffer.downcast_ref().ok_or_else(|| PyTypeError::new_err("the arrays must be of one type"))
    }

    fn holding<T: Entry>(
        letter: char,
        buffer: tephrite::Result<Buffer<T>>,
        owner: Option<Py<PyAny>>,
    ) -> PyResult<Self> {
        let buffer = Box::new(buffer.map_err(Failure::raised)?);
        Ok(Self { letter: letter as u8, buffer, is_lent: false.into(), _owner: owner })
    }
}

#[pymethods]
impl Storage {
    /// So many arbitrary elements.
    #[new]
    fn new(py: Python, cx: &Context, letter: char, len: usize) -> PyResult<Self> {
        let made = with_entry!(letter as u8, T => {
            Self::holding(letter, py.detach(|| Buffer::<T>::scratch(cx.0.queue(), len)), None)
        });
        crate::notices::show(py).and(made)
    }

    /// The `cl_mem` of a PyOpenCL buffer.
    #[staticmethod]
    fn adopting(cx: &Context, letter: char, owner: Bound<PyAny>) -> PyResult<Self> {
        let handle = owner.getattr("int_ptr")?.extract::<isize>()? as *mut c_void;
        with_entry!(letter as u8, T => {
            // SAFETY: PyOpenCL's object keeps the handle alive. Its commands are in the context's queue, which every call
            // either uses alone, or waits for before it starts and then finishes its own work.
            let buffer = unsafe { Buffer::<T>::from_raw(&cx.0, handle) };
            Self::holding(letter, buffer, Some(owner.unbind()))
        })
    }

    /// The `cl_mem`, or `None` in host memory.
    pub fn handle(&self) -> PyResult<Option<isize>> {
        Ok(with_entry!(self.letter, T => self.buffer::<T>()?.raw()).map(|raw| raw as isize))
    }

    /// The same for another library to keep.
    fn lend(&self) -> PyResult<Option<isize>> {
        self.is_lent.store(true, Ordering::Relaxed);
        self.handle()
    }
}

impl Drop for Storage {
    fn drop(&mut self) {
        if *self.is_lent.get_mut() {
            with_entry!(self.letter, T => self.buffer.downcast_mut().map(Buffer::<T>::dedicate));
        }
    }
}
