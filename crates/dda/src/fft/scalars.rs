//! An iteration's scalars, which stay on the device so that the host need not wait for them.

use tephrite::{Buffer, Complex64, Context, Kernel, Launch, Scalar, VecRef, blas};

use super::convolution::column_mut;
use crate::{Result, work};

/// Places in `Exchange` of `iteration.cl`.
const FACTORS: usize = 2;
const EXCHANGED: usize = 10;

/// Places in its `Scalars`, in complex numbers.
const NORM_AND_TARGET: usize = 0;
const ITERATIONS_AND_STOP: usize = 1;
const RHO: usize = 2;
const TAU_AND_THETA: usize = 3;
const LEN: usize = 6;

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

pub(super) struct Scalars<'a, T> {
    cx: &'a Context,
    advance: Kernel,
    exchange: Buffer<T>,
    values: Buffer<Complex64>,
}

pub(super) struct Status {
    /// Of the residual, as the recurrence has it.
    pub norm: f64,
    pub iterations: usize,
    /// By reaching the target or by a breakdown.
    pub has_stopped: bool,
}

/// The source of the kernel `advance`, for vectors of `T`.
pub(super) fn source<T: Scalar>() -> String {
    let real = work::real_name::<T>();
    format!("#define ITEM {real}2\n#define TO_ITEM convert_{real}2\n{}", include_str!("../cl/iteration.cl"))
}

impl<'a, T: Scalar> Scalars<'a, T> {
    pub fn new(cx: &'a Context, advance: Kernel) -> Result<Self> {
        Ok(Self { cx, advance, exchange: Buffer::zeros(cx, EXCHANGED)?, values: Buffer::zeros(cx, LEN)? })
    }

    pub fn start(&mut self, rho: Complex64, norm: f64, target: f64) -> Result<()> {
        let mut values = [Complex64::ZERO; LEN];
        values[NORM_AND_TARGET] = Complex64::new(norm * norm, target * target);
        (values[RHO], values[TAU_AND_THETA]) = (rho, (norm * norm).into());
        Ok(self.cx.queue().copy(values.as_slice(), column_mut(&mut self.values))?)
    }

    /// Takes one or two products x^T y, and from them finds the factors of the next updates.
    pub fn advance(&mut self, step: Step, dots: &[(VecRef<T>, &Buffer<T>)]) -> Result<()> {
        for (index, &(x, y)) in dots.iter().enumerate() {
            blas::dot_into(self.cx.queue(), x, y, self.exchange.vector_mut(index, 1, 1)?)?;
        }
        let launch = Launch::new(&self.advance)
            .value(step as i32)
            .writes(column_mut(&mut self.exchange))
            .writes(column_mut(&mut self.values));
        // SAFETY: these are the kernel's arguments, and the buffers have the sizes of its structures.
        Ok(unsafe { launch.run(self.cx.queue(), 1, 1) }?)
    }

    /// y = a x + b y, with a pair of the last step's factors.
    pub fn update(&self, pair: usize, x: &Buffer<T>, y: &mut Buffer<T>) -> Result<()> {
        Ok(blas::axpby_from(self.cx.queue(), self.exchange.vector(FACTORS + 2 * pair, 2, 1)?, x, y)?)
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
