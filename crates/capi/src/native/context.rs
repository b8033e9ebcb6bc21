//! `tephrite_context`, with its OpenCL handles and its allocations.

use std::collections::HashMap;
use std::ffi::{CStr, CString, c_char, c_int, c_uint, c_void};
use std::ptr::null_mut;
use std::sync::Mutex;

use cl3::types::{cl_command_queue, cl_mem};
use tephrite::{Buffer, Context, ContextOptions, Device, Result, f16};
use tephrite_core::internal::*;

use super::settings::Settings;
use super::status::{self, invalid};
use crate::{known_queues, lock};

const REQUIRE_OPENCL: c_uint = 1;
const PORTABLE_KERNELS: c_uint = 2;

pub struct Handle {
    pub cx: Context,
    pub settings: Mutex<Settings>,
    device_name: CString,
    /// By their `cl_mem`, in units of the smallest element.
    allocations: Mutex<HashMap<usize, Buffer<f16>>>,
}

pub fn given<T>(name: &str, pointer: Option<T>) -> Result<T> {
    pointer.ok_or_else(|| invalid(format!("{name} is NULL")))
}

fn create(
    place: Option<&mut *mut Handle>,
    flags: c_uint,
    memory_cap: u64,
    open: impl FnOnce(ContextOptions) -> Result<Context>,
) -> c_int {
    status::of(|| {
        let place = given("cx", place)?;
        *place = null_mut();
        if flags & !(REQUIRE_OPENCL | PORTABLE_KERNELS) != 0 {
            return Err(invalid(format!("the flags {flags:#x} include an unknown one")));
        }
        let options = ContextOptions::default()
            .require_opencl(flags & REQUIRE_OPENCL != 0)
            .portable_kernels(flags & PORTABLE_KERNELS != 0);
        let cx = open(if memory_cap == 0 { options } else { options.device_memory(memory_cap) })?;
        let device_name = CString::new(cx.device().map_or("host", Device::name)).unwrap_or_default();
        let (settings, allocations) = Default::default();
        *place = Box::into_raw(Box::new(Handle { cx: cx.clone(), settings, device_name, allocations }));
        known_queues::keep(&cx, place.addr());
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn tephrite_create(
    place: Option<&mut *mut Handle>,
    device: *const c_char,
    flags: c_uint,
    memory_cap: u64,
) -> c_int {
    // SAFETY: the header asks for NULL or a string.
    let device = (!device.is_null()).then(|| unsafe { CStr::from_ptr(device) }.to_string_lossy());
    create(place, flags, memory_cap, |options| match device.filter(|name| !name.trim().is_empty()) {
        Some(name) => Context::new(&options.device(name)),
        None => Context::new(&options),
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn tephrite_create_on_queue(
    place: Option<&mut *mut Handle>,
    queue: cl_command_queue,
    flags: c_uint,
    memory_cap: u64,
) -> c_int {
    // SAFETY: the header asks for a live queue.
    create(place, flags, memory_cap, |options| unsafe { Context::from_raw_queue(queue, &options) })
}

#[unsafe(no_mangle)]
extern "C" fn tephrite_destroy(handle: Option<Box<Handle>>) -> c_int {
    status::of(|| {
        let Some(handle) = handle else { return Ok(()) };
        known_queues::release(Some((&raw const *handle).addr()));
        handle.cx.queue().finish()
    })
}

#[unsafe(no_mangle)]
extern "C" fn tephrite_finish(handle: Option<&Handle>) -> c_int {
    status::of(|| given("cx", handle)?.cx.queue().finish())
}

#[unsafe(no_mangle)]
extern "C" fn tephrite_alloc(handle: Option<&Handle>, bytes: usize, place: Option<&mut cl_mem>) -> c_int {
    status::of(|| {
        let place = given("memory", place)?;
        *place = null_mut();
        let handle = given("cx", handle)?;
        let buffer =
            Buffer::dedicated(&handle.cx, super::flags::size("the size", bytes)?.div_ceil(size_of::<f16>()))?;
        *place = buffer.raw().expect("a dedicated buffer is on the device");
        lock(&handle.allocations).insert(place.addr(), buffer);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn tephrite_free(handle: Option<&Handle>, memory: cl_mem) -> c_int {
    status::of(|| {
        let buffer = lock(&given("cx", handle)?.allocations).remove(&memory.addr());
        if buffer.is_none() && !memory.is_null() {
            return Err(invalid("this context has not allocated the memory, or has freed it already"));
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn tephrite_device_name(handle: Option<&Handle>) -> *const c_char {
    handle.map_or(c"", |handle| &handle.device_name).as_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn tephrite_peak_device_bytes(handle: Option<&Handle>) -> u64 {
    handle.map_or(0, |handle| handle.cx.peak_device_bytes())
}

#[unsafe(no_mangle)]
extern "C" fn tephrite_available_device_bytes(handle: Option<&Handle>) -> u64 {
    handle.map_or(0, |handle| handle.cx.available_device_bytes())
}

#[unsafe(no_mangle)]
extern "C" fn tephrite_cl_queue(handle: Option<&Handle>) -> cl_command_queue {
    handle.and_then(|handle| handle.cx.queue().raw()).unwrap_or(null_mut())
}

#[unsafe(no_mangle)]
extern "C" fn tephrite_cl_context(handle: Option<&Handle>) -> *mut c_void {
    handle.and_then(|handle| handle.cx.raw()).unwrap_or(null_mut())
}

#[unsafe(no_mangle)]
extern "C" fn tephrite_cl_device(handle: Option<&Handle>) -> *mut c_void {
    handle.and_then(|handle| handle.cx.device()).map_or(null_mut(), Device::raw)
}

#[unsafe(no_mangle)]
extern "C" fn tephrite_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
