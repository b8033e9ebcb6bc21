//! C programs that use the library, by linking and by preloading. `tests/netlib` checks the arithmetic of each routine.

mod delegation;
mod eigen;
mod failures;
mod mpi;
mod offloading;
mod support;
