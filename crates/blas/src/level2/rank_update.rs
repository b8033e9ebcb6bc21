//! Adding outer products to a matrix, which on the device is `rank_update.cl`.

use tephrite_core::internal::*;
use tephrite_core::{Launch, MatMut, PackedMut, Queue, Result, Scalar, Triangle, VecRef};
use tephrite_kernels::RANK_UPDATE;

use super::grid::Grid;
use super::stored::{Pattern, Stored};
use crate::items::Items;
use crate::packing::Packing;
use crate::staging::staged;
use crate::vectors::{VectorArguments, directed, is_reversed};
use crate::{Engine, Symmetry};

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
    /// The triangle of dense storage that is in use, if not all is.
    part: Option<Triangle>,
}

impl<'a, T: Scalar> Updated<'a, T> {
    pub fn general(a: MatMut<'a, T>) -> Self {
        let pattern = Stored::dense(a.view()).pattern;
        Self { storage: if pattern.transposed { a.t() } else { a }, pattern, symmetry: None, part: None }
    }

    pub fn dense(symmetry: Symmetry, triangle: Triangle, a: MatMut<'a, T>) -> Self {
        let Self { storage, pattern, .. } = Self::general(a);
        let part = Some(if pattern.transposed { triangle.transposed() } else { triangle });
        Self { storage, pattern: pattern.triangle(triangle, true), symmetry: Some(symmetry), part }
    }

    pub fn packed(symmetry: Symmetry, a: PackedMut<'a, T>) -> Self {
        Self {
            pattern: Stored::packed(a.view()).pattern,
            storage: a.into_storage(),
            symmetry: Some(symmetry),
            part: None,
        }
    }

    /// Adds `alpha x y^T`, or `alpha x y^H` to a Hermitian matrix.
    pub fn add_one(self, queue: &Queue, alpha: T, x: VecRef<T>, y: VecRef<T>) -> Result<()> {
        self.add(queue, alpha, [x, y], false)
    }

    /// Adds that, and its mirror image.
    pub fn add_two(self, queue: &Queue, alpha: T, x: VecRef<T>, y: VecRef<T>) -> Result<()> {
        self.add(queue, alpha, [x, y], true)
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

    fn add(self, queue: &Queue, alpha: T, vectors @ [x, y]: [VecRef<T>; 2], is_mirrored: bool) -> Result<()> {
        let Self { storage, pattern, symmetry, part } = self;
        symmetry.map_or(Ok(()), |_| pattern.ensure_square())?;
        pattern.ensure_fits(x.len(), y.len())?;
        if alpha == T::ZERO || x.is_empty() || y.is_empty() {
            return Engine::for_operands(queue, &[storage.view(), x.as_column(), y.as_column()]).map(drop);
        }
        staged(queue, vectors.map(VecRef::as_column), ([storage], part), |engine, columns, [storage]| {
            let [x, y] = [0, 1].map(|nth| directed(columns[nth], is_reversed(vectors[nth])));
            let a = Updated { storage, pattern, symmetry, part };
            let second =
                symmetry.filter(|_| is_mirrored).map(|symmetry| a.outer(symmetry.across(alpha), y, x));
            let first = a.outer(alpha, x, y);
            let Some(engine) = engine else {
                a.add_on_host(first, second);
                return Ok(());
            };
            a.launch(engine, first, second)
        })
    }

    fn add_on_host(mut self, first: Outer<T>, second: Option<Outer<T>>) {
        let first = (first.factor, Items::of(first.column), Items::of(first.row));
        let second = second.map(|outer| (outer.factor, Items::of(outer.column), Items::of(outer.row)));
        let (start, ld) = (self.storage.as_mut_ptr(), self.storage.view().strides().1);
        self.pattern.places(ld).for_each(|(row, col, offset)| {
            let (i, j) = if self.pattern.transposed { (col, row) } else { (row, col) };
            let add = |sum, (factor, column, row): (T, Items<T>, Items<T>)| {
                sum + column.get(i) * (factor * row.get(j))
            };
            // SAFETY: the pattern lies within its storage, whose view is exclusive.
            let entry = unsafe { &mut *start.add(offset) };
            let sum = second.into_iter().fold(add(*entry, first), add);
            *entry = self.symmetry.filter(|_| i == j).map_or(sum, |symmetry| symmetry.on_diagonal(sum));
        });
    }

    fn launch(self, engine: Engine, first: Outer<T>, second: Option<Outer<T>>) -> Result<()> {
        let (pattern, hermitian, Outer { factor, column, row }) = (self.pattern, self.is_hermitian(), first);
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
        unsafe { launch.run(engine.queue, grid.groups(), packing.threads) }
    }
}
