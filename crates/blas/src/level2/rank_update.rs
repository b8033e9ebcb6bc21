//! Launching `rank_update.cl`.

use tephrite_core::internal::*;
use tephrite_core::{Launch, MatMut, PackedMut, Queue, Result, Scalar, Triangle, VecRef};
use tephrite_kernels::RANK_UPDATE;

use super::Symmetry;
use super::grid::Grid;
use super::stored::{Pattern, Stored};
use crate::Engine;
use crate::packing::Packing;
use crate::vectors::VectorArguments;

/// `factor column row^T`.
#[derive(Clone, Copy)]
struct Outer<'a, T> {
    factor: T,
    column: VecRef<'a, T>,
    row: VecRef<'a, T>,
}

/// A matrix, or a triangle of one, that is added to.
pub(super) struct Updated<'a, T> {
    storage: MatMut<'a, T>,
    pattern: Pattern,
    symmetry: Option<Symmetry>,
}

impl<'a, T: Scalar> Updated<'a, T> {
    pub fn general(a: MatMut<'a, T>) -> Self {
        let pattern = Stored::dense(a.view()).pattern;
        Self { storage: if pattern.transposed { a.t() } else { a }, pattern, symmetry: None }
    }

    pub fn dense(symmetry: Symmetry, triangle: Triangle, a: MatMut<'a, T>) -> Self {
        let Self { storage, pattern, .. } = Self::general(a);
        Self { storage, pattern: pattern.triangle(triangle, true), symmetry: Some(symmetry) }
    }

    pub fn packed(symmetry: Symmetry, a: PackedMut<'a, T>) -> Self {
        Self {
            pattern: Stored::packed(a.view()).pattern,
            storage: a.into_storage(),
            symmetry: Some(symmetry),
        }
    }

    /// Adds `alpha x y^T`, or `alpha x y^H` to a Hermitian matrix.
    pub fn add_one(self, queue: &Queue, alpha: T, x: VecRef<T>, y: VecRef<T>) -> Result<()> {
        let outer = self.outer(alpha, x, y);
        self.add(queue, outer, None)
    }

    /// Adds that, and its mirror image.
    pub fn add_two(self, queue: &Queue, alpha: T, x: VecRef<T>, y: VecRef<T>) -> Result<()> {
        let mirrored = self.outer(if self.is_hermitian() { alpha.conj() } else { alpha }, y, x);
        let outer = self.outer(alpha, x, y);
        self.add(queue, outer, Some(mirrored))
    }

    fn is_hermitian(&self) -> bool {
        self.symmetry == Some(Symmetry::Hermitian)
    }

    /// The term as it is added to what is stored.
    fn outer<'v>(&self, factor: T, x: VecRef<'v, T>, y: VecRef<'v, T>) -> Outer<'v, T> {
        let y = if self.is_hermitian() { y.conj() } else { y };
        if self.pattern.transposed {
            Outer { factor, column: y, row: x }
        } else {
            Outer { factor, column: x, row: y }
        }
    }

    fn add(self, queue: &Queue, first: Outer<T>, second: Option<Outer<T>>) -> Result<()> {
        let (pattern, hermitian) = (self.pattern, self.is_hermitian());
        let Outer { factor, column, row } = first;
        self.symmetry.map_or(Ok(()), |_| pattern.ensure_square())?;
        let (x, y) = if pattern.transposed { (row, column) } else { (column, row) };
        pattern.ensure_fits(x.len(), y.len())?;
        let engine = Engine::holding(queue, &[self.storage.view(), x.as_column(), y.as_column()])?;
        if factor == T::ZERO || x.is_empty() || y.is_empty() {
            return Ok(());
        }
        let packing = Packing::<T>::new(engine.gpu, "ger", 1);
        let aligned = Stored { storage: self.storage.view(), pattern }.is_aligned()
            && column.is_aligned()
            && second.is_none_or(|second| second.column.is_aligned());
        let kernel = packing.kernel(&RANK_UPDATE, aligned, &[])?;
        let grid = Grid::of_columns(&packing, &pattern).shared_out(&packing);
        let launch = Launch::new(&kernel).value(factor).vector(column).vector(row);
        let launch = launch.value(second.map_or(T::ZERO, |second| second.factor));
        let launch =
            launch.vector(second.map(|second| second.column)).vector(second.map(|second| second.row));
        let launch = grid.add_to(pattern.add_to(launch.writes(self.storage)).value(u32::from(hermitian)));
        // SAFETY: these are the kernel's arguments. The second term has the first one's vectors, in a square matrix.
        unsafe { launch.run(queue, grid.groups(), packing.threads) }
    }
}
