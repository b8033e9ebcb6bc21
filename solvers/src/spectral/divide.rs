//! The eigenvalues of a real tridiagonal, or the singular values of a bidiagonal, and their vectors, by divide and conquer.
//!
//! Taking a matrix of rank one away tears it into two. Once those are solved, a merge puts it back. A merge needs only
//! the first and last rows of the halves' vectors, so the values alone cost a multiple of n squared.

use std::ops::Range;

use tephrite_blas::blocks;
use tephrite_core::internal::*;
use tephrite_core::{Context, DeviceMatrix, Real, Result, threads};
use tephrite_host::{BandKind, Merge, Secular};

use super::merge::{Merged, Spectrum, Tables};
use crate::progress::Progress;
use crate::site::Site;

/// The vectors of a merge are written out so many at a time.
const VECTORS_AT_ONCE: usize = 2048;
/// A part on the CPU takes as long as so many passes over a square of its order.
const PASSES_OF_A_PART: usize = 32;

/// Entry `i` of `beside` lies below entry `i` of the diagonal. The last is zero.
pub(crate) struct Diagonals {
    pub kind: BandKind,
    pub diagonal: Vec<f64>,
    pub beside: Vec<f64>,
}

/// The solution for some rows and columns, torn from the others.
pub(crate) struct Solved<R> {
    pub spectrum: Spectrum,
    /// The eigenvectors, or the left and the right singular vectors. They are in host memory for a small part.
    pub vectors: [Option<DeviceMatrix<R>>; 2],
}

/// Says which vectors are wanted, and in which order, given all the values.
type Choice<'a> = &'a dyn Fn(&[f64]) -> Vec<usize>;

const ALL: Choice = &|values| (0..values.len()).collect();

impl Diagonals {
    /// All the values, and the chosen vectors of the wanted `sides`.
    ///
    /// A bidiagonal is solved with a row and a column of zeros after its last. The first value is theirs.
    pub fn solve<R: Real>(
        &self,
        cx: &Context,
        site: Site,
        sides: [bool; 2],
        choice: Choice,
    ) -> Result<Solved<R>> {
        let order = self.diagonal.len() + usize::from(self.kind == BandKind::General);
        let largest = site.engine.map_or(256, |engine| engine.gpu.profile().blocks.eigen_leaf);
        // Smaller leaves keep more cores busy, but each costs the device a merge.
        let largest = cx.settings().forced_width()?.unwrap_or((order / 16).clamp(largest / 2, largest));
        let leaves = self.diagonal.len().div_ceil(largest).max(2).next_power_of_two().min(1 << order.ilog2());
        let (edge, on_cpu) = (|nth: usize| nth * order / leaves, Site { engine: None, ..site });
        let work = PASSES_OF_A_PART * order * order / leaves;
        let solve_leaf = |nth| self.solve_part(on_cpu, edge(nth)..edge(nth + 1), sides);
        let mut parts = threads::map(leaves, work, solve_leaf).into_iter().collect::<Result<Vec<_>>>()?;

        let mut progress = Progress::of_work(cx, 2.0 * (order as f64).powi(2)).at(site);
        while parts.len() > 1 {
            let (count, mut halves) = (parts.len() / 2, std::mem::take(&mut parts).into_iter());
            while let (Some(upper), Some(lower)) = (halves.next(), halves.next()) {
                let middle = edge((2 * parts.len() + 1) * leaves / count / 2);
                parts.push(self.merge(
                    site,
                    [upper, lower],
                    middle,
                    if count == 1 { choice } else { ALL },
                )?);
                progress.advanced(site.queue, (order as f64 / count as f64).powi(2))?;
            }
        }
        Ok(parts.remove(0))
    }

