//! The elements of a vector, as the CPU's loops reach them.
//!
//! They go by address, one at a time, so the drop-in's callers may repeat an element or name one vector twice.

use std::marker::PhantomData;
use std::ops::Deref;

use tephrite_core::{Result, Scalar, VecMut, VecRef};

use crate::vectors::{directed, is_reversed};

#[derive(Clone, Copy)]
pub(crate) struct Items<'a, T> {
    first: *const T,
    step: isize,
    pub len: usize,
    is_conjugated: bool,
    borrow: PhantomData<&'a T>,
}

pub(crate) struct ItemsMut<'a, T>(Items<'a, T>);

impl<'a, T: Scalar> Items<'a, T> {
    /// The view must be ready for the CPU.
    pub fn of(x: VecRef<'a, T>) -> Self {
        let (column, step, len) = (x.as_column(), x.increment(), x.len());
        let first = column.as_ptr().wrapping_offset(-step.min(0) * len.saturating_sub(1) as isize);
        Self { first, step, len, is_conjugated: column.is_conjugated(), borrow: PhantomData }
    }

    /// Waits for transfers, if the vector is in pinned memory.
    pub fn waiting_for(x: VecRef<'a, T>) -> Result<Self> {
        Ok(Self::of(directed(x.as_column().on_host()?, is_reversed(x))))
    }

    fn address(&self, index: usize) -> *const T {
        assert!(index < self.len);
        self.first.wrapping_offset(index as isize * self.step)
    }

    pub fn get(&self, index: usize) -> T {
        // SAFETY: this is an element of the view, which stays borrowed.
        let stored = unsafe { self.address(index).read() };
        if self.is_conjugated { stored.conj() } else { stored }
    }
}

impl<'a, T: Scalar> ItemsMut<'a, T> {
    pub fn of(x: VecMut<'a, T>) -> Self {
        Self(Items::of(x.into_view()))
    }

    /// # Safety
    /// The elements must be writable, and used through this alone.
    pub unsafe fn of_shared(x: VecRef<'a, T>) -> Self {
        Self(Items::of(x))
    }

    pub fn set(&mut self, index: usize, value: T) {
        // SAFETY: this is an element of the view, which was exclusive.
        unsafe { self.address(index).cast_mut().write(value) }
    }

    pub fn add(&mut self, index: usize, term: T) {
        self.set(index, self.get(index) + term);
    }
}

impl<'a, T> Deref for ItemsMut<'a, T> {
    type Target = Items<'a, T>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}
