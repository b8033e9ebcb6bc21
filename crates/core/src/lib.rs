//! Scalars, views, errors and the device layer. Internal to Tephrite: depend on `tephrite` instead.

mod context;
pub mod device;
mod error;
mod flags;
mod float;
mod fork;
pub mod internal;
mod matrix;
mod memory;
pub mod notice;
pub mod placement;
pub mod profile;
mod queue;
mod raw;
pub mod runs;
mod scalar;
pub mod settings;
pub mod tally;
pub mod threads;
mod trace;
mod transfer;
mod tuning;
mod view;

pub use context::{Context, ContextOptions};
pub use device::{Argument, Device, DeviceKind, Event, Kernel, Launch};
pub use error::{Error, Result};
pub use flags::{Diagonal, Op, Side, Symmetry, Triangle};
pub use float::Float;
pub use half::f16;
pub use matrix::Matrix;
pub use memory::{Buffer, DeviceMatrix, PinnedMatrix};
pub use num_complex::{Complex32, Complex64};
pub use queue::Queue;
pub use scalar::{Element, Precision, Real, Scalar};
pub use settings::{
    CholeskyOptions, ComplexProduct, EigenOptions, LdlOptions, LuOptions, Options, Panel, PanelBackend,
    Placement, Products, QrOptions, SvdOptions,
};
pub use tuning::{Observation, TuningFile, Verdict};
pub use view::{BandRef, BatchMut, BatchRef, MatMut, MatRef, PackedMut, PackedRef, VecMut, VecRef};
