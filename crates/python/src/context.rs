//! Devices, and what is worth sending to one.

use pyo3::prelude::*;
use pyo3::types::PyDict;
use tephrite::{ContextOptions, Device, DeviceKind, Error};

use crate::arrays::{Array, Entry, with_entry_of};
use crate::failure::Failure;

#[pyclass(frozen, module = "tephrite._native")]
pub struct Context(pub tephrite::Context);

#[pymethods]
impl Context {
    #[new]
    fn new(py: Python, selector: Option<String>, require_opencl: bool) -> PyResult<Self> {
        let options = ContextOptions::default().require_opencl(require_opencl);
        let options = selector.into_iter().fold(options, ContextOptions::device);
        py.detach(|| tephrite::Context::new(&options)).map(Self).map_err(Failure::raised)
    }

    fn device_index(&self) -> Option<usize> {
        self.0.device().map(Device::index)
    }

    /// Whether there is a device for the array's type, with room for a copy of it.
    fn has_room_for(&self, a: &Array) -> bool {
        with_entry_of!(a, T => a.len() <= self.room::<T>())
    }
}

impl Context {
    /// The entries that may go to the device at once, leaving room for workspaces.
    pub fn room<T: Entry>(&self) -> usize {
        self.0
            .device_for::<T>()
            .map_or(0, |_| self.0.available_device_bytes() as usize / 4 * 3 / size_of::<T>())
    }

    /// Gives `work` to the CPU if the device lacks the memory, as for QR, which does not work out of core.
    pub fn or_on_host<R>(
        &self,
        mut work: impl FnMut(&tephrite::Context) -> tephrite::Result<R>,
    ) -> tephrite::Result<R> {
        match work(&self.0) {
            Err(Error::OutOfMemory { .. }) if self.0.device().is_some() => work(&tephrite::Context::host()),
            outcome => outcome,
        }
    }

    /// Whether to use the device for so many entries. One that is a CPU was asked for by name, and so gets all work.
    pub fn takes<T: Entry>(&self, entries: usize, is_worthwhile: bool) -> bool {
        let is_cpu = self.0.device().is_some_and(|device| device.kind() == DeviceKind::Cpu);
        (1..=self.room::<T>()).contains(&entries) && (is_worthwhile || is_cpu)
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
