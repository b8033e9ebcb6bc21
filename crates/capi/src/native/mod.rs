//! The functions of `tephrite.h`.

#[macro_use]
mod export;

mod arrays;
mod context;
mod flags;
mod inverses;
mod matcopy;
mod settings;
mod solvers;
mod status;
mod transfers;
