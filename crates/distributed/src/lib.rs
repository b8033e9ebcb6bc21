//! LU and Cholesky of a matrix that is dealt out in blocks to a grid of ranks, as ScaLAPACK lays it out. Each rank's
//! share stays on its device. Internal to Tephrite: the drop-in offers it under ScaLAPACK's names.
//!
//! The crate sends no message itself, but asks a [`Grid`] to. All ranks of the grid must make the same calls.

mod admission;
mod alone;
mod axis;
mod factor;
mod flat;
mod grid;
mod job;
mod lists;
mod panel;
mod post;
mod resident;
mod rows;
mod solve;
mod team;
mod timing;
mod transfers;

pub use axis::{Axis, Layout};
pub use grid::{Grid, Position, Reals, Scope, all_pivots, is_unanimous};
pub use job::{Findings, Job, Method, Operand, Outcome};
pub use timing::Timing;
