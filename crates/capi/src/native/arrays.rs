//! Checking the arrays of one call, in host or device memory, and viewing them.

use std::alloc::Layout;
use std::any::Any;
use std::ffi::{c_int, c_void};
use std::marker::PhantomData;
use std::ptr::dangling_mut;

use cl3::types::cl_mem;
use tephrite::{BatchMut, BatchRef, Buffer, Context, Element, Error, MatMut, MatRef, Queue, Result, VecMut};
use tephrite_core::internal::*;
use typed_arena::Arena;

use super::context::{Handle, given};
use super::flags::{Order, size};
use super::settings::Settings;
use super::status::{self, invalid};
use crate::failure::Failure;
use crate::lock;
use crate::overlap::Use::{self, Read, Written};
use crate::overlap::{Axis, Claims, Memory};

pub struct Call {
    pub cx: Context,
    pub settings: Settings,
    /// A handle for each operand, so that operands may share a buffer.
    buffers: Arena<Box<dyn Any>>,
    claims: Claims,
}

/// # Safety
/// Each array that `body` names must be NULL or live, and in host memory have all the elements that `body` asks for.
/// Those that are written must not be used in any other way meanwhile.
pub unsafe fn perform(handle: Option<&Handle>, body: &dyn Fn(&Call) -> Result<(), Failure>) -> c_int {
    status::of_routine(|| {
        let handle = given("cx", handle)?;
        let settings = *lock(&handle.settings);
        body(&Call {
            cx: handle.cx.with(&settings.options()),
            settings,
            buffers: Arena::with_capacity(4),
            claims: Claims::default(),
        })
    })
}

#[derive(Clone, Copy)]
pub struct Array<'a, T> {
    call: &'a Call,
    name: &'static str,
    memory: Memory,
    offset: usize,
    element: PhantomData<T>,
}

/// The distance between the matrices of a batch, and their number.
pub type Spacing = (usize, usize);

pub const ALONE: Spacing = (0, 1);

impl Call {
    pub fn queue(&self) -> &Queue {
        self.cx.queue()
    }

    pub fn on_host<T>(&self, name: &'static str, first: *mut c_void) -> Array<'_, T> {
        Array { call: self, name, memory: Memory::Host(first), offset: 0, element: PhantomData }
    }

    pub fn on_device<T>(&self, name: &'static str, memory: cl_mem, offset: usize) -> Array<'_, T> {
        Array { call: self, name, memory: Memory::Device(memory), offset, element: PhantomData }
    }
}

impl<'a, T: Element> Array<'a, T> {
    /// The same memory, as elements of another type than the routine's.
    pub fn of<U>(self) -> Array<'a, U> {
        Array {
            call: self.call,
            name: self.name,
            memory: self.memory,
            offset: self.offset,
            element: PhantomData,
        }
    }

    pub fn is_on_device(self) -> bool {
        matches!(self.memory, Memory::Device(_))
    }

    /// Unless it is NULL in host memory.
    pub fn given(self) -> Option<Self> {
        (self.memory != Memory::Host(std::ptr::null_mut())).then_some(self)
    }

    pub fn starts_with(self, other: Self) -> bool {
        (self.memory, self.offset) == (other.memory, other.offset)
    }

    /// The buffer, and the offset in it. An array of which nothing is used may be NULL.
    pub fn buffer(self, is_unused: bool) -> Result<(&'a mut Buffer<T>, usize)> {
        let offset = size("the offset", self.offset).map_err(|error| self.blame(error))?;
        // SAFETY: a lent buffer's length claims nothing: only its views do, and `perform`'s caller vouches for their
        // elements. It vouches for a `cl_mem` too, and a solver's other queues finish before the call returns.
        let buffer = unsafe {
            match self.memory {
                Memory::Host(_) if is_unused => Ok(Buffer::lent(dangling_mut(), 0)),
                Memory::Host(_) => Ok(Buffer::lent(self.address()?, isize::MAX as usize / size_of::<T>())),
                Memory::Device(_) if is_unused => Buffer::scratch(self.call.queue(), 0),
                Memory::Device(memory) => Buffer::from_raw(&self.call.cx, memory),
            }
        };
        let buffer = self.call.buffers.alloc(Box::new(buffer.map_err(|error| self.blame(error))?));
        Ok((
            buffer.downcast_mut().expect("the box was just made of this type"),
            if is_unused { 0 } else { offset },
        ))
    }

    pub fn matrix(self, order: Order, shape: (usize, usize), ld: usize) -> Result<MatRef<'a, T>> {
        self.spread(Read, order, shape, (1, ld)).map(MatMut::into_view)
    }

