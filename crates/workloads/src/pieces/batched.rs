//! Batches of small factorizations and solves. Every member is checked through a solve.

use rayon::prelude::*;
use tephrite::{DeviceMatrix, Matrix, Op, Result, Scalar, batched};

use super::LOWER;
use super::solvers::{CHOLESKY, LU};
use crate::operand::Operand;
use crate::random::{A, B};
use crate::workload::{Prepared, State, workload};
use crate::{Case, Check, Work};

pub fn getrf<T: Scalar>(case: Case<'_>) -> Prepared<'_> {
    Systems::<T>::new(case, true)?.time_factoring(LU)
}

pub fn getrs<T: Scalar>(case: Case<'_>) -> Prepared<'_> {
    Systems::<T>::new(case, true)?.time_solving()
}

pub fn potrf<T: Scalar>(case: Case<'_>) -> Prepared<'_> {
    Systems::<T>::new(case, false)?.time_factoring(CHOLESKY)
}

pub fn potrs<T: Scalar>(case: Case<'_>) -> Prepared<'_> {
    Systems::<T>::new(case, false)?.time_solving()
}

struct Systems<'a, T> {
    case: Case<'a>,
    is_lu: bool,
    a: Operand<'a, T>,
    b: Operand<'a, T>,
    pivots: DeviceMatrix<u32>,
    status: DeviceMatrix<u32>,
}

impl<T: Scalar> State for Systems<'_, T> {
    fn restore(&mut self) -> Result<()> {
        self.a.restore().and_then(|()| self.b.restore())
    }
}

impl<'a, T: Scalar> Systems<'a, T> {
    fn new(case: Case<'a>, is_lu: bool) -> Result<Self> {
        let (n, count) = (case.n, case.members());
        let a = if is_lu { case.random(A, [n, n, count], Op::None) } else { case.definite(Op::None) }?;
        let b = case.random(B, [n, case.k.unwrap_or(1), count], Op::None)?;
        let (pivots, status) =
            (DeviceMatrix::zeros(case.cx, n, count)?, DeviceMatrix::zeros(case.cx, count, 1)?);
        Ok(Self { case, is_lu, a, b, pivots, status })
    }

    fn time_factoring(self, cubes: f64) -> Prepared<'a> {
        let work = Work::MultiplyAdds(cubes * self.case.n_to(3) * self.case.members() as f64);
        workload(work, Self { a: self.a.overwritten()?, ..self }, Self::factor, |systems| {
            let status = systems.status.to_host(systems.case.queue())?;
            systems.case.queue().copy(&systems.b.given()?, systems.b.view_mut())?;
            systems.solve()?;
            systems.check(&status)
        })
    }

    fn time_solving(mut self) -> Prepared<'a> {
        let work = Work::MultiplyAdds(self.case.n_to(1) * self.b.buffer.len() as f64);
        self.factor()?;
        workload(work, Self { b: self.b.overwritten()?, ..self }, Self::solve, |systems| {
            systems.check(&systems.status.to_host(systems.case.queue())?)
        })
    }

    fn factor(&mut self) -> Result<()> {
        let Self { case, a, pivots, status, .. } = self;
        match self.is_lu {
            true => batched::getrf(case.cx, a.batch_mut(), pivots, status),
            false => batched::potrf(case.cx, LOWER, a.batch_mut(), status),
        }
    }

    fn solve(&mut self) -> Result<()> {
        let Self { case, a, b, pivots, status, .. } = self;
        match self.is_lu {
            true => batched::getrs(case.cx, case.ops[0], a.batch(), &*pivots, b.batch_mut(), status),
            false => batched::potrs(case.cx, LOWER, a.batch(), b.batch_mut(), status),
        }
    }

    fn check(&self, status: &Matrix<u32>) -> Result<Check> {
        let (a, x, b, [n, cols, count]) = (self.a.given()?, self.b.result()?, self.b.given()?, self.b.extent);
        let check_member = |nth: usize| {
            let member = |all: &Matrix<T>| Matrix::from_fn(n, cols, |row, col| all[(row, nth * cols + col)]);
            let a = a.view().part(.., nth * n..(nth + 1) * n).under(self.case.ops[0]);
            match status[(nth, 0)] {
                0 => Check::of_solve(a, &member(&x)?, &member(&b)?),
                _ => Ok(Check::of_ratio(f64::INFINITY)),
            }
        };
        let checks = (0..count).into_par_iter().map(check_member);
        checks.try_reduce(|| Check::of_ratio(0.0), |one, other| Ok(one.and(other)))
    }
}
