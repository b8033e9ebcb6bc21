//! clBLAS's C API.

#[macro_use]
mod export;

mod call;
mod flags;
mod level1;
mod level2;
mod level3;
mod operands;
mod rectangles;
mod status;
mod submission;
mod transfers;

use std::ffi::c_int;

use self::status::Refusal;
use crate::{known_queues, store};

#[unsafe(no_mangle)]
unsafe extern "C" fn clblasGetVersion(major: *mut u32, minor: *mut u32, patch: *mut u32) -> c_int {
    for (place, number) in [(major, 2), (minor, 12), (patch, 0)] {
        // SAFETY: the header asks for places to write to.
        unsafe { store(place, number) };
    }
    0
}

/// Each queue is set up when a routine first meets it.
#[unsafe(no_mangle)]
extern "C" fn clblasSetup() -> c_int {
    0
}

#[unsafe(no_mangle)]
extern "C" fn clblasTeardown() {
    status::of(|| {
        known_queues::release(None);
        Ok::<_, Refusal>(())
    });
}
