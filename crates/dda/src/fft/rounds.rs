//! Rounds of iteration, each judged by its true residual in double precision and started from that of the last.
//!
//! In double precision one round usually suffices, and more follow a breakdown or a drift of the recurrence. A round in
//! single precision gains up to six digits. Its vectors give way to the true residual's arrays, so that the two never
//! hold memory together.

use tephrite::{Buffer, Complex32, Complex64, Context, Kernel, Scalar, blas};

use super::convolution::{Convolution, Workspace, column, column_mut};
use super::krylov::{Goal, Krylov, norm_of};
use super::{FftPlan, scalars, spectrum};
use crate::system::System;
use crate::{Iteration, Options, Product, Result, work};

/// The most rounds in a row, in double precision, that fail to halve the true residual.
const MOST_FRUITLESS_ROUNDS: usize = 3;

/// What a round in single precision can be asked to leave of its residual.
const SINGLE_REACH: f64 = 1e-6;

/// Such a round has stalled if it takes this many iterations to halve its residual, and more than it had taken before.
const STALL: usize = 500;

pub(super) struct Rounds<'a> {
    cx: &'a Context,
    method: Iteration,
    tolerance: f64,
    burst: usize,
    matrix: Convolution<'a, Complex64>,
    advance: Kernel,
    /// Until it stalls.
    single: Option<(Convolution<'a, Complex32>, Kernel)>,
    /// From then on.
    double: Option<Krylov<'a, Complex64>>,
    b: Buffer<Complex64>,
    x: Buffer<Complex64>,
}

/// Where the work on one wave stands.
struct State<'r> {
    b_norm: f64,
    /// That of the true residual.
    norm: f64,
    target: f64,
    /// Whether x is zero, so that the residual is b.
    is_fresh: bool,
    iterations: usize,
    limit: usize,
    report: &'r dyn Fn(f64, usize) -> Result<()>,
}

impl State<'_> {
    fn is_unfinished(&self) -> bool {
        self.norm > self.target && self.iterations < self.limit
    }
}

impl<'a> Rounds<'a> {
    pub fn new(cx: &'a Context, system: &System, options: &Options, plan: &'a FftPlan) -> Result<Self> {
        let sources = [
            include_str!("../cl/green.cl"),
            include_str!("../cl/tabulate.cl"),
            &scalars::source::<Complex64>(),
        ];
        let tabulate = work::build(cx, &sources, "tabulate")?;
        let (mut matrix, mut workspace) =
            (Convolution::new(cx, system, &plan.tiling)?, Workspace::new(cx, &plan.tiling)?);
        // SAFETY: Green's tensor gives the kernel's first arguments.
        unsafe {
            spectrum::fill(cx, &mut matrix, &mut workspace, &system.green.upload(cx)?.launch(&tabulate), None)
        }?;
        let (advance, vector) = (tabulate.sibling("advance")?, || Buffer::zeros(cx, system.order()));
        let (single, double) = match plan.product {
            Product::Double => {
                (None, Some(Krylov::new(cx, options.iteration, &advance, workspace, vector()?)?))
            }
            Product::Single => {
                let advance = work::build(cx, &[&scalars::source::<Complex32>()], "advance")?;
                (Some((matrix.in_single_precision()?, advance)), None)
            }
        };
        let (b, x) = (vector()?, vector()?);
        cx.queue().finish()?;
        // A wait for each millisecond costs little, and so do the iterations that run past the end.
        let burst = ((1e-3 / plan.iteration_seconds) as usize).clamp(1, 8);
        Ok(Self {
            cx,
            method: options.iteration,
            tolerance: options.tolerance,
            burst,
            matrix,
            advance,
            single,
            double,
            b,
            x,
        })
    }

    pub fn product(&self) -> Product {
        if self.single.is_some() { Product::Single } else { Product::Double }
    }

    pub fn set_scales(&mut self, scales: &[[Complex64; 3]]) -> Result<()> {
        self.single.iter_mut().try_for_each(|(matrix, _)| matrix.set_scales(scales))?;
        self.matrix.set_scales(scales)
    }

    /// Overwrites b with x, and returns the true relative residual and the number of iterations. `report` gets both
    /// on the way.
    pub fn solve(
        &mut self,
        b: &mut [Complex64],
        guess: Option<&[Complex64]>,
        limit: usize,
        report: &dyn Fn(f64, usize) -> Result<()>,
    ) -> Result<(f64, usize)> {
        let queue = self.cx.queue();
        queue.copy(&*b, column_mut(&mut self.b))?;
        guess.map_or(Ok(()), |guess| queue.copy(guess, column_mut(&mut self.x)))?;
        let b_norm = norm_of(queue, &self.b)?;
        let target = self.tolerance * b_norm;
        let mut state =
            State { b_norm, norm: b_norm, target, is_fresh: guess.is_none(), iterations: 0, limit, report };
        if self.single.is_some() && !self.in_single(&mut state)? {
            self.single = None;
            state.is_fresh |= state.norm.is_nan() || state.norm > b_norm;
        }
        if self.single.is_none() {
            self.in_double(&mut state)?;
        }
        queue.copy(column(&self.x), b)?;
        Ok((state.norm / b_norm, state.iterations))
    }

