//! QMR and BiCGStab, on the device.

use tephrite::{Buffer, Complex64, Context, Queue, VecRef, blas};

use super::convolution::{Convolution, column_mut};
use super::scalars::{Scalars, Step};
use crate::{Iteration, Result};

/// b, x, r and four more.
pub(crate) const VECTORS: usize = 7;

/// The most starts in a row that fail to halve the true residual.
const MOST_FRUITLESS_STARTS: usize = 3;

/// QMR cannot start from a residual whose r^T r is a smaller part of r^H r.
const LEAST_RHO: f64 = 1e-6;

pub(super) struct Krylov<'a> {
    queue: &'a Queue,
    method: Iteration,
    pub matrix: Convolution<'a>,
    scalars: Scalars<'a>,
    b: Buffer<Complex64>,
    x: Buffer<Complex64>,
    r: Buffer<Complex64>,
    others: [Buffer<Complex64>; 4],
}

pub(super) struct Goal {
    pub tolerance: f64,
    pub max_iterations: usize,
    /// The iterations that are queued before the host looks at the residual.
    pub burst: usize,
}

impl<'a> Krylov<'a> {
    /// # Safety
    /// `order` must be the matrix's.
    pub unsafe fn new(
        cx: &'a Context,
        method: Iteration,
        matrix: Convolution<'a>,
        scalars: Scalars<'a>,
        order: usize,
    ) -> Result<Self> {
        let vector = || Buffer::zeros(cx, order);
        let others = [vector()?, vector()?, vector()?, vector()?];
        Ok(Self {
            queue: cx.queue(),
            method,
            matrix,
            scalars,
            b: vector()?,
            x: vector()?,
            r: vector()?,
            others,
        })
    }

    /// Overwrites b with x, and returns the true relative residual and the number of iterations. `report` gets both
    /// on the way.
    ///
    /// After a breakdown, or when the recurrence has drifted from the true residual, it starts again from the latter.
    pub fn solve(
        &mut self,
        b: &mut [Complex64],
        guess: Option<&[Complex64]>,
        goal: &Goal,
        report: impl Fn(f64, usize) -> Result<()>,
    ) -> Result<(f64, usize)> {
        self.queue.copy(&*b, column_mut(&mut self.b))?;
        blas::copy(self.queue, &self.b, &mut self.r)?;
        blas::axpby(self.queue, Complex64::ZERO, &self.b, Complex64::ZERO, &mut self.x)?;
        let b_norm = self.residual_norm()?;
        let (target, mut norm, mut iterations, mut fruitless) = (goal.tolerance * b_norm, b_norm, 0, 0);
        if let Some(guess) = guess {
            self.queue.copy(guess, column_mut(&mut self.x))?;
            norm = self.renew_residual()?;
        }

        while norm > target && iterations < goal.max_iterations && fruitless < MOST_FRUITLESS_STARTS {
            let (before, mut goes_on) = (iterations, self.start(norm, target)?);
            while goes_on {
                (0..goal.burst.min(goal.max_iterations - iterations)).try_for_each(|_| self.iterate())?;
                let status = self.scalars.status()?;
                iterations = before + status.iterations;
                goes_on = !status.has_stopped && iterations < goal.max_iterations;
                report(status.norm / b_norm, iterations)?;
            }
            let previous = std::mem::replace(&mut norm, self.renew_residual()?);
            fruitless = if norm < previous / 2.0 { 0 } else { fruitless + 1 };
        }
        self.queue.copy(VecRef::from(&self.x).as_column(), b)?;
        Ok((norm / b_norm, iterations))
    }

    /// Makes r the true residual, and returns its norm.
    fn renew_residual(&mut self) -> Result<f64> {
        // SAFETY: the vectors have the matrix's order.
        unsafe { self.matrix.apply(&self.x, &mut self.r) }?;
        blas::axpby(self.queue, Complex64::ONE, &self.b, -Complex64::ONE, &mut self.r)?;
        self.residual_norm()
    }

    fn residual_norm(&self) -> Result<f64> {
        Ok(blas::dotc(self.queue, &self.r, &self.r)?.re.sqrt())
    }

    /// Prepares to iterate from the present residual, or if that cannot be done, moves x and returns false.
    fn start(&mut self, norm: f64, target: f64) -> Result<bool> {
        let rho = match self.method {
            Iteration::Qmr => blas::dot(self.queue, &self.r, &self.r)?,
            Iteration::BiCgStab => (norm * norm).into(),
        };
        // This befalls any box that is a whole number of half wavelengths deep.
        if rho.norm() < LEAST_RHO * norm * norm {
            blas::axpy(self.queue, Complex64::ONE, &self.r, &mut self.x)?;
            return Ok(false);
        }
        self.others[..2].iter_mut().try_for_each(|vector| blas::copy(self.queue, &self.r, vector))?;
        self.scalars.start(rho, norm, target).map(|()| true)
    }

    fn iterate(&mut self) -> Result<()> {
        let Self { method, matrix, scalars, x, r, others, .. } = self;
        // SAFETY: the vectors have the matrix's order.
        let mut multiply =
            |vector: &Buffer<_>, product: &mut Buffer<_>| unsafe { matrix.apply(vector, product) };
        match (method, others) {
            // Freund and Nachtigal's form for symmetric matrices. r belongs to conjugate gradients, and s to x.
            (Iteration::Qmr, [q, s, t, d]) => {
                multiply(q, t)?;
                scalars.advance(Step::QmrAlpha, &[(plain(q), t)])?;
                scalars.update(1, t, r)?; // r -= alpha t
                scalars.advance(Step::QmrUpdate, &[(plain(r).conj(), r), (plain(r), r)])?;
                scalars.update(0, q, d)?; // d = c^2 (alpha q + theta^2 d)
                scalars.update(1, d, x)?; // x += d
                scalars.update(2, r, s)?; // s = c^2 r + (1 - c^2) s
                scalars.update(3, r, q)?; // q = r + beta q
                scalars.advance(Step::QmrEnd, &[(plain(s).conj(), s)])
            }
            (Iteration::BiCgStab, [p, shadow, v, t]) => {
                multiply(p, v)?;
                scalars.advance(Step::BiCgStabAlpha, &[(plain(shadow).conj(), v)])?;
                scalars.update(0, p, x)?; // x += alpha p
                scalars.update(1, v, r)?; // r -= alpha v
                multiply(r, t)?;
                scalars.advance(Step::BiCgStabOmega, &[(plain(t).conj(), r), (plain(t).conj(), t)])?;
                scalars.update(0, r, x)?; // x += omega r
                scalars.update(1, t, r)?; // r -= omega t
                scalars.advance(Step::BiCgStabEnd, &[(plain(shadow).conj(), r), (plain(r).conj(), r)])?;
                scalars.update(0, v, p)?; // p -= omega v
                scalars.update(1, r, p) // p = r + beta p
            }
        }
    }
}

fn plain(vector: &Buffer<Complex64>) -> VecRef<'_, Complex64> {
    vector.into()
}
