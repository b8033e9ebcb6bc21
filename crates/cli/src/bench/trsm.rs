//! Timing the triangular solve.

use tephrite::{DeviceMatrix, Diagonal, Matrix, Op, Scalar, Side, Triangle, blas};

use super::case::{A, B, Case, Check, Overwritten, Work, Workload, generate, random};
use crate::failure::Result;

pub struct Trsm<'a, T> {
    case: Case<'a>,
    lower: Matrix<T>,
    on_device: DeviceMatrix<T>,
    b: Overwritten<T>,
}

impl<'a, T: Scalar> Trsm<'a, T> {
    pub fn new(case: Case<'a>) -> Result<Self> {
        let n = case.n;
        let lower =
            generate((n, n), |row, col| if row < col { T::ZERO } else { A.definite_entry(n, row, col) })?;
        let b = Overwritten::new(case, random(B, (n, case.k_or(n)))?)?;
        Ok(Self { case, on_device: case.on_device(lower.view())?, lower, b })
    }
}

impl<T: Scalar> Workload for Trsm<'_, T> {
    fn restore(&mut self) -> Result<()> {
        self.b.restore(self.case)
    }

    fn run(&mut self) -> Result<()> {
        let (queue, op) = (self.case.queue(), self.case.arguments.op(0));
        let triangle = if op == Op::None { Triangle::Lower } else { Triangle::Upper };
        let a = self.on_device.view().under(op);
        Ok(blas::trsm(queue, Side::Left, triangle, Diagonal::NonUnit, T::ONE, a, &mut self.b.working)?)
    }

    fn check(&self) -> Result<Check> {
        let a = self.lower.view().under(self.case.arguments.op(0));
        Check::of_solve(a, &self.b.result(self.case)?, &self.b.on_host)
    }

    fn work(&self) -> Work {
        Work::MultiplyAdds(self.case.n_to(2) * self.b.on_host.cols() as f64 / 2.0)
    }
}
