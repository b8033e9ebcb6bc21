//! The memory behind views.

use std::marker::PhantomData;

use crate::Result;

#[derive(Clone, Copy)]
pub(crate) struct Memory<'a>(*mut u8, PhantomData<&'a ()>);

// SAFETY: views hand out access by Rust's borrow rules, as slices do.
unsafe impl Send for Memory<'_> {}
// SAFETY: as for `Send`.
unsafe impl Sync for Memory<'_> {}

impl Memory<'_> {
    pub fn host<T>(address: *mut T) -> Self {
        Self(address.cast(), PhantomData)
    }
    pub fn is_device(&self) -> bool {
        false
    }
    pub fn on_host(self, _region: (), _write: bool) -> Result<Self> {
        Ok(self)
    }
    pub fn host_address(&self) -> *mut u8 {
        self.0
    }
}

impl crate::view::Layout {
    pub fn region<T>(&self) {}
}
