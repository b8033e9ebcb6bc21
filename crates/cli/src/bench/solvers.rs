//! Timing the factorizations and their solves. A factorization is checked through a solve.

use tephrite::{DeviceMatrix, Lu, Matrix, Op, Scalar, Triangle, lapack};

use super::case::{A, B, Case, Check, Overwritten, Work, Workload, ensure_memory, generate, random};
use crate::failure::Result;
use crate::settings::is_gpu;

fn check_by_solving<T: Scalar>(
    a: &Matrix<T>,
    solve: impl FnOnce(&mut Matrix<T>) -> tephrite::Result<()>,
) -> Result<Check> {
    let b = random(B, (a.rows(), 1))?;
    let mut x = b.clone();
    solve(&mut x)?;
    Check::of_solve(a.view(), &x, &b)
}

pub struct Getrf<'a, T> {
    case: Case<'a>,
    a: Overwritten<T>,
    pivots: Vec<u32>,
}

impl<'a, T: Scalar> Getrf<'a, T> {
    pub fn new(case: Case<'a>) -> Result<Self> {
        let a = Overwritten::new(case, random(A, (case.n, case.n))?)?;
        Ok(Self { case, a, pivots: vec![0; case.n] })
    }
}

impl<T: Scalar> Workload for Getrf<'_, T> {
    fn restore(&mut self) -> Result<()> {
        self.a.restore(self.case)
    }

    fn run(&mut self) -> Result<()> {
        let options = tephrite::LuOptions::default();
        lapack::getrf(self.case.cx, &mut self.a.working, &mut self.pivots, &options)?;
        Ok(())
    }

    fn check(&self) -> Result<Check> {
        let Self { case, a, pivots } = self;
        check_by_solving(&a.on_host, |x| lapack::getrs(case.cx, Op::None, &a.working, pivots, x))
    }

    fn work(&self) -> Work {
        Work::MultiplyAdds(self.case.n_to(3) / 3.0)
    }
}

pub struct Getrs<'a, T> {
    case: Case<'a>,
    a: Matrix<T>,
    factors: DeviceMatrix<T>,
    pivots: Vec<u32>,
    b: Overwritten<T>,
}

impl<'a, T: Scalar> Getrs<'a, T> {
    pub fn new(case: Case<'a>) -> Result<Self> {
        let a = random(A, (case.n, case.n))?;
        let b = Overwritten::new(case, random(B, (case.n, case.k_or(1)))?)?;
        let (mut factors, mut pivots) = (case.on_device(a.view())?, vec![0; case.n]);
        lapack::getrf(case.cx, &mut factors, &mut pivots, &tephrite::LuOptions::default())?;
        Ok(Self { case, a, factors, pivots, b })
    }
}

impl<T: Scalar> Workload for Getrs<'_, T> {
    fn restore(&mut self) -> Result<()> {
        self.b.restore(self.case)
    }

    fn run(&mut self) -> Result<()> {
        let op = self.case.arguments.op(0);
        Ok(lapack::getrs(self.case.cx, op, &self.factors, &self.pivots, &mut self.b.working)?)
    }

    fn check(&self) -> Result<Check> {
        let a = self.a.view().under(self.case.arguments.op(0));
        Check::of_solve(a, &self.b.result(self.case)?, &self.b.on_host)
    }

    fn work(&self) -> Work {
        Work::MultiplyAdds(self.case.n_to(2) * self.b.on_host.cols() as f64)
    }
}

pub struct Potrf<'a, T> {
    case: Case<'a>,
    a: Overwritten<T>,
}

impl<'a, T: Scalar> Potrf<'a, T> {
    pub fn new(case: Case<'a>) -> Result<Self> {
        let n = case.n;
        Ok(Self {
            case,
            a: Overwritten::new(case, generate((n, n), |row, col| A.definite_entry(n, row, col))?)?,
        })
    }
}

impl<T: Scalar> Workload for Potrf<'_, T> {
    fn restore(&mut self) -> Result<()> {
        self.a.restore(self.case)
    }

    fn run(&mut self) -> Result<()> {
        let options = tephrite::CholeskyOptions::default();
        Ok(lapack::potrf(self.case.cx, Triangle::Lower, &mut self.a.working, &options)?)
    }

    fn check(&self) -> Result<Check> {
        check_by_solving(&self.a.on_host, |x| {
            lapack::potrs(self.case.cx, Triangle::Lower, &self.a.working, x)
        })
    }

    fn work(&self) -> Work {
        Work::MultiplyAdds(self.case.n_to(3) / 6.0)
    }
}

pub struct Gesv<'a, T: Scalar> {
    case: Case<'a>,
    a: Matrix<T>,
    b: Matrix<T>,
    x: Matrix<T>,
    /// Kept so that freeing it is not timed.
    lu: Option<Lu<T>>,
}

impl<'a, T: Scalar> Gesv<'a, T> {
    pub fn new(case: Case<'a>) -> Result<Self> {
        let (a, b) = (random(A, (case.n, case.n))?, random(B, (case.n, case.k_or(1)))?);
        if !is_gpu(case.cx.device_for::<T>()) {
            ensure_memory::<T>(a.shape())?;
        }
        Ok(Self { case, a, x: Matrix::zeros(b.rows(), b.cols())?, b, lu: None })
    }
}

impl<T: Scalar> Workload for Gesv<'_, T> {
    fn restore(&mut self) -> Result<()> {
        self.lu = None;
        Ok(())
    }

    fn run(&mut self) -> Result<()> {
        let lu = Lu::factor(self.case.cx, &self.a, &tephrite::LuOptions::default())?;
        self.case.arguments.rcond.then(|| lu.rcond()).transpose()?;
        self.x = self.lu.insert(lu).solve(&self.b)?;
        Ok(())
    }

    fn check(&self) -> Result<Check> {
        Check::of_solve(self.a.view(), &self.x, &self.b)
    }

    fn work(&self) -> Work {
        Work::MultiplyAdds(self.case.n_to(3) / 3.0 + self.case.n_to(2) * self.b.cols() as f64)
    }

    fn went_to_host(&self) -> bool {
        self.lu.as_ref().is_some_and(|lu| lu.device().is_none())
    }
}
