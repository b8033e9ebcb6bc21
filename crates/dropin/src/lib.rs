//! `libtephrite_blas.so`: the standard BLAS, CBLAS and LAPACK symbols, with the device hidden.
//!
//! Each routine is one generic function that checks its arguments and describes a [`dispatch::Call`]. [`export`] gives
//! it its names, and [`dispatch`] takes the call to the device, the host's library or our own CPU code.
//!
//! Those functions are `unsafe` for one reason: their pointers must be what BLAS or LAPACK documents for the routine,
//! until the call that they return has been made.

#[macro_use]
mod arguments;
#[macro_use]
mod entrance;
#[macro_use]
mod export;

mod device;
mod dispatch;
mod fork_gate;
mod host_library;
mod lapack;
mod level1;
mod level2;
mod level3;
mod loader;
mod matcopy;
mod process;
mod scalapack;
mod scope;
mod statistics;
mod xerbla;
