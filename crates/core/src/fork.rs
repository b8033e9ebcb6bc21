//! A forked child has none of its parent's threads, the OpenCL driver's included, so it must leave the driver alone.

use std::sync::OnceLock;

static OPENCL_PROCESS: OnceLock<u32> = OnceLock::new();

/// Notes that this process is about to call OpenCL.
pub(crate) fn note_opencl_use() {
    OPENCL_PROCESS.get_or_init(std::process::id);
}

/// Whether this process was forked from one that had called OpenCL.
pub(crate) fn has_lost_opencl() -> bool {
    OPENCL_PROCESS.get().is_some_and(|process| *process != std::process::id())
}

pub(crate) fn ensure_opencl() -> crate::Result<()> {
    match has_lost_opencl() {
        true => Err(crate::Error::Unsupported("a forked child cannot use its parent's device".into())),
        false => Ok(()),
    }
}
