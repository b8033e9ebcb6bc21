//! `tephrite devices`.

use std::fmt;

use clap::Args;
use serde::Serialize;
use tephrite::{Context, ContextOptions, Device, blas};
use tephrite_core::device::installation;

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
    let devices = Device::all()?;
    let listing = Listing {
        devices: devices.iter().map(describe).collect(),
        host_threads: rayon::current_num_threads(),
        advice: installation::advice(&devices),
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
        kind: if is_gpu(Some(device)) { "gpu" } else { "cpu" },
        driver: device.driver().to_owned(),
        memory_bytes: device.memory(),
        fp64: device.has_fp64(),
        kernels: cx.as_ref().map(|cx| kernel_path(cx).to_string()),
    }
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
            let (kind, kernels) = (kind.to_uppercase(), kernels.as_deref().unwrap_or("no"));
            writeln!(f, "{index:<5} {name}")?;
            writeln!(f, "      {kind}, {memory:.1} GiB, {fp64}, {kernels} kernels, {driver}")?;
        }
        write!(f, "host  the CPU without OpenCL, {} threads", self.host_threads)?;
        self.advice.as_ref().map_or(Ok(()), |advice| write!(f, "\n\n{advice}"))
    }
}
