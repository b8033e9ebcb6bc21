//! BLAS on the device, and the kernels that factor panels. Internal to Tephrite: depend on `tephrite` instead.

mod batched;
mod engine;
mod entrywise;
mod fold;
mod gemm;
pub mod level1;
pub mod level2;
pub mod level3;
pub mod matcopy;
mod packing;
mod panel;
mod reflectors;
mod rows;
mod transpose;
mod trsm;
mod vectors;

pub use batched::Sweeps;
pub use engine::Engine;
pub use entrywise::scale_lines;
pub use fold::{Fold, fold_rows};
pub use gemm::{
    ComplexProduct, KernelPath, Product, SharedProduct, SplitProducts, ThreeM, blocks, gemm, gemm_3m,
    gemm_f16, gemm_grouped, gemmt, kernel_path,
};
pub use panel::{NarrowLu, NarrowPanel, NarrowQr};
pub use rows::{permutation_of, swap_rows, unswap_rows};
pub use transpose::transpose_in_place;
pub use trsm::trsm;
