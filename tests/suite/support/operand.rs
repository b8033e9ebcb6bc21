//! A matrix in any memory and layout, inside a margin that shows stray reads and writes.

use std::ops::Range;

use tephrite::{Context, DeviceMatrix, MatMut, MatRef, Matrix, PinnedMatrix, Scalar};
use tephrite_testing::{is_marker, nan};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Memory {
    Pageable,
    Pinned,
    /// The context's own, which is the host's if it has no device.
    Device,
}

#[derive(Clone, Copy, Debug)]
enum Margin {
    None,
    /// The offset and the leading dimension are odd.
    Odd,
    /// Every line starts on a 16-byte boundary.
    Aligned,
}

#[derive(Clone, Copy, Debug)]
pub struct Layout {
    row_major: bool,
    margin: Margin,
}

impl Layout {
    pub const PACKED: Self = Self { row_major: false, margin: Margin::None };
    pub const ODD: Self = Self { row_major: false, margin: Margin::Odd };
    pub const ALIGNED: Self = Self { row_major: false, margin: Margin::Aligned };

    pub const fn row_major(self, row_major: bool) -> Self {
        Self { row_major, ..self }
    }
}

pub type Storage = (Memory, Layout);

pub const MEMORIES: [Memory; 3] = [Memory::Pageable, Memory::Pinned, Memory::Device];
pub const LAYOUTS: [Layout; 6] = [
    Layout::PACKED,
    Layout::PACKED.row_major(true),
    Layout::ODD,
    Layout::ODD.row_major(true),
    Layout::ALIGNED,
    Layout::ALIGNED.row_major(true),
];

/// Every layout in every memory.
pub const STORAGES: [Storage; MEMORIES.len() * LAYOUTS.len()] = {
    let (mut all, mut index) = ([(Memory::Device, Layout::PACKED); _], 0);
    while index < all.len() {
        all[index] = (MEMORIES[index / LAYOUTS.len()], LAYOUTS[index % LAYOUTS.len()]);
        index += 1;
    }
    all
};

enum Frame<T> {
    Pageable(Matrix<T>),
    Pinned(PinnedMatrix<T>),
    Device(DeviceMatrix<T>),
}

pub struct Operand<T> {
    cx: Context,
    /// Column-major, so its columns are the rows of a row-major operand.
    frame: Frame<T>,
    rows: Range<usize>,
    cols: Range<usize>,
    row_major: bool,
}

impl<T: Scalar> Operand<T> {
    pub fn new(cx: &Context, (memory, layout): Storage, values: &Matrix<T>) -> Self {
        let stored = if layout.row_major { values.view().t() } else { values.view() };
        let (length, lines) = stored.shape();
        let (top, ld, side) = match layout.margin {
            Margin::None => (0, length, 0),
            Margin::Odd => (2, (length + 3) | 1, 1),
            Margin::Aligned => (4, (length + 5).next_multiple_of(4), 1),
        };
        let (rows, cols) = (top..top + length, side..side + lines);
        let entry = |row, col| match rows.contains(&row) && cols.contains(&col) {
            true => stored.get(row - top, col - side),
            false => nan(),
        };
        let framed = Matrix::from_fn(ld, lines + 2 * side, entry).unwrap();
        let frame = match memory {
            Memory::Pageable => Frame::Pageable(framed),
            Memory::Pinned => Frame::Pinned(PinnedMatrix::copy_of(cx, &framed).unwrap()),
            Memory::Device => Frame::Device(DeviceMatrix::copy_of(cx, &framed).unwrap()),
        };
        Self { cx: cx.clone(), frame, rows, cols, row_major: layout.row_major }
    }

    pub fn on_device(cx: &Context, layout: Layout, values: &Matrix<T>) -> Self {
        Self::new(cx, (Memory::Device, layout), values)
    }

    pub fn view(&self) -> MatRef<'_, T> {
        let frame = match &self.frame {
            Frame::Pageable(frame) => frame.view(),
            Frame::Pinned(frame) => frame.view(),
            Frame::Device(frame) => frame.view(),
        };
        self.within(frame)
    }

    pub fn view_mut(&mut self) -> MatMut<'_, T> {
        let frame = match &mut self.frame {
            Frame::Pageable(frame) => frame.view_mut(),
            Frame::Pinned(frame) => frame.view_mut(),
            Frame::Device(frame) => frame.view_mut(),
        };
        let stored = frame.part(self.rows.clone(), self.cols.clone());
        if self.row_major { stored.t() } else { stored }
    }

    /// The entries, column-major. It panics if the margin has changed.
    pub fn read(&self) -> Matrix<T> {
        let downloaded;
        let frame = match &self.frame {
            Frame::Pageable(frame) => frame.view(),
            Frame::Pinned(frame) => frame.view().on_host().unwrap(),
            Frame::Device(frame) => {
                downloaded = frame.to_host(self.cx.queue()).unwrap();
                downloaded.view()
            }
        };
        for col in 0..frame.cols() {
            let line = frame.column_slice(col);
            let used = if self.cols.contains(&col) { self.rows.clone() } else { 0..0 };
            let mut margin = line[..used.start].iter().chain(&line[used.end..]);
            assert!(margin.all(|&x| is_marker(x)), "the margin of line {col} was written");
        }
        super::copy_of(self.within(frame))
    }

    fn within<'a>(&self, frame: MatRef<'a, T>) -> MatRef<'a, T> {
        let stored = frame.part(self.rows.clone(), self.cols.clone());
        if self.row_major { stored.t() } else { stored }
    }
}
