//! Reporting bad arguments, and BLAS's other auxiliary routines.
//!
//! When preloaded, our handlers come before those of the program's libraries, so they pass the report on to them.

use std::ffi::{CStr, c_char, c_int};
use std::mem::transmute;

use tephrite::{Complex32, Complex64, Scalar};

use crate::host_library::{Address, HostFunction, first_definition, is_ours};
use crate::process::say;

type Handler = unsafe extern "C-unwind" fn(*const u8, *const c_int, usize);
type CHandler = unsafe extern "C-unwind" fn(c_int, *const c_char, *const c_char, ...);

/// Whether another `xerbla_` comes before ours.
pub fn is_the_programs_own() -> bool {
    first_definition(c"xerbla_").is_some_and(|handler| !is_ours(handler))
}

/// Calls the program's `xerbla_`. The name is on the stack, as some handlers never return.
pub fn report(routine: &str, position: usize) {
    let (mut name, length) = ([0; 40], routine.len().clamp(6, 32));
    name[..length].fill(b' ');
    name.iter_mut().zip(routine.bytes().take(length)).for_each(|(to, from)| *to = from.to_ascii_uppercase());
    // SAFETY: `xerbla_` has this signature, and gets a name of that length.
    unsafe {
        let handler =
            first_definition(c"xerbla_").map_or(xerbla_ as Handler, |at| transmute::<Address, Handler>(at));
        handler(name.as_ptr(), &(position as c_int), length);
    }
}

/// Calls the program's `cblas_xerbla`.
pub fn report_from_c(routine: &str, position: usize) {
    let mut name = [0; 40];
    name.iter_mut().zip("cblas_".bytes().chain(routine.bytes())).for_each(|(to, from)| *to = from);
    let (position, name, format) = (position as c_int, name.as_ptr().cast(), c"".as_ptr());
    // SAFETY: `cblas_xerbla` has this signature. Both strings end in NUL, and the format asks for no value.
    unsafe {
        match first_definition(c"cblas_xerbla") {
            Some(handler) => transmute::<Address, CHandler>(handler)(position, name, format),
            None => cblas_xerbla(position, name, format, 0, 0),
        }
    }
}

/// # Safety
/// `name` must have `length` bytes, or end sooner in NUL.
unsafe fn text(name: *const u8, length: usize) -> String {
    // SAFETY: as the caller promises. Callers in C often leave the length out, hence the bound and the NUL.
    let bytes = (0..length.min(32)).map(|index| unsafe { *name.add(index) });
    bytes.take_while(u8::is_ascii_graphic).map(char::from).collect()
}

#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn xerbla_(name: *const u8, position: *const c_int, length: usize) {
    static HOST: HostFunction = HostFunction::new("xerbla_");
    // SAFETY: the arguments are `xerbla_`'s, as the caller promises.
    unsafe {
        match HOST.address() {
            Some(handler) => transmute::<Address, Handler>(handler)(name, position, length),
            None => {
                say(format_args!("parameter {} of {} has an illegal value", *position, text(name, length)))
            }
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn xerbla_array_(name: *const u8, length: *const c_int, position: *const c_int) {
    // SAFETY: the caller passes a name of that length, and a position.
    unsafe { report(&text(name, *length as usize), *position as usize) }
}

/// CBLAS's formats take two integers at most, which Linux's conventions pass as they would fixed arguments.
#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn cblas_xerbla(
    position: c_int,
    name: *const c_char,
    format: *const c_char,
    first: usize,
    second: usize,
) {
    static HOST: HostFunction = HostFunction::new("cblas_xerbla");
    // SAFETY: the arguments are `cblas_xerbla`'s, as the caller promises.
    unsafe {
        match HOST.address() {
            Some(handler) => transmute::<Address, CHandler>(handler)(position, name, format, first, second),
            None => report(&CStr::from_ptr(name).to_string_lossy(), position as usize),
        }
    }
}

#[unsafe(no_mangle)]
extern "C" fn lsame_(first: &u8, second: &u8) -> c_int {
    first.eq_ignore_ascii_case(second).into()
}

macro_rules! abs1 {
    ($($name:ident: $complex:ty),+) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name(value: &$complex) -> <$complex as Scalar>::Real {
            value.abs1()
        }
    )+};
}

abs1!(scabs1_: Complex32, dcabs1_: Complex64, cblas_scabs1: Complex32, cblas_dcabs1: Complex64);
