//! `tephrite._native`. The Python modules beside it put arguments in order: arrays come here contiguous, aligned
//! and of one element type.

mod arrays;
mod context;
mod dda;
mod factors;
mod failure;
mod in_place;
mod interrupt;
mod product;
mod stacks;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::{
        arrays::is_finite,
        context::{Context, devices},
        dda::scatter,
        factors::{Factors, least_squares},
        in_place::{cholesky, form_q, invert, lu, qr, solve_in_place, substitute},
        product::multiply,
        stacks::{factor_stack, multiply_stacks, substitute_stack},
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
