//! The 1-norm of a matrix, taken slab by slab before the factors replace it.

use tephrite_blas::{Fold, fold_rows};
use tephrite_core::{MatRef, Queue, Result, Scalar};

use crate::slabs::SlabRef;
use crate::system::fold_mirrored;

pub(crate) struct ColumnSums {
    /// Empty if nobody wants the norm.
    sums: Vec<f64>,
    /// Whether the matrix is Hermitian, and only its lower triangle is stored.
    is_mirrored: bool,
}

impl ColumnSums {
    pub fn unwanted() -> Self {
        Self { sums: Vec::new(), is_mirrored: false }
    }

    /// Only a square matrix has a condition number.
    pub fn general((rows, cols): (usize, usize)) -> Self {
        Self { sums: vec![0.0; if rows == cols { cols } else { 0 }], is_mirrored: false }
    }

    pub fn hermitian(order: usize) -> Self {
        Self { sums: vec![0.0; order], is_mirrored: true }
    }

    pub fn clear(&mut self) {
        self.sums.fill(0.0);
    }

    pub fn add_whole<T: Scalar>(&mut self, queue: &Queue, a: MatRef<T>) -> Result<()> {
        self.add(queue, SlabRef::whole(a))
    }

    pub fn add<T: Scalar>(&mut self, queue: &Queue, slab: SlabRef<T>) -> Result<()> {
        if self.sums.is_empty() {
            return Ok(());
        }
        let sums = &mut self.sums[slab.start..];
        if self.is_mirrored {
            return fold_mirrored(queue, Fold::Sum, slab.columns.part(slab.start.., ..), None, sums);
        }
        let found = fold_rows(queue, Fold::Sum, None, slab.columns.t(), None)?;
        sums[..found.len()].copy_from_slice(&found);
        Ok(())
    }

    pub fn norm(&self) -> f64 {
        Fold::Largest.all(&self.sums)
    }
}
