//! The block diagonal `D` between the triangles, and all that it tells about the matrix.

use tephrite_blas::Fold;
use tephrite_core::{MatRef, Matrix, Queue, Result, Scalar, Symmetry};
use tephrite_host::{Pivot, PivotKind};

use crate::Determinant;
use crate::residual::widen;

/// How many eigenvalues of a Hermitian matrix have each sign.
///
/// It is that of a matrix within rounding errors of the given one. So an eigenvalue that is zero to working precision
/// can count as positive or negative: only an exactly zero pivot counts as zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Inertia {
    /// Those above zero.
    pub positive: usize,
    /// Those below zero.
    pub negative: usize,
    /// Those that are zero.
    pub zero: usize,
}

#[derive(Clone, Debug)]
pub(super) struct Middle<T> {
    pub symmetry: Symmetry,
    /// The diagonal, and beside it the entries below that, which are zero outside pairs.
    pub entries: Matrix<T>,
}

enum Block<T> {
    Single(T),
    Pair { first: T, second: T, link: T },
}

impl<T: Scalar> Middle<T> {
    /// Reads it from the lower triangle of the factors, in any memory.
    pub fn of(queue: &Queue, symmetry: Symmetry, factors: MatRef<T>, pivots: &[Pivot]) -> Result<Self> {
        let (order, mut entries) = (pivots.len(), Matrix::zeros(pivots.len(), 2)?);
        for down in 0..order.min(2) {
            let from = factors.part(down.., ..).diagonal().as_column();
            queue.copy(from, entries.view_mut().part(..order - down, down..=down))?;
        }
        for (col, pivot) in pivots.iter().enumerate() {
            entries[(col, 0)] = symmetry.on_diagonal(entries[(col, 0)]);
            if pivot.kind != PivotKind::First {
                entries[(col, 1)] = T::ZERO;
            }
        }
        Ok(Self { symmetry, entries })
    }

    /// Each with its first column.
    fn blocks(&self) -> impl Iterator<Item = (usize, Block<T>)> {
        let d = &self.entries;
        (0..d.rows()).filter(|&col| col == 0 || d[(col - 1, 1)] == T::ZERO).map(|col| match d[(col, 1)] {
            link if link == T::ZERO => (col, Block::Single(d[(col, 0)])),
            link => (col, Block::Pair { first: d[(col, 0)], second: d[(col + 1, 0)], link }),
        })
    }

    /// The pivoting keeps a pair far from singular.
    pub fn first_zero(&self) -> Option<usize> {
        self.blocks()
            .find(|(_, block)| matches!(block, Block::Single(pivot) if *pivot == T::ZERO))
            .map(|found| found.0)
    }

    pub fn is_finite(&self) -> bool {
        crate::residual::is_finite(&self.entries)
    }

    pub fn largest(&self) -> f64 {
        Fold::Largest.all(&self.entries.as_slice().iter().map(|entry| entry.abs().into()).collect::<Vec<_>>())
    }

    /// `None` unless the matrix is Hermitian and finite.
    pub fn inertia(&self) -> Option<Inertia> {
        let mut counts = Inertia::default();
        for (_, block) in self.blocks() {
            match block {
                Block::Single(pivot) if pivot == T::ZERO => counts.zero += 1,
                Block::Single(pivot) if widen(pivot).re > 0.0 => counts.positive += 1,
                Block::Single(_) => counts.negative += 1,
                // The pivoting gives a pair a negative determinant.
                Block::Pair { .. } => {
                    (counts.positive, counts.negative) = (counts.positive + 1, counts.negative + 1)
                }
            }
        }
        let is_hermitian = self.symmetry == Symmetry::Hermitian || !T::PRECISION.is_complex();
        (is_hermitian && self.is_finite()).then_some(counts)
    }

    /// A pair's is given in factors, none of which can overflow.
    pub fn determinant(&self) -> Determinant<T> {
        Determinant::product(self.blocks().flat_map(|(_, block)| match block {
            Block::Single(pivot) => [pivot, T::ONE, T::ONE],
            Block::Pair { first, second, link } => {
                let link = if self.symmetry == Symmetry::Hermitian { T::from_real(link.abs()) } else { link };
                [link, link, first.divide(link) * second.divide(link) - T::ONE]
            }
        }))
    }

    /// All of it, with its zeros.
    pub fn to_matrix(&self) -> Result<Matrix<T>> {
        let mut d = Matrix::zeros(self.entries.rows(), self.entries.rows())?;
        for (col, block) in self.blocks() {
            d[(col, col)] = self.entries[(col, 0)];
            if let Block::Pair { second, link, .. } = block {
                (d[(col + 1, col)], d[(col + 1, col + 1)]) = (link, second);
                d[(col, col + 1)] = self.symmetry.across(link);
            }
        }
        Ok(d)
    }
}
