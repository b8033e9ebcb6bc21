//! Batches that are worked member by member: in host memory on all cores, or too large for the batched kernels.

use tephrite_blas::{swap_rows, trsm, unswap_rows};
use tephrite_core::{
    BatchMut, BatchRef, Context, Diagonal, Error, MatMut, MatRef, Matrix, Op, Result, Scalar, Side, Triangle,
};
use tephrite_host::{PanelBackend, UNWATCHED};

use super::BAD_PIVOTS;
use crate::{CholeskyOptions, LuOptions, lapack};

pub(super) struct Members<'c>(pub &'c Context);

/// Given a member's index, its matrix and room for its pivots, finds its status.
type Work<'a, T> = &'a (dyn Fn(usize, MatMut<T>, &mut [u32]) -> Result<u32> + Sync);

impl Members<'_> {
    pub fn getrf<T: Scalar>(&self, a: BatchMut<T>, pivots: MatMut<u32>, status: MatMut<u32>) -> Result<()> {
        self.each(a, Some(pivots), status, &|_, a, pivots| match a.is_on_device() {
            true => lapack::getrf(self.0, a, pivots, &LuOptions::default()).map(info),
            false => Ok(info(tephrite_host::getrf(a, pivots, PanelBackend::Native, UNWATCHED))),
        })
    }

    pub fn potrf<T: Scalar>(&self, lower: BatchMut<T>, status: MatMut<u32>) -> Result<()> {
        self.each(lower, None, status, &|_, mut a, _| {
            if !a.is_on_device() {
                return Ok(info(tephrite_host::potrf(a, PanelBackend::Native, UNWATCHED)));
            }
            match lapack::potrf(self.0, Triangle::Lower, &mut a, &CholeskyOptions::default()) {
                // That leaves the pivot arbitrary, and solves must find it.
                Err(Error::NotPositiveDefinite { column }) => {
                    let pivot = a.part(column..=column, column..=column);
                    self.0.queue().copy([T::ZERO].as_slice(), pivot).map(|()| info(Some(column)))
                }
                other => other.map(|()| 0),
            }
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
            let (a, pivots) = (factors.get(member), &all_pivots.as_slice()[member * order..][..order]);
            if pivots.iter().any(|&pivot| pivot as usize >= order) {
                return Ok(BAD_PIVOTS);
            }
            let zero = self.first_on_diagonal(a, |pivot| pivot == T::ZERO)?;
            if zero.is_none() && op == Op::None {
                swap_rows(queue, &mut b, pivots, 0)?;
                self.substitute((a, Diagonal::Unit), (a, Diagonal::NonUnit), b)?;
            } else if zero.is_none() {
                let a = if op == Op::Adjoint { a.adjoint() } else { a.t() };
                self.substitute((a, Diagonal::NonUnit), (a, Diagonal::Unit), b.view_mut())?;
                unswap_rows(queue, b, pivots, 0)?;
            }
            Ok(info(zero))
        })
    }

    pub fn potrs<T: Scalar>(&self, lower: BatchRef<T>, b: BatchMut<T>, status: MatMut<u32>) -> Result<()> {
        self.each(b, None, status, &|member, b, _| {
            let (l, is_positive) = (lower.get(member), |pivot: T::Real| pivot > <T::Real as Scalar>::ZERO);
            let failed = self.first_on_diagonal(l, |pivot| !is_positive(pivot.re()))?;
            if failed.is_none() {
                self.substitute((l, Diagonal::NonUnit), (l.adjoint(), Diagonal::NonUnit), b)?;
            }
            Ok(info(failed))
        })
    }

    fn each<T: Scalar>(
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
            queue.copy(statuses.t(), status).and_then(|()| queue.finish())
        };
        deliver().map_err(Error::after_writing)
    }

    fn first_on_diagonal<T: Scalar>(
        &self,
        a: MatRef<T>,
        is_bad: impl Fn(T) -> bool,
    ) -> Result<Option<usize>> {
        let mut diagonal = vec![T::ZERO; a.rows()];
        self.0.queue().copy(a.diagonal().as_column(), diagonal.as_mut_slice())?;
        Ok(diagonal.into_iter().position(is_bad))
    }

    fn substitute<T: Scalar>(
        &self,
        lower: (MatRef<T>, Diagonal),
        upper: (MatRef<T>, Diagonal),
        mut b: MatMut<T>,
    ) -> Result<()> {
        trsm(self.0.queue(), Side::Left, Triangle::Lower, lower.1, T::ONE, lower.0, &mut b)?;
        trsm(self.0.queue(), Side::Left, Triangle::Upper, upper.1, T::ONE, upper.0, &mut b)
    }
}

fn info(failed_column: Option<usize>) -> u32 {
    failed_column.map_or(0, |column| column as u32 + 1)
}
