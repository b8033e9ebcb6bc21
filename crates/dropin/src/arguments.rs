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

/// The meaning of a letter.
#[inline]
pub fn one_of<V: Copy, const N: usize>(letter: u8, meanings: [(u8, V); N], position: usize) -> Checked<V> {
    meanings.iter().find(|(known, _)| *known == letter).map(|(_, meaning)| *meaning).ok_or(Bad(position))
}

#[inline]
pub fn op(letter: u8, position: usize) -> Checked<Op> {
    one_of(letter, [(b'N', Op::None), (b'T', Op::Transpose), (b'C', Op::Adjoint)], position)
}

#[inline]
pub fn triangle(letter: u8, position: usize) -> Checked<Triangle> {
    one_of(letter, [(b'L', Triangle::Lower), (b'U', Triangle::Upper)], position)
}

#[inline]
pub fn diagonal(letter: u8, position: usize) -> Checked<Diagonal> {
    one_of(letter, [(b'N', Diagonal::NonUnit), (b'U', Diagonal::Unit)], position)
}

#[inline]
pub fn side(letter: u8, position: usize) -> Checked<Side> {
    one_of(letter, [(b'L', Side::Left), (b'R', Side::Right)], position)
}

#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    Columns,
    Rows,
}

impl Order {
    #[inline]
    pub fn new(letter: u8, position: usize) -> Checked<Self> {
        one_of(letter, [(b'C', Self::Columns), (b'R', Self::Rows)], position)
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

/// How one triangle gives the other.
#[derive(Clone, Copy, PartialEq)]
pub enum Symmetry {
    Symmetric,
    Hermitian,
}

impl Symmetry {
    pub fn mirror<T: Scalar>(self, a: MatRef<T>) -> MatRef<T> {
        if self == Self::Hermitian { a.adjoint() } else { a.t() }
    }

    /// The entry across the diagonal from this one.
    pub fn across<T: Scalar>(self, value: T) -> T {
        if self == Self::Hermitian { value.conj() } else { value }
    }

    /// What counts of an entry on the diagonal.
    pub fn on_diagonal<T: Scalar>(self, value: T) -> T {
        if self == Self::Hermitian { T::from_real(value.re()) } else { value }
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
