//! Batches that are worked member by member: in host memory on all cores, or too large for the batched kernels.

use tephrite_blas::{is_finite, trsm};
use tephrite_core::internal::*;
use tephrite_core::{
    BatchMut, BatchRef, Context, Diagonal, Error, MatMut, MatRef, Matrix, Op, Result, Scalar, Side, Triangle,
};
use tephrite_host::{PanelBackend, UNWATCHED};

use super::{BAD_PIVOTS, RESULT_NOT_FINITE};
use crate::factors::{Factors, Kind};
use crate::lapack;

pub(super) struct Members<'c>(pub &'c Context);

/// Given a member's index, its matrix and room for its pivots, finds its status.
type Work<'a, T> = &'a (dyn Fn(usize, MatMut<T>, &mut [u32]) -> Result<u32> + Sync);

impl Members<'_> {
    pub fn getrf<T: Scalar>(&self, a: BatchMut<T>, pivots: MatMut<u32>, status: MatMut<u32>) -> Result<()> {
        self.each(a, Some(pivots), status, &|_, mut a, pivots| {
            let zero = match takes_the_driver(a.view()) {
                true => match lapack::getrf(self.0, &mut a, pivots, &Default::default()) {
                    Err(Error::Overflow) => None,
                    other => other?,
                },
                false => tephrite_host::getrf(a.view_mut(), pivots, PanelBackend::Native, UNWATCHED),
            };
            // Whatever overflows reaches the diagonal.
            self.status(zero, a.view().diagonal().as_column())
        })
    }

    pub fn potrf<T: Scalar>(&self, lower: BatchMut<T>, status: MatMut<u32>) -> Result<()> {
        self.each(lower, None, status, &|_, mut a, _| {
            let failure = match takes_the_driver(a.view()) {
                false => tephrite_host::potrf(a.view_mut(), PanelBackend::Native, UNWATCHED),
                true => match lapack::potrf(self.0, Triangle::Lower, &mut a, &Default::default()) {
                    Err(Error::NotPositiveDefinite { column, .. }) => Some(column),
                    other => other.map(|()| None)?,
                },
            };
            // Solves find the failure by this zero.
            if let Some(column) = failure {
                self.0.queue().copy([T::ZERO].as_slice(), a.part(column..=column, column..=column))?;
            }
            Ok(info(failure))
        })
    }

    pub fn getrs<T: Scalar>(
        &self,
        op: Op,
        factors: BatchRef<T>,
        pivots: MatRef<u32>,
        b: BatchMut<T>,
        status: MatMut<u32>,
    ) -> Result<()> {
        let (queue, order) = (self.0.queue(), pivots.rows());
        let mut all_pivots = Matrix::zeros(order, pivots.cols())?;
        queue.copy(pivots, &mut all_pivots)?;
        self.each(b, None, status, &|member, mut b, _| {
            let pivots = &all_pivots.as_slice()[member * order..][..order];
            if pivots.iter().any(|&pivot| pivot as usize >= order) {
                return Ok(BAD_PIVOTS);
            }
            let factors = Factors::new(Kind::Lu(pivots), factors.get(member));
            let zero = factors.first_zero_pivot(self.0)?;
            if zero.is_none() {
                factors.substitute(self.0, op, b.view_mut())?;
            }
            self.status(zero, b.view())
        })
    }

    pub fn potrs<T: Scalar>(&self, lower: BatchRef<T>, b: BatchMut<T>, status: MatMut<u32>) -> Result<()> {
        self.each(b, None, status, &|member, mut b, _| {
            let factors = Factors::of_cholesky(Triangle::Lower, lower.get(member));
            let failed = Factors { zero_pivot: None, ..factors.clone() }.first_zero_pivot(self.0)?;
            if failed.is_none() {
                factors.substitute(self.0, Op::None, b.view_mut())?;
            }
            self.status(failed, b.view())
        })
    }

    pub fn trtrs<T: Scalar>(
        &self,
        (triangle, diagonal): (Triangle, Diagonal),
        a: BatchRef<T>,
        b: BatchMut<T>,
        status: MatMut<u32>,
    ) -> Result<()> {
        self.each(b, None, status, &|member, mut b, _| {
            let zero = match diagonal {
                Diagonal::Unit => None,
                _ => Factors::new(Kind::Triangle(triangle), a.get(member)).first_zero_pivot(self.0)?,
            };
            if zero.is_none() {
                trsm(self.0.queue(), Side::Left, triangle, diagonal, T::ONE, a.get(member), b.view_mut())?;
            }
            self.status(zero, b.view())
        })
    }

    fn status<T: Scalar>(&self, failed_column: Option<usize>, result: MatRef<T>) -> Result<u32> {
        let is_lost = failed_column.is_none() && !is_finite(self.0.queue(), None, result)?;
        Ok(if is_lost { RESULT_NOT_FINITE } else { info(failed_column) })
    }

    pub fn each<T: Scalar>(
        &self,
        mut batch: BatchMut<T>,
        pivots: Option<MatMut<u32>>,
        status: MatMut<u32>,
        work: Work<T>,
    ) -> Result<()> {
        // A column holds a member's status, and then its pivots.
        let height = 1 + pivots.as_ref().map_or(0, MatMut::rows);
        let mut results = Matrix::zeros(height, batch.len())?;
        let failure = std::sync::OnceLock::new();
        let run = |member, matrix: MatMut<T>, results: &mut [u32]| {
            let ready = if matrix.is_on_device() { Ok(matrix) } else { matrix.on_host() };
            match ready.and_then(|matrix| work(member, matrix, &mut results[1..])) {
                Ok(status) => results[0] = status,
                Err(error) => drop(failure.set(error)),
            }
        };
        let is_on_device = batch.view().first().is_on_device()
            || status.is_on_device()
            || pivots.as_ref().is_some_and(MatMut::is_on_device);
        if batch.view().first().is_on_device() {
            let columns = results.as_mut_slice().chunks_mut(height).enumerate();
            columns
                .take_while(|_| failure.get().is_none())
                .for_each(|(i, column)| run(i, batch.get_mut(i), column));
        } else {
            tephrite_host::for_each_member(batch, results.as_mut_slice(), &run);
        }
        let (queue, (statuses, all_pivots)) = (self.0.queue(), results.view().split_rows(1));
        let deliver = || {
            failure.into_inner().map_or(Ok(()), Err)?;
            pivots.map_or(Ok(()), |pivots| queue.copy(all_pivots, pivots))?;
            queue.copy(statuses.t(), status).and_then(|()| if is_on_device { queue.finish() } else { Ok(()) })
        };
        deliver().map_err(Error::after_writing)
    }
}

/// The CPU's bare routines cost less for a small matrix, but cannot be cancelled.
fn takes_the_driver<T: Scalar>(a: MatRef<T>) -> bool {
    a.is_on_device() || a.rows() > 512
}

fn info(failed_column: Option<usize>) -> u32 {
    failed_column.map_or(0, |column| column as u32 + 1)
}
