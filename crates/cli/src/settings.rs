//! The flags that the commands share: where and how the work runs.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use serde::Serialize;
use tephrite::{
    ComplexProduct, Context, ContextOptions, Device, DeviceKind, Options, Panel, Placement, Products,
};

use crate::failure::{Failure, Result};
use crate::outputs;

#[derive(Args)]
pub struct Target {
    /// `host`, an index from `tephrite devices`, or part of a name [default: the best GPU, else host]
    #[arg(long, value_name = "SELECTOR", env = "TEPHRITE_DEVICE")]
    device: Option<String>,
    /// The most device memory to use, such as 2GiB. Larger work is streamed through it, or done by the CPU
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    device_memory: Option<u64>,
    /// Whether to form products from exact ones of bytes, on tensor cores [default: auto]
    #[arg(long, value_enum, env = "TEPHRITE_PRODUCTS", ignore_case = true)]
    products: Option<EmulationChoice>,
    /// Which GEMM kernels to use
    #[arg(long, value_enum, default_value_t)]
    kernels: KernelChoice,
}

#[derive(Args)]
pub struct Settings {
    #[command(flatten)]
    target: Target,
    /// Where work on host memory runs [default: auto]
    #[arg(long, value_enum, env = "TEPHRITE_PLACEMENT", ignore_case = true)]
    placement: Option<PlacementChoice>,
    /// Where the panels of a factorization are factored
    #[arg(long, value_enum, default_value_t)]
    pub panel: PanelChoice,
    /// How complex matrices are multiplied
    #[arg(long, value_enum, default_value_t)]
    pub complex_product: ProductChoice,
    /// Print each result as one line of JSON
    #[arg(long)]
    pub json: bool,
    /// Write a timeline for Perfetto or chrome://tracing
    #[arg(long, value_name = "FILE")]
    pub trace: Option<PathBuf>,
}

#[derive(Clone, Copy, Default, Serialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum PanelChoice {
    #[default]
    Auto,
    Cpu,
    Gpu,
}

#[derive(Clone, Copy, ValueEnum)]
enum PlacementChoice {
    /// Wherever it will be done first
    #[value(alias = "")]
    Auto,
    /// On the CPU
    Host,
    /// On the device, at every size
    Device,
}

#[derive(Clone, Copy, ValueEnum)]
enum EmulationChoice {
    /// Where that is faster, and as accurate
    #[value(alias = "")]
    Auto,
    /// Never
    Native,
    /// At any size, where that is as accurate
    Emulated,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
enum KernelChoice {
    /// The fastest that pass their self-check
    #[default]
    Auto,
    /// Only those that run on any OpenCL device
    Portable,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum ProductChoice {
    /// Four real products
    #[default]
    Standard,
    /// Three real products, with a weaker error bound for the imaginary part
    #[value(name = "3m")]
    #[serde(rename = "3m")]
    ThreeM,
}

impl Target {
    fn open(&self, needs_device: bool, options: ContextOptions) -> Result<Context> {
        let options = options.portable_kernels(self.kernels == KernelChoice::Portable);
        let options = self.device_memory.into_iter().fold(options, ContextOptions::device_memory);
        let selector = self.device.as_deref().filter(|selector| !selector.trim().is_empty());
        let cx = Context::new(&match selector {
            Some(selector) => options.device(selector),
            None => options.require_opencl(needs_device),
        })?;
        Ok(cx
            .with(&self.products.into_iter().map(Products::from).fold(Options::default(), Options::products)))
    }

    /// With this index from `tephrite devices`, unless a device is named.
    pub fn or_device(&self, index: Option<usize>) -> Self {
        let named = self.device.clone().filter(|selector| !selector.trim().is_empty());
        Self { device: named.or(index.map(|index| index.to_string())), ..*self }
    }

    /// For work that a CPU does better as an OpenCL device, but can do without being one.
    pub fn open_preferring_opencl(&self) -> Result<Context> {
        let is_named = self.device.as_ref().is_some_and(|selector| !selector.trim().is_empty());
        self.open(
            !is_named && Device::all()?.iter().any(|device| device.kind() == DeviceKind::Cpu),
            ContextOptions::default(),
        )
    }

    /// For a command that has nothing to do on the CPU alone.
    pub fn open_device(&self, command: &str) -> Result<Context> {
        let cx = self.open(true, ContextOptions::default())?;
        let refusal = || Failure::bad_input(format_args!("{command} needs an OpenCL device, not host"));
        cx.device().is_some().then_some(cx).ok_or_else(refusal)
    }
}

impl Settings {
    /// Without a GPU or a selector, work that `needs_device` takes a CPU OpenCL device.
    pub fn open(&self, needs_device: bool) -> Result<Context> {
        self.trace.as_deref().map_or(Ok(()), outputs::check_trace)?;
        let options = ContextOptions::default().trace(self.trace.is_some());
        let options =
            self.placement.into_iter().map(Placement::from).fold(options, ContextOptions::placement);
        let cx = self.target.open(needs_device, options)?;
        Ok(cx.with(&Options::default().panel(self.panel.into()).complex_product(self.complex_product.into())))
    }

    /// The timeline since the last call, if one is wanted.
    pub fn take_trace(&self, cx: &Context) -> Result<Option<String>> {
        Ok(self.trace.as_ref().map(|_| cx.take_trace()).transpose()?)
    }

    pub fn write_trace(&self, timeline: Option<String>) -> Result<()> {
        let Some((path, timeline)) = self.trace.as_ref().zip(timeline) else { return Ok(()) };
        outputs::write_trace(path, &timeline)
    }
}

fn parse_size(text: &str) -> Result<u64, &'static str> {
    text.trim().parse().map(|bytesize::ByteSize(bytes)| bytes).map_err(|_| "use a size such as 64MiB or 2GiB")
}

/// Anything else keeps its matrices in host memory.
pub fn is_gpu(device: Option<&Device>) -> bool {
    device.is_some_and(|device| device.kind() == DeviceKind::Gpu)
}

pub fn device_name(device: Option<&Device>) -> String {
    device.map_or("host", Device::name).to_owned()
}

impl From<PlacementChoice> for Placement {
    fn from(choice: PlacementChoice) -> Self {
        match choice {
            PlacementChoice::Auto => Self::Auto,
            PlacementChoice::Host => Self::Host,
            PlacementChoice::Device => Self::Device,
        }
    }
}

impl From<EmulationChoice> for Products {
    fn from(choice: EmulationChoice) -> Self {
        match choice {
            EmulationChoice::Auto => Self::Auto,
            EmulationChoice::Native => Self::Native,
            EmulationChoice::Emulated => Self::Emulated,
        }
    }
}

impl From<PanelChoice> for Panel {
    fn from(choice: PanelChoice) -> Self {
        match choice {
            PanelChoice::Auto => Self::Auto,
            PanelChoice::Cpu => Self::Cpu,
            PanelChoice::Gpu => Self::Gpu,
        }
    }
}

impl From<ProductChoice> for ComplexProduct {
    fn from(choice: ProductChoice) -> Self {
        match choice {
            ProductChoice::Standard => Self::Standard,
            ProductChoice::ThreeM => Self::ThreeM,
        }
    }
}
