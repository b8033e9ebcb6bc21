//! The CPU or the device, behind the few operations in which QR differs between them.

use tephrite_blas::{Engine, Product, blocks};
use tephrite_core::internal::*;
use tephrite_core::{Context, DeviceMatrix, Error, MatMut, MatRef, Queue, Result, Scalar};

/// Columns of like entries, such as ones, lose digits in longer running sums, which would hide a dependence.
const TERMS_PER_UNIT: usize = 2048;

/// Where the work is done. Its operands must be there, and on the CPU ready for it.
#[derive(Clone, Copy)]
pub(super) struct Place<'q> {
    pub queue: &'q Queue,
    pub engine: Option<Engine<'q>>,
}

impl<'q> Place<'q> {
    /// The device if it holds an operand or `is_worth_moving`, and else the CPU.
    pub fn choose<T: Scalar>(cx: &'q Context, operands: &[MatRef<T>], is_worth_moving: bool) -> Result<Self> {
        let queue = cx.queue();
        operands.iter().try_for_each(|operand| queue.ensure_reachable(*operand))?;
        let is_wanted = is_worth_moving || operands.iter().any(MatRef::is_on_device);
        Ok(Self { queue, engine: Engine::of::<T>(queue).filter(|engine| is_wanted || engine.gpu.is_cpu()) })
    }

    /// A column-major matrix with arbitrary entries.
    pub fn scratch<T: Scalar>(self, rows: usize, cols: usize) -> Result<DeviceMatrix<T>> {
        match self.engine {
            Some(_) => DeviceMatrix::aligned_scratch(self.queue, rows, cols, false),
            None => DeviceMatrix::scratch(Context::host().queue(), rows, cols),
        }
    }

    pub fn copy_of<T: Scalar>(self, matrix: MatRef<T>) -> Result<DeviceMatrix<T>> {
        let mut copy = self.scratch(matrix.rows(), matrix.cols())?;
        self.queue.copy(matrix, &mut copy).map(|()| copy)
    }

    pub fn holds<T: Scalar>(self, matrix: MatRef<T>) -> bool {
        matrix.is_on_device() == self.engine.is_some()
    }

    /// Lends `read` the matrix if it is here, and else a copy.
    pub fn reading<T: Scalar, R>(
        self,
        matrix: MatRef<T>,
        read: impl FnOnce(MatRef<T>) -> Result<R>,
    ) -> Result<R> {
        match self.engine {
            _ if !self.holds(matrix) => read(self.copy_of(matrix)?.view()),
            Some(_) => read(matrix),
            None => read(matrix.on_host()?),
        }
    }

    /// Lends `change` a caller's matrix if it is here, and else a copy that then goes back. It waits for the result.
    pub fn changing<T: Scalar, R>(
        self,
        matrix: MatMut<T>,
        change: impl FnOnce(MatMut<T>) -> Result<R>,
    ) -> Result<R> {
        let outcome = match self.engine {
            _ if !self.holds(matrix.view()) => {
                let mut copy = self.copy_of(matrix.view())?;
                let outcome = change(copy.view_mut())?;
                self.queue.copy(&copy, matrix).map_err(Error::during_a_copy)?;
                Ok(outcome)
            }
            Some(_) => change(matrix),
            None => return change(matrix.on_host()?),
        };
        outcome.and_then(|outcome| self.queue.finish().map(|()| outcome)).map_err(Error::after_writing)
    }

    /// `C = alpha A B + beta C`.
    pub fn multiply<T: Scalar>(
        self,
        alpha: T,
        a: MatRef<T>,
        b: MatRef<T>,
        beta: T,
        c: MatMut<T>,
    ) -> Result<()> {
        let Some(engine) = self.engine else {
            tephrite_host::gemm(alpha, a, b, beta, c);
            return Ok(());
        };
        engine.multiply(Product::new(alpha, a, b, beta, c))
    }

    /// `W = V' C`.
    pub fn inner_products<T: Scalar>(self, v: MatRef<T>, c: MatRef<T>, mut w: MatMut<T>) -> Result<()> {
        let Some(engine) = self.engine else {
            tephrite_host::inner_products(v, c, w);
            return Ok(());
        };
        blocks(v.rows(), TERMS_PER_UNIT * engine.gpu.device().compute_units()).try_for_each(|rows| {
            let beta = if rows.start == 0 { T::ZERO } else { T::ONE };
            self.multiply(T::ONE, v.part(rows.clone(), ..).adjoint(), c.part(rows, ..), beta, w.view_mut())
        })
    }
}
