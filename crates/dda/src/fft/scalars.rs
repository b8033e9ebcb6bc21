//! An iteration's scalars, which stay on the device so that the host need not wait for them.

use tephrite::{Buffer, Complex64, Context, Kernel, Launch, VecRef, blas};

use super::convolution::column_mut;
use crate::Result;

/// Places in `Scalars` of `iteration.cl`, in complex numbers.
const FACTORS: usize = 2;
const NORM_AND_TARGET: usize = 10;
const ITERATIONS_AND_STOP: usize = 11;
const RHO: usize = 12;
const TAU_AND_THETA: usize = 13;
const LEN: usize = 16;

/// As in `iteration.cl`.
#[derive(Clone, Copy)]
pub(super) enum Step {
    QmrAlpha,
    QmrUpdate,
    QmrEnd,
    BiCgStabAlpha,
    BiCgStabOmega,
    BiCgStabEnd,
}

pub(super) struct Scalars<'a> {
    cx: &'a Context,
    advance: Kernel,
    values: Buffer<Complex64>,
}

pub(super) struct Status {
    /// Of the residual, as the recurrence has it.
    pub norm: f64,
    pub iterations: usize,
    /// By reaching the target or by a breakdown.
    pub has_stopped: bool,
}

impl<'a> Scalars<'a> {
    pub fn new(cx: &'a Context, advance: Kernel) -> Result<Self> {
        Ok(Self { cx, advance, values: Buffer::zeros(cx, LEN)? })
    }

    pub fn start(&mut self, rho: Complex64, norm: f64, target: f64) -> Result<()> {
        let mut values = [Complex64::ZERO; LEN];
        values[NORM_AND_TARGET] = Complex64::new(norm * norm, target * target);
        (values[RHO], values[TAU_AND_THETA]) = (rho, (norm * norm).into());
        Ok(self.cx.queue().copy(values.as_slice(), column_mut(&mut self.values))?)
    }

    /// Takes one or two products x^T y, and from them finds the factors of the next updates.
    pub fn advance(&mut self, step: Step, dots: &[(VecRef<Complex64>, &Buffer<Complex64>)]) -> Result<()> {
        for (index, &(x, y)) in dots.iter().enumerate() {
            blas::dot_into(self.cx.queue(), x, y, self.values.vector_mut(index, 1, 1)?)?;
        }
        let launch = Launch::new(&self.advance).value(step as i32).writes(column_mut(&mut self.values));
        // SAFETY: these are the kernel's arguments, and the buffer has the size of its structure.
        Ok(unsafe { launch.run(self.cx.queue(), 1, 1) }?)
    }

    /// y = a x + b y, with a pair of the last step's factors.
    pub fn update(&self, pair: usize, x: &Buffer<Complex64>, y: &mut Buffer<Complex64>) -> Result<()> {
        Ok(blas::axpby_from(self.cx.queue(), self.values.vector(FACTORS + 2 * pair, 2, 1)?, x, y)?)
    }

    /// This waits for the device.
    pub fn status(&self) -> Result<Status> {
        let values = self.values.to_vec(self.cx.queue())?;
        let Complex64 { re: iterations, im: stop } = values[ITERATIONS_AND_STOP];
        Ok(Status {
            norm: values[NORM_AND_TARGET].re.sqrt(),
            iterations: iterations as usize,
            has_stopped: stop != 0.0,
        })
    }
}
