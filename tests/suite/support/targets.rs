//! The contexts under test.

use std::fmt;
use std::ops::Deref;
use std::sync::LazyLock;

use tephrite::{Context, ContextOptions, DeviceKind, Placement};

/// A context that all tests share, so that each kernel is built once.
pub struct Target {
    name: &'static str,
    cx: Context,
}

/// The device; on a GPU, the same with portable kernels; and last the CPU alone.
static TARGETS: LazyLock<Vec<Target>> = LazyLock::new(|| {
    let open = |name, options| Target { name, cx: Context::new(&options).expect("the tests need a device") };
    let mut targets = vec![open("device", device_options())];
    if targets[0].is_gpu() && !targets[0].is_simulated() {
        targets.push(open("portable", device_options().portable_kernels(true)));
    }
    targets.push(Target { name: "host", cx: Context::host() });
    targets
});

/// A GPU would otherwise leave the small matrices of most tests to the CPU.
pub fn device_options() -> ContextOptions {
    ContextOptions::default().require_opencl(true).placement(Placement::Device)
}

pub fn targets() -> &'static [Target] {
    &TARGETS
}

pub fn device() -> &'static Target {
    &TARGETS[0]
}

impl Target {
    pub fn is_gpu(&self) -> bool {
        self.device().is_some_and(|device| device.kind() == DeviceKind::Gpu)
    }

    /// Whether the device is Oclgrind, which checks every access and is thousands of times slower for it.
    pub fn is_simulated(&self) -> bool {
        self.device().is_some_and(|device| device.name().contains("Oclgrind"))
    }

    /// How often to repeat a random case.
    pub fn rounds(&self, wanted: usize) -> usize {
        if self.is_simulated() { 1 } else { wanted }
    }

    /// The small cases, and on a GPU those as well that need many work-groups.
    pub fn sizes<S: Copy>(&self, small: &[S], on_gpu: &[S]) -> Vec<S> {
        [small, if self.is_gpu() && !self.is_simulated() { on_gpu } else { &[] }].concat()
    }
}

impl Deref for Target {
    type Target = Context;

    fn deref(&self) -> &Context {
        &self.cx
    }
}

impl fmt::Debug for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {:?}", self.name, self.cx)
    }
}
