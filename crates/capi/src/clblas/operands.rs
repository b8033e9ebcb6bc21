//! Checking clBLAS's operands, and viewing them.

use std::ffi::c_int;
use std::marker::PhantomData;

use cl3::types::cl_mem;
use tephrite::{BandRef, Element, Error, MatMut, MatRef, Op, PackedMut, PackedRef, Triangle, VecMut, VecRef};

use super::call::Call;
use super::flags::Order;
use super::status::{
    INSUFFICIENT_MEMORY, INVALID_INC_X, INVALID_INC_Y, INVALID_LEADING_DIMENSION, INVALID_OPERAND, Refusal,
    Result,
};
use crate::overlap::Memory;
use crate::overlap::Use::{self, Read, Written};

/// A buffer from an offset on.
#[derive(Clone, Copy)]
pub struct Elements<'a, T> {
    call: &'a Call<'a>,
    name: &'static str,
    memory: cl_mem,
    offset: usize,
    element: PhantomData<T>,
}

#[derive(Clone, Copy)]
pub struct Vector<'a, T> {
    elements: Elements<'a, T>,
    increment: c_int,
}

#[derive(Clone, Copy)]
pub struct Matrix<'a, T> {
    elements: Elements<'a, T>,
    ld: usize,
}

/// `op` of any view that can be read.
macro_rules! apply {
    ($op:expr, $view:expr) => {
        match $op {
            Op::None => $view,
            Op::Transpose => $view.t(),
            Op::Adjoint => $view.adjoint(),
        }
    };
}

impl Call<'_> {
    pub fn elements<T>(&self, name: &'static str, memory: cl_mem, offset: usize) -> Elements<'_, T> {
        Elements { call: self, name, memory, offset, element: PhantomData }
    }
}

impl<'a, T: Element> Elements<'a, T> {
    pub fn spaced(self, increment: c_int) -> Result<Vector<'a, T>> {
        if increment == 0 {
            let status = if self.name == "y" { INVALID_INC_Y } else { INVALID_INC_X };
            return Err(Refusal::new(status, format!("the increment of {} is zero", self.name)));
        }
        Ok(Vector { elements: self, increment })
    }

    pub fn in_lines(self, ld: usize) -> Matrix<'a, T> {
        Matrix { elements: self, ld }
    }

    /// The first few, which may be of another type than the routine's.
    pub fn first<U: Element>(self, count: usize) -> Result<VecMut<'a, U>> {
        self.call.elements(self.name, self.memory, self.offset).spaced(1)?.view_mut(count)
    }

    /// `op(A)`, where `triangle` of `A` is packed.
    pub fn packed(self, order: Order, triangle: Triangle, op: Op, n: usize) -> Result<PackedRef<'a, T>> {
        let (stored, _) = order.as_stored((triangle, triangle.transposed()));
        let a = PackedRef::new(self.spaced(1)?.view(packed_len(n))?, stored, n)?;
        let a = if order == Order::RowMajor { a.t() } else { a };
        Ok(apply!(op, a))
    }

    pub fn packed_mut(self, order: Order, triangle: Triangle, n: usize) -> Result<PackedMut<'a, T>> {
        let (stored, _) = order.as_stored((triangle, triangle.transposed()));
        let a = PackedMut::new(self.first(packed_len(n))?, stored, n)?;
        Ok(if order == Order::RowMajor { a.t() } else { a })
    }

    /// A column-major matrix, of a leading dimension that is known to suffice.
    fn lines(self, usage: Option<Use>, length: usize, count: usize, ld: usize) -> Result<MatMut<'a, T>> {
        let is_empty = length == 0 || count == 0;
        let buffer = self.call.adopt(self.memory, is_empty).map_err(|error| match error {
            Error::InvalidArgument(_) => self.refusal(INVALID_OPERAND, error),
            other => other.into(),
        })?;
        let view = buffer.matrix_mut(if is_empty { 0 } else { self.offset }, length, count, ld.max(1));
        let view = view.map_err(|error| self.refusal(INSUFFICIENT_MEMORY, error))?;
        if let Some(usage) = usage {
            let start = (Memory::Device(self.memory), self.offset);
            self.call.claims.add::<T>(self.name, usage, start, &[(length, 1), (count, ld)])?;
        }
        Ok(view)
    }

    /// Statuses name A, B, C, X or Y. Results and the numbers of a rotation count as X.
    fn refusal(self, status_for_a: c_int, cause: impl std::fmt::Display) -> Refusal {
        let place = ["a", "b", "c", "x", "y"].iter().position(|name| *name == self.name).unwrap_or(3);
        Refusal::new(status_for_a + place as c_int, format!("{}: {cause}", self.name))
    }
}

