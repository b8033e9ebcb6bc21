//! Solving with one triangle.

use tephrite_blas::{is_finite, trsm};
use tephrite_core::{Context, Diagonal, MatMut, MatRef, Result, Scalar, Side, Triangle};

use crate::checks::ensure_system;
use crate::factors::{Factors, Kind};
use crate::flushing::clear_of_flushing;
use crate::range::watching_range;
use crate::site::any_on_device;
use crate::substitution::divide_with;

/// Overwrites `B` with the `X` of `A X = B`, where `A` is one triangle. Transpose or conjugate through the view.
///
/// A zero on a diagonal that is not a unit one is [`Error::Singular`](tephrite_core::Error::Singular), and leaves `B` as
/// it was.
pub fn trtrs<'a, T: Scalar>(
    cx: &Context,
    triangle: Triangle,
    diagonal: Diagonal,
    a: impl Into<MatRef<'a, T>>,
    b: impl Into<MatMut<'a, T>>,
) -> Result<()> {
    let (a, b) = (a.into(), b.into());
    ensure_system(a, b.view()).and_then(|()| any_on_device(cx, &[a, b.view()]))?;
    let cx = &clear_of_flushing(cx, (Some(triangle), a), Some(b.view()))?;
    if diagonal != Diagonal::Unit {
        Factors::new(Kind::Triangle(triangle), a).ensure_regular(cx)?;
    }
    let was_finite = || {
        let lower = if triangle == Triangle::Lower { a } else { a.t() };
        let first = usize::from(diagonal == Diagonal::Unit).min(a.rows());
        is_finite(cx.queue(), Some(Triangle::Lower), lower.part(first.., ..))
    };
    let substitute =
        |cx: &Context, b: MatMut<T>| trsm(cx.queue(), Side::Left, triangle, diagonal, T::ONE, a, b);
    watching_range(cx.queue(), (None, b), was_finite, |b| divide_with(cx, a.is_on_device(), b, &substitute))
}
