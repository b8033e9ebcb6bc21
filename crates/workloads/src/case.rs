//! The sizes and the form in which a routine is called.

use tephrite::{Context, Op, Queue};

/// One call of a routine. A routine ignores what does not apply to it.
#[derive(Clone, Copy)]
pub struct Case<'a> {
    /// Where it runs, and with which options.
    pub cx: &'a Context,
    /// The order of the matrices, or the length of the vectors.
    pub n: usize,
    /// The second size: an inner dimension, a number of columns or of right-hand sides, or a bandwidth.
    pub k: Option<usize>,
    /// The third size: the columns of a general product, or the right-hand sides of `gels`.
    pub width: Option<usize>,
    /// The number of matrices in a batch.
    pub batch: Option<usize>,
    /// Whether a product is added to C.
    pub adds: Option<bool>,
    /// How the first two operands are transposed.
    pub ops: [Op; 2],
    /// Whether what a product or a solver works on is row-major, and whether vectors have gaps.
    pub row_major: bool,
    /// Whether host memory is pinned.
    pub pinned: bool,
    /// Whether the result replaces the matrix.
    pub in_place: bool,
    /// Whether a solve also estimates the condition number.
    pub rcond: bool,
    /// The condition number that a system is made to have.
    pub condition: Option<f64>,
    /// Whether the data is small whole numbers, whose products and copies are exact. Once a result has passed its
    /// check, later ones must then equal it in every entry, which is quick to see on the device.
    pub whole_numbers: bool,
}

impl<'a> Case<'a> {
    /// The plainest call of this size.
    pub fn new(cx: &'a Context, n: usize) -> Self {
        Self {
            cx,
            n,
            k: None,
            width: None,
            batch: None,
            adds: None,
            ops: [Op::None; 2],
            row_major: false,
            pinned: false,
            in_place: false,
            rcond: false,
            condition: None,
            whole_numbers: false,
        }
    }

    pub(crate) fn queue(self) -> &'a Queue {
        self.cx.queue()
    }

    pub(crate) fn members(self) -> usize {
        self.batch.unwrap_or(1)
    }

    /// How a matrix is stored that follows `row_major`. Batches do not.
    pub(crate) fn layout(self) -> Op {
        if self.row_major && self.members() == 1 { Op::Transpose } else { Op::None }
    }

    pub(crate) fn n_to(self, power: i32) -> f64 {
        (self.n as f64).powi(power)
    }
}
