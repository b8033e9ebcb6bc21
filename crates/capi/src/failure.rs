//! Turning errors and panics into a status, and keeping each thread's last message.

use std::cell::RefCell;
use std::ffi::{CString, c_char, c_int};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// A call's failure, with a status of the interface that it belongs to.
pub struct Failure {
    pub status: c_int,
    pub message: String,
    /// LAPACK's positive `info`, or zero.
    pub info: usize,
}

impl Failure {
    pub fn new(status: c_int, message: impl Into<String>) -> Self {
        Self { status, message: message.into(), info: 0 }
    }
}

thread_local! {
    static LAST: RefCell<(CString, usize)> = RefCell::default();
}

/// Runs the body of an exported function, and returns zero or the status of its failure.
pub fn guarded<E: Into<Failure>>(status_of_panic: c_int, body: impl FnOnce() -> Result<(), E>) -> c_int {
    tephrite_core::notice::listen(crate::notices::show);
    let failure = match catch_unwind(AssertUnwindSafe(|| body().map_err(E::into))) {
        Ok(Ok(())) => return 0,
        Ok(Err(failure)) => failure,
        Err(panic) => {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("a panic");
            Failure::new(status_of_panic, format!("internal error: {text}"))
        }
    };
    let message = CString::new(failure.message.replace('\0', " ")).unwrap_or_default();
    // An exit handler may call after the thread's storage is gone.
    let _ = LAST.try_with(|last| last.replace((message, failure.info)));
    failure.status
}

#[unsafe(no_mangle)]
extern "C" fn tephrite_last_error() -> *const c_char {
    LAST.try_with(|last| last.borrow().0.as_ptr()).unwrap_or(c"".as_ptr())
}

#[unsafe(no_mangle)]
extern "C" fn tephrite_last_info() -> usize {
    LAST.try_with(|last| last.borrow().1).unwrap_or(0)
}
