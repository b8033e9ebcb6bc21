//! Timing the BLAS routines.

use rayon::prelude::*;
use tephrite::{Complex64, DeviceMatrix, Diagonal, MatRef, Matrix, Op, Scalar, Side, Triangle, blas};

use super::case::{A, B, C, Case, Check, Overwritten, Work, Workload, apply, generate, random};
use crate::accuracy::{RATIO_LIMIT, unit_roundoff, widen, worse};
use crate::failure::Result;
use crate::random::Random;
use crate::settings::ProductChoice;

/// An operand that is only read, with the transposition that `--trans` gives it.
struct Factor<T> {
    on_host: Matrix<T>,
    on_device: DeviceMatrix<T>,
    op: Op,
}

impl<T: Scalar> Factor<T> {
    fn new(case: Case<'_>, stored: Matrix<T>, op: Op) -> Result<Self> {
        Ok(Self { on_device: case.on_device(stored.view())?, on_host: stored, op })
    }

    fn random(case: Case<'_>, source: Random, (rows, cols): (usize, usize), op: Op) -> Result<Self> {
        Self::new(case, random(source, if op == Op::None { (rows, cols) } else { (cols, rows) })?, op)
    }

    fn host_view(&self) -> MatRef<'_, T> {
        apply(self.op, self.on_host.view())
    }

    fn device_view(&self) -> MatRef<'_, T> {
        apply(self.op, self.on_device.view())
    }
}

pub struct Gemm<'a, T> {
    case: Case<'a>,
    a: Factor<T>,
    b: Factor<T>,
    beta: T,
    c: Overwritten<T>,
}

impl<'a, T: Scalar> Gemm<'a, T> {
    pub fn new(case: Case<'a>) -> Result<Self> {
        let (n, k) = (case.n, case.k_or(case.n));
        Ok(Self {
            case,
            c: Overwritten::new(case, random(C, (n, n))?)?,
            a: Factor::random(case, A, (n, k), case.arguments.op(0))?,
            b: Factor::random(case, B, (k, n), case.arguments.op(1))?,
            // A product with a short inner dimension stands for a factorization's update.
            beta: if case.arguments.k.is_some() { T::ONE } else { T::ZERO },
        })
    }

    fn entry_ratio(&self, computed: &Matrix<T>, (row, col): (usize, usize)) -> f64 {
        let (a, b) = (self.a.host_view(), self.b.host_view());
        let terms = (0..a.cols())
            .map(|inner| widen(a.get(row, inner)) * widen(b.get(inner, col)))
            .chain([widen(self.beta * self.c.on_host[(row, col)])]);
        let (sum, bound) =
            terms.fold((Complex64::ZERO, 0.0), |(sum, bound), term| (sum + term, bound + term.norm()));
        (widen(computed[(row, col)]) - sum).norm() / (unit_roundoff::<T>() * bound)
    }
}

/// Every place of a small matrix; of a large one the corners, where tiles are partial, and a random few.
fn sampled_places(n: usize) -> Vec<(usize, usize)> {
    const SAMPLES: usize = 2048;
    if n * n <= SAMPLES {
        return (0..n * n).map(|at| (at % n, at / n)).collect();
    }
    let index = |sample, axis| (Random(0).bits(sample, axis) % n as u64) as usize;
    let corners = [(0, 0), (0, n - 1), (n - 1, 0), (n - 1, n - 1)];
    (0..SAMPLES).map(|sample| (index(sample, 0), index(sample, 1))).chain(corners).collect()
}

impl<T: Scalar> Workload for Gemm<'_, T> {
    fn restore(&mut self) -> Result<()> {
        self.c.restore(self.case)
    }

    fn run(&mut self) -> Result<()> {
        let (queue, a, b) = (self.case.queue(), self.a.device_view(), self.b.device_view());
        Ok(match self.case.arguments.settings.complex_product {
            ProductChoice::Standard => blas::gemm(queue, T::ONE, a, b, self.beta, &mut self.c.working),
            ProductChoice::ThreeM => blas::gemm_3m(queue, T::ONE, a, b, self.beta, &mut self.c.working),
        }?)
    }

    fn check(&self) -> Result<Check> {
        let computed = self.c.result(self.case)?;
        let ratios = sampled_places(self.case.n).into_par_iter().map(|at| self.entry_ratio(&computed, at));
        Ok(Check::below(RATIO_LIMIT, ratios.reduce(|| 0.0, worse)))
    }

    fn work(&self) -> Work {
        Work::MultiplyAdds(self.case.n_to(2) * self.a.host_view().cols() as f64)
    }
}

pub struct Trsm<'a, T> {
    case: Case<'a>,
    lower: Factor<T>,
    b: Overwritten<T>,
}

impl<'a, T: Scalar> Trsm<'a, T> {
    pub fn new(case: Case<'a>) -> Result<Self> {
        let n = case.n;
        let lower =
            generate((n, n), |row, col| if row < col { T::ZERO } else { A.definite_entry(n, row, col) })?;
        Ok(Self {
            case,
            lower: Factor::new(case, lower, case.arguments.op(0))?,
            b: Overwritten::new(case, random(B, (n, case.k_or(n)))?)?,
        })
    }
}

impl<T: Scalar> Workload for Trsm<'_, T> {
    fn restore(&mut self) -> Result<()> {
        self.b.restore(self.case)
    }

    fn run(&mut self) -> Result<()> {
        let triangle = if self.lower.op == Op::None { Triangle::Lower } else { Triangle::Upper };
        let (queue, a) = (self.case.queue(), self.lower.device_view());
        Ok(blas::trsm(queue, Side::Left, triangle, Diagonal::NonUnit, T::ONE, a, &mut self.b.working)?)
    }

    fn check(&self) -> Result<Check> {
        Check::of_solve(self.lower.host_view(), &self.b.result(self.case)?, &self.b.on_host)
    }

    fn work(&self) -> Work {
        Work::MultiplyAdds(self.case.n_to(2) * self.b.on_host.cols() as f64 / 2.0)
    }
}
