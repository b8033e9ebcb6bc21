//! The public API on the real kernels: the GPU's if there is one, else PoCL's, and on the CPU alone.
//!
//! This is one program that needs no other file, so it can be copied to a machine with a GPU. A test prints each
//! case before it runs it: the last line of a failure's output names the case.

mod arrays;
mod batched;
mod cache;
mod cancelling;
mod cholesky;
mod concurrency;
mod copies;
mod distant;
mod edge_cases;
mod eigen;
mod emulation;
mod environment;
mod errors;
mod every_kernel;
mod factor_objects;
mod failures;
mod half_precision;
mod host_blas;
mod inverses;
#[cfg(feature = "lapack")]
mod lapack_panels;
mod large;
mod ldl;
mod level3;
mod lu;
mod lu_solves;
mod matcopy;
mod mixed;
mod no_fp64;
mod offsets;
mod out_of_core;
mod processes;
mod product_batches;
mod product_refusals;
mod products;
mod progress;
mod qr;
mod queues;
mod rearranging;
mod solve;
mod subnormals;
mod support;
mod svd;
mod trsm;
mod trust;
mod tuned_fallback;
mod user_kernels;
mod vector_blas;
