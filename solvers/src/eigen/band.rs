//! The first stage: from a Hermitian matrix to a band, by Householder panels.
//!
//! A panel's update `A -= V Z' + Z V'` is too shallow to be fast. So the updates of many panels are held back, and
//! until they are made together, each use of `A` allows for them.

use tephrite_blas::blocks;
use tephrite_core::{Context, DeviceMatrix, MatMut, MatRef, Result, Scalar, Triangle};

use crate::inverse::mirror_lower;
use crate::progress::Progress;
use crate::qr::{Block, Panels};
use crate::site::Site;
use crate::spectral::held_columns;

/// Reduces `a`, of which both triangles are given, and returns the `tau` of the reflectors that it leaves below the band.
pub(super) fn reduce_to_band<T: Scalar>(
    cx: &Context,
    site: Site,
    mut a: MatMut<T>,
    width: usize,
) -> Result<DeviceMatrix<T>> {
    let (order, count) = (a.rows(), a.rows().saturating_sub(width));
    let mut tau = site.scratch(count, 1)?;
    if count == 0 {
        return Ok(tau);
    }
    let held = held_columns(cx, site, count, width)?;
    let mut panels = Panels::new(site, count, width)?;
    let mut block = Block::new(site, count, width)?;
    let mut updates = Updates::new(site, order, width, held)?;
    let mut progress = Progress::new(cx, (order, order)).at(site);

    for run in blocks(count, held) {
        for start in run.clone().step_by(width) {
            let (below, end) = (start + width, count.min(start + width));
            updates.bring_up_to_date(start, a.part_mut(start.., start..below))?;
            let (beside, trailing) = a.part_mut(below.., start..).split_cols(width);
            let (mut panel, rest) = beside.split_cols(end - start);
            panels.factor(site, panel.view_mut(), tau.view_mut().part(start..end, ..), &mut block, true)?;
            updates.add(block.parts(panel.shape()), rest, trailing.view())?;
        }
        let next = run.end.next_multiple_of(width);
        updates.make(next, a.part_mut(next.., next..))?;
        mirror_lower(cx, a.part_mut(next.., next..), true)?;
        progress.queued(site.queue, next)?;
    }
    Ok(tau)
}

/// The updates that are held back, as `A -= left right'`.
struct Updates<'q, T> {
    site: Site<'q>,
    left: DeviceMatrix<T>,
    right: DeviceMatrix<T>,
    depth: usize,
    /// The last panel's `V T`, its `Z`, and the products of either with something as tall.
    y: DeviceMatrix<T>,
    z: DeviceMatrix<T>,
    overlaps: DeviceMatrix<T>,
}

impl<'q, T: Scalar> Updates<'q, T> {
    fn new(site: Site<'q>, order: usize, width: usize, held: usize) -> Result<Self> {
        Ok(Self {
            site,
            left: site.scratch(order, 2 * held)?,
            right: site.scratch(order, 2 * held)?,
            depth: 0,
            y: site.scratch(order, width)?,
            z: site.scratch(order, width)?,
            overlaps: site.scratch(2 * held, width)?,
        })
    }

    /// Both factors, from this row down.
    fn from(&self, top: usize) -> [MatRef<'_, T>; 2] {
        [&self.left, &self.right].map(|factor| factor.view().part(top.., ..self.depth))
    }

    /// For columns that start on the diagonal, in row `top`.
    fn bring_up_to_date(&self, top: usize, columns: MatMut<T>) -> Result<()> {
        let [left, right] = self.from(top);
        self.site.multiply(-T::ONE, left, right.part(..columns.cols(), ..).adjoint(), T::ONE, columns)
    }

    /// Adds what `Q = I - V T V'` does to both sides of `trailing`. It is applied at once to `rest`, which are the
    /// columns of a panel that is wider than tall.
    fn add(&mut self, (v, t): (MatRef<T>, MatRef<T>), rest: MatMut<T>, trailing: MatRef<T>) -> Result<()> {
        let (site, (rows, width), depth) = (self.site, v.shape(), self.depth);
        let (top, minus_half) = (self.left.rows() - rows, T::from_f64(-0.5, 0.0));
        let [mut y, mut z] = [&mut self.y, &mut self.z].map(|room| room.view_mut().part(..rows, ..width));
        let mut overlaps = self.overlaps.view_mut();
        site.multiply(T::ONE, v, t, T::ZERO, y.view_mut())?;
        let y = y.view();
        if !rest.is_empty() {
            let mut steps = overlaps.part_mut(..width, ..rest.cols());
            site.inner_products(y, rest.view(), steps.view_mut())?;
            site.multiply(-T::ONE, v, steps.view(), T::ONE, rest)?;
        }

        // Z = A Y - V (Y' A Y) / 2.
        site.multiply(T::ONE, trailing, y, T::ZERO, z.view_mut())?;
        let [left, right] = [&self.left, &self.right].map(|factor| factor.view().part(top.., ..depth));
        site.inner_products(right, y, overlaps.part_mut(..depth, ..width))?;
        site.multiply(-T::ONE, left, overlaps.view().part(..depth, ..width), T::ONE, z.view_mut())?;
        site.inner_products(y, z.view(), overlaps.part_mut(..width, ..width))?;
        site.multiply(minus_half, v, overlaps.view().part(..width, ..width), T::ONE, z.view_mut())?;

        self.depth += 2 * width;
        let pairs =
            [&mut self.left, &mut self.right].map(|factor| factor.view_mut().part(top.., depth..self.depth));
        let Some(engine) = site.engine else {
            return pairs.into_iter().zip([(v, z.view()), (z.view(), v)]).try_for_each(
                |(pair, (one, other))| {
                    let (first, second) = pair.split_cols(width);
                    site.queue.copy(one, first).and_then(|()| site.queue.copy(other, second))
                },
            );
        };
        engine.pair_up(v, z.view(), pairs)
    }

    /// Makes all of them, in the lower triangle that starts in row `top`.
    fn make(&mut self, top: usize, trailing: MatMut<T>) -> Result<()> {
        let [left, right] = self.from(top);
        self.site.multiply_within(
            Some(Triangle::Lower),
            (-T::ONE, left, right.adjoint()),
            (T::ONE, trailing),
        )?;
        self.depth = 0;
        Ok(())
    }
}
