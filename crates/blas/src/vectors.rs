//! Checking vector operands, and passing them to the kernels of `vector.cl`.

use tephrite_core::internal::*;
use tephrite_core::{Element, Error, Launch, MatMut, MatRef, Queue, Result, VecMut, VecRef, ensure_shape};

pub(crate) fn ensure_same_length<T: Element>(x: VecRef<T>, y: VecRef<T>) -> Result<()> {
    ensure_shape!(x.len() == y.len(), "the vectors have {} and {} elements", x.len(), y.len());
    Ok(())
}

/// Checks a small operand, such as the place for a result, that must be in the same memory as `beside`.
pub(crate) fn ensure_numbers<T: Element, U: Element>(
    queue: &Queue,
    (name, len): (&str, usize),
    x: VecRef<T>,
    beside: VecRef<U>,
) -> Result<()> {
    ensure_shape!(x.len() == len, "{name} must have a length of {len}, not {}", x.len());
    if x.as_column().is_on_device() != beside.as_column().is_on_device() {
        return Err(Error::WrongMemory(format!("{name} must be in the same memory as the other operands")));
    }
    queue.ensure_reachable(x.as_column())
}

/// A column as a vector.
pub(crate) fn directed<T: Element>(column: MatRef<T>, is_reversed: bool) -> VecRef<T> {
    if is_reversed { column.col(0).reversed() } else { column.col(0) }
}

pub(crate) fn directed_mut<T: Element>(column: MatMut<T>, is_reversed: bool) -> VecMut<T> {
    if is_reversed { column.col(0).reversed() } else { column.col(0) }
}

pub(crate) fn is_reversed<T: Element>(x: VecRef<T>) -> bool {
    x.increment() < 0
}

/// A `VECTOR` argument.
pub(crate) enum Vector<'a, T> {
    Absent,
    Read(VecRef<'a, T>),
    Written(VecMut<'a, T>),
}

impl<'a, T: Element> Vector<'a, T> {
    pub fn view(&self) -> Option<VecRef<'_, T>> {
        match self {
            Self::Absent => None,
            Self::Read(x) => Some(*x),
            Self::Written(x) => Some(x.view()),
        }
    }

    pub fn reversed(self) -> Self {
        match self {
            Self::Absent => Self::Absent,
            Self::Read(x) => Self::Read(x.reversed()),
            Self::Written(x) => Self::Written(x.reversed()),
        }
    }

    pub fn is_aligned(&self) -> bool {
        self.view().is_none_or(|x| x.is_aligned())
    }
}

impl<'a, T> From<VecRef<'a, T>> for Vector<'a, T> {
    fn from(x: VecRef<'a, T>) -> Self {
        Self::Read(x)
    }
}

impl<'a, T> From<Option<VecRef<'a, T>>> for Vector<'a, T> {
    fn from(x: Option<VecRef<'a, T>>) -> Self {
        x.map_or(Self::Absent, Self::Read)
    }
}

impl<'a, T> From<VecMut<'a, T>> for Vector<'a, T> {
    fn from(x: VecMut<'a, T>) -> Self {
        Self::Written(x)
    }
}

pub(crate) trait VectorArguments<'a> {
    fn vector<T: Element>(self, x: impl Into<Vector<'a, T>>) -> Self;
    /// Adds `int`s. One that is too large belongs to an operand that the launch refuses.
    fn integers(self, values: impl IntoIterator<Item = usize>) -> Self;
}

impl<'a> VectorArguments<'a> for Launch<'a> {
    fn vector<T: Element>(self, x: impl Into<Vector<'a, T>>) -> Self {
        let x = x.into();
        let reversed = x.view().is_some_and(is_reversed);
        let launch = match x {
            Vector::Absent => self.no_matrix(),
            Vector::Read(x) => self.reads(x.as_column()),
            Vector::Written(x) => self.writes(x.into_column()),
        };
        launch.value(u32::from(reversed))
    }

    fn integers(self, values: impl IntoIterator<Item = usize>) -> Self {
        values.into_iter().fold(self, |launch, value| launch.value(value as u32))
    }
}
