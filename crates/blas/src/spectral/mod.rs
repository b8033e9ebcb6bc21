//! Launching the kernels of the eigensolver. The host's `band.rs`, `secular.rs` and `merge.rs` say what they do.

mod batched;
mod chase;
mod merge;
