//! Symmetric indefinite systems.

mod in_place;
mod object;
mod solving;

use tephrite::{Inertia, Ldl, Matrix, Panel, Scalar, Symmetry};
use tephrite_testing::{PASS, eps, norm, random, widen};

use crate::support::*;

fn symmetries<T: Scalar>() -> &'static [Symmetry] {
    &[Symmetry::Symmetric, Symmetry::Hermitian][..1 + usize::from(T::PRECISION.is_complex())]
}

/// Every route but the one that only chooses between the others.
fn ways() -> impl Iterator<Item = Route> {
    routes().filter(|route| route.panel != Panel::Auto || route.target.device().is_none())
}

/// The whole matrix that has this lower triangle.
fn mirrored<T: Scalar>(symmetry: Symmetry, order: usize, lower: impl Fn(usize, usize) -> T) -> Matrix<T> {
    matrix(order, order, |row, col| match lower(row.max(col), row.min(col)) {
        entry if row == col => symmetry.on_diagonal(entry),
        entry if row < col => symmetry.across(entry),
        entry => entry,
    })
}

pub fn indefinite<T: Scalar>(symmetry: Symmetry, order: usize) -> Matrix<T> {
    mirrored(symmetry, order, random(order as u64))
}

/// `[H B'; B 0]` with a definite `H`, which has a negative eigenvalue for each row of `B`.
fn saddle_point<T: Scalar>(free: usize, constraints: usize) -> Matrix<T> {
    let h = hermitian::<T>(free);
    mirrored(Symmetry::Hermitian, free + constraints, |row, col| match (row < free, col < free) {
        (true, _) => h[(row, col)],
        (false, true) => random::<T>(3)(row, col) * real(40.0),
        (false, false) => T::ZERO,
    })
}

fn inertia(positive: usize, negative: usize, zero: usize) -> Option<Inertia> {
    Some(Inertia { positive, negative, zero })
}

/// Checks `P A P' = L D L'`: all of it, or in a large matrix some columns.
#[track_caller]
pub fn assert_ldl<T: Scalar>(symmetry: Symmetry, a: &Matrix<T>, ldl: &Ldl<T>) {
    let (order, l, d, p) = (a.rows(), ldl.l().unwrap(), ldl.d().unwrap(), ldl.permutation());
    let step = if order > 200 { order / 7 } else { 1 };
    let band = |row: usize| row.saturating_sub(1)..order.min(row + 2);
    let right = Matrix::from_fn(order, order.div_ceil(step), |row, nth| {
        band(row)
            .map(|i| widen(d[(row, i)]) * widen(symmetry.across(l[(nth * step, i)])))
            .sum::<tephrite::Complex64>()
    });
    let right = right.unwrap();
    let error = norm(order, right.cols(), |row, nth| {
        let found: tephrite::Complex64 = (0..order).map(|i| widen(l[(row, i)]) * right[(i, nth)]).sum();
        found - widen(a[(p[row] as usize, p[nth * step] as usize)])
    });
    let bound = PASS * order as f64 * eps::<T>() * norm(order, order, |row, col| widen(a[(row, col)]));
    assert!(error <= bound, "the error {error:e} exceeds {bound:e}");
}