    pub fn matrix_mut(self, order: Order, shape: (usize, usize), ld: usize) -> Result<MatMut<'a, T>> {
        self.spread(Written, order, shape, (1, ld))
    }

    /// The view that spans a matrix whose elements are `step` apart within each line.
    pub fn spread(
        self,
        usage: Use,
        order: Order,
        shape: (usize, usize),
        (step, ld): (usize, usize),
    ) -> Result<MatMut<'a, T>> {
        let (length, lines) = order.as_stored(shape);
        let span = length.checked_sub(1).map_or(0, |gaps| gaps.saturating_mul(step).saturating_add(1));
        let (buffer, offset) = self.buffer(length == 0 || lines == 0)?;
        let a =
            buffer.matrix_mut(offset, span, lines, usable(ld, length)).map_err(|error| self.blame(error))?;
        self.claim(usage, &[(length, step), (lines, ld)])?;
        Ok(if order == Order::RowMajor { a.t() } else { a })
    }

    pub fn batch(
        self,
        order: Order,
        shape: (usize, usize),
        ld: usize,
        spacing: Spacing,
    ) -> Result<BatchRef<'a, T>> {
        let ((length, lines), (stride, count)) = (order.as_stored(shape), spacing);
        let is_empty = length == 0 || lines == 0 || count == 0;
        let (buffer, offset) = self.buffer(is_empty)?;
        let stored = buffer.batch(offset, length, lines, usable(ld, length), stride, count);
        let a = stored.map_err(|error| self.blame(error))?;
        self.claim(Read, &[(length, 1), (lines, ld), (count, stride)])?;
        Ok(if order == Order::RowMajor { a.t() } else { a })
    }

    pub fn batch_mut(
        self,
        order: Order,
        shape: (usize, usize),
        ld: usize,
        (stride, count): Spacing,
    ) -> Result<BatchMut<'a, T>> {
        let (length, lines) = order.as_stored(shape);
        let (buffer, offset) = self.buffer(length == 0 || lines == 0 || count == 0)?;
        let stored = buffer.batch_mut(offset, length, lines, usable(ld, length), stride, count);
        let a = stored.map_err(|error| self.blame(error))?;
        self.claim(Written, &[(length, 1), (lines, ld), (count, stride)])?;
        Ok(if order == Order::RowMajor { a.t() } else { a })
    }

    pub fn vector(self, len: usize, increment: usize) -> Result<VecMut<'a, T>> {
        if increment == 0 {
            return Err(self.blame(invalid("the increment is zero")));
        }
        Ok(self.matrix_mut(Order::ColumnMajor, (1, len), increment)?.row(0))
    }

    /// Names the array in an error that it has caused.
    pub fn blame(self, error: Error) -> Error {
        match error {
            Error::Shape(_) | Error::InvalidArgument(_) | Error::WrongMemory(_) => {
                invalid(format!("{}: {error}", self.name))
            }
            other => other,
        }
    }
}

impl<'a, T> Array<'a, T> {
    fn claim(&self, usage: Use, axes: &[Axis]) -> Result<()> {
        self.call.claims.add::<T>(self.name, usage, (self.memory, self.offset), axes)
    }

    fn first_of(&self, len: usize, usage: Use) -> Result<*mut T> {
        let first = if len == 0 { dangling_mut() } else { self.address()? };
        Layout::array::<T>(len).map_err(|_| invalid(format!("{} cannot have {len} elements", self.name)))?;
        self.claim(usage, &[(len, 1)]).map(|()| first)
    }

    /// Consecutive elements in host memory.
    pub fn slice(self, len: usize) -> Result<&'a [T]> {
        // SAFETY: the address is aligned and not null, and `perform`'s caller vouches for `len` elements there.
        Ok(unsafe { std::slice::from_raw_parts(self.first_of(len, Read)?, len) })
    }

    pub fn slice_mut(self, len: usize) -> Result<&'a mut [T]> {
        // SAFETY: as in `slice`, and it overlaps no other operand.
        Ok(unsafe { std::slice::from_raw_parts_mut(self.first_of(len, Written)?, len) })
    }

    /// The place of a single result in host memory.
    pub fn place(self) -> Result<&'a mut T> {
        Ok(&mut self.slice_mut(1)?[0])
    }

    fn address(&self) -> Result<*mut T> {
        match self.memory {
            Memory::Host(first) if first.is_null() => Err(invalid(format!("{} is NULL", self.name))),
            Memory::Host(first) if first.cast::<T>().is_aligned() => Ok(first.cast()),
            _ => Err(invalid(format!("{} is not aligned for its type", self.name))),
        }
    }
}

/// Lines of no elements may be no distance apart.
fn usable(ld: usize, length: usize) -> usize {
    if length == 0 { ld.max(1) } else { ld }
}
