//! The vectors of a merge in divide and conquer, written out from a few numbers for each.

use tephrite_core::{MatMut, MatRef, Real};

use crate::BandKind;
use crate::tasks::for_each_part;

/// Column-major tables, which a device takes as they are. So indices too are held as reals.
#[derive(Clone, Copy)]
pub struct Merge<'a, R> {
    /// Whether the poles are eigenvalues or singular values.
    pub kind: BandKind,
    /// For each row of the vectors, its pole and weight. A deflated row has no weight. A negative singular value stands
    /// for a row that is not divided by its distance from the root.
    pub poles: MatRef<'a, R>,
    /// For each vector, the origin, offset and factor of its root. A deflated one has its row, and no factor.
    pub roots: MatRef<'a, R>,
    /// For each rotation that deflated a row, in order: that row, the other, the cosine and the sine.
    pub rotations: MatRef<'a, R>,
}

impl<R: Real> Merge<'_, R> {
    /// Fills a column-major matrix, with a column for each root.
    pub fn write(&self, vectors: MatMut<R>) {
        let (poles, weights) = (self.poles.column_slice(0), self.poles.column_slice(1));
        let index = |held: R| held.into() as usize;
        for_each_part(vectors, 1, 8 * poles.len(), &|col, mut vector| {
            let ([origin, offset, factor], vector) =
                ([0, 1, 2].map(|field| self.roots.get(col, field)), vector.column_slice_mut(0));
            if factor == R::ZERO {
                vector.fill(R::ZERO);
                vector[index(origin)] = R::ONE;
            } else {
                for ((entry, &pole), &weight) in vector.iter_mut().zip(poles).zip(weights) {
                    let is_undivided = self.kind == BandKind::General && pole < R::ZERO;
                    let distance = if is_undivided { R::ONE } else { self.kind.apart(pole, origin) - offset };
                    let found = weight * (factor / distance);
                    *entry = if weight == R::ZERO { R::ZERO } else { found };
                }
            }
            for nth in (0..self.rotations.rows()).rev() {
                let [one, other, cosine, sine] = [0, 1, 2, 3].map(|field| self.rotations.get(nth, field));
                let (x, y) = (vector[index(one)], vector[index(other)]);
                (vector[index(one)], vector[index(other)]) = (cosine * x + sine * y, cosine * y - sine * x);
            }
        });
    }
}
