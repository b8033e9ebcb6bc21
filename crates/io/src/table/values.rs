//! The growing store of a table's entries. Every change is made in place, so memory holds one matrix.

use crate::any_matrix::Storage;
use crate::number::Number;
use crate::{AnyMatrix, Result, memory};

pub(super) struct Values {
    /// Row after row; real and imaginary parts alternate once any entry is complex.
    parts: Vec<f64>,
    is_complex: bool,
    /// Where the last entry that was written as a complex one starts.
    last_imaginary: usize,
    cols: usize,
}

impl Values {
    pub fn new(cols: usize) -> Self {
        Self { parts: Vec::new(), is_complex: false, last_imaginary: 0, cols }
    }

    /// The whole rows so far, and the columns.
    pub fn shape(&self) -> (usize, usize) {
        (self.parts.len() / self.parts_in_row(), self.cols)
    }

    pub fn bytes(&self) -> usize {
        size_of_val(self.parts.as_slice())
    }

    #[inline]
    pub fn push(&mut self, number: Number) -> Result<()> {
        if number.im.is_some() {
            if !self.is_complex {
                self.make_complex()?;
            }
            self.last_imaginary = self.parts.len();
        }
        memory::reserve(&mut self.parts, 2)?;
        self.parts.push(number.re);
        if self.is_complex {
            self.parts.push(number.im.unwrap_or(0.0));
        }
        Ok(())
    }

    pub fn drop_first_row(&mut self) {
        self.parts.drain(..self.parts_in_row());
        // A header such as `i,j` does not make the matrix complex.
        if self.is_complex && self.last_imaginary < self.parts_in_row() {
            self.retain_in_each(2, |place| place == 0);
            self.is_complex = false;
        }
    }

    pub fn drop_column(&mut self, col: usize) {
        let (in_row, in_entry) = (self.parts_in_row(), self.parts_in_entry());
        self.retain_in_each(in_row, |place| place / in_entry != col);
        self.cols -= 1;
    }

    pub fn into_matrix(self) -> Result<AnyMatrix> {
        let (rows, cols) = self.shape();
        let storage = Storage { rows, cols, row_major: cols > 1 };
        let parts = self.parts.into_boxed_slice();
        if self.is_complex {
            storage.matrix(bytemuck::allocation::cast_slice_box(parts).into_vec()).map(AnyMatrix::C64)
        } else {
            storage.matrix(parts.into_vec()).map(AnyMatrix::F64)
        }
    }

    fn retain_in_each(&mut self, period: usize, keeps: impl Fn(usize) -> bool) {
        let mut places = (0..period).cycle();
        self.parts.retain(|_| places.next().is_some_and(&keeps));
    }

    fn parts_in_entry(&self) -> usize {
        1 + usize::from(self.is_complex)
    }

    fn parts_in_row(&self) -> usize {
        self.cols * self.parts_in_entry()
    }

    #[cold]
    fn make_complex(&mut self) -> Result<()> {
        let len = self.parts.len();
        memory::reserve(&mut self.parts, len)?;
        self.parts.resize(2 * len, 0.0);
        for index in (0..len).rev() {
            (self.parts[2 * index], self.parts[2 * index + 1]) = (self.parts[index], 0.0);
        }
        self.is_complex = true;
        Ok(())
    }
}
