//! Timing what is built on the factorizations: inverses, error bounds, mixed precision, and solving in place.

use std::cell::RefCell;

use clap::ValueEnum;
use serde::Serialize;
use tephrite::{
    DeviceMatrix, Diagonal, Matrix, MixedReport, Op, Qr, QrOptions, Scalar, Side, Triangle, lapack,
};

use super::case::{A, B, C, Case, Check, Overwritten, Prepared, Work, Workload, fill, generate, random};
use crate::failure::Result;
use crate::route::Route;
use tephrite_solvers::residual::{RATIO_LIMIT, inverse_ratio};

#[derive(Clone, Copy, PartialEq, Serialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Routine {
    /// Inverse from LU factors, on the device
    Getri,
    /// Inverse from a Cholesky factor, on the device
    Potri,
    /// Inverse of a lower triangle, on the device
    Trtri,
    /// LU solve with equilibration, condition estimate, refinement and error bounds, on the device
    Gesvx,
    /// The same by Cholesky
    Posvx,
    /// LU solve in mixed precision, on the device
    GesvMixed,
    /// The same by Cholesky
    PosvMixed,
}

impl Routine {
    pub fn solves(self) -> bool {
        !matches!(self, Self::Getri | Self::Potri | Self::Trtri)
    }

    fn is_general(self) -> bool {
        matches!(self, Self::Getri | Self::Gesvx | Self::GesvMixed)
    }

    pub fn prepare<'a, T: Scalar>(self, case: Case<'a>) -> Prepared<'a> {
        let n = case.n;
        let a = match case.arguments.condition {
            Some(condition) => conditioned::<T>(case, condition, self.is_general())?,
            None if self.is_general() => random(A, (n, n))?,
            None => generate((n, n), |row, col| match self {
                Self::Trtri if row < col => T::ZERO,
                _ => A.definite_entry(n, row, col),
            })?,
        };
        Ok(if self.solves() {
            Box::new(Solve::new(self, case, a)?)
        } else {
            Box::new(Invert::new(self, case, a)?)
        })
    }
}

/// `U S V^H`, or `U S U^H`, with random unitary `U` and `V`, and singular values that fall geometrically from 1.
fn conditioned<T: Scalar>(case: Case<'_>, condition: f64, is_general: bool) -> Result<Matrix<T>> {
    let (n, shape) = (case.n, (case.n, case.n));
    let singular_value = |i: usize| condition.powf(-(i as f64) / (n.max(2) - 1) as f64);
    let values: Vec<T> = (0..n).map(|i| T::from_f64(singular_value(i), 0.0)).collect();
    let mut a = DeviceMatrix::zeros(case.cx, n, n)?;
    case.queue().copy(&values[..], a.view_mut().diagonal().into_column())?;
    for (side, op, source) in
        [(Side::Left, Op::None, A), (Side::Right, Op::Adjoint, if is_general { C } else { A })]
    {
        let qr = Qr::factor(case.cx, &random::<T>(source, shape)?, &QrOptions::default())?;
        qr.apply_q(side, op, &mut a)?;
    }
    Ok(a.to_host(case.queue())?)
}

struct Invert<'a, T> {
    routine: Routine,
    case: Case<'a>,
    a: Matrix<T>,
    factors: Overwritten<T>,
    pivots: Vec<u32>,
}

impl<'a, T: Scalar> Invert<'a, T> {
    fn new(routine: Routine, case: Case<'a>, a: Matrix<T>) -> Result<Self> {
        let (mut factors, mut pivots) = (a.clone(), vec![0; case.n]);
        match routine {
            Routine::Getri => {
                _ = lapack::getrf(case.cx, &mut factors, &mut pivots, &tephrite::LuOptions::default())?;
            }
            Routine::Potri => {
                lapack::potrf(case.cx, Triangle::Lower, &mut factors, &tephrite::CholeskyOptions::default())?
            }
            _ => {}
        }
        Ok(Self { routine, case, a, factors: Overwritten::new(case, factors)?, pivots })
    }
}

