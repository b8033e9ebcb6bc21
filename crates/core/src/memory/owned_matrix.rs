//! Matrices that own device or pinned memory.

use super::Buffer;
use crate::view::Layout;
use crate::{Context, Element, MatMut, MatRef, Matrix, Queue, Result};

/// A matrix in a context's memory: on its device, or on the host where it has none for `T`.
///
/// ```
/// # mod tephrite { pub use tephrite_core::*; }
/// use tephrite::{Context, DeviceMatrix, Matrix};
///
/// let cx = Context::auto()?;
/// let a = Matrix::from_fn(2, 3, |row, col| (10 * row + col) as f32)?;
/// let transposed = DeviceMatrix::copy_of(&cx, a.view().t())?;
/// assert_eq!(transposed.to_host(cx.queue())?[(2, 1)], 12.0);
/// # Ok::<(), tephrite::Error>(())
/// ```
#[derive(Debug)]
pub struct DeviceMatrix<T> {
    buffer: Buffer<T>,
    layout: Layout,
}

/// A matrix in host memory that the device reaches directly, so that copies run at the link's speed and
/// asynchronously. Reach the entries through [`MatRef::on_host`] or [`MatMut::on_host`], which wait for them.
///
/// Pinning takes about half a second for each GiB: keep the matrix and reuse it.
#[derive(Debug)]
pub struct PinnedMatrix<T> {
    buffer: Buffer<T>,
    layout: Layout,
}

/// A matrix as a routine's workspace.
pub trait Workspace<T>: Sized {
    /// A column-major matrix with no padding and arbitrary entries.
    fn scratch(queue: &Queue, rows: usize, cols: usize) -> Result<Self>;

    /// The same, with zeros.
    fn cleared(queue: &Queue, rows: usize, cols: usize) -> Result<Self>;

    /// The same memory as a smaller matrix with no padding.
    fn reshaped(&mut self, rows: usize, cols: usize) -> Result<MatMut<'_, T>>;
}

macro_rules! owned_matrix {
    ($name:ident, $pinned:expr) => {
        impl<T: Element> $name<T> {
            /// A column-major matrix of zeros, with no padding.
            pub fn zeros(cx: &Context, rows: usize, cols: usize) -> Result<Self> {
                Self::cleared(cx.queue(), rows, cols)
            }

            /// A column-major copy of a matrix in any memory.
            pub fn copy_of<'a>(cx: &Context, source: impl Into<MatRef<'a, T>>) -> Result<Self> {
                let source = source.into();
                let mut matrix = Self::scratch(cx.queue(), source.rows(), source.cols())?;
                cx.queue().copy(source, &mut matrix)?;
                Ok(matrix)
            }

            /// The number of rows.
            pub fn rows(&self) -> usize {
                self.layout.rows
            }

            /// The number of columns.
            pub fn cols(&self) -> usize {
                self.layout.cols
            }

            /// The numbers of rows and columns.
            pub fn shape(&self) -> (usize, usize) {
                (self.rows(), self.cols())
            }

            /// Lends the matrix for reading.
            pub fn view(&self) -> MatRef<'_, T> {
                self.buffer.view(self.layout)
            }

            /// Lends the matrix for writing.
            pub fn view_mut(&mut self) -> MatMut<'_, T> {
                self.buffer.view_mut(self.layout)
            }

            /// A copy in ordinary host memory, once the work on the matrix is done.
            pub fn to_host(&self, queue: &Queue) -> Result<Matrix<T>> {
                let mut matrix = Matrix::zeros(self.rows(), self.cols())?;
                queue.copy(self, &mut matrix)?;
                Ok(matrix)
            }
        }

        impl<T: Element> Workspace<T> for $name<T> {
            fn scratch(queue: &Queue, rows: usize, cols: usize) -> Result<Self> {
                let buffer = Buffer::allocate(queue, rows as u128 * cols as u128, $pinned)?;
                Ok(Self { buffer, layout: Layout::packed(rows, cols) })
            }

            fn cleared(queue: &Queue, rows: usize, cols: usize) -> Result<Self> {
                let Self { buffer, layout } = Self::scratch(queue, rows, cols)?;
                Ok(Self { buffer: buffer.cleared()?, layout })
            }

            fn reshaped(&mut self, rows: usize, cols: usize) -> Result<MatMut<'_, T>> {
                self.buffer.matrix_mut(0, rows, cols, rows.max(1))
            }
        }

        impl<'a, T: Element> From<&'a $name<T>> for MatRef<'a, T> {
            fn from(matrix: &'a $name<T>) -> Self {
                matrix.view()
            }
        }

        impl<'a, T: Element> From<&'a mut $name<T>> for MatMut<'a, T> {
            fn from(matrix: &'a mut $name<T>) -> Self {
                matrix.view_mut()
            }
        }
    };
}

owned_matrix!(DeviceMatrix, false);
owned_matrix!(PinnedMatrix, true);

/// Workspace in the layout that the kernels want.
#[easy_ext::ext(DeviceWorkspace)]
impl<T: Element> DeviceMatrix<T>
where
    Self: Sized,
{
    /// A matrix with arbitrary entries, whose lines start where the fastest kernels want them.
    pub fn aligned_scratch(queue: &Queue, rows: usize, cols: usize, row_major: bool) -> Result<Self> {
        let (length, lines) = if row_major { (cols, rows) } else { (rows, cols) };
        let padded = length.next_multiple_of(if length < 256 { 16 } else { 128 } / size_of::<T>());
        let Self { buffer, layout } = Self::scratch(queue, padded, lines)?;
        let layout = layout.part(..length, ..);
        Ok(Self { buffer, layout: if row_major { layout.transposed() } else { layout } })
    }

    /// The transpose, in the same memory.
    pub fn into_transpose(self) -> Self {
        Self { layout: self.layout.transposed(), ..self }
    }
}