    fn solve_part<R: Real>(&self, on_cpu: Site, rows: Range<usize>, sides: [bool; 2]) -> Result<Solved<R>> {
        if rows.len() == 1 {
            let spectrum = match self.kind {
                BandKind::General => Spectrum::of_torn_column(),
                BandKind::Hermitian => {
                    let torn = self.beside[rows.start.saturating_sub(1)..rows.end].iter().map(|x| x.abs());
                    Spectrum::single(self.diagonal[rows.start] - torn.sum::<f64>())
                }
            };
            let [one, other] =
                sides.map(|is_wanted| is_wanted.then(|| on_cpu.copy_of([R::ONE].as_slice().into())));
            return Ok(Solved { spectrum, vectors: [one.transpose()?, other.transpose()?] });
        }
        let middle = rows.start.midpoint(rows.end);
        let halves = [rows.start..middle, middle..rows.end];
        let solve_half = |nth: usize| self.solve_part(on_cpu, halves[nth].clone(), sides);
        let mut solved = threads::map(2, PASSES_OF_A_PART * rows.len().pow(2), solve_half);
        let (lower, upper) = (solved.remove(1)?, solved.remove(0)?);
        self.merge(on_cpu, [upper, lower], middle, ALL)
    }

    /// The lower half starts in the row `middle`.
    fn merge<R: Real>(
        &self,
        site: Site,
        halves: [Solved<R>; 2],
        middle: usize,
        choice: Choice,
    ) -> Result<Solved<R>> {
        let ([upper, lower], on, beside) = (halves, self.diagonal[middle - 1], self.beside[middle - 1]);
        let solve = |problem: &mut Secular| match site.for_panels() {
            Some(engine) => engine.solve_secular::<R>(problem),
            None => Ok(problem.solve()),
        };
        let spectra = [&upper.spectrum, &lower.spectrum];
        let Merged { spectrum, sides } = match self.kind {
            BandKind::Hermitian => Merged::of_eigenvalues::<R>(spectra, beside, solve),
            BandKind::General => Merged::of_singular_values::<R>(spectra, [on, beside], solve),
        }?;
        let mut vectors = [None, None];
        for (nth, (tables, halves)) in
            sides.iter().zip(upper.vectors.into_iter().zip(lower.vectors)).enumerate()
        {
            if let (Some(upper), Some(lower)) = halves {
                vectors[nth] = Some(self.combine(site, tables, &choice(&spectrum.values), [upper, lower])?);
            }
        }
        Ok(Solved { spectrum, vectors })
    }

    /// Multiplies the vectors of the halves by the chosen ones of their merge.
    fn combine<R: Real>(
        &self,
        site: Site,
        tables: &Tables,
        chosen: &[usize],
        halves: [DeviceMatrix<R>; 2],
    ) -> Result<DeviceMatrix<R>> {
        let [poles, roots, rotations] = tables.rounded::<R>(chosen)?.map(|table| site.taking(table.into()));
        let [upper, lower] = halves.map(|half| site.taking(half.into()));
        let (poles, roots, rotations, upper, lower) = (poles?, roots?, rotations?, upper?, lower?);

        let (order, at_once) = (poles.view().rows(), chosen.len().min(VECTORS_AT_ONCE));
        let mut vectors = site.scratch(order, chosen.len())?;
        let mut room = match site.engine {
            Some(_) => site.scratch(at_once, order)?.into_transpose(),
            None => site.scratch(order, at_once)?,
        };
        for cols in blocks(chosen.len(), VECTORS_AT_ONCE) {
            let merge = Merge {
                kind: self.kind,
                poles: poles.view(),
                roots: roots.view().part(cols.clone(), ..),
                rotations: rotations.view(),
            };
            let mut own = room.view_mut().part(.., ..cols.len());
            match site.engine {
                Some(engine) => engine.write_merge(merge, own.view_mut())?,
                None => merge.write(own.view_mut()),
            }
            let (own_top, own_bottom) = own.view().split_rows(upper.view().rows());
            let (top, bottom) = vectors.view_mut().part(.., cols).split_rows(own_top.rows());
            site.multiply(R::ONE, upper.view(), own_top, R::ZERO, top)?;
            site.multiply(R::ONE, lower.view(), own_bottom, R::ZERO, bottom)?;
            site.queue.settings().ensure_wanted()?;
        }
        Ok(vectors)
    }
}
