//! Devices, and running work on them.

use std::ffi::c_void;
use std::time::{Duration, Instant};

use numpy::{PyUntypedArray, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use tephrite::{ContextOptions, Device};

use crate::arrays::Array;
use crate::failure::Failure;
use crate::interrupt::{BETWEEN_LOOKS, run};
use crate::notices;
use crate::storage::View;

#[pyclass(frozen, module = "tephrite._native")]
pub struct Context(pub tephrite::Context);

#[pymethods]
impl Context {
    #[new]
    fn new(py: Python, selector: Option<String>, require_opencl: bool) -> PyResult<Self> {
        let options = ContextOptions::default().require_opencl(require_opencl);
        let options = selector.into_iter().fold(options, ContextOptions::device);
        notices::listen();
        run(py, 0, |_| tephrite::Context::new(&options)).map(Self)
    }

    /// One that works in a PyOpenCL queue. It shares the kernels of `relative`, which has the same `cl_context`.
    #[staticmethod]
    fn adopting(queue: &Bound<PyAny>, relative: Option<&Self>) -> PyResult<Self> {
        let handle = queue.getattr("int_ptr")?.extract::<isize>()? as *mut c_void;
        notices::listen();
        // SAFETY: PyOpenCL's object keeps the handle alive.
        let adopted = unsafe {
            match relative {
                Some(relative) => relative.0.with_raw_queue(handle),
                None => tephrite::Context::from_raw_queue(handle, &ContextOptions::default()),
            }
        };
        adopted.map(Self).map_err(Failure::raised)
    }

    fn device_index(&self) -> Option<usize> {
        self.0.device().map(Device::index)
    }

    fn device<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyDict>>> {
        self.0.device().map(|device| describe(py, device)).transpose()
    }

    /// The `cl_context`, the `cl_device_id` and the `cl_command_queue`.
    fn handles(&self) -> Option<(isize, isize, isize)> {
        Some((self.0.raw()? as isize, self.0.device()?.raw() as isize, self.0.queue().raw()? as isize))
    }

    /// Waits for the work in the queue. A wait in the driver could not be interrupted.
    fn finish(&self, py: Python) -> PyResult<()> {
        /// Sleeping would add a noticeable share to a shorter wait.
        const SPINNING: Duration = Duration::from_millis(20);
        let (queue, start) = (self.0.queue(), Instant::now());
        let end = py
            .detach(|| queue.record().and_then(|end| queue.flush().map(|()| end)))
            .map_err(Failure::raised)?;
        let wait_a_while = || {
            let look = Instant::now();
            while !end.is_over()? {
                match start.elapsed() {
                    _ if look.elapsed() > BETWEEN_LOOKS => return Ok(false),
                    spent if spent < SPINNING => std::thread::yield_now(),
                    _ => std::thread::sleep(Duration::from_micros(200)),
                }
            }
            end.wait().map(|()| true)
        };
        while !py.detach(wait_a_while).map_err(tephrite::Error::raised)? {
            py.check_signals()?;
        }
        Ok(())
    }
}

/// The entries of some arrays, and whether one of them is on a device.
fn load_of(operands: &[&Array]) -> PyResult<(usize, bool)> {
    operands.iter().try_fold((0, false), |(entries, is_there), operand| {
        match operand.cast::<PyUntypedArray>() {
            Ok(array) => Ok((entries + array.len(), is_there)),
            Err(_) => {
                let view: View = operand.extract()?;
                Ok((
                    entries + view.shape.iter().product::<usize>(),
                    is_there || view.storage.get().handle()?.is_some(),
                ))
            }
        }
    })
}

impl Context {
    /// Runs work that waits for its result, on at least one operand, so that Ctrl-C can stop it.
    pub fn run<R: Send>(
        &self,
        operands: &[&Array],
        work: impl FnOnce(&tephrite::Context) -> tephrite::Result<R> + Send,
    ) -> PyResult<R> {
        self.run_making(0, operands, work)
    }

    /// The same, for work whose result may have far more entries than its operands.
    pub fn run_making<R: Send>(
        &self,
        entries: usize,
        operands: &[&Array],
        work: impl FnOnce(&tephrite::Context) -> tephrite::Result<R> + Send,
    ) -> PyResult<R> {
        run(operands[0].py(), self.settle(operands)?.max(entries), |stop| work(&stop.watching(self)))
    }

    /// Waits for the queued work if an operand is on the device, and counts their entries.
    pub fn settle(&self, operands: &[&Array]) -> PyResult<usize> {
        let (entries, is_there) = load_of(operands)?;
        if is_there { self.finish(operands[0].py()).map(|()| entries) } else { Ok(entries) }
    }

    /// Runs work that on a device is only queued.
    pub fn enqueue(
        &self,
        operands: &[&Array],
        work: impl FnOnce(&tephrite::Context) -> tephrite::Result<()> + Send,
    ) -> PyResult<()> {
        match load_of(operands)? {
            (_, true) => run(operands[0].py(), 0, |_| work(&self.0).and_then(|()| self.0.queue().flush())),
            _ => self.run(operands, work),
        }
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
