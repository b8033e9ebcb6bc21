//! The views of a triangle in packed storage.

use std::fmt;
use std::marker::PhantomData;

use super::{Layout, MatMut, MatRef, VecMut, VecRef};
use crate::{Element, Result, Triangle, ensure_shape};

/// A read-only view of one triangle of a square matrix, stored column after column with no gaps.
///
/// A triangle that is packed by rows is the transpose of a view of the other triangle.
#[derive(Clone, Copy)]
pub struct PackedRef<'a, T> {
    /// The elements as a nearly square matrix, so that 2^31 and more can be passed to a kernel.
    folded: MatRef<'a, T>,
    order: usize,
    triangle: Triangle,
    transposed: bool,
}

/// Like [`PackedRef`], but exclusive, for writing.
pub struct PackedMut<'a, T>(PackedRef<'a, T>, PhantomData<&'a mut [T]>);

impl<'a, T: Element> PackedRef<'a, T> {
    /// Views `order (order + 1) / 2` consecutive elements as a triangle.
    pub fn new(elements: impl Into<VecRef<'a, T>>, triangle: Triangle, order: usize) -> Result<Self> {
        let (elements, needed) = (elements.into(), order as u128 * (order as u128 + 1) / 2);
        ensure_shape!(
            elements.len() as u128 == needed,
            "a packed triangle of order {order} has {needed} elements, not {}",
            elements.len()
        );
        ensure_shape!(
            elements.increment() == 1 || needed <= 1,
            "the elements of a packed triangle must have an increment of 1, not {}",
            elements.increment()
        );
        let mut folded = elements.as_column();
        folded.layout =
            Layout { offset: folded.layout.offset, ..Layout::packed(order | 1, order.div_ceil(2)) };
        Ok(Self { folded, order, triangle, transposed: false })
    }

    /// The number of rows, and of columns.
    pub fn order(&self) -> usize {
        self.order
    }

    /// The triangle that this view has, after any transposition.
    pub fn triangle(&self) -> Triangle {
        self.triangle
    }

    /// The transpose.
    #[must_use]
    pub fn t(self) -> Self {
        Self { triangle: self.triangle.transposed(), transposed: !self.transposed, ..self }
    }

    /// The complex conjugate.
    #[must_use]
    pub fn conj(self) -> Self {
        Self { folded: self.folded.conj(), ..self }
    }

    /// The conjugate transpose.
    #[must_use]
    pub fn adjoint(self) -> Self {
        self.t().conj()
    }
}

/// What routines need to know of the storage.
#[easy_ext::ext(PackedInternals)]
impl<'a, T: Element> PackedRef<'a, T>
where
    Self: Sized,
{
    /// A matrix that covers the elements, and whether this view is the transpose of what they store.
    pub fn into_storage(self) -> (MatRef<'a, T>, bool) {
        (self.folded, self.transposed)
    }
}

impl<'a, T: Element> PackedMut<'a, T> {
    /// Like [`PackedRef::new`].
    pub fn new(elements: impl Into<VecMut<'a, T>>, triangle: Triangle, order: usize) -> Result<Self> {
        Ok(Self(PackedRef::new(elements.into().into_view(), triangle, order)?, PhantomData))
    }

    /// Lends the view for reading.
    pub fn view(&self) -> PackedRef<'_, T> {
        self.0
    }

    /// Lends the view for writing.
    pub fn view_mut(&mut self) -> PackedMut<'_, T> {
        PackedMut(self.0, PhantomData)
    }

    /// The transpose.
    #[must_use]
    pub fn t(self) -> Self {
        Self(self.0.t(), PhantomData)
    }
}

/// What routines need to know of the storage.
#[easy_ext::ext(PackedMutInternals)]
impl<'a, T: Element> PackedMut<'a, T>
where
    Self: Sized,
{
    /// A matrix that covers the elements.
    pub fn into_storage(self) -> MatMut<'a, T> {
        MatMut::new(self.0.folded)
    }
}

impl<T> fmt::Debug for PackedRef<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a packed triangle of order {}", self.order)
    }
}

impl<T> fmt::Debug for PackedMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
