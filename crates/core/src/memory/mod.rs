//! The memory behind views, and the types that own it.

mod batch;
mod buffer;
mod owned_matrix;

pub use batch::{BatchCopies, OwnedBatch};
pub use buffer::{Buffer, BufferInternals};
pub use owned_matrix::{DeviceMatrix, DeviceWorkspace, PinnedMatrix, Workspace};

use crate::device::allocation::Allocation;
use crate::device::hazards::{Access, Region};
use crate::{Error, Result};

#[derive(Clone, Copy)]
pub(crate) enum Memory<'a> {
    /// Memory that no command is using.
    Host(*mut u8),
    /// Host memory that transfers may be using.
    Pinned(&'a Allocation),
    Device(&'a Allocation),
}

// SAFETY: it is only an address. The views that reach through it carry a slice's borrow of it, and a slice's bounds
// for `Send` and `Sync`.
unsafe impl Send for Memory<'_> {}
// SAFETY: as for `Send`.
unsafe impl Sync for Memory<'_> {}

impl Memory<'_> {
    pub fn host<T>(address: *mut T) -> Self {
        Self::Host(address.cast())
    }

    pub fn is_device(&self) -> bool {
        matches!(self, Self::Device(_))
    }

    /// Whether device memory starts at a multiple of 16 bytes.
    pub fn is_aligned(&self) -> bool {
        !matches!(self, Self::Device(allocation) if !allocation.is_aligned())
    }

    pub fn on_host(self, region: Region, writes: bool) -> Result<Self> {
        match self {
            Self::Host(_) => Ok(self),
            Self::Pinned(allocation) => {
                allocation.gpu.await_access(allocation, Access { region, writes })?;
                Ok(Self::Host(allocation.mapping().expect("pinned memory is mapped")))
            }
            Self::Device(_) => {
                Err(Error::WrongMemory("this runs on the CPU, but an operand is in device memory".into()))
            }
        }
    }

    #[track_caller]
    #[inline]
    pub fn host_address(&self) -> *mut u8 {
        match self {
            Self::Host(address) => *address,
            _ => panic!(
                "the CPU cannot read this view: copy it from the device, or call `on_host` if it is pinned"
            ),
        }
    }
}
