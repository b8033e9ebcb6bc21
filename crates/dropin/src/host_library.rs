//! Finding the function that a caller would have reached without us.
//!
//! Calls pass on under their own name, and only to libraries loaded after this one. So they cannot come round again,
//! even with another interposer, or another copy of this library, in the process.

use std::ffi::{CStr, CString, c_int, c_void};
use std::mem::transmute;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::ptr::NonNull;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize};

use crate::loader::{find_object, span_around};
use crate::process::warn_once;
use crate::scope::Scopes;

pub type Address = NonNull<c_void>;

/// Marks every copy of this library.
#[unsafe(export_name = "tephrite_dropin")]
static MARK: u8 = 0;
pub const MARK_NAME: &CStr = c"tephrite_dropin";

/// A function that is looked for at its first use by each object. There is no lock, which a fork could leave held.
pub struct HostFunction {
    pub name: &'static str,
    /// Whether we have no code to stand in for it, so that `TEPHRITE_HOST_BLAS=none` does not hide it.
    is_essential: bool,
    latest: AtomicPtr<Binding>,
}

/// What the name means to the code at some addresses. It is never changed or freed.
pub struct Binding {
    callers: Range<usize>,
    pub address: Option<Address>,
    /// Whether the function takes 64-bit integers under a name that has 32-bit ones with us.
    pub is_wide: bool,
    closings: usize,
    earlier: Option<&'static Binding>,
}

/// Counts the calls of `dlclose`, after which another object may come to lie at a caller's address.
static CLOSINGS: AtomicUsize = AtomicUsize::new(0);

#[unsafe(no_mangle)]
unsafe extern "C" fn dlclose(library: *mut c_void) -> c_int {
    type Close = unsafe extern "C" fn(*mut c_void) -> c_int;
    // SAFETY: the next `dlclose` has this signature, and the same demands.
    let status = look_up(libc::RTLD_NEXT, c"dlclose")
        .map(|next| unsafe { transmute::<Address, Close>(next)(library) });
    CLOSINGS.fetch_add(1, Release);
    status.unwrap_or(0)
}

impl HostFunction {
    pub const fn new(name: &'static str) -> Self {
        Self { name, is_essential: false, latest: AtomicPtr::new(std::ptr::null_mut()) }
    }

    pub const fn essential(name: &'static str) -> Self {
        Self { is_essential: true, ..Self::new(name) }
    }

    #[inline]
    pub fn seen_from(&self, caller: usize) -> &'static Binding {
        // SAFETY: the pointer is null, or that of a binding.
        let (latest, closings) = (unsafe { self.latest.load(Acquire).as_ref() }, CLOSINGS.load(Acquire));
        let latest = latest.filter(|latest| latest.closings == closings || latest.callers == EVERYONE);
        let mut known = std::iter::successors(latest, |binding| binding.earlier);
        known
            .find(|binding| binding.callers.contains(&caller))
            .unwrap_or_else(|| self.bind(caller, closings, latest))
    }

    /// Of two threads that do this at once, one may have to do it again.
    #[cold]
    fn bind(&self, caller: usize, closings: usize, earlier: Option<&'static Binding>) -> &'static Binding {
        let (name, libraries) = (CString::new(self.name).expect("symbols have no NUL"), named_libraries());
        // Code that is generated at run time lies in no object.
        let own_span = || span_around(caller).unwrap_or(caller & !0xfff..(caller | 0xfff) + 1);
        let (callers, usual) = match global_definition(&name) {
            Some(address) => (EVERYONE, Some(address)),
            None => (own_span(), private_definition(&name, caller).or_else(|| any_definition(&name))),
        };
        let is_plain = !self.name.starts_with("scipy_") && !self.name.contains("64");
        let is_wide =
            usual.inspect(keep_loaded).is_some_and(|address| is_plain && has_wide_integers(address));
        let named =
            libraries.iter().find_map(|library| look_up(library.as_ptr(), &name).filter(|&at| !is_ours(at)));
        let is_wanted =
            self.is_essential || std::env::var_os("TEPHRITE_HOST_BLAS").is_none_or(|named| named != "none");
        let address = if is_wide { usual } else { named.or(usual).filter(|_| is_wanted) };
        // SAFETY: this only clears the failures of our search, which the program might take for its own.
        unsafe { libc::dlerror() };
        let binding = Box::leak(Box::new(Binding { callers, address, is_wide, closings, earlier }));
        self.latest.store(binding, Release);
        binding
    }
}

