//! The growing store of a table's entries. Every change is made in place, so memory holds one matrix.

use crate::any_matrix::Storage;
use crate::number::Number;
use crate::{AnyMatrix, Result, memory};

pub(super) struct Values {
    /// Row after row; real and imaginary parts alternate once any entry is complex.
    parts: Vec<f64>,
    is_complex: bool,
    cols: usize,
}

impl Values {
    pub fn new(cols: usize) -> Self {
        Self { parts: Vec::new(), is_complex: false, cols }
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
        if number.im.is_some() && !self.is_complex {
            self.make_complex()?;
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
    }

    pub fn drop_first_column(&mut self) {
        let (in_row, in_entry) = (self.parts_in_row(), self.parts_in_entry());
        let mut places = (0..in_row).cycle();
        self.parts.retain(|_| places.next() >= Some(in_entry));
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
