//! BLAS on the device and in host memory, and the kernels that factor panels. Internal to Tephrite: depend on `tephrite` instead.

mod ahead;
mod batched;
mod engine;
mod entrywise;
mod figures;
mod finite;
mod flushing;
mod fold;
mod gemm;
mod items;
mod ldl_factors;
pub mod level1;
pub mod level2;
pub mod level3;
pub mod matcopy;
mod packing;
mod panel;
mod picks;
mod placing;
mod reflectors;
mod rows;
mod spectral;
mod staging;
mod transpose;
mod trsm;
mod vectors;

pub use batched::Sweeps;
pub use engine::Engine;
pub use entrywise::scale_lines;
pub use figures::Figures;
pub use finite::{Finiteness, is_finite};
pub use flushing::{Spread, flushes, spared_flushing};
pub use fold::{Fold, fold_rows};
pub use gemm::{
    DEPTH_OF_LARGEST_ERROR, KernelPath, Multiplier, Product, Sharing, blocks, gemm, gemm_3m, gemm_f16,
    gemm_grouped, gemmt, kernel_path,
};
pub use ldl_factors::{divide_by_blocks, reverse_lower, swap_in_columns};
pub use panel::{DeviceLdl, NarrowLu, NarrowPanel, NarrowQr, PivotedColumns};
pub use picks::{List, Picks};
pub use placing::{likely_seconds, placed, take_over};
pub use rows::{permutation_of, swap_rows, unswap_rows};
pub use tephrite_core::Symmetry;
pub use transpose::transpose_in_place;
pub use trsm::trsm;
