//! A grid of one rank, whose share is the whole matrix and goes to the ordinary solvers.

use tephrite_blas::placed;
use tephrite_core::internal::*;
use tephrite_core::placement::Place;
use tephrite_core::{Context, Error, Placement, Result, Scalar};
use tephrite_solvers::lapack;

use crate::{Findings, Job, Method, Operand, Outcome};

impl<T: Scalar> Job<'_, T> {
    pub(crate) fn run_alone(self, cx: &Context) -> Result<Outcome> {
        if placed::<T, _>(cx.queue(), self.work(), Ok)? == Place::Host {
            return Ok(Outcome::Declined);
        }
        let cx = &cx.adjusted(|settings| {
            (settings.placement, settings.must_finish) = (Some(Placement::Device), true)
        });
        let mut found = vec![0; if self.method == Method::Lu { self.layout.order() } else { 0 }];
        let factors = matches!(self.a, Operand::Matrix(_));
        let outcome = match (self.method, self.a, self.b.map(|(_, b)| b)) {
            (Method::Lu, Operand::Matrix(a), None) => lapack::getrf(cx, a, &mut found, &Default::default())
                .and_then(|zero_pivot| zero_pivot.map_or(Ok(()), |column| Err(Error::singular(column)))),
            (Method::Lu, Operand::Matrix(a), Some(b)) => {
                lapack::gesv(cx, a, &mut found, b, &Default::default())
            }
            (Method::Lu, Operand::Factors { entries, pivots, op }, Some(b)) => {
                lapack::getrs(cx, op, entries, &pivots, b)
            }
            (Method::Cholesky(part), Operand::Matrix(a), None) => {
                lapack::potrf(cx, part, a, &Default::default())
            }
            (Method::Cholesky(part), Operand::Matrix(a), Some(b)) => {
                lapack::posv(cx, part, a, b, &Default::default())
            }
            (Method::Cholesky(part), Operand::Factors { entries, .. }, Some(b)) => {
                lapack::potrs(cx, part, entries, b)
            }
            (_, Operand::Factors { .. }, None) => Ok(()),
        };
        let failure = match outcome {
            Ok(()) | Err(Error::Overflow) => None,
            Err(Error::Singular { column, .. } | Error::NotPositiveDefinite { column, .. }) if factors => {
                Some(column)
            }
            Err(error @ Error::PartlyOverwritten(_)) => return Err(error),
            Err(_) => return Ok(Outcome::Declined),
        };
        Ok(Outcome::Done(Findings { pivots: found, failure }))
    }
}
