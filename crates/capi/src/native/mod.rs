//! The functions of `tephrite.h`.

#[macro_use]
mod export;

mod arrays;
mod batches;
mod context;
mod eigen;
mod flags;
mod indefinite;
mod inverses;
mod least_squares;
mod matcopy;
mod mixed;
mod settings;
mod solvers;
mod status;
mod svd;
mod transfers;
mod trust;
