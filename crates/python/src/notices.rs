//! The library's notices as Python's warnings. They may come on any thread, and wait for one that has the GIL.

use std::ffi::CString;
use std::sync::{Mutex, PoisonError};

use pyo3::exceptions::PyRuntimeWarning;
use pyo3::prelude::*;

static WAITING: Mutex<Vec<String>> = Mutex::new(Vec::new());

pub fn listen() {
    tephrite_core::notice::listen(|text| {
        WAITING.lock().unwrap_or_else(PoisonError::into_inner).push(text.into())
    });
}

pub fn show(py: Python) -> PyResult<()> {
    let waiting = std::mem::take(&mut *WAITING.lock().unwrap_or_else(PoisonError::into_inner));
    let warn = |text| {
        PyErr::warn(py, &py.get_type::<PyRuntimeWarning>(), &CString::new(format!("tephrite: {text}"))?, 1)
    };
    waiting.into_iter().try_for_each(warn)
}
