//! `tephrite devices`.

use std::fmt;

use clap::Args;
use serde::Serialize;
use tephrite::{Context, ContextOptions, Device, blas};

use crate::console::{self, Report};
use crate::failure::Result;
use crate::settings::is_gpu;

#[derive(Args)]
pub struct Arguments {
    /// Print the list as one line of JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Listing {
    devices: Vec<Entry>,
    host_threads: usize,
    advice: Option<String>,
}

#[derive(Serialize)]
struct Entry {
    index: usize,
    name: String,
    kind: &'static str,
    driver: String,
    memory_bytes: u64,
    fp64: bool,
    /// `None` if the device cannot be opened.
    kernels: Option<String>,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let listing = Listing {
        devices: Device::all()?.iter().map(describe).collect(),
        host_threads: rayon::current_num_threads(),
        advice: advice_on_unregistered_driver(),
    };
    console::print(&listing, arguments.json)
}

fn describe(listed: &Device) -> Entry {
    let cx = Context::new(&ContextOptions::default().device(listed.index().to_string()))
        .inspect_err(|error| tracing::warn!("{error}"))
        .ok();
    let device = cx.as_ref().and_then(Context::device).unwrap_or(listed);
    let kernel_path = if device.has_fp64() { blas::kernel_path::<f64> } else { blas::kernel_path::<f32> };
    Entry {
        index: device.index(),
        name: device.name().to_owned(),
        kind: if is_gpu(Some(device)) { "GPU" } else { "CPU" },
        driver: device.driver().to_owned(),
        memory_bytes: device.memory(),
        fp64: device.has_fp64(),
        kernels: cx.as_ref().map(|cx| kernel_path(cx).to_string()),
    }
}

/// Containers often mount NVIDIA's library without the file that tells the OpenCL loader about it.
pub fn advice_on_unregistered_driver() -> Option<String> {
    const LIBRARY: &str = "libnvidia-opencl.so.1";
    if Device::all().is_ok_and(|devices| devices.iter().any(|device| device.compute_capability().is_some())) {
        return None;
    }
    // SAFETY: the OpenCL loader would run the same initialisers, had the library been registered.
    let library = unsafe { libloading::Library::new(LIBRARY) }.ok()?;
    // Drivers are not made to be unloaded.
    std::mem::forget(library);
    Some(format!(
        "NVIDIA's OpenCL driver is installed but shows no GPU, so it is probably not registered with the \
         OpenCL loader. Run `export OCL_ICD_FILENAMES={LIBRARY}`, or for good, as root: \
         `mkdir -p /etc/OpenCL/vendors && echo {LIBRARY} > /etc/OpenCL/vendors/nvidia.icd`"
    ))
}

impl Report for Listing {
    const FORMAT: &str = "tephrite-devices";
    const VERSION: u32 = 1;
}

impl fmt::Display for Listing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Entry { index, name, kind, driver, memory_bytes, fp64, kernels } in &self.devices {
            let memory = *memory_bytes as f64 / f64::from(1 << 30);
            let fp64 = if *fp64 { "FP64" } else { "no FP64 (double precision runs on the CPU)" };
            let kernels = kernels.as_deref().unwrap_or("no");
            writeln!(f, "{index:<5} {name}")?;
            writeln!(f, "      {kind}, {memory:.1} GiB, {fp64}, {kernels} kernels, {driver}")?;
        }
        write!(f, "host  the CPU without OpenCL, {} threads", self.host_threads)?;
        match &self.advice {
            Some(advice) => write!(f, "\n\n{advice}"),
            None if self.devices.is_empty() => {
                write!(f, "\n\nNo OpenCL device was found. To use a GPU, install its OpenCL driver.")
            }
            None => Ok(()),
        }
    }
}