    fn in_double(&mut self, state: &mut State) -> Result<()> {
        let mut krylov = match self.double.take() {
            Some(krylov) => krylov,
            None => Krylov::new(self.cx, self.method, &self.advance, self.workspace()?, self.vector()?)?,
        };
        self.renew_residual(state, Some(&mut krylov.workspace), &mut krylov.r)?;
        let mut fruitless = 0;
        while state.is_unfinished() && fruitless < MOST_FRUITLESS_ROUNDS {
            let State { b_norm, norm, target, iterations: before, limit, report, .. } = *state;
            let goal = Goal { target, max_iterations: limit - before, burst: self.burst };
            let goes_on = |norm: f64, steps| report(norm / b_norm, before + steps).map(|()| true);
            // SAFETY: the vectors and the workspace were made for this matrix.
            state.iterations += unsafe { krylov.improve(&self.matrix, &mut self.x, norm, &goal, goes_on) }?;
            self.renew_residual(state, Some(&mut krylov.workspace), &mut krylov.r)?;
            fruitless = if state.norm < norm / 2.0 { 0 } else { fruitless + 1 };
        }
        self.double = Some(krylov);
        Ok(())
    }

    /// Returns false if it stalls.
    fn in_single(&mut self, state: &mut State) -> Result<bool> {
        let (cx, queue, mut r) = (self.cx, self.cx.queue(), self.vector()?);
        self.renew_residual(state, None, &mut r)?;
        while state.is_unfinished() {
            let State { b_norm, norm, target, iterations: before, limit, report, .. } = *state;
            // With a norm of 1, the residual is within the range of singles.
            let mut rounded = self.vector::<Complex32>()?;
            blas::scal_real(queue, 1.0 / norm, &mut r)?;
            blas::convert(queue, column(&r), column_mut(&mut rounded))?;
            self.release(r)?;

            let (matrix, advance) = self.single.as_ref().expect("the caller has looked");
            let mut krylov = Krylov::new(cx, self.method, advance, self.workspace()?, rounded)?;
            let target = (0.9 * target / norm).clamp(SINGLE_REACH, 0.25);
            let goal = Goal { target, max_iterations: limit - before, burst: self.burst };
            let (mut correction, mut last_halving, mut has_stalled) = (self.vector()?, (1.0, 0), false);
            let goes_on = |part: f64, steps: usize| {
                if part < last_halving.0 / 2.0 {
                    last_halving = (part, steps);
                }
                has_stalled = steps - last_halving.1 > STALL.max(last_halving.1);
                report(part * norm / b_norm, before + steps).map(|()| !has_stalled)
            };
            // SAFETY: the vectors and the workspace were made for this matrix.
            state.iterations += unsafe { krylov.improve(matrix, &mut correction, 1.0, &goal, goes_on) }?;
            self.release(krylov)?;

            r = self.vector()?;
            blas::convert(queue, column(&correction), column_mut(&mut r))?;
            blas::axpy(queue, Complex64::from(norm), &r, &mut self.x)?;
            self.release(correction)?;
            self.renew_residual(state, None, &mut r)?;
            if state.norm.is_nan() || state.is_unfinished() && (has_stalled || state.norm > norm / 2.0) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Makes r the true residual, in a workspace of its own if none is lent.
    fn renew_residual(
        &mut self,
        state: &mut State,
        workspace: Option<&mut Workspace<Complex64>>,
        r: &mut Buffer<Complex64>,
    ) -> Result<()> {
        let queue = self.cx.queue();
        if std::mem::take(&mut state.is_fresh) {
            blas::axpby(queue, Complex64::ZERO, &self.b, Complex64::ZERO, &mut self.x)?;
            state.norm = state.b_norm;
            return Ok(blas::copy(queue, &self.b, r)?);
        }
        let Some(workspace) = workspace else {
            return self.renew_residual(state, Some(&mut self.workspace()?), r);
        };
        // SAFETY: the vectors and the workspace were made for this matrix.
        unsafe { self.matrix.apply(workspace, &self.x, r) }?;
        blas::axpby(queue, Complex64::ONE, &self.b, -Complex64::ONE, &mut *r)?;
        state.norm = norm_of(queue, r)?;
        Ok(())
    }

    fn vector<T: Scalar>(&self) -> Result<Buffer<T>> {
        Ok(Buffer::zeros(self.cx, self.b.len())?)
    }

    fn workspace<T: Scalar>(&self) -> Result<Workspace<T>> {
        Workspace::new(self.cx, self.matrix.tiling)
    }

    /// A driver gives memory back only when the work on it is done.
    fn release<M>(&self, _memory: M) -> Result<()> {
        Ok(self.cx.queue().finish()?)
    }
}
