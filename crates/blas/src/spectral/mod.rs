//! Launching the kernels of the eigensolver and the SVD. The host's `band.rs`, `secular.rs` and `merge.rs` say what they do.

mod batched;
mod chase;
mod merge;