impl<T: Scalar> Workload for Invert<'_, T> {
    fn restore(&mut self) -> Result<()> {
        self.factors.restore(self.case)
    }

    fn run(&mut self) -> Result<()> {
        let (cx, a) = (self.case.cx, &mut self.factors.working);
        Ok(match self.routine {
            Routine::Getri => lapack::getri(cx, a, &self.pivots, &tephrite::LuOptions::default()),
            Routine::Potri => lapack::potri(cx, Triangle::Lower, a, &tephrite::CholeskyOptions::default()),
            _ => lapack::trtri(cx, Triangle::Lower, Diagonal::NonUnit, a, &tephrite::LuOptions::default()),
        }?)
    }

    /// Solves by a product with the inverse, on the side where its residual is small.
    fn check(&self) -> Result<Check> {
        let (n, stored) = (self.case.n, self.factors.result(self.case)?);
        let mirrored = |row, col| if row < col { stored[(col, row)].conj() } else { stored[(row, col)] };
        let inverse = if self.routine == Routine::Potri { generate((n, n), mirrored)? } else { stored };
        let (a, inverse) = match self.routine {
            Routine::Getri => (self.a.view().t(), inverse.view().t()),
            _ => (self.a.view(), inverse.view()),
        };
        Ok(Check::below(RATIO_LIMIT, inverse_ratio(a, inverse)?))
    }

    fn work(&self) -> Work {
        let sixths = match self.routine {
            Routine::Getri => 4.0,
            Routine::Potri => 2.0,
            _ => 1.0,
        };
        Work::MultiplyAdds(self.case.n_to(3) * sixths / 6.0)
    }
}

struct Solve<'a, T> {
    routine: Routine,
    case: Case<'a>,
    a: Overwritten<T>,
    pivots: Vec<u32>,
    b: Matrix<T>,
    on_device: [DeviceMatrix<T>; 2],
    report: Option<MixedReport>,
}

impl<'a, T: Scalar> Solve<'a, T> {
    fn new(routine: Routine, case: Case<'a>, a: Matrix<T>) -> Result<Self> {
        let b = random(B, (case.n, case.k_or(1)))?;
        let on_device = [case.on_device(b.view())?, case.on_device(b.view())?];
        Ok(Self {
            routine,
            case,
            a: Overwritten::new(case, a)?,
            pivots: vec![0; case.n],
            b,
            on_device,
            report: None,
        })
    }
}

impl<T: Scalar> Workload for Solve<'_, T> {
    fn restore(&mut self) -> Result<()> {
        self.a.restore(self.case)
    }

    fn run(&mut self) -> Result<()> {
        let (cx, a, [b, x]) = (self.case.cx, &mut self.a.working, &mut self.on_device);
        let (lu, cholesky, b) =
            (tephrite::LuOptions::default(), tephrite::CholeskyOptions::default(), b.view());
        self.report = match self.routine {
            Routine::Gesvx => lapack::gesvx(cx, Op::None, a.view(), b, x, &lu).map(|_| None),
            Routine::Posvx => lapack::posvx(cx, Triangle::Lower, a.view(), b, x, &cholesky).map(|_| None),
            Routine::GesvMixed => lapack::gesv_mixed(cx, a, &mut self.pivots, b, x, &lu).map(Some),
            _ => lapack::posv_mixed(cx, Triangle::Lower, a, b, x, &cholesky).map(Some),
        }?;
        Ok(())
    }

    fn check(&self) -> Result<Check> {
        Check::of_solve(self.a.on_host.view(), &self.on_device[1].to_host(self.case.queue())?, &self.b)
    }

    fn work(&self) -> Work {
        let factoring = self.case.n_to(3) / if self.routine.is_general() { 3.0 } else { 6.0 };
        Work::MultiplyAdds(factoring + self.case.n_to(2) * self.b.cols() as f64)
    }

    fn route(&self) -> Option<Route> {
        self.report.map(Route::from)
    }
}

/// `gesv --in-place`, which holds one matrix only: it is made anew for each run, and for the check.
pub struct GesvInPlace<'a, T> {
    case: Case<'a>,
    a: RefCell<Matrix<T>>,
    is_fresh: bool,
    pivots: Vec<u32>,
    b: Matrix<T>,
    x: Matrix<T>,
}

impl<'a, T: Scalar> GesvInPlace<'a, T> {
    pub fn new(case: Case<'a>) -> Result<Self> {
        let (a, b) = (random(A, (case.n, case.n))?.into(), random(B, (case.n, case.k_or(1)))?);
        Ok(Self { case, a, is_fresh: true, pivots: vec![0; case.n], x: b.clone(), b })
    }

    fn refill(&self) {
        fill(&mut self.a.borrow_mut(), |row, col| A.entry(row, col));
    }
}

impl<T: Scalar> Workload for GesvInPlace<'_, T> {
    fn restore(&mut self) -> Result<()> {
        if !std::mem::take(&mut self.is_fresh) {
            self.refill();
        }
        self.x.clone_from(&self.b);
        Ok(())
    }

    fn run(&mut self) -> Result<()> {
        let options = tephrite::LuOptions::default();
        Ok(lapack::gesv(self.case.cx, self.a.get_mut(), &mut self.pivots, &mut self.x, &options)?)
    }

    fn check(&self) -> Result<Check> {
        self.refill();
        Check::of_solve(self.a.borrow().view(), &self.x, &self.b)
    }

    fn work(&self) -> Work {
        Work::MultiplyAdds(self.case.n_to(3) / 3.0 + self.case.n_to(2) * self.b.cols() as f64)
    }
}
