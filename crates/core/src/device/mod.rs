//! The one layer that calls OpenCL.

mod adoption;
pub(crate) mod allocation;
mod budget;
mod cache;
mod counters;
mod discovery;
mod dma;
mod event;
mod examination;
mod faults;
mod gpu;
mod handles;
pub(crate) mod hazards;
pub mod installation;
mod launch;
mod program;
mod schedule;
mod traits;
mod turns;

pub(crate) use adoption::ForeignQueue;
pub use counters::{Counters, Counting};
pub(crate) use discovery::passed_over;
pub use discovery::{Device, DeviceKind};
pub(crate) use dma::{dma, fill_zeros};
pub use event::Event;
pub use faults::FaultInjection;
pub use faults::test_switch;
pub use gpu::Gpu;
pub(crate) use gpu::lock;
pub use launch::{Argument, Launch, LaunchInternals, Opening, part_code};
pub use program::Kernel;
pub(crate) use traits::Maker;
pub use turns::Turn;
