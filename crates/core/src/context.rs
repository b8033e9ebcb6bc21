//! Choosing where work runs.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use bytesize::ByteSize;

use crate::device::{Gpu, installation, passed_over};
use crate::internal::*;
use crate::settings::Settings;
use crate::trace::Trace;
use crate::{Device, DeviceKind, Element, Error, Options, Placement, Queue, Result, notice};

/// How to open a [`Context`].
#[derive(Clone, Debug, Default)]
pub struct ContextOptions {
    selector: Option<String>,
    require_opencl: bool,
    pub(crate) portable_kernels: bool,
    pub(crate) trace: bool,
    device_memory: Option<u64>,
    placement: Option<Placement>,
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
    /// Work on host memory that does not fit under the cap is streamed, or done by the CPU. Allocations beyond it fail.
    #[must_use]
    pub fn device_memory(self, bytes: u64) -> Self {
        Self { device_memory: Some(bytes), ..self }
    }

    /// Chooses where work on host memory runs. This overrides `TEPHRITE_PLACEMENT`.
    ///
    /// With `Device` and no device named, the context takes one as for [`require_opencl`](Self::require_opencl).
    #[must_use]
    pub fn placement(self, placement: Placement) -> Self {
        Self { placement: Some(placement), ..self }
    }

    pub(crate) fn settings(&self) -> Result<Settings> {
        let placement = self.placement.map_or_else(Placement::from_environment, Ok)?;
        let products = crate::settings::chosen_in("TEPHRITE_PRODUCTS")?;
        Ok(Settings { placement: Some(placement), products: Some(products), ..Settings::default() })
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

    fn selector(&self) -> Option<String> {
        // A forked child inherits the variable, but cannot have the device.
        let is_usable = |selector: &String| !selector.trim().is_empty() && !crate::fork::has_lost_opencl();
        self.selector.clone().or_else(|| std::env::var("TEPHRITE_DEVICE").ok().filter(is_usable))
    }

    fn chosen_device(&self, placement: Placement) -> Result<Option<Device>> {
        let selector = self.selector();
        let is_placed_there = placement == Placement::Device && !crate::fork::has_lost_opencl();
        let needs_one = self.require_opencl || is_placed_there && selector.is_none();
        let device = match &selector {
            Some(selector) => Device::select(selector),
            None => match Device::best(DeviceKind::Gpu)? {
                None if needs_one => Device::best(DeviceKind::Cpu),
                best => Ok(best),
            },
        };
        let is_gpu = |device: &Option<Device>| device.as_ref().is_some_and(|d| d.kind() == DeviceKind::Gpu);
        if device.as_ref().map_or(true, |device| selector.is_none() && !is_gpu(device)) {
            installation::advice_on_unregistered_driver()
                .into_iter()
                .chain(passed_over())
                .for_each(notice::give);
        }
        match device? {
            None if needs_one => Err(Error::NoSuchDevice(
                "this needs an OpenCL device: choose one, or install your GPU's driver or PoCL".into(),
            )),
            device => Ok(device.map(Device::disguised_for_tests)),
        }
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
        let (settings, cap) = (options.settings()?, options.memory_cap()?);
        let open = |device| {
            let gpu = Gpu::open(device, options.portable_kernels, cap, trace.clone())?;
            Queue::on_device(gpu, trace.clone())
        };
        let is_demanded = options.require_opencl
            || options.selector().is_some()
            || settings.placement() == Placement::Device;
        let queue = match options.chosen_device(settings.placement())?.map(open) {
            // Another program may hold so much of its memory that the driver cannot start, or the driver is faulty.
            Some(Err(error @ (Error::Device(_) | Error::OutOfMemory { .. }))) if !is_demanded => {
                notice!("{error}; all work runs on the CPU");
                None
            }
            None if settings.placement() == Placement::Device && !crate::fork::has_lost_opencl() => {
                notice!(
                    "work is placed on the device, but there is no device where `host` is chosen: that work runs on the CPU"
                );
                None
            }
            opened => opened.transpose()?,
        };
        Ok(Self::around(queue.unwrap_or_else(|| Queue::on_host(trace)).carrying(settings)))
    }

    /// The same device, memory and queue, with these options in force for every call.
    ///
    /// That is also the way to watch, cancel or place the calls that take no options, such as solves and products.
    ///
    /// ```
    /// # mod tephrite { pub use tephrite_core::*; }
    /// use tephrite::{Context, Options};
    ///
    /// let cx = Context::auto()?.with(&Options::default().progress(|done| eprintln!("{:.0}%", 100.0 * done)));
    /// # Ok::<(), tephrite::Error>(())
    /// ```
    #[must_use]
    pub fn with(&self, options: &Options) -> Self {
        Self::around(self.queue.carrying(self.settings().under(&options.0)))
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

/// What routines need of a context.
#[easy_ext::ext(ContextInternals)]
impl Context
where
    Self: Sized,
{
    /// What is in force.
    pub fn settings(&self) -> &Settings {
        self.queue.settings()
    }

    /// The context for a call with these options, once they are found valid.
    pub fn for_call<For>(&self, options: &Options<For>) -> Result<Self> {
        let settings = self.settings().under(&options.0);
        settings.forced_width()?;
        if let Some(tolerance) = settings.rank_tolerance.filter(|tolerance| !(0.0..1.0).contains(tolerance)) {
            return Err(Error::InvalidArgument(format!(
                "the rank tolerance {tolerance} is not from 0 to below 1"
            )));
        }
        Ok(Self::around(self.queue.carrying(settings)))
    }

    /// The same context with other settings.
    pub fn adjusted(&self, change: impl FnOnce(&mut Settings)) -> Self {
        Self::around(self.queue.adjusted(change))
    }

    /// For the stage of a call that spans these fractions of its arithmetic.
    pub fn stage(&self, span: Range<f64>) -> Self {
        if self.settings().progress.is_none() {
            return self.clone();
        }
        self.adjusted(|settings| settings.enter_stage(span))
    }

    /// For steps that report no progress of their own, and can still be cancelled.
    pub fn quiet(&self) -> Self {
        self.stage(0.0..0.0)
    }
}

impl fmt::Debug for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Context").field(&self.device().map_or("host", Device::name)).finish()
    }
}
