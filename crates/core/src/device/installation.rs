//! What to install or register when OpenCL shows no GPU.

use super::Device;

const LOADER: &str = "libOpenCL.so.1";
const DRIVERS: &str = "NVIDIA's comes with its GPU driver; on Debian and Ubuntu, Intel's is `intel-opencl-icd`, \
                       AMD's is ROCm's `rocm-opencl-runtime`, and `pocl-opencl-icd` makes a device of the CPU";

/// The next step towards a device, if one is missing.
pub fn advice(devices: &[Device]) -> Option<String> {
    let passed_over = super::passed_over();
    if !passed_over.is_empty() {
        return Some(format!("{}. Look for a newer driver: {DRIVERS}.", passed_over.join(". ")));
    }
    if devices.is_empty() && cfg!(target_os = "linux") && !can_load(LOADER) {
        return Some(format!(
            "No OpenCL library was found, so all work runs on the CPU. To use a GPU, install the loader {LOADER} \
             (`ocl-icd-libopencl1`, or on Fedora `ocl-icd`) and an OpenCL driver: {DRIVERS}."
        ));
    }
    advice_on_unregistered_driver().or_else(|| {
        devices.is_empty().then(|| {
            format!("No OpenCL driver was found, so all work runs on the CPU. To use a GPU, install one: {DRIVERS}.")
        })
    })
}

/// Containers often mount NVIDIA's library without the file that tells the OpenCL loader about it.
pub(crate) fn advice_on_unregistered_driver() -> Option<String> {
    const LIBRARY: &str = "libnvidia-opencl.so.1";
    let is_listed = |devices: Vec<Device>| devices.iter().any(|device| device.driver().contains("NVIDIA"));
    if crate::fork::has_lost_opencl() || Device::all().is_ok_and(is_listed) {
        return None;
    }
    can_load(LIBRARY).then(|| {
        format!(
            "NVIDIA's OpenCL driver is installed but shows no GPU, so it is probably not registered with the \
             OpenCL loader. Run as root: \
             `mkdir -p /etc/OpenCL/vendors && echo {LIBRARY} > /etc/OpenCL/vendors/nvidia.icd`. Without root, \
             `export OCL_ICD_FILENAMES={LIBRARY} OCL_ICD_VENDORS={LIBRARY}`, as loaders differ in which they heed."
        )
    })
}

fn can_load(library: &str) -> bool {
    // SAFETY: these are OpenCL's own libraries, whose initialisers run in any program that lists the devices.
    let loaded = unsafe { libloading::Library::new(library) };
    // Drivers are not made to be unloaded.
    loaded.map(std::mem::forget).is_ok()
}
