//! Aligned working memory that each thread reuses.

use std::cell::RefCell;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use tephrite_core::{MatMut, MatRef, Scalar};

use crate::copy::copy;

pub(crate) const CACHE_LINE: usize = 64;
/// Larger buffers go back to the allocator.
const LARGEST_KEPT_BYTES: usize = 16 << 20;

thread_local! {
    /// A stack, so that each level of nested use tends to get back the buffer that it had before.
    static SPARE: RefCell<Vec<Vec<u64>>> = const { RefCell::new(Vec::new()) };
}

/// A column-major matrix whose first contents are arbitrary. It dereferences to its storage.
pub(crate) struct Scratch<T> {
    words: Vec<u64>,
    first_word: usize,
    rows: usize,
    cols: usize,
    ld: usize,
    elements: PhantomData<T>,
}

impl<T: Scalar> Scratch<T> {
    /// Columns start an odd number of cache lines apart, so that they do not compete for cache sets.
    pub fn new(rows: usize, cols: usize) -> Self {
        let per_line = CACHE_LINE / size_of::<T>();
        Self::with_ld(rows, cols, (rows.div_ceil(per_line) | 1) * per_line)
    }

    /// Columns follow each other with no gap.
    pub fn packed(rows: usize, cols: usize) -> Self {
        Self::with_ld(rows, cols, rows.max(1))
    }

    /// The entries of `source` as they are stored, unconjugated.
    pub fn copy_of(source: MatRef<T>) -> Self {
        let mut scratch = Self::new(source.rows(), source.cols());
        copy(source, scratch.view_mut());
        scratch
    }

    fn with_ld(rows: usize, cols: usize, ld: usize) -> Self {
        let words = take_words((ld * cols * size_of::<T>() + CACHE_LINE).div_ceil(size_of::<u64>()));
        let first_word = words.as_ptr().addr().wrapping_neg() % CACHE_LINE / size_of::<u64>();
        Self { words, first_word, rows, cols, ld, elements: PhantomData }
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn ld(&self) -> usize {
        self.ld
    }

    pub fn view(&self) -> MatRef<'_, T> {
        MatRef::from_column_major(self, self.rows, self.cols, self.ld).expect("the storage fits the shape")
    }

    pub fn view_mut(&mut self) -> MatMut<'_, T> {
        let (rows, cols, ld) = (self.rows, self.cols, self.ld);
        MatMut::from_column_major(self, rows, cols, ld).expect("the storage fits the shape")
    }

    pub fn column_mut(&mut self, col: usize) -> &mut [T] {
        let (start, rows) = (col * self.ld, self.rows);
        &mut self[start..start + rows]
    }
}

fn take_words(len: usize) -> Vec<u64> {
    let spare = SPARE.try_with(|spare| spare.borrow_mut().pop()).ok().flatten();
    // Rounding up spares regrowing by small steps.
    spare.filter(|words| words.len() >= len).unwrap_or_else(|| vec![0; len.next_multiple_of(512)])
}

fn keep_words(words: Vec<u64>) {
    if size_of_val(words.as_slice()) <= LARGEST_KEPT_BYTES {
        // A thread that is exiting has no stack left, and just frees the buffer.
        let _ = SPARE.try_with(|spare| spare.borrow_mut().push(words));
    }
}

impl<T: Scalar> Deref for Scratch<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        let bytes: &[u8] = bytemuck::cast_slice(&self.words[self.first_word..]);
        bytemuck::cast_slice(&bytes[..self.ld * self.cols * size_of::<T>()])
    }
}

impl<T: Scalar> DerefMut for Scratch<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut self.words[self.first_word..]);
        bytemuck::cast_slice_mut(&mut bytes[..self.ld * self.cols * size_of::<T>()])
    }
}

impl<T> Drop for Scratch<T> {
    fn drop(&mut self) {
        keep_words(std::mem::take(&mut self.words));
    }
}
