//! Level 2 on the CPU. Its loops pass once over the matrix, in the order of the addresses.

use tephrite_core::{Diagonal, Scalar, Triangle, VecMut, VecRef};

use super::stored::Stored;
use super::triangular::Action::{self, Multiply, Solve};
use crate::Symmetry;
use crate::items::{Items, ItemsMut};
use crate::level1::{self, Map};
use crate::vectors::{Vector, is_reversed};

impl<T: Scalar> Stored<'_, T> {
    /// The entries, each after its row and column in the view.
    fn entries(self) -> impl DoubleEndedIterator<Item = (usize, usize, T)> {
        let (first, is_conjugated) = (self.storage.as_ptr(), self.storage.is_conjugated());
        self.pattern.places(self.storage.strides().1).map(move |(row, col, offset)| {
            // SAFETY: the pattern lies within its storage.
            let stored = unsafe { first.add(offset).read() };
            (row, col, if is_conjugated { stored.conj() } else { stored })
        })
    }
}

/// `y = alpha A x + beta y`, where a symmetry means that `a` is one triangle of `A`.
pub(super) fn multiply<T: Scalar>(
    symmetry: Option<Symmetry>,
    (alpha, a, x): (T, Stored<T>, VecRef<T>),
    (beta, mut y): (T, VecMut<T>),
) {
    if let (Some(a), None, false) = (a.as_dense(), symmetry, is_reversed(x) || is_reversed(y.view())) {
        return tephrite_host::gemm(alpha, a, x.as_column(), beta, y.into_column());
    }
    level1::on_host::map(Map::scaling(beta), Vector::Absent, y.view_mut());
    let (x, mut y) = (Items::of(x), ItemsMut::of(y));
    let mut add = |row, col, entry: T| y.add(row, entry * (alpha * x.get(col)));
    a.entries().for_each(|(row, col, entry)| match symmetry {
        None => add(row, col, entry),
        Some(symmetry) if row == col => add(row, col, symmetry.on_diagonal(entry)),
        Some(symmetry) => {
            add(row, col, entry);
            add(col, row, symmetry.across(entry));
        }
    });
}

pub(super) fn triangular<T: Scalar>(
    action: Action,
    (triangle, diagonal): (Triangle, Diagonal),
    a: Stored<T>,
    x: VecMut<T>,
) {
    let (entries, mut x) = (a.triangle(triangle, diagonal == Diagonal::NonUnit).entries(), ItemsMut::of(x));
    let step = |(row, col, entry): (usize, usize, T)| match action {
        Multiply if row == col => x.set(row, x.get(row) * entry),
        Multiply => x.add(row, entry * x.get(col)),
        Solve if row == col => x.set(row, x.get(row).divide(entry)),
        Solve => x.add(row, -(entry * x.get(col))),
    };
    // By rows or by columns alike, a solve starts at the corner that depends on nothing, and a product ends there.
    match (action, triangle) {
        (Solve, Triangle::Lower) | (Multiply, Triangle::Upper) => entries.for_each(step),
        _ => entries.rev().for_each(step),
    }
}
