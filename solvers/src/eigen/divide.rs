//! The eigenvalues and vectors of a real tridiagonal, by divide and conquer.
//!
//! Taking a matrix of rank one away tears it into two. Once those are solved, a merge puts it back. A merge needs only
//! the first and last rows of the halves' vectors, so the values alone cost a multiple of n squared.

use std::ops::Range;

use tephrite_blas::blocks;
use tephrite_core::internal::*;
use tephrite_core::{Context, DeviceMatrix, Real, Result, threads};
use tephrite_host::Merge;

use super::merge::{Merged, Spectrum};
use crate::progress::Progress;
use crate::site::Site;

/// The vectors of a merge are written out so many at a time.
const VECTORS_AT_ONCE: usize = 2048;

/// Entry `i` of `beside` couples rows `i` and `i + 1`.
pub(super) struct Tridiagonal {
    pub diagonal: Vec<f64>,
    pub beside: Vec<f64>,
}

/// The solution for some rows and columns, torn from the others.
pub(super) struct Solved<R> {
    pub spectrum: Spectrum,
    /// They are in host memory for a small part.
    pub vectors: Option<DeviceMatrix<R>>,
}

/// Says which vectors are wanted, given all the values.
pub(super) type Choice<'a> = &'a dyn Fn(&[f64]) -> Range<usize>;

impl Tridiagonal {
    /// All the values, and with a `choice` those vectors.
    pub fn solve<R: Real>(&self, cx: &Context, site: Site, choice: Option<Choice>) -> Result<Solved<R>> {
        let (order, has_vectors) = (self.diagonal.len(), choice.is_some());
        let largest = site.engine.map_or(256, |engine| engine.gpu.profile().blocks.eigen_leaf);
        let largest = cx.settings().forced_width()?.unwrap_or(largest);
        let leaves = order.div_ceil(largest).max(2).next_power_of_two().min(1 << order.ilog2());
        let (edge, on_cpu) = (|nth: usize| nth * order / leaves, Site { engine: None, ..site });
        let work = if has_vectors { 16 } else { 4 } * order * order / leaves;
        let solve_leaf = |nth| self.solve_part(on_cpu, edge(nth)..edge(nth + 1), has_vectors);
        let mut parts = threads::map(leaves, work, solve_leaf).into_iter().collect::<Result<Vec<_>>>()?;

        let mut progress = Progress::of_work(cx, 2.0 * (order as f64).powi(2)).at(site);
        while parts.len() > 1 {
            let (count, mut halves) = (parts.len() / 2, std::mem::take(&mut parts).into_iter());
            while let (Some(upper), Some(lower)) = (halves.next(), halves.next()) {
                let middle = edge((2 * parts.len() + 1) * leaves / count / 2);
                let choice = choice.filter(|_| count == 1).unwrap_or(&|values| 0..values.len());
                parts.push(merge(site, [upper, lower], self.beside[middle - 1], choice)?);
                progress.advanced(site.queue, (order as f64 / count as f64).powi(2))?;
            }
        }
        Ok(parts.remove(0))
    }

    fn solve_part<R: Real>(&self, on_cpu: Site, rows: Range<usize>, has_vectors: bool) -> Result<Solved<R>> {
        if rows.len() == 1 {
            let torn: f64 = self.beside[rows.start.saturating_sub(1)..rows.end].iter().map(|x| x.abs()).sum();
            let vectors = has_vectors.then(|| on_cpu.copy_of([R::ONE].as_slice().into())).transpose()?;
            return Ok(Solved { spectrum: Spectrum::single(self.diagonal[rows.start] - torn), vectors });
        }
        let middle = rows.start.midpoint(rows.end);
        let [upper, lower] =
            [rows.start..middle, middle..rows.end].map(|half| self.solve_part(on_cpu, half, has_vectors));
        merge(on_cpu, [upper?, lower?], self.beside[middle - 1], &|values| 0..values.len())
    }
}

fn merge<R: Real>(site: Site, halves: [Solved<R>; 2], coupling: f64, choice: Choice) -> Result<Solved<R>> {
    let [upper, lower] = halves;
    let merged =
        Merged::new::<R>(&upper.spectrum, &lower.spectrum, coupling, |problem| match site.for_panels() {
            Some(engine) => engine.solve_secular::<R>(problem),
            None => Ok(problem.solve()),
        })?;
    let (Some(upper), Some(lower)) = (upper.vectors, lower.vectors) else {
        return Ok(Solved { spectrum: merged.spectrum, vectors: None });
    };
    let (order, chosen) = (merged.spectrum.values.len(), choice(&merged.spectrum.values));
    let [poles, roots, rotations] =
        merged.tables::<R>(chosen.clone())?.map(|table| site.taking(table.into()));
    let (poles, roots, rotations) = (poles?, roots?, rotations?);
    let (upper, lower) = (site.taking(upper.into())?, site.taking(lower.into())?);

    let (mut vectors, at_once) = (site.scratch(order, chosen.len())?, chosen.len().min(VECTORS_AT_ONCE));
    let mut room = match site.engine {
        Some(_) => site.scratch(at_once, order)?.into_transpose(),
        None => site.scratch(order, at_once)?,
    };
    for cols in blocks(chosen.len(), VECTORS_AT_ONCE) {
        let merge = Merge {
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
    Ok(Solved { spectrum: merged.spectrum, vectors: Some(vectors) })
}
