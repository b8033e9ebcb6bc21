//! The routines on random data, for `tephrite bench`, `tune`, `warm` and the soak. Internal to Tephrite.
//!
//! A [`Row`] of the [`table()`] names a routine. For a [`Case`], which gives the sizes, it prepares a [`Workload`] that
//! can be run, timed and checked. To add a routine, write its piece under `pieces`, and give it a row in `table.rs`.

#![forbid(unsafe_code)]

mod case;
mod check;
mod element;
mod operand;
mod pieces;
mod random;
mod row;
mod sizes;
mod table;
mod workload;

pub use crate::case::Case;
pub use crate::check::Check;
pub use crate::element::ElementType;
pub use crate::row::{Family, Mark, Row};
pub use crate::table::table;
pub use crate::workload::{Timing, Work, Workload};