const EVERYONE: Range<usize> = 0..usize::MAX;

/// Whether this library is in the scope that every object searches first, as when it is preloaded.
static IS_GLOBAL: AtomicBool = AtomicBool::new(false);

pub fn prepare() {
    // SAFETY: this opens nothing new, but names the program's scope.
    IS_GLOBAL.store(
        look_up(unsafe { libc::dlopen(std::ptr::null(), libc::RTLD_LAZY) }, MARK_NAME).is_some(),
        Release,
    );
    // SAFETY: as in `bind`.
    unsafe { libc::dlerror() };
}

/// The first definition in the process, which is the program's own if it has one.
pub fn first_definition(name: &CStr) -> Option<Address> {
    look_up(libc::RTLD_DEFAULT, name)
}

fn global_definition(name: &CStr) -> Option<Address> {
    look_up(libc::RTLD_NEXT, name).filter(|&address| IS_GLOBAL.load(Acquire) && !is_ours(address))
}

fn private_definition(name: &CStr, caller: usize) -> Option<Address> {
    Scopes::of(name).seen_from(caller).or_else(|| look_up(libc::RTLD_NEXT, name).filter(|&at| !is_ours(at)))
}

/// For a caller that has no library of its own, and got here through another's pointer or tail call.
fn any_definition(name: &CStr) -> Option<Address> {
    static WARNED: AtomicBool = AtomicBool::new(false);
    let all: Vec<_> = Scopes::of(name).definitions().inspect(keep_loaded).collect();
    if all.windows(2).any(|pair| has_wide_integers(pair[0]) != has_wide_integers(pair[1])) {
        let advice = "libraries with 32-bit and 64-bit integers both define it: run this program without us";
        warn_once(&WARNED, format_args!("a caller of {name:?} has no BLAS of its own, and {advice}"));
    }
    all.first().copied()
}

/// Has the BLAS beside a function search a vector whose length is 2 as a 32-bit integer, and negative as a 64-bit one.
fn has_wide_integers(function: Address) -> bool {
    type Fortran = unsafe extern "C" fn(&i64, &[f64; 2], &i64) -> i32;
    type C = unsafe extern "C" fn(i64, &[f64; 2], i64) -> i32;
    let (len, x, place) = (-1 << 32 | 2, [0.0, 1.0], function.addr().get());
    let beside = |name: &CStr| {
        let in_object = find_object(|object| object.contains(place).then(|| object.definition(name))?);
        in_object.or_else(|| global_definition(name)).or_else(|| private_definition(name, place))
    };
    // SAFETY: with integers of either width, these are valid arguments on a little-endian processor.
    unsafe {
        match beside(c"idamax_") {
            Some(search) => transmute::<Address, Fortran>(search)(&len, &x, &1) == 0,
            None => {
                beside(c"cblas_idamax").is_some_and(|search| transmute::<Address, C>(search)(len, &x, 1) == 0)
            }
        }
    }
}

static MAY_OPEN: AtomicBool = AtomicBool::new(true);

/// For a child that was forked while a driver may have been loading its libraries, after which `dlopen` can crash.
pub fn open_no_more() {
    MAY_OPEN.store(false, Release);
}

/// The handles of the libraries in `TEPHRITE_HOST_BLAS`, which the first call of this opens.
fn named_libraries() -> &'static [Address] {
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

/// Takes a handle that is never closed, so that the program cannot unload the function.
fn keep_loaded(function: &Address) {
    // SAFETY: zeros are a valid `Dl_info`, and on success `dladdr` points it at the name of a loaded file. That
    // library's initialisers run now if they have not yet, as they must before its function is called.
    unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        if MAY_OPEN.load(Acquire) && libc::dladdr(function.as_ptr(), &mut info) != 0 {
            libc::dlopen(info.dli_fname, libc::RTLD_LAZY | libc::RTLD_NOLOAD);
        }
    }
}

fn look_up(library: *mut c_void, name: &CStr) -> Option<Address> {
    // SAFETY: every caller passes an open handle or a pseudo-handle.
    NonNull::new(unsafe { libc::dlsym(library, name.as_ptr()) })
}
