//! Where a routine runs.

use tephrite_core::device::{Gpu, test_switch};
use tephrite_core::internal::*;
use tephrite_core::{DeviceMatrix, Element, Error, MatRef, Products, Queue, Result, notice};

use crate::gemm::Way;

/// A device queue, and its share of the device. Its methods take device views of fitting shapes.
#[derive(Clone, Copy)]
pub struct Engine<'q> {
    /// The queue.
    pub queue: &'q Queue,
    /// The queue's device.
    pub gpu: &'q Gpu,
    /// The multiprocessors that products may hold.
    pub units: usize,
    pub(crate) way: Way,
    pub(crate) products: Products,
    /// The most terms in one running sum of a product.
    pub(crate) longest_sum: usize,
    pub(crate) is_awaited: bool,
}

impl<'q> Engine<'q> {
    /// The whole device, if the queue has one that works on `T`.
    pub fn of<T: Element>(queue: &'q Queue) -> Option<Self> {
        let gpu = queue.gpu_for::<T>()?;
        let (way, products) = (Way::of(queue.settings()), queue.settings().products.unwrap_or_default());
        Some(Self {
            queue,
            gpu,
            units: gpu.profile().units,
            way,
            products,
            longest_sum: usize::MAX,
            is_awaited: false,
        })
    }

    /// The device for operands in its memory, and `None` for operands in host memory.
    pub(crate) fn for_operands<T: Element>(queue: &'q Queue, operands: &[MatRef<T>]) -> Result<Option<Self>> {
        operands.iter().try_for_each(|operand| queue.ensure_reachable(*operand))?;
        match operands.iter().filter(|operand| operand.is_on_device()).count() {
            0 => Ok(None),
            on_device if on_device == operands.len() => Ok(Self::of::<T>(queue)),
            _ => Err(Error::WrongMemory("some operands are in host memory and others on the device".into())),
        }
    }

    /// The same queue, keeping to fewer multiprocessors.
    #[must_use]
    pub fn within(self, units: usize) -> Self {
        Self { units: units.clamp(1, self.units), ..self }
    }

    /// The same share of the device in another queue.
    #[must_use]
    pub fn in_queue(self, queue: &'q Queue) -> Self {
        Self { queue, ..self }
    }

    /// The same, without the ways that take a workspace for every product and lose accuracy.
    #[must_use]
    pub fn accurate(self) -> Self {
        Self { way: Way::Ordinary, ..self }
    }

    /// The same for a driver that waits for its result anyway. A long product then looks whether to go on.
    #[must_use]
    pub fn awaited(self) -> Self {
        Self { is_awaited: true, ..self }
    }

    /// The same, with ordinary products only.
    pub(crate) fn ordinary(self) -> Self {
        Self { way: Way::Ordinary, products: Products::Native, ..self }
    }

    /// Whether a kernel that has a portable stand-in passes its check, which runs once for each `variant`.
    ///
    /// A lack of memory says nothing of the kernel: the stand-in serves this time, and the check is made again.
    pub(crate) fn passes_self_check(
        &self,
        kernel: &str,
        variant: impl std::fmt::Debug,
        check: impl FnOnce(Engine) -> Result<bool>,
    ) -> bool {
        let judge = || {
            let cause = match self.ordinary().aside(check) {
                // Where a test only collects the kernels' sources, nothing is computed.
                _ if test_switch("TRUST").is_some_and(|what| what == "kernels") => return Ok(true),
                Ok(true) => return Ok(true),
                Ok(false) => "a wrong result".to_owned(),
                Err(error @ Error::OutOfMemory { .. }) => return Err(error),
                Err(error) => error.to_string(),
            };
            notice!("{kernel} failed its self-check ({cause}): a slower kernel stands in");
            Ok(false)
        };
        self.gpu.once(format!("{kernel} {variant:?}"), judge).unwrap_or(false)
    }

    /// Runs a check in a queue of its own, as a caller may be holding this one up until the call has returned.
    pub(crate) fn aside<R>(&self, check: impl FnOnce(Engine) -> Result<R>) -> Result<R> {
        check(Engine { queue: &self.queue.sibling()?.adjusted(|settings| settings.tally = None), ..*self })
    }

    /// A column-major copy on the device.
    pub(crate) fn upload<'a, T: Element>(&self, matrix: impl Into<MatRef<'a, T>>) -> Result<DeviceMatrix<T>> {
        let matrix = matrix.into();
        let mut copy = DeviceMatrix::scratch(self.queue, matrix.rows(), matrix.cols())?;
        self.queue.copy(matrix, &mut copy).map(|()| copy)
    }
}
