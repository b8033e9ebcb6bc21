//! Finding the function that the program would have called without us.
//!
//! Calls pass on under their own name, and only to libraries loaded after this one. So they cannot come round again,
//! even with another interposer, or another copy of this library, in the process.

use std::ffi::{CStr, CString, c_void};
use std::os::unix::ffi::OsStrExt;
use std::ptr::NonNull;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr};

use crate::loader::find_object;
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
    if std::env::var_os("TEPHRITE_HOST_BLAS").is_some_and(|named| named == "none") {
        return None;
    }
    let address = (named_libraries().iter())
        .find_map(|library| look_up(library.as_ptr(), name).filter(|&address| !is_ours(address)))
        .or_else(|| look_up(libc::RTLD_NEXT, name))
        .or_else(|| defined_after_us(name))?;
    if MAY_OPEN.load(Acquire) {
        keep_loaded(address);
    }
    Some(address)
}

static MAY_OPEN: AtomicBool = AtomicBool::new(true);

/// For a child that was forked while a driver may have been loading its libraries, after which `dlopen` can crash.
pub fn open_no_more() {
    MAY_OPEN.store(false, Release);
}

/// The handles of the libraries in `TEPHRITE_HOST_BLAS`, which the first call of this opens.
pub fn named_libraries() -> &'static [Address] {
    static OPENED: AtomicPtr<Vec<Address>> = AtomicPtr::new(std::ptr::null_mut());
    if OPENED.load(Acquire).is_null() {
        let named =
            std::env::var_os("TEPHRITE_HOST_BLAS").filter(|named| named != "none").unwrap_or_default();
        let files = named.as_bytes().split(|&byte| byte == b':').filter(|file| !file.is_empty());
        let opened = files.filter_map(|file| open_named(&CString::new(file).ok()?)).collect();
        OPENED.store(Box::into_raw(Box::new(opened)), Release);
    }
    // SAFETY: the pointer is set by now, and its vector is never changed or freed, even if a racing thread stores another.
    unsafe { &*OPENED.load(Acquire) }
}

fn open_named(file: &CStr) -> Option<Address> {
    // SAFETY: the user vouches for the library, and so for its initialisers.
    let library = NonNull::new(unsafe { libc::dlopen(file.as_ptr(), libc::RTLD_LAZY | libc::RTLD_LOCAL) });
    if library.is_none() {
        static WARNED: AtomicBool = AtomicBool::new(false);
        // SAFETY: after a failure, `dlerror` returns a string that lasts until this thread's next call of it.
        let cause = unsafe { CStr::from_ptr(libc::dlerror()) }.to_string_lossy();
        warn_once(&WARNED, format_args!("TEPHRITE_HOST_BLAS is ignored: {cause}"));
    }
    library
}

/// Whether the address is in a copy of this library.
pub fn is_ours(address: Address) -> bool {
    find_object(|object| object.contains(address.addr().get()).then(|| object.definition(MARK_NAME))?)
        .is_some()
}

/// This also searches the libraries that were opened privately, as Python's extension modules are.
fn defined_after_us(name: &CStr) -> Option<Address> {
    // Not `MARK`, whose name an earlier copy of this library would capture.
    let (ours, mut is_after_us) = ((&raw const MAY_OPEN).addr(), false);
    find_object(|object| {
        let definition = is_after_us.then(|| object.definition(name)).flatten();
        is_after_us |= object.contains(ours);
        definition
    })
}

/// Takes a handle that is never closed, so that the program cannot unload the function.
fn keep_loaded(function: Address) {
    // SAFETY: zeros are a valid `Dl_info`, and on success `dladdr` points it at the name of a loaded file. That
    // library's initialisers run now if they have not yet, as they must before its function is called.
    unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        if libc::dladdr(function.as_ptr(), &mut info) != 0 {
            libc::dlopen(info.dli_fname, libc::RTLD_LAZY | libc::RTLD_NOLOAD);
        }
    }
}

fn look_up(library: *mut c_void, name: &CStr) -> Option<Address> {
    // SAFETY: every caller passes an open handle or a pseudo-handle.
    NonNull::new(unsafe { libc::dlsym(library, name.as_ptr()) })
}
