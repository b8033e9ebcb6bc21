//! [`solve`](super::solve) and [`invert`](super::invert) with a result in the caller's memory, such as the device's.

use tephrite_blas::is_finite;
use tephrite_core::internal::*;
use tephrite_core::{Context, Error, MatMut, MatRef, Result, Scalar};

use super::square::{Square, Task};
use super::{Effort, Method, Report, SolveOptions};
use crate::Operand;
use crate::checks::{ensure_square, ensure_system};
use crate::host_matrix::deliver;

/// As [`solve`](super::solve), but writes `X` to a matrix in any memory. After an error, that holds arbitrary values.
pub fn solve_into<'a, T: Scalar>(
    cx: &Context,
    a: impl Into<Operand<'a, T>>,
    b: impl Into<MatRef<'a, T>>,
    x: impl Into<MatMut<'a, T>>,
    options: &SolveOptions,
) -> Result<Report> {
    let (a, b, x) = (a.into(), b.into(), x.into());
    if options.method == Method::Qr || a.view().rows() != a.view().cols() {
        let (found, report) = super::solve(cx, a, b, options)?;
        return deliver(cx, found.view(), x).map_err(Error::in_a_copy).map(|()| report);
    }
    options.ensure_finite(is_finite(cx.queue(), None, b)?)?;
    ensure_system(a.view(), b).and_then(|()| Square::run_into(cx, a, Task::Solve(b), x, options))
}

/// As [`invert`](super::invert), but writes to a matrix in any memory. After an error, that holds arbitrary values.
pub fn invert_into<'a, T: Scalar>(
    cx: &Context,
    a: impl Into<Operand<'a, T>>,
    x: impl Into<MatMut<'a, T>>,
    options: &SolveOptions,
) -> Result<Report> {
    let a = a.into();
    if options.method == Method::Qr || options.effort != Effort::Plain {
        return Err(Error::InvalidArgument("an inverse takes neither QR nor refinement".into()));
    }
    ensure_square(a.view()).and_then(|()| Square::run_into(cx, a, Task::Invert, x.into(), options))
}
