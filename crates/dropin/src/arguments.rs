//! Checking arguments. Each check takes the parameter's position in the Fortran routine, counted from 1.

use tephrite::{Diagonal, MatMut, MatRef, Op, Scalar, Side, Triangle};
use tephrite_core::internal::*;

/// The position of the first bad argument. CBLAS's order, which Fortran lacks, has 0.
pub struct Bad(pub usize);

pub type Checked<V> = Result<V, Bad>;

#[inline]
pub fn size(value: isize, position: usize) -> Checked<usize> {
    value.try_into().map_err(|_| Bad(position))
}

/// A leading dimension for lines of `length` elements.
#[inline]
pub fn leading(ld: isize, length: usize, position: usize) -> Checked<usize> {
    size(ld, position).ok().filter(|&ld| ld >= length.max(1)).ok_or(Bad(position))
}

/// The meaning of an option, each after Fortran's letter for it and the value in CBLAS's enum.
#[inline]
pub fn one_of<V: Copy, const N: usize>(
    option: u8,
    meanings: [(u8, u8, V); N],
    position: usize,
) -> Checked<V> {
    let known = meanings.iter().find(|(letter, value, _)| option == *letter || option == *value);
    known.map(|(.., meaning)| *meaning).ok_or(Bad(position))
}

#[inline]
pub fn op(option: u8, position: usize) -> Checked<Op> {
    one_of(option, [(b'N', 111, Op::None), (b'T', 112, Op::Transpose), (b'C', 113, Op::Adjoint)], position)
}

#[inline]
pub fn triangle(option: u8, position: usize) -> Checked<Triangle> {
    one_of(option, [(b'U', 121, Triangle::Upper), (b'L', 122, Triangle::Lower)], position)
}

#[inline]
pub fn diagonal(option: u8, position: usize) -> Checked<Diagonal> {
    one_of(option, [(b'N', 131, Diagonal::NonUnit), (b'U', 132, Diagonal::Unit)], position)
}

#[inline]
pub fn side(option: u8, position: usize) -> Checked<Side> {
    one_of(option, [(b'L', 141, Side::Left), (b'R', 142, Side::Right)], position)
}

/// `op` of any view that can be read.
macro_rules! under {
    ($op:expr, $view:expr) => {
        match ($op, $view) {
            (tephrite::Op::None, view) => view,
            (tephrite::Op::Transpose, view) => view.t(),
            (tephrite::Op::Adjoint, view) => view.adjoint(),
        }
    };
}

#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    Columns,
    Rows,
}

impl Order {
    #[inline]
    pub fn new(letter: u8, position: usize) -> Checked<Self> {
        one_of(letter, [(b'C', 102, Self::Columns), (b'R', 101, Self::Rows)], position)
    }

    /// The length and number of the lines in memory.
    #[inline]
    pub fn lines(self, (rows, cols): (usize, usize)) -> (usize, usize) {
        if self == Self::Columns { (rows, cols) } else { (cols, rows) }
    }

    /// The view of `op(A)`, which has this shape.
    ///
    /// # Safety
    /// As for [`ForeignRef::foreign`], but that `ld` is checked.
    #[inline]
    pub unsafe fn input<'a, T: Scalar>(
        self,
        op: Op,
        (a, ld): (*const T, isize),
        (rows, cols): (usize, usize),
        position: usize,
    ) -> Checked<MatRef<'a, T>> {
        let is_transposed = (self == Self::Rows) == (op == Op::None);
        let (length, lines) = if is_transposed { (cols, rows) } else { (rows, cols) };
        // SAFETY: `leading` refuses a dimension below `length`, and the caller vouches for the entries.
        let stored = unsafe { MatRef::foreign(a, length, lines, leading(ld, length, position)?) };
        let view = if is_transposed { stored.t() } else { stored };
        Ok(if op == Op::Adjoint { view.conj() } else { view })
    }

    /// # Safety
    /// As for [`ForeignMut::foreign`], but that `ld` is checked.
    #[inline]
    pub unsafe fn output<'a, T: Scalar>(
        self,
        (a, ld): (*mut T, isize),
        shape: (usize, usize),
        position: usize,
    ) -> Checked<MatMut<'a, T>> {
        let (length, lines) = self.lines(shape);
        // SAFETY: `leading` refuses a dimension below `length`, and the caller vouches for the entries and their sole use.
        let stored = unsafe { MatMut::foreign(a, length, lines, leading(ld, length, position)?) };
        Ok(if self == Self::Rows { stored.t() } else { stored })
    }
}

/// The address of a caller's integers, of either width.
#[derive(Clone, Copy)]
pub enum Integers {
    Narrow(*mut i32),
    Wide(*mut i64),
}

impl Integers {
    /// # Safety
    /// There must be more than `index` of them.
    pub unsafe fn get(self, index: usize) -> i64 {
        // SAFETY: as the caller promises.
        unsafe {
            match self {
                Self::Narrow(first) => first.add(index).read().into(),
                Self::Wide(first) => first.add(index).read(),
            }
        }
    }

    /// # Safety
    /// There must be more than `index` of them.
    pub unsafe fn set(self, index: usize, value: i64) {
        // SAFETY: as the caller promises.
        unsafe {
            match self {
                Self::Narrow(first) => first.add(index).write(value as i32),
                Self::Wide(first) => first.add(index).write(value),
            }
        }
    }
}

impl From<*mut i32> for Integers {
    fn from(first: *mut i32) -> Self {
        Self::Narrow(first)
    }
}

impl From<*mut i64> for Integers {
    fn from(first: *mut i64) -> Self {
        Self::Wide(first)
    }
}
