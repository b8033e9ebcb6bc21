//! Cholesky of a wide panel: a diagonal block, and the rows below it.

use tephrite_blas::{Engine, Product};
use tephrite_core::internal::*;
use tephrite_core::{DeviceMatrix, Diagonal, MatMut, PinnedMatrix, Queue, Result, Scalar, Triangle};
use tephrite_host::PanelBackend;

/// Who factors diagonal blocks.
enum Blocks<T> {
    /// `status` is LAPACK's `info`.
    Device {
        status: DeviceMatrix<u32>,
    },
    Cpu {
        block: PinnedMatrix<T>,
        backend: PanelBackend,
    },
}

pub(super) struct Panels<T> {
    blocks: Blocks<T>,
    failure: Option<usize>,
}

impl<T: Scalar> Panels<T> {
    pub fn on_device(engine: &Engine) -> Result<Self> {
        Ok(Self {
            blocks: Blocks::Device { status: DeviceMatrix::cleared(engine.queue, 1, 1)? },
            failure: None,
        })
    }

    pub fn on_cpu(engine: &Engine, width: usize, backend: PanelBackend) -> Result<Self> {
        let block = PinnedMatrix::scratch(engine.queue, width.min(256), width.min(256))?;
        Ok(Self { blocks: Blocks::Cpu { block, backend }, failure: None })
    }

    /// Factors a lower trapezoid, whose first column is column `origin` of the matrix.
    pub fn factor(&mut self, engine: &Engine, panel: MatMut<T>, origin: usize) -> Result<()> {
        let order = match &self.blocks {
            Blocks::Device { .. } => engine.cholesky_order::<T>(),
            Blocks::Cpu { block, .. } => block.rows(),
        };
        let width = panel.cols();
        if width <= order {
            let (mut a11, a21) = panel.split_rows(width);
            self.factor_block(engine, a11.view_mut(), origin)?;
            return engine.solve(Triangle::Lower, Diagonal::NonUnit, a11.view().conj(), a21.t());
        }
        let half = width.div_ceil(2).next_multiple_of(order);
        let (mut left, right) = panel.split_cols(half);
        self.factor(engine, left.view_mut(), origin)?;
        let (l21, mut a22) = (left.view().part(half.., ..), right.part(half.., ..));
        engine.multiply(
            Product::subtracting(l21, l21.part(..width - half, ..).adjoint(), a22.view_mut()).lower(),
        )?;
        self.factor(engine, a22, origin + half)
    }

    /// The column of the first pivot that was not positive, as far as the host knows.
    pub fn failure(&self) -> Option<usize> {
        self.failure
    }

    /// Waits for the panels so far, and learns of any failure on the device.
    pub fn look_for_failure(&mut self, queue: &Queue) -> Result<()> {
        if let Blocks::Device { status } = &self.blocks {
            self.failure = (status.to_host(queue)?[(0, 0)] as usize).checked_sub(1);
        }
        Ok(())
    }

    fn factor_block(&mut self, engine: &Engine, a: MatMut<T>, origin: usize) -> Result<()> {
        match &mut self.blocks {
            _ if a.is_empty() || self.failure.is_some() => Ok(()),
            Blocks::Device { status } => engine.cholesky_block(a, status.view_mut(), origin),
            Blocks::Cpu { block, backend } => {
                // The panel is a private copy, so its upper triangle can travel along.
                let mut block = block.reshaped(a.rows(), a.cols())?;
                engine.queue.copy(&a, &mut block)?;
                let ready = block.view_mut().on_host()?;
                let failed = engine
                    .queue
                    .traced("panel", || tephrite_host::potrf(ready, *backend, tephrite_host::UNWATCHED));
                self.failure = failed.map(|column| origin + column);
                engine.queue.copy(&block, a)
            }
        }
    }
}
