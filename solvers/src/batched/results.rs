//! Bringing pivots, statuses and values to and from the kernels.

use tephrite_core::internal::*;
use tephrite_core::{Context, DeviceMatrix, Element, Error, MatMut, MatRef, Result};

/// A copy on the device, unless the indices are there.
pub(super) fn on_device(cx: &Context, indices: MatRef<u32>) -> Result<Option<DeviceMatrix<u32>>> {
    (!indices.is_on_device()).then(|| DeviceMatrix::copy_of(cx, indices)).transpose()
}

/// Where a kernel writes results that the caller wants in any memory.
pub(super) struct DeviceResult<'a, E> {
    wanted: MatMut<'a, E>,
    staged: Option<DeviceMatrix<E>>,
}

impl<'a, E: Element> DeviceResult<'a, E> {
    pub fn new(cx: &Context, wanted: MatMut<'a, E>) -> Result<Self> {
        let stage = || DeviceMatrix::scratch(cx.queue(), wanted.rows(), wanted.cols());
        Ok(Self { staged: (!wanted.is_on_device()).then(stage).transpose()?, wanted })
    }

    pub fn view_mut(&mut self) -> MatMut<'_, E> {
        self.staged.as_mut().map_or(self.wanted.view_mut(), DeviceMatrix::view_mut)
    }

    /// Waits for the kernel, and hands its results over.
    pub fn deliver(self, cx: &Context) -> Result<()> {
        let copied = self.staged.map_or(Ok(()), |staged| cx.queue().copy(&staged, self.wanted));
        copied.and_then(|()| cx.queue().finish()).map_err(Error::after_writing)
    }
}
