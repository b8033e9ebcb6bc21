//! QMR and BiCGStab, on the device.

use tephrite::{Buffer, Complex64, Context, Kernel, Queue, Scalar, VecRef, blas};

use super::convolution::{Convolution, Workspace};
use super::scalars::{Scalars, Step};
use crate::{Iteration, Result};

/// r and four more.
pub(super) const VECTORS: usize = 5;

/// QMR cannot start from a residual whose r^T r is a smaller part of r^H r, in single and in double precision.
const LEAST_RHO: [f64; 2] = [1e-4, 1e-6];

pub(super) struct Krylov<'a, T> {
    queue: &'a Queue,
    method: Iteration,
    scalars: Scalars<'a, T>,
    pub workspace: Workspace<T>,
    /// The residual to start from.
    pub r: Buffer<T>,
    others: [Buffer<T>; 4],
}

pub(super) struct Goal {
    /// For the norm of the residual.
    pub target: f64,
    pub max_iterations: usize,
    /// The iterations that are queued before the host looks at the residual.
    pub burst: usize,
}

impl<'a, T: Scalar> Krylov<'a, T> {
    pub fn new(
        cx: &'a Context,
        method: Iteration,
        advance: &Kernel,
        workspace: Workspace<T>,
        r: Buffer<T>,
    ) -> Result<Self> {
        let vector = || Buffer::zeros(cx, r.len());
        let others = [vector()?, vector()?, vector()?, vector()?];
        Ok(Self {
            queue: cx.queue(),
            method,
            scalars: Scalars::new(cx, advance.clone())?,
            workspace,
            r,
            others,
        })
    }

    /// Adds to x what removes the residual r, whose norm is given, until the recurrence reaches the goal or breaks
    /// down, or `goes_on` refuses the norm and the iterations so far. It returns the number of iterations.
    ///
    /// # Safety
    /// The vectors and the workspace must be the matrix's.
    pub unsafe fn improve(
        &mut self,
        matrix: &Convolution<T>,
        x: &mut Buffer<T>,
        mut norm: f64,
        goal: &Goal,
        mut goes_on: impl FnMut(f64, usize) -> Result<bool>,
    ) -> Result<usize> {
        let Self { queue, method, scalars, workspace, r, others } = self;
        // SAFETY: the caller vouches for the sizes.
        let mut multiply =
            |vector: &Buffer<T>, product: &mut Buffer<T>| unsafe { matrix.apply(workspace, vector, product) };
        let rho_of = |r: &Buffer<T>, norm: f64| match method {
            Iteration::Qmr => {
                blas::dot(queue, r, r).map(|rho| Complex64::new(rho.re().into(), rho.im().into()))
            }
            Iteration::BiCgStab => Ok((norm * norm).into()),
        };
        let mut rho = rho_of(r, norm)?;
        // This befalls any box that is a whole number of half wavelengths deep. A plain step gives another residual.
        if rho.norm() < LEAST_RHO[usize::from(T::PRECISION.is_double())] * norm * norm {
            multiply(r, &mut others[0])?;
            blas::axpy(queue, T::ONE, &*r, &mut *x)?;
            blas::axpy(queue, -T::ONE, &others[0], &mut *r)?;
            norm = norm_of(queue, r)?;
            rho = rho_of(r, norm)?;
        }
        others[..2].iter_mut().try_for_each(|vector| blas::copy(queue, &*r, vector))?;
        scalars.start(rho, norm, goal.target)?;

        let mut iterations = 0;
        loop {
            for _ in 0..goal.burst.min(goal.max_iterations - iterations) {
                iterate(*method, &mut multiply, scalars, x, r, others)?;
            }
            let status = scalars.status()?;
            iterations = status.iterations;
            if !goes_on(status.norm, iterations)? || status.has_stopped || iterations >= goal.max_iterations {
                return Ok(iterations);
            }
        }
    }
}

pub(super) fn norm_of<T: Scalar>(queue: &Queue, vector: &Buffer<T>) -> Result<f64> {
    Ok(Into::<f64>::into(blas::dotc(queue, vector, vector)?.re()).sqrt())
}

fn iterate<T: Scalar>(
    method: Iteration,
    multiply: &mut impl FnMut(&Buffer<T>, &mut Buffer<T>) -> Result<()>,
    scalars: &mut Scalars<T>,
    x: &mut Buffer<T>,
    r: &mut Buffer<T>,
    others: &mut [Buffer<T>; 4],
) -> Result<()> {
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

fn plain<T: Scalar>(vector: &Buffer<T>) -> VecRef<'_, T> {
    vector.into()
}
