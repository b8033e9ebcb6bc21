//! `tephrite._native`. The Python modules beside it put arguments in order: NumPy's arrays come here contiguous and
//! aligned, and all arrays of a call are of one element type.

mod arrays;
mod context;
mod copies;
mod dda;
mod eigen;
mod factors;
mod failure;
mod in_place;
mod interrupt;
mod notices;
mod products;
mod sizes;
mod solve;
mod stacks;
mod storage;
mod svd;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::{
        arrays::is_regular,
        context::{Context, devices},
        copies::{combine, convert, copy, fill},
        dda::{forecast, scatter},
        eigen::{eigen, eigen_stack},
        factors::Factors,
        in_place::{apply_q, cholesky, form_q, lu, qr, substitute},
        products::{multiply, multiply_mirrored, scale_columns, swap_rows, update, with_triangle},
        sizes::{is_finite, row_norms},
        solve::{Outcomes, least_squares, solve, solve_stack},
        stacks::{determinant, determinants, factor_stack, substitute_stack},
        storage::Storage,
        svd::{basis, default_cutoff, polar, pseudo_inverse, svd, svd_stack},
    };

    #[pymodule_export]
    const ENTRIES_OF_A_RUN: usize = tephrite_core::runs::ENTRIES_OF_A_RUN;
    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
    #[pymodule_export]
    const NOT_FINITE: u32 = tephrite::batched::NOT_FINITE;
    #[pymodule_export]
    const OUT_OF_RANGE: u32 = tephrite::batched::OUT_OF_RANGE;
}
