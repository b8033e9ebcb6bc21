//! Showing the library's notices: on standard error, or to the program's handler.

use std::ffi::{CString, c_char, c_void};
use std::io::Write;
use std::sync::Mutex;

use crate::lock;

type Handler = extern "C" fn(text: *const c_char, user: *mut c_void);

/// With the address of its argument.
static HANDLER: Mutex<Option<(Handler, usize)>> = Mutex::new(None);

pub fn show(text: &str) {
    let handler = *lock(&HANDLER);
    match handler {
        Some((handler, user)) => {
            handler(CString::new(text).unwrap_or_default().as_ptr(), user as *mut c_void)
        }
        None => drop(std::io::stderr().write_all(format!("tephrite: warning: {text}\n").as_bytes())),
    }
}

#[unsafe(no_mangle)]
extern "C" fn tephrite_set_notice_handler(handler: Option<Handler>, user: *mut c_void) {
    *lock(&HANDLER) = handler.map(|handler| (handler, user as usize));
}
