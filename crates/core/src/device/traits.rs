//! What only Tephrite's own code needs to know of a device.

use opencl3::device as cl;
use opencl3::platform::Platform;

const AMD_VENDOR_ID: u32 = 0x1002;
const INTEL_VENDOR_ID: u32 = 0x8086;
const NVIDIA_VENDOR_ID: u32 = 0x10de;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Maker {
    Amd {
        wavefront: u32,
    },
    Intel,
    /// Under its own driver.
    Nvidia,
    #[default]
    Other,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Traits {
    pub maker: Maker,
    /// What else people call it: its vendor, its board, and the short name of its driver.
    pub other_names: String,
    /// Whether the driver is one that the test suite runs on.
    pub is_proven: bool,
    /// Whether arithmetic takes subnormal singles for zero.
    pub flushes_singles: bool,
    /// Whether a watchdog may reset it during a long launch.
    pub is_watched: bool,
    /// Whether a trial has shown that static arrays may take more local memory than the driver reports.
    pub has_large_local_memory: bool,
}

impl Traits {
    pub(super) fn of(device: &cl::Device, platform: &Platform, is_cpu: bool) -> Self {
        let platform_name = platform.name().unwrap_or_default();
        let maker = match device.vendor_id() {
            Ok(AMD_VENDOR_ID) => Maker::Amd { wavefront: device.wavefront_width_amd().unwrap_or(64) },
            Ok(INTEL_VENDOR_ID) => Maker::Intel,
            Ok(NVIDIA_VENDOR_ID) if platform_name.contains("NVIDIA") => Maker::Nvidia,
            _ => Maker::Other,
        };
        let board = matches!(maker, Maker::Amd { .. }).then(|| device.board_name_amd().ok()).flatten();
        let names = [device.vendor().ok(), board, platform.version().ok()];
        Self {
            maker,
            other_names: names.into_iter().flatten().collect::<Vec<_>>().join(", "),
            is_proven: maker == Maker::Nvidia || is_cpu && platform_name == "Portable Computing Language",
            flushes_singles: device.single_fp_config().is_ok_and(|config| config & cl::CL_FP_DENORM == 0),
            // Only NVIDIA's driver tells.
            is_watched: !is_cpu
                && (maker != Maker::Nvidia || !matches!(device.compute_kernel_exec_timeout_nv(), Ok(0))),
            has_large_local_memory: false,
        }
    }
}

/// Why no kernel of ours could run on a device, if none could.
pub(super) fn obstacle(device: &cl::Device) -> Option<String> {
    let language = device.opencl_c_version().unwrap_or_else(|_| "OpenCL C 1.0".into());
    if !device.compiler_available().unwrap_or(false) {
        Some("its driver has no compiler".into())
    } else if ["OpenCL C 1.0", "OpenCL C 1.1"].iter().any(|old| language.starts_with(old)) {
        Some(format!("its driver has only {}, and Tephrite needs 1.2", language.trim()))
    } else {
        None
    }
}
