//! Choosing where work runs.

use std::fmt;
use std::sync::Arc;

use bytesize::ByteSize;

use crate::device::Gpu;
use crate::internal::*;
use crate::trace::Trace;
use crate::{Device, DeviceKind, Element, Error, Queue, Result};

/// How to open a [`Context`].
#[derive(Clone, Debug, Default)]
pub struct ContextOptions {
    selector: Option<String>,
    require_opencl: bool,
    pub(crate) portable_kernels: bool,
    pub(crate) trace: bool,
    device_memory: Option<u64>,
}

impl ContextOptions {
    /// Names the device, as [`Device::select`] takes it. This overrides `TEPHRITE_DEVICE`.
    #[must_use]
    pub fn device(self, selector: impl Into<String>) -> Self {
        Self { selector: Some(selector.into()), ..self }
    }

    /// For work that has no host path: without a GPU, takes a CPU OpenCL device, and fails if there is none.
    #[must_use]
    pub fn require_opencl(self, require_opencl: bool) -> Self {
        Self { require_opencl, ..self }
    }

    /// Uses only the kernels that run on any device, even where faster ones would.
    #[must_use]
    pub fn portable_kernels(self, portable_kernels: bool) -> Self {
        Self { portable_kernels, ..self }
    }

    /// Records a timeline for [`Context::take_trace`], at a few microseconds a command.
    #[must_use]
    pub fn trace(self, trace: bool) -> Self {
        Self { trace, ..self }
    }

    /// Caps the device memory that the context holds at one time. This overrides `TEPHRITE_DEVICE_MEMORY`.
    ///
    /// A host matrix that does not fit under the cap is factored out of core. Other allocations beyond it fail.
    #[must_use]
    pub fn device_memory(self, bytes: u64) -> Self {
        Self { device_memory: Some(bytes), ..self }
    }

    pub(crate) fn memory_cap(&self) -> Result<Option<u64>> {
        let text = std::env::var_os("TEPHRITE_DEVICE_MEMORY").unwrap_or_default();
        match text.to_string_lossy().trim() {
            text if text.is_empty() || self.device_memory.is_some() => Ok(self.device_memory),
            text => text.parse().map(|ByteSize(bytes)| Some(bytes)).map_err(|_| {
                Error::InvalidArgument(format!("TEPHRITE_DEVICE_MEMORY={text:?} is not a size such as 2GiB"))
            }),
        }
    }

    fn chosen_device(&self) -> Result<Option<Device>> {
        let from_environment =
            std::env::var("TEPHRITE_DEVICE").ok().filter(|selector| !selector.trim().is_empty());
        // A forked child inherits the variable, but cannot have the device.
        let from_environment = from_environment.filter(|_| !crate::fork::has_lost_opencl());
        let device = match self.selector.clone().or(from_environment) {
            Some(selector) => Device::select(&selector)?,
            None => match Device::best(DeviceKind::Gpu)? {
                None if self.require_opencl => Device::best(DeviceKind::Cpu)?,
                best => best,
            },
        };
        if self.require_opencl && device.is_none() {
            let advice = "this needs an OpenCL device: choose one, or install your GPU's driver or PoCL";
            return Err(Error::NoSuchDevice(advice.into()));
        }
        Ok(device.map(Device::disguised_for_tests))
    }
}

/// An OpenCL device with its compiled kernels and memory, or the CPU alone.
///
/// Clones are cheap and share everything. Any number of threads may use a context at once.
///
/// ```
/// # mod tephrite { pub use tephrite_core::*; }
/// use tephrite::{Context, ContextOptions};
///
/// let cx = Context::new(&ContextOptions::default().device_memory(2 << 30))?;
/// println!("working on {}", cx.device().map_or("the CPU", |device| device.name()));
/// assert!(cx.available_device_bytes() <= 2 << 30);
/// # Ok::<(), tephrite::Error>(())
/// ```
#[derive(Clone)]
pub struct Context {
    pub(crate) queue: Arc<Queue>,
}

impl Context {
    /// Opens the device that `TEPHRITE_DEVICE` names, else the best GPU, else the CPU alone.
    pub fn auto() -> Result<Self> {
        Self::new(&ContextOptions::default())
    }

    /// The CPU alone. It calls no OpenCL.
    pub fn host() -> Self {
        Self::around(Queue::on_host(None))
    }

    pub(crate) fn around(queue: Queue) -> Self {
        Self { queue: Arc::new(queue) }
    }

    /// Opens a context as `options` say.
    pub fn new(options: &ContextOptions) -> Result<Self> {
        let trace = options.trace.then(|| Arc::new(Trace::new()));
        let queue = match options.chosen_device()? {
            Some(device) => Queue::on_device(
                Gpu::open(device, options.portable_kernels, options.memory_cap()?, trace.clone())?,
                trace,
            )?,
            None => Queue::on_host(trace),
        };
        Ok(Self::around(queue))
    }

    /// The OpenCL device, or `None` for the CPU alone.
    pub fn device(&self) -> Option<&Device> {
        self.queue.lane().map(|(gpu, _)| gpu.device())
    }

    /// The device that works on `T`. Double precision goes to the CPU when the device lacks it.
    pub fn device_for<T: Element>(&self) -> Option<&Device> {
        self.queue.gpu_for::<T>().map(|gpu| gpu.device())
    }

    /// The most device memory that the context has held at one time, in bytes.
    pub fn peak_device_bytes(&self) -> u64 {
        self.queue.lane().map_or(0, |(gpu, _)| gpu.budget.peak())
    }

    /// The bytes that are left of the cap, or else of the device's memory. Other programs may hold some of them.
    pub fn available_device_bytes(&self) -> u64 {
        self.queue.lane().map_or(0, |(gpu, _)| gpu.available_bytes())
    }

    /// The queue that all clones of this context share.
    pub fn queue(&self) -> &Queue {
        &self.queue
    }

    /// Waits for the work so far, and returns its timeline as JSON for Perfetto or `chrome://tracing`.
    ///
    /// The timeline then starts afresh. It needs [`ContextOptions::trace`].
    pub fn take_trace(&self) -> Result<String> {
        let untraced = || Error::InvalidArgument("this context was opened without `trace`".into());
        self.queue.trace.as_ref().ok_or_else(untraced)?.take()
    }
}

/// How much device memory a solver may count on.
#[easy_ext::ext(MemoryPlanning)]
impl Context
where
    Self: Sized,
{
    /// The available bytes that a solver may plan with. The rest is for transfers, small buffers and the driver.
    pub fn plannable_device_bytes(&self) -> u64 {
        self.available_device_bytes().saturating_sub(self.device_headroom())
    }

    /// The bytes that solvers leave unplanned.
    pub fn device_headroom(&self) -> u64 {
        let limit = self.queue.lane().map_or(0, |(gpu, _)| gpu.budget.limit);
        ((limit / 8).min(2 << 30) + (256 << 10)).min(limit / 2)
    }
}

impl fmt::Debug for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Context").field(&self.device().map_or("host", Device::name)).finish()
    }
}
