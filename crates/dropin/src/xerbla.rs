//! Reporting bad arguments, and BLAS's other auxiliary routines.
//!
//! When preloaded, our handlers come before those of the program's libraries, so they pass the report on to them.

use std::ffi::{CStr, c_char, c_int};
use std::mem::transmute;

use tephrite::{Complex32, Complex64, Scalar};

use crate::dispatch::{Language, Symbol, caller};
use crate::host_library::{Address, first_definition, is_ours};
use crate::process::say;

type Handler = unsafe extern "C-unwind" fn(*const u8, *const i64, usize);
type CHandler = unsafe extern "C-unwind" fn(c_int, *const c_char, *const c_char, ...);

/// Exports a function for those callers that have no other of its name.
macro_rules! stand_in {
    ($($symbol:ident = $name:literal: $function:expr;)+) => {$(
        static $symbol: Symbol = Symbol::new($name, "", Language::Auxiliary, $function as *mut _);
        const _: () = { entrance!($name, $symbol); };
    )+};
}

stand_in! {
    XERBLA = "xerbla_": print as Handler;
    XERBLA_ARRAY = "xerbla_array_": report_array as unsafe extern "C-unwind" fn(_, _, _);
    CBLAS_XERBLA = "cblas_xerbla": report_in_fortran as unsafe extern "C-unwind" fn(_, _);
    SCABS1 = "scabs1_": abs1::<Complex32> as extern "C" fn(_) -> _;
    DCABS1 = "dcabs1_": abs1::<Complex64> as extern "C" fn(_) -> _;
    CBLAS_SCABS1 = "cblas_scabs1": abs1::<Complex32> as extern "C" fn(_) -> _;
    CBLAS_DCABS1 = "cblas_dcabs1": abs1::<Complex64> as extern "C" fn(_) -> _;
}

/// The definition that comes before ours, if one does.
pub fn programs_own(name: &CStr) -> Option<Address> {
    first_definition(name).filter(|&handler| !is_ours(handler))
}

/// Calls the caller's `xerbla_`. The name is on the stack, as some handlers never return.
pub fn report(routine: &str, position: usize) {
    let (mut name, length) = ([0; 40], routine.len().clamp(6, 32));
    name[..length].fill(b' ');
    name.iter_mut().zip(routine.bytes().take(length)).for_each(|(to, from)| *to = from.to_ascii_uppercase());
    let handler = programs_own(c"xerbla_").or_else(|| XERBLA.host.seen_from(caller()).address);
    // SAFETY: `xerbla_` has this signature, and gets a name of that length and a position that suits either width.
    unsafe {
        handler.map_or(print as Handler, |at| transmute::<Address, Handler>(at))(
            name.as_ptr(),
            &(position as i64),
            length,
        );
    }
}

/// Calls the caller's `cblas_xerbla`.
pub fn report_from_c(routine: &str, position: usize) {
    let mut name = [0; 40];
    name.iter_mut().zip("cblas_".bytes().chain(routine.bytes())).for_each(|(to, from)| *to = from);
    let (position, name, format) = (position as c_int, name.as_ptr().cast(), c"".as_ptr());
    // SAFETY: `cblas_xerbla` has this signature. Both strings end in NUL, and the format asks for no value.
    unsafe {
        match programs_own(c"cblas_xerbla").or_else(|| CBLAS_XERBLA.host.seen_from(caller()).address) {
            Some(handler) => transmute::<Address, CHandler>(handler)(position, name, format),
            None => report_in_fortran(position, name),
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

unsafe extern "C-unwind" fn print(name: *const u8, position: *const i64, length: usize) {
    // SAFETY: the arguments are `xerbla_`'s, as the caller promises, and its integer has at least 32 bits.
    let (position, name) = unsafe { (*position.cast::<c_int>(), text(name, length)) };
    say(format_args!("parameter {position} of {name} has an illegal value"));
}

unsafe extern "C-unwind" fn report_array(name: *const u8, length: *const c_int, position: *const c_int) {
    // SAFETY: the caller passes a name of that length, and a position.
    unsafe { report(&text(name, *length as usize), *position as usize) }
}

unsafe extern "C-unwind" fn report_in_fortran(position: c_int, name: *const c_char) {
    // SAFETY: the first arguments are `cblas_xerbla`'s, as the caller promises.
    report(&unsafe { CStr::from_ptr(name) }.to_string_lossy(), position as usize);
}

extern "C" fn abs1<T: Scalar>(value: &T) -> T::Real {
    value.abs1()
}

/// The result suits a Fortran `logical` of either width.
#[unsafe(no_mangle)]
extern "C" fn lsame_(first: &u8, second: &u8) -> i64 {
    first.eq_ignore_ascii_case(second).into()
}
