//! Keeping a product's running sums short, where the settings ask for that.
//!
//! Like terms, as from a column of ones, all round the same way. The error of their sum then grows with their number, and
//! not with its square root.

use tephrite_core::internal::*;
use tephrite_core::{Result, Scalar};

use super::Product;
use crate::Engine;

/// Inner products are summed in runs, so their errors stop growing at about this depth.
pub const DEPTH_OF_LARGEST_ERROR: usize = 1 << 16;
/// The entries of terms that one launch may leave for each multiprocessor, and the most terms.
const ENTRIES_FOR_EACH_UNIT: usize = 128 * 128;
const MOST_TERMS: usize = 256;

/// The errors of so many like terms stay within those that the solvers allow for in a sum of this depth.
fn longest_sum(depth: usize) -> usize {
    128 + 4 * depth.min(DEPTH_OF_LARGEST_ERROR).isqrt() / 32 * 32
}

impl Engine<'_> {
    /// Has `launch` take the product whole, or in parts of its depth, with an engine that cuts those into slices.
    pub(super) fn in_short_sums<T: Scalar>(
        &self,
        product: Product<T>,
        launch: impl Fn(&Self, Product<T>) -> Result<()>,
    ) -> Result<()> {
        if !self.queue.settings().has_short_sums || product.c.len() > 1 {
            return launch(self, product);
        }
        let ((rows, cols), engine) =
            (product.shape(), Self { longest_sum: longest_sum(product.depth()), ..*self });
        let terms = (self.units * ENTRIES_FOR_EACH_UNIT / (rows * cols)).clamp(1, MOST_TERMS);
        product.in_steps(terms * engine.longest_sum, |step| launch(&engine, step))
    }
}