fn packed_len(n: usize) -> usize {
    n.saturating_mul(n.saturating_add(1)) / 2
}

impl<'a, T: Element> Vector<'a, T> {
    pub fn view(self, len: usize) -> Result<VecRef<'a, T>> {
        self.used(Some(Read), len).map(VecMut::into_view)
    }

    pub fn view_mut(self, len: usize) -> Result<VecMut<'a, T>> {
        self.used(Some(Written), len)
    }

    /// This and the written `y`, for a routine that goes element by element, and so can take one vector as both.
    pub fn paired(self, usage: Use, y: Self, len: usize) -> Result<(VecMut<'a, T>, VecMut<'a, T>)> {
        let place = |x: Self| (x.elements.memory, x.elements.offset, x.increment);
        Ok((self.used((place(self) != place(y)).then_some(usage), len)?, y.view_mut(len)?))
    }

    fn used(self, usage: Option<Use>, len: usize) -> Result<VecMut<'a, T>> {
        let upwards = self.elements.lines(usage, 1, len, self.increment.unsigned_abs() as usize)?.row(0);
        Ok(if self.increment < 0 { upwards.reversed() } else { upwards })
    }

    /// The routines of one vector take it as empty if its increment is negative.
    pub fn alone(self, len: usize) -> Result<VecMut<'a, T>> {
        self.view_mut(if self.increment < 0 { 0 } else { len })
    }
}

impl<'a, T: Element> Matrix<'a, T> {
    /// `op(A)`, which has this shape.
    pub fn view(self, order: Order, op: Op, (rows, cols): (usize, usize)) -> Result<MatRef<'a, T>> {
        let a = self.used(Read, order, if op == Op::None { (rows, cols) } else { (cols, rows) })?.into_view();
        Ok(apply!(op, a))
    }

    pub fn view_mut(self, order: Order, shape: (usize, usize)) -> Result<MatMut<'a, T>> {
        self.used(Written, order, shape)
    }

    fn used(self, usage: Use, order: Order, shape: (usize, usize)) -> Result<MatMut<'a, T>> {
        let (length, count) = order.as_stored(shape);
        if self.ld < length {
            let cause = format!("the leading dimension {} must be at least {length}", self.ld);
            return Err(self.elements.refusal(INVALID_LEADING_DIMENSION, cause));
        }
        let stored = self.elements.lines(Some(usage), length, count, self.ld)?;
        Ok(if order == Order::RowMajor { stored.t() } else { stored })
    }

    /// `op(A)`, where `A` has this shape, and so many diagonals below and above the main one.
    pub fn band(
        self,
        order: Order,
        op: Op,
        shape: (usize, usize),
        bandwidths: (usize, usize),
    ) -> Result<BandRef<'a, T>> {
        let ((rows, cols), (below, above)) = (order.as_stored(shape), order.as_stored(bandwidths));
        let diagonals = below.saturating_add(above).saturating_add(1);
        let a =
            BandRef::new(self.view(Order::ColumnMajor, Op::None, (diagonals, cols))?, rows, below, above)?;
        let a = if order == Order::RowMajor { a.t() } else { a };
        Ok(apply!(op, a))
    }

    /// `op(A)`, where `A` has `k` diagonals beside the main one in `triangle`.
    pub fn half_band(
        self,
        order: Order,
        triangle: Triangle,
        op: Op,
        n: usize,
        k: usize,
    ) -> Result<BandRef<'a, T>> {
        self.band(order, op, (n, n), if triangle == Triangle::Lower { (k, 0) } else { (0, k) })
    }
}
