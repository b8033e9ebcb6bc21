//! A caller's matrix in dense, band or packed storage, which differ only in where an entry lies.

use std::ops::Range;

use tephrite::{
    BandRef, Buffer, Context, MatMut, MatRef, Op, PackedMut, PackedRef, Result, Scalar, Triangle,
};

use crate::arguments::{Checked, Order, leading};

#[derive(Clone, Copy)]
enum Storage {
    Dense { ld: usize },
    Band { ld: usize },
    Packed(Triangle),
}

/// All but the last two fields describe the matrix as it is stored, by columns.
#[derive(Clone, Copy)]
pub struct Stored<T> {
    first: *mut T,
    storage: Storage,
    shape: (usize, usize),
    /// How many diagonals below and above the main one are referenced.
    bandwidths: (usize, usize),
    is_transposed: bool,
    is_conjugated: bool,
}

/// The same matrix on the device.
pub enum View<'a, T> {
    Dense(MatRef<'a, T>),
    Band(BandRef<'a, T>),
    Packed(PackedRef<'a, T>),
}

pub enum Target<'a, T> {
    Dense(MatMut<'a, T>),
    Packed(PackedMut<'a, T>),
}

/// The bandwidths of a triangle with `width` diagonals beside the main one.
pub fn one_sided(triangle: Triangle, width: usize) -> (usize, usize) {
    if triangle == Triangle::Lower { (width, 0) } else { (0, width) }
}

/// The constructors are `unsafe`, as the entries within the bandwidths must be valid, and writable if they are set.
impl<T: Scalar> Stored<T> {
    fn new(
        order: Order,
        a: *const T,
        storage: Storage,
        shape: (usize, usize),
        bands: (usize, usize),
    ) -> Self {
        let (shape, bandwidths, is_transposed) =
            (order.lines(shape), order.lines(bands), order == Order::Rows);
        Self { first: a.cast_mut(), storage, shape, bandwidths, is_transposed, is_conjugated: false }
    }

    /// # Safety
    /// The entries that BLAS references must be valid while this is used, and writable if they are set.
    pub unsafe fn dense(
        order: Order,
        (a, ld): (*const T, isize),
        shape: (usize, usize),
        part: Option<Triangle>,
        position: usize,
    ) -> Checked<Self> {
        let storage = Storage::Dense { ld: leading(ld, order.lines(shape).0, position)? };
        Ok(Self::new(order, a, storage, shape, part.map_or(shape, |triangle| one_sided(triangle, shape.0))))
    }

    /// # Safety
    /// As for [`dense`](Self::dense).
    pub unsafe fn band(
        order: Order,
        (a, ld): (*const T, isize),
        shape: (usize, usize),
        (below, above): (usize, usize),
        position: usize,
    ) -> Checked<Self> {
        let storage = Storage::Band { ld: leading(ld, below + 1 + above, position)? };
        Ok(Self::new(order, a, storage, shape, (below, above)))
    }

    /// # Safety
    /// As for [`dense`](Self::dense).
    pub unsafe fn packed(order: Order, a: *const T, n: usize, triangle: Triangle) -> Self {
        let storage = Storage::Packed(if order == Order::Rows { triangle.transposed() } else { triangle });
        Self::new(order, a, storage, (n, n), one_sided(triangle, n))
    }

    pub fn under(self, op: Op) -> Self {
        Self {
            is_transposed: self.is_transposed != (op != Op::None),
            is_conjugated: op == Op::Adjoint,
            ..self
        }
    }

    pub fn shape(&self) -> (usize, usize) {
        if self.is_transposed { (self.shape.1, self.shape.0) } else { self.shape }
    }

    /// The rows that a stored column has entries in.
    fn rows_in(&self, col: usize) -> Range<usize> {
        let ((below, above), rows) = (self.bandwidths, self.shape.0);
        col.saturating_sub(above).min(rows)..rows.min(col + below + 1)
    }

    fn offset(&self, row: usize, col: usize) -> usize {
        match self.storage {
            Storage::Dense { ld } => row + col * ld,
            Storage::Band { ld } => self.bandwidths.1 + row - col + col * ld,
            Storage::Packed(Triangle::Upper) => row + col * (col + 1) / 2,
            Storage::Packed(Triangle::Lower) => row + col * (2 * self.shape.0 - col - 1) / 2,
        }
    }

    fn stored_entries(self) -> impl DoubleEndedIterator<Item = (usize, usize)> {
        (0..self.shape.1).flat_map(move |col| self.rows_in(col).map(move |row| (row, col)))
    }

    /// The referenced entries, with the row and column that each has in the view, in the order of their addresses.
    pub fn entries(self) -> impl DoubleEndedIterator<Item = (usize, usize, Entry<T>)> {
        self.stored_entries().map(move |(row, col)| {
            let entry = Entry(self.first.wrapping_add(self.offset(row, col)), self.is_conjugated);
            if self.is_transposed { (col, row, entry) } else { (row, col, entry) }
        })
    }

    /// The same matrix with no padding, and how many elements that takes.
    fn compact(self) -> (Self, usize) {
        let ((rows, cols), height) = (self.shape, self.bandwidths.0 + 1 + self.bandwidths.1);
        let (storage, len) = match self.storage {
            Storage::Dense { .. } => (Storage::Dense { ld: rows }, rows * cols),
            Storage::Band { .. } => (Storage::Band { ld: height }, height * cols),
            packed @ Storage::Packed(_) => (packed, rows * (rows + 1) / 2),
        };
        (Self { storage, is_conjugated: false, ..self }, len)
    }

    /// A compact copy of the referenced entries, or of zeros in their place.
    pub fn upload(self, cx: &Context, is_read: bool) -> Result<Buffer<T>> {
        let (compact, len) = self.compact();
        let mut copy = vec![T::ZERO; len];
        if is_read {
            let pairs = self.stored_entries().zip(Self { is_conjugated: false, ..self }.entries());
            pairs.for_each(|((row, col), (.., entry))| copy[compact.offset(row, col)] = entry.get());
        }
        Buffer::from_slice(cx, &copy)
    }

    /// Views what [`upload`](Self::upload) made.
    pub fn view<'a>(&self, copy: &'a Buffer<T>) -> Result<View<'a, T>> {
        let ((rows, cols), (below, above)) = (self.shape, self.bandwidths);
        macro_rules! turned {
            ($view:expr) => {{
                let view = if self.is_transposed { $view.t() } else { $view };
                if self.is_conjugated { view.conj() } else { view }
            }};
        }
        Ok(match self.compact().0.storage {
            Storage::Dense { ld } => View::Dense(turned!(copy.matrix(0, rows, cols, ld)?)),
            Storage::Band { ld } => {
                View::Band(turned!(BandRef::new(copy.matrix(0, ld, cols, ld)?, rows, below, above)?))
            }
            Storage::Packed(triangle) => View::Packed(turned!(PackedRef::new(copy, triangle, rows)?)),
        })
    }

    /// Has `change` work on a copy on the device, and stores it once it is back. No routine writes a band.
    pub fn change_on_device(self, cx: &Context, change: impl FnOnce(Target<T>) -> Result<()>) -> Result<()> {
        let ((rows, cols), mut copy) = (self.shape, self.upload(cx, true)?);
        change(if let Storage::Packed(triangle) = self.storage {
            let packed = PackedMut::new(&mut copy, triangle, rows)?;
            Target::Packed(if self.is_transposed { packed.t() } else { packed })
        } else {
            let dense = copy.matrix_mut(0, rows, cols, rows)?;
            Target::Dense(if self.is_transposed { dense.t() } else { dense })
        })?;
        let (compact, result) = (self.compact().0, copy.to_vec(cx.queue())?);
        let pairs = self.stored_entries().zip(self.entries());
        pairs.for_each(|((row, col), (.., entry))| entry.set(result[compact.offset(row, col)]));
        Ok(())
    }
}

/// A referenced entry's address, and whether the view conjugates it.
pub struct Entry<T>(*mut T, bool);

impl<T: Scalar> Entry<T> {
    pub fn get(&self) -> T {
        // SAFETY: the matrix's constructor was promised this entry.
        let value = unsafe { self.0.read() };
        if self.1 { value.conj() } else { value }
    }

    pub fn set(&self, value: T) {
        // SAFETY: as in `get`, and only the updates set entries, whose matrix BLAS has as an output.
        unsafe { self.0.write(if self.1 { value.conj() } else { value }) }
    }
}
