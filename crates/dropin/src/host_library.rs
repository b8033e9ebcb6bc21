//! Finding the function that the program would have called without us.
//!
//! Calls pass on under their own name, and only to libraries loaded after this one. So they cannot come round again,
//! even with another interposer, or another copy of this library, in the process.

use std::ffi::{CStr, CString, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::ptr::NonNull;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr};

use crate::process::warn_once;

pub type Address = NonNull<c_void>;

/// Marks every copy of this library.
#[unsafe(export_name = "tephrite_dropin")]
static MARK: u8 = 0;
const MARK_NAME: &CStr = c"tephrite_dropin";

/// A function that is looked for at its first use. There is no lock, which a fork could leave held.
pub struct HostFunction {
    pub name: &'static str,
    address: AtomicPtr<c_void>,
    was_sought: AtomicBool,
}

impl HostFunction {
    pub const fn new(name: &'static str) -> Self {
        Self { name, address: AtomicPtr::new(std::ptr::null_mut()), was_sought: AtomicBool::new(false) }
    }

    pub fn address(&self) -> Option<Address> {
        if !self.was_sought.load(Acquire) {
            self.seek();
        }
        self.known_address()
    }

    #[inline]
    pub fn known_address(&self) -> Option<Address> {
        NonNull::new(self.address.load(Acquire))
    }

    #[cold]
    fn seek(&self) {
        let name = CString::new(self.name).expect("symbols have no NUL");
        if let Some(address) = find(&name) {
            self.address.store(address.as_ptr(), Release);
        }
        self.was_sought.store(true, Release);
        // SAFETY: this only clears the failures of our search, which the program might take for its own.
        unsafe { libc::dlerror() };
    }
}

/// The first definition in the process, which is the program's own if it has one.
pub fn first_definition(name: &CStr) -> Option<Address> {
    look_up(libc::RTLD_DEFAULT, name)
}

fn find(name: &CStr) -> Option<Address> {
    let named = std::env::var_os("TEPHRITE_HOST_BLAS").unwrap_or_default();
    if named == "none" {
        return None;
    }
    let mut named = named.as_bytes().split(|&byte| byte == b':').filter(|file| !file.is_empty());
    let address = named
        .find_map(|file| in_named_library(&CString::new(file).ok()?, name))
        .or_else(|| look_up(libc::RTLD_NEXT, name))
        .or_else(|| loaded_after_us().iter().find_map(|file| defined_by(file, name)))?;
    // The handle is never closed, so that the program cannot unload the function.
    open_loaded(&file_of(address)?);
    Some(address)
}

fn in_named_library(file: &CStr, name: &CStr) -> Option<Address> {
    // SAFETY: the user vouches for the library, and so for its initialisers.
    let library = unsafe { libc::dlopen(file.as_ptr(), libc::RTLD_LAZY | libc::RTLD_LOCAL) };
    if library.is_null() {
        static WARNED: AtomicBool = AtomicBool::new(false);
        // SAFETY: after a failure, `dlerror` returns a string that lasts until this thread's next call of it.
        let cause = unsafe { CStr::from_ptr(libc::dlerror()) }.to_string_lossy();
        warn_once(&WARNED, format_args!("TEPHRITE_HOST_BLAS is ignored: {cause}"));
        return None;
    }
    look_up(library, name).filter(|&address| !is_ours(address))
}

/// Whether the address is in a copy of this library.
pub fn is_ours(address: Address) -> bool {
    file_of(address).is_some_and(|file| defined_by(&file, MARK_NAME).is_some())
}

/// The symbol in a loaded library itself, and not in those that it depends on.
fn defined_by(file: &CStr, name: &CStr) -> Option<Address> {
    let library = open_loaded(file)?.as_ptr();
    let address = look_up(library, name).filter(|&address| file_of(address).as_deref() == Some(file));
    // SAFETY: this closes the handle opened above; whoever loaded the library still holds it.
    unsafe { libc::dlclose(library) };
    address
}

fn open_loaded(file: &CStr) -> Option<NonNull<c_void>> {
    // SAFETY: nothing new is loaded, so no foreign code runs.
    NonNull::new(unsafe { libc::dlopen(file.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD) })
}

fn look_up(library: *mut c_void, name: &CStr) -> Option<Address> {
    // SAFETY: every caller passes an open handle or a pseudo-handle.
    NonNull::new(unsafe { libc::dlsym(library, name.as_ptr()) })
}

fn file_of(address: Address) -> Option<CString> {
    // SAFETY: zeros are a valid `Dl_info`, and on success `dladdr` points it at the name of a loaded file.
    unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        (libc::dladdr(address.as_ptr(), &mut info) != 0).then(|| CStr::from_ptr(info.dli_fname).to_owned())
    }
}

/// Among them are the libraries that were opened privately, as Python's extension modules are.
fn loaded_after_us() -> Vec<CString> {
    unsafe extern "C" fn note(object: *mut libc::dl_phdr_info, _: usize, files: *mut c_void) -> c_int {
        // SAFETY: the loader passes a valid description, and the vector below.
        unsafe { (*files.cast::<Vec<CString>>()).push(CStr::from_ptr((*object).dlpi_name).to_owned()) };
        0
    }
    let mut files = Vec::<CString>::new();
    // SAFETY: `note` takes this vector, and does not call the loader.
    unsafe { libc::dl_iterate_phdr(Some(note), (&raw mut files).cast()) };
    // Not `MARK`, whose name an earlier copy of this library would capture.
    let ours = NonNull::new(note as *mut c_void).and_then(file_of);
    files.into_iter().skip_while(|file| Some(file) != ours.as_ref()).skip(1).collect()
}
