//! Launching the kernels of the eigensolver. The host's routines of the same names say what they do.

mod batched;
mod chase;
mod merge;
