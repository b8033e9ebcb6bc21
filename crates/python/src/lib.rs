//! `tephrite._native`. The Python modules beside it put arguments in order: arrays come here contiguous, aligned
//! and of one element type.

mod arrays;
mod context;
mod dda;
mod eigen;
mod factors;
mod failure;
mod in_place;
mod interrupt;
mod notices;
mod solve;
mod stacks;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::{
        arrays::is_finite,
        context::{Context, devices},
        dda::{forecast, scatter},
        eigen::{eigen, eigen_stack},
        factors::Factors,
        in_place::{cholesky, form_q, lu, qr, substitute},
        solve::{least_squares, solve, solve_stack},
        stacks::{determinant, determinants, factor_stack, multiply, substitute_stack},
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
    #[pymodule_export]
    const NOT_FINITE: u32 = tephrite::batched::NOT_FINITE;
    #[pymodule_export]
    const OUT_OF_RANGE: u32 = tephrite::batched::OUT_OF_RANGE;
}
