//! What is found out about a matrix, slab by slab, before the factors replace it.

use tephrite_blas::{Finiteness, Fold, fold_rows};
use tephrite_core::{MatRef, Queue, Result, Scalar, Symmetry, Triangle};

use crate::elimination::Elimination;
use crate::range::exponent_for;
use crate::slabs::SlabRef;
use crate::system::fold_mirrored;

#[derive(Default)]
pub(crate) struct Survey {
    /// Those of the columns' moduli. Empty if nobody wants the norm.
    sums: Vec<f64>,
    finiteness: Option<Finiteness>,
    /// Whether the matrix is Hermitian, and only its lower triangle is stored.
    is_mirrored: bool,
    /// Whether it objects to a norm near an end of the range.
    guards_range: bool,
    is_complete: bool,
}

impl Survey {
    pub fn of_norm(method: Elimination, (rows, cols): (usize, usize), guards_range: bool) -> Self {
        let (sums, is_mirrored) = (vec![0.0; if rows == 0 { 0 } else { cols }], method != Elimination::Lu);
        Self { sums, is_mirrored, guards_range, ..Self::default() }
    }

    pub fn of_finiteness(method: Elimination) -> Self {
        Self {
            finiteness: Some(Finiteness::default()),
            is_mirrored: method != Elimination::Lu,
            ..Self::default()
        }
    }

    pub fn clear(&mut self) {
        self.sums.fill(0.0);
        self.finiteness.iter_mut().for_each(|seen| *seen = Finiteness::default());
        self.is_complete = false;
    }

    /// Looks at a matrix that is about to be overwritten. One that `is_streamed` can show its slabs on the device
    /// instead, if the norm is not needed.
    pub fn objects_to<T: Scalar>(&mut self, queue: &Queue, a: MatRef<T>, is_streamed: bool) -> Result<bool> {
        if !is_streamed || !self.sums.is_empty() {
            self.add(queue, SlabRef::whole(a))?;
            self.is_complete = true;
        }
        Ok(self.guards_range && exponent_for::<T>(self.norm(), a.rows()) != 0)
    }

    pub fn add<T: Scalar>(&mut self, queue: &Queue, slab: SlabRef<T>) -> Result<()> {
        let used = if self.is_mirrored { slab.columns.part(slab.start.., ..) } else { slab.columns };
        match &mut self.finiteness {
            _ if self.is_complete => Ok(()),
            Some(seen) => seen.add(queue, self.is_mirrored.then_some(Triangle::Lower), used),
            None if self.sums.is_empty() => Ok(()),
            None if self.is_mirrored => fold_mirrored(
                queue,
                Fold::Sum,
                (Symmetry::Hermitian, used),
                None,
                &mut self.sums[slab.start..],
            ),
            None => {
                self.sums[slab.cols()].copy_from_slice(&fold_rows(queue, Fold::Sum, None, used.t(), None)?);
                Ok(())
            }
        }
    }

    /// The 1-norm.
    pub fn norm(&self) -> f64 {
        Fold::Largest.all(&self.sums)
    }

    /// A device that has failed since cannot tell, and then the matrix has the benefit of the doubt.
    pub fn was_finite(&self, queue: &Queue) -> bool {
        self.finiteness.as_ref().is_none_or(|seen| seen.holds(queue).unwrap_or(true))
    }
}
