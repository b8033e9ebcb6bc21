//! Timing batches of small factorizations and solves. Every member is checked through a solve.

use clap::ValueEnum;
use rayon::prelude::*;
use serde::Serialize;
use tephrite::{BatchMut, Buffer, Complex64, DeviceMatrix, Matrix, Scalar, Triangle, batched};

use super::case::{A, B, Case, Check, Prepared, Work, Workload, ensure_memory, generate, random};
use crate::failure::Result;
use crate::random::Random;
use crate::settings::is_gpu;
use tephrite_solvers::residual::{solve_ratio_limit, unit_roundoff, widen, worse};

#[derive(Clone, Copy, PartialEq, Serialize, ValueEnum)]
pub enum Routine {
    /// LU factorization of each matrix of a batch, on the device
    #[value(name = "getrf-batched")]
    #[serde(rename = "getrf-batched")]
    Getrf,
    /// Solve with a batch of LU factors, on the device
    #[value(name = "getrs-batched")]
    #[serde(rename = "getrs-batched")]
    Getrs,
    /// Cholesky factorization of each lower triangle of a batch, on the device
    #[value(name = "potrf-batched")]
    #[serde(rename = "potrf-batched")]
    Potrf,
    /// Solve with a batch of Cholesky factors, on the device
    #[value(name = "potrs-batched")]
    #[serde(rename = "potrs-batched")]
    Potrs,
}

impl Routine {
    pub fn solves(self) -> bool {
        matches!(self, Self::Getrs | Self::Potrs)
    }

    fn is_lu(self) -> bool {
        matches!(self, Self::Getrf | Self::Getrs)
    }

    pub fn prepare<'a, T: Scalar>(self, case: Case<'a>) -> Prepared<'a> {
        let (n, count) = (case.n, case.members());
        let a = generate::<T>((n, n.saturating_mul(count)), |row, col| match self.is_lu() {
            true => A.entry(row, col),
            false => Random((col / n) as u64).definite_entry(n, row, col % n),
        })?;
        let b = random(B, (n, case.k_or(1).saturating_mul(count)))?;
        let (a, b) = (Members::new(case, a)?, Members::new(case, b)?);
        let (pivots, status) =
            (DeviceMatrix::zeros(case.cx, n, count)?, DeviceMatrix::zeros(case.cx, count, 1)?);
        let mut timed = Timed { routine: self, case, a, b, pivots, status };
        if self.solves() {
            timed.factor()?;
        }
        Ok(Box::new(timed))
    }
}

/// Matrices side by side, which runs overwrite.
struct Members<T> {
    on_host: Matrix<T>,
    spare: Buffer<T>,
    working: Buffer<T>,
}

impl<T: Scalar> Members<T> {
    fn new(case: Case<'_>, on_host: Matrix<T>) -> Result<Self> {
        if !is_gpu(case.cx.device_for::<T>()) {
            ensure_memory::<T>((on_host.rows(), 2 * on_host.cols()))?;
        }
        let spare = Buffer::from_slice(case.cx, on_host.as_slice())?;
        let mut members = Self { working: Buffer::zeros(case.cx, spare.len())?, spare, on_host };
        members.restore(case).map(|()| members)
    }

    fn restore(&mut self, case: Case<'_>) -> Result<()> {
        let (rows, cols) = self.on_host.shape();
        Ok(case
            .queue()
            .copy(self.spare.matrix(0, rows, cols, rows)?, self.working.matrix_mut(0, rows, cols, rows)?)?)
    }
}

fn batch_of<'b, T: Scalar>(case: Case<'_>, buffer: &'b mut Buffer<T>) -> Result<BatchMut<'b, T>> {
    let stride = buffer.len() / case.members();
    Ok(buffer.batch_mut(0, case.n, stride / case.n, case.n, stride, case.members())?)
}

struct Timed<'a, T> {
    routine: Routine,
    case: Case<'a>,
    a: Members<T>,
    b: Members<T>,
    pivots: DeviceMatrix<u32>,
    status: DeviceMatrix<u32>,
}

