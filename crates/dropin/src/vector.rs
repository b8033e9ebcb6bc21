//! A caller's vector. Unlike a view, it may share memory with another, or repeat one element.

use tephrite::{Buffer, Context, Scalar};

use crate::arguments::{Bad, Checked};
use crate::dispatch::Refusal;

#[derive(Clone, Copy)]
pub struct Vector<T> {
    first: *mut T,
    len: usize,
    step: isize,
}

impl<T: Scalar> Vector<T> {
    /// As in level 1, a negative length is none, and `lowest` is the last element if the step is negative.
    ///
    /// # Safety
    /// The elements must be valid while this is used, and writable if they are set.
    pub unsafe fn new(lowest: *const T, len: isize, step: isize) -> Self {
        let first = if step < 0 { lowest.wrapping_offset((1 - len.max(1)) * step) } else { lowest };
        Self { first: first.cast_mut(), len: len.max(0) as usize, step }
    }

    /// For the routines that take a step that is not positive as the end of the vector.
    ///
    /// # Safety
    /// As for [`new`](Self::new).
    pub unsafe fn ascending(first: *const T, len: isize, step: isize) -> Self {
        // SAFETY: as the caller promises.
        unsafe { Self::new(first, if step > 0 { len } else { 0 }, step) }
    }

    /// For level 2, where the step must not be zero.
    ///
    /// # Safety
    /// As for [`new`](Self::new).
    pub unsafe fn checked((lowest, step): (*const T, isize), len: usize, position: usize) -> Checked<Self> {
        // SAFETY: as the caller promises.
        if step == 0 { Err(Bad(position)) } else { Ok(unsafe { Self::new(lowest, len as isize, step) }) }
    }

    pub fn len(self) -> usize {
        self.len
    }

    /// No elements if `is_idle`: BLAS then reads and writes nothing.
    pub fn unless(self, is_idle: bool) -> Self {
        Self { len: if is_idle { 0 } else { self.len }, ..self }
    }

    fn address(self, index: usize) -> *mut T {
        assert!(index < self.len);
        self.first.wrapping_offset(index as isize * self.step)
    }

    pub fn get(self, index: usize) -> T {
        // SAFETY: this is one of the elements that the constructor was promised.
        unsafe { self.address(index).read() }
    }

    pub fn set(self, index: usize, value: T) {
        // SAFETY: as in `get`, and routines set only the vectors that BLAS has as outputs, which are writable.
        unsafe { self.address(index).write(value) }
    }

    pub fn values(self) -> impl Iterator<Item = T> + Clone {
        (0..self.len).map(move |index| self.get(index))
    }

    /// Replaces each element, given its index and value.
    pub fn change(self, mut new: impl FnMut(usize, T) -> T) {
        (0..self.len).for_each(|index| self.set(index, new(index, self.get(index))));
    }

    pub fn store(self, values: &[T]) {
        values.iter().enumerate().for_each(|(index, &value)| self.set(index, value));
    }

    pub fn upload(self, cx: &Context) -> tephrite::Result<Buffer<T>> {
        Buffer::from_slice(cx, &self.values().collect::<Vec<_>>())
    }
}

/// Has `change` work on copies of the vectors on the device, and stores them once all are back.
pub fn change_on_device<T: Scalar, const N: usize>(
    cx: &Context,
    vectors: [Vector<T>; N],
    change: impl FnOnce(&mut [Buffer<T>; N]) -> tephrite::Result<()>,
) -> Result<(), Refusal> {
    if vectors.iter().any(|vector| vector.step == 0 && vector.len > 1) {
        return Err(Refusal::Unsuited);
    }
    let copies = vectors.iter().map(|vector| vector.upload(cx)).collect::<Result<Vec<_>, _>>()?;
    let mut copies: [_; N] = copies.try_into().expect("one copy of each");
    change(&mut copies)?;
    let results = copies.iter().map(|copy| copy.to_vec(cx.queue())).collect::<Result<Vec<_>, _>>()?;
    vectors.iter().zip(&results).for_each(|(vector, result)| vector.store(result));
    Ok(())
}
