//! The 1-norm of a matrix, taken slab by slab before the factors replace it.

use tephrite_blas::{Fold, fold_rows};
use tephrite_core::{MatRef, Matrix, Queue, Result, Scalar, Triangle};

use crate::slabs::SlabRef;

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
        let mut add = |first: usize, terms: Vec<f64>| {
            self.sums[first..].iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
        };
        if !self.is_mirrored {
            add(slab.start, fold_rows(queue, Fold::Sum, None, slab.columns.t(), None)?);
            return Ok(());
        }
        let below = slab.columns.part(slab.start + 1.., ..);
        add(slab.start, fold_rows(queue, Fold::Sum, Some(Triangle::Upper), below.t(), None)?);
        add(slab.start + 1, fold_rows(queue, Fold::Sum, Some(Triangle::Lower), below, None)?);
        let mut diagonal = Matrix::zeros(slab.columns.cols(), 1)?;
        queue.copy(slab.columns.part(slab.start.., ..).diagonal().as_column(), &mut diagonal)?;
        add(slab.start, diagonal.as_slice().iter().map(|entry| entry.re().abs().into()).collect());
        Ok(())
    }

    pub fn norm(&self) -> f64 {
        Fold::Largest.all(&self.sums)
    }
}