impl<T: Scalar> Timed<'_, T> {
    fn factor(&mut self) -> Result<()> {
        let (cx, a) = (self.case.cx, batch_of(self.case, &mut self.a.working)?);
        Ok(match self.routine.is_lu() {
            true => batched::getrf(cx, a, &mut self.pivots, &mut self.status),
            false => batched::potrf(cx, Triangle::Lower, a, &mut self.status),
        }?)
    }

    /// The largest `|b - A x| / (eps |A| |x|)` of a member.
    fn ratio(&self, member: usize, x: &[T]) -> f64 {
        let (n, op) = (self.case.n, self.case.arguments.op(0));
        let a = self.a.on_host.view().part(.., member * n..(member + 1) * n).under(op);
        let modulus = |z: Complex64| z.norm_sqr().sqrt();
        let b = &self.b.on_host.as_slice()[member * x.len()..][..x.len()];
        let of_column = |(x, b): (&[T], &[T])| {
            let (mut residual, mut norm): (Vec<_>, f64) = (b.iter().map(|&b| widen(b)).collect(), 0.0);
            for (col, &x) in x.iter().enumerate() {
                let subtract = |(row, sum): (usize, &mut Complex64)| {
                    let entry = widen(a.get(row, col));
                    *sum -= entry * widen(x);
                    modulus(entry)
                };
                norm = norm.max(residual.iter_mut().enumerate().map(subtract).sum());
            }
            let unit = unit_roundoff::<T>() * norm * x.iter().map(|&x| modulus(widen(x))).sum::<f64>();
            residual.into_iter().map(modulus).sum::<f64>() / unit
        };
        x.chunks(n).zip(b.chunks(n)).map(of_column).fold(0.0, worse)
    }
}

fn solve<T: Scalar>(
    (routine, case): (Routine, Case<'_>),
    (factors, pivots): (&Buffer<T>, &DeviceMatrix<u32>),
    x: &mut Buffer<T>,
    status: &mut DeviceMatrix<u32>,
) -> Result<()> {
    let (n, x) = (case.n, batch_of(case, x)?);
    let factors = factors.batch(0, n, n, n, n * n, case.members())?;
    Ok(match routine.is_lu() {
        true => batched::getrs(case.cx, case.arguments.op(0), factors, pivots, x, status),
        false => batched::potrs(case.cx, Triangle::Lower, factors, x, status),
    }?)
}

impl<T: Scalar> Workload for Timed<'_, T> {
    fn restore(&mut self) -> Result<()> {
        if self.routine.solves() { self.b.restore(self.case) } else { self.a.restore(self.case) }
    }

    fn run(&mut self) -> Result<()> {
        match self.routine.solves() {
            true => solve(
                (self.routine, self.case),
                (&self.a.working, &self.pivots),
                &mut self.b.working,
                &mut self.status,
            ),
            false => self.factor(),
        }
    }

    fn check(&self) -> Result<Check> {
        let (case, queue) = (self.case, self.case.queue());
        let mut x = Buffer::from_slice(case.cx, &self.b.working.to_vec(queue)?)?;
        if !self.routine.solves() {
            let mut status = DeviceMatrix::zeros(case.cx, case.members(), 1)?;
            solve((self.routine, case), (&self.a.working, &self.pivots), &mut x, &mut status)?;
        }
        let (x, status) = (x.to_vec(queue)?, self.status.to_host(queue)?);
        let ratio =
            |(member, x)| if status[(member, 0)] == 0 { self.ratio(member, x) } else { f64::INFINITY };
        let worst = x.par_chunks(x.len() / case.members()).enumerate().map(ratio).reduce(|| 0.0, worse);
        Ok(Check::below(solve_ratio_limit(case.n), worst))
    }

    fn work(&self) -> Work {
        let each = match self.routine {
            Routine::Getrf => self.case.n_to(3) / 3.0,
            Routine::Potrf => self.case.n_to(3) / 6.0,
            Routine::Getrs | Routine::Potrs => self.case.n_to(2) * self.case.k_or(1) as f64,
        };
        Work::MultiplyAdds(each * self.case.members() as f64)
    }
}
