//! Timing QR, its Q, and least squares.

use clap::ValueEnum;
use serde::Serialize;
use tephrite::{Context, DeviceMatrix, Matrix, Op, QrOptions, Scalar, Side, blas, lapack};

use super::case::{A, B, C, Case, Check, Overwritten, Prepared, Work, Workload, random};
use crate::failure::{Failure, Result};
use tephrite_solvers::residual::Fit;
use tephrite_solvers::residual::{self as accuracy, RATIO_LIMIT, unit_roundoff, worse};

#[derive(Clone, Copy, PartialEq, Serialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Routine {
    /// QR factorization, on the device
    Geqrf,
    /// Multiplying by the adjoint of Q, on the device
    Unmqr,
    /// Forming Q, on the device
    Ungqr,
    /// QR factorization and least-squares solve, on the device
    Gels,
}

impl Routine {
    pub fn prepare<'a, T: Scalar>(self, case: Case<'a>) -> Prepared<'a> {
        let (rows, cols) = (case.n, if self == Self::Unmqr { case.n } else { case.k_or(case.n) });
        if self == Self::Ungqr && cols > rows {
            return Err(Failure::bad_input(format_args!("-k {cols} is too large: Q has {rows} columns")));
        }
        let (a, mut tau) = (random::<T>(A, (rows, cols))?, vec![T::ZERO; rows.min(cols)]);
        let mut input = case.on_device(a.view())?;
        if matches!(self, Self::Unmqr | Self::Ungqr) {
            lapack::geqrf(case.cx, &mut input, &mut tau, &QrOptions::default())?;
        }
        let b_shape = if self == Self::Unmqr { (rows, case.k_or(rows)) } else { (rows.max(cols), 1) };
        let (b, working) = (Overwritten::new(case, random(B, b_shape)?)?, case.on_device(input.view())?);
        Ok(Box::new(Timed { routine: self, case, a, input, working, tau, b }))
    }
}

struct Timed<'a, T> {
    routine: Routine,
    case: Case<'a>,
    a: Matrix<T>,
    /// `A` or its factors, from which `working` is restored.
    input: DeviceMatrix<T>,
    working: DeviceMatrix<T>,
    tau: Vec<T>,
    b: Overwritten<T>,
}

impl<T: Scalar> Timed<'_, T> {
    /// Checks that `multiply`, which applies Q to as many rows as it needs, takes `R x` to `A x`.
    fn check_factors(
        &self,
        factors: &DeviceMatrix<T>,
        multiply: impl FnOnce(&mut Matrix<T>) -> Result<()>,
    ) -> Result<Check> {
        let (queue, (rows, cols)) = (self.case.queue(), self.a.shape());
        let (x, mut r, mut image) =
            (random(C, (cols, 1))?, Matrix::zeros(self.tau.len(), cols)?, Matrix::zeros(rows, 1)?);
        queue.copy_triangle(tephrite::Triangle::Upper, factors.view().part(..r.rows(), ..), &mut r)?;
        blas::gemm(Context::host().queue(), T::ONE, &r, &x, T::ZERO, image.view_mut().part(..r.rows(), ..))?;
        multiply(&mut image)?;
        Ok(Check::below(RATIO_LIMIT, accuracy::solve_ratio(self.a.view(), &x, &image)?))
    }

    /// Checks that Q takes the first and last columns of the result back to those of `C`.
    fn check_product(&self) -> Result<Check> {
        let (c, result, mut ratio) = (&self.b.on_host, self.b.result(self.case)?, 0.0);
        for col in [0, c.cols() - 1] {
            let (mut back, given) = (result.view().column_slice(col).to_vec(), c.view().column_slice(col));
            lapack::unmqr(self.case.cx, Side::Left, Op::None, &self.input, &self.tau, back.as_mut_slice())?;
            back.iter_mut().zip(given).for_each(|(entry, &given)| *entry -= given);
            let unit = (c.rows() as f64).sqrt() * unit_roundoff::<T>() * accuracy::sum_of_moduli(given, 0);
            ratio = worse(ratio, accuracy::sum_of_moduli(&back, 0) / unit);
        }
        Ok(Check::below(RATIO_LIMIT, ratio))
    }

    fn check_solution(&self) -> Result<Check> {
        let ((rows, cols), both) = (self.a.shape(), self.b.result(self.case)?);
        let top = |column: &Matrix<T>, rows| Matrix::from_fn(rows, 1, |row, _| column[(row, 0)]);
        let (x, b) = (top(&both, cols)?, top(&self.b.on_host, rows)?);
        match rows > cols {
            true => Ok(Check::below(RATIO_LIMIT, Fit::of(self.a.view(), &x, &b)?.ratio)),
            false => Check::of_solve(self.a.view(), &x, &b),
        }
    }
}

impl<T: Scalar> Workload for Timed<'_, T> {
    fn restore(&mut self) -> Result<()> {
        self.case.queue().copy(&self.input, &mut self.working)?;
        self.b.restore(self.case)
    }

    fn run(&mut self) -> Result<()> {
        let Self { case: Case { cx, .. }, working, tau, b, .. } = self;
        Ok(match self.routine {
            Routine::Geqrf => lapack::geqrf(cx, working, tau, &QrOptions::default()),
            Routine::Unmqr => lapack::unmqr(cx, Side::Left, Op::Adjoint, &*working, tau, &mut b.working),
            Routine::Ungqr => lapack::ungqr(cx, working, tau),
            Routine::Gels => lapack::gels(cx, Op::None, working, &mut b.working, &QrOptions::default()),
        }?)
    }

    fn check(&self) -> Result<Check> {
        let Self { case, working, tau, .. } = self;
        match self.routine {
            Routine::Geqrf => self.check_factors(working, |y| {
                Ok(lapack::unmqr(case.cx, Side::Left, Op::None, working, tau, y)?)
            }),
            Routine::Ungqr => self.check_factors(&self.input, |y| {
                let (q, top) = (working.to_host(case.queue())?, y.as_slice()[..tau.len()].to_vec());
                Ok(blas::gemm(Context::host().queue(), T::ONE, &q, top.as_slice(), T::ZERO, y)?)
            }),
            Routine::Unmqr => self.check_product(),
            Routine::Gels => self.check_solution(),
        }
    }

    fn work(&self) -> Work {
        let (long, short) = (self.a.rows().max(self.a.cols()) as f64, self.tau.len() as f64);
        let factoring = short * short * (long - short / 3.0);
        Work::MultiplyAdds(match self.routine {
            Routine::Geqrf | Routine::Ungqr => factoring,
            Routine::Unmqr => short * short * self.b.on_host.cols() as f64,
            Routine::Gels => factoring + short * (2.0 * long - short / 2.0),
        })
    }
}
