//! The methods of public types that only Tephrite's own crates may call.
//!
//! They are in traits that `tephrite` does not export, so its users cannot come to depend on them. Import all at once.

pub use crate::context::ContextInternals;
pub use crate::device::{Counting, FaultInjection, LaunchInternals};
pub use crate::error::ErrorInternals;
pub use crate::memory::{BatchCopies, BufferInternals, DeviceWorkspace, OwnedBatch, Workspace};
pub use crate::queue::QueueInternals;
pub use crate::trace::Tracing;
pub use crate::transfer::Reach;
pub use crate::view::{
    BandInternals, BatchInternals, ForeignMut, ForeignRef, MatrixInternals, PackedInternals,
    PackedMutInternals, VectorInternals,
};
