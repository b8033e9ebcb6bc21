//! Devices.

use pyo3::prelude::*;
use pyo3::types::PyDict;
use tephrite::{ContextOptions, Device};

use crate::failure::Failure;
use crate::interrupt::run;

#[pyclass(frozen, module = "tephrite._native")]
pub struct Context(pub tephrite::Context);

#[pymethods]
impl Context {
    #[new]
    fn new(py: Python, selector: Option<String>, require_opencl: bool) -> PyResult<Self> {
        let options = ContextOptions::default().require_opencl(require_opencl);
        let options = selector.into_iter().fold(options, ContextOptions::device);
        crate::notices::listen();
        run(py, 0, |_| tephrite::Context::new(&options)).map(Self)
    }

    fn device_index(&self) -> Option<usize> {
        self.0.device().map(Device::index)
    }
}

/// The fields of `tephrite.Device`.
pub fn describe<'py>(py: Python<'py>, device: &Device) -> PyResult<Bound<'py, PyDict>> {
    let fields = PyDict::new(py);
    fields.set_item("index", device.index())?;
    fields.set_item("name", device.name())?;
    fields.set_item("kind", format!("{:?}", device.kind()).to_lowercase())?;
    fields.set_item("driver", device.driver())?;
    fields.set_item("memory_bytes", device.memory())?;
    fields.set_item("fp64", device.has_fp64())?;
    Ok(fields)
}

#[pyfunction]
pub fn devices(py: Python<'_>) -> PyResult<Vec<Bound<'_, PyDict>>> {
    py.detach(Device::all).map_err(Failure::raised)?.iter().map(|device| describe(py, device)).collect()
}
