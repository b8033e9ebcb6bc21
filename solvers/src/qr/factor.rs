//! Blocked Householder QR, with the next panel factored while the rest is updated.

use std::mem::swap;
use std::ops::ControlFlow::{Break, Continue};

use tephrite_blas::{Engine, Multiplier, NarrowQr, Product, Sharing};
use tephrite_core::internal::*;
use tephrite_core::threads::{self, pool};
use tephrite_core::{Context, DeviceMatrix, Error, MatMut, MatRef, Queue, Result, Scalar};

use super::block::{Block, Reflection};
use crate::progress::Progress;
use crate::site::{Site, columns_with_room};

/// An update must be this many panels wide to hide the slowing of a panel that shares the machine with it.
const PANELS_TO_HIDE_ONE: usize = 4;

/// One factorization, with all the memory that it needs beside the matrix and `tau`.
pub(super) struct BlockedQr<T> {
    width: usize,
    panels: Panels<T>,
    /// The reflectors of this panel and of the next.
    blocks: [Block<T>; 2],
    update: Reflection<T>,
    /// On the device, it runs the part of an update that a panel overlaps.
    bulk: Queue,
    progress: Progress,
}

impl<T: Scalar> BlockedQr<T> {
    pub fn new(cx: &Context, site: Site, (rows, cols): (usize, usize)) -> Result<Self> {
        let steps = rows.min(cols);
        let width =
            cx.settings().forced_width()?.unwrap_or(block_width::<T>(cx, site, (rows, cols))).min(steps);
        Ok(Self {
            width,
            panels: Panels::new(site, rows, width)?,
            blocks: [Block::new(site, rows, width)?, Block::new(site, rows, width.min(steps - width))?],
            update: Reflection::new(site, width, cols - width)?,
            bulk: site.engine.map_or(Context::host().queue(), |engine| engine.queue).sibling()?,
            progress: Progress::new(cx, (rows, cols)).at(site),
        })
    }

    /// Overwrites `a` as LAPACK's `geqrf` does, and waits for that.
    pub fn run(mut self, site: Site, mut a: MatMut<T>, tau: &mut DeviceMatrix<T>) -> Result<()> {
        let (steps, mut tau) = (tau.rows(), tau.view_mut());
        if steps == 0 {
            return self.progress.reached(0);
        }
        let [mut block, mut following] = self.blocks.each_mut();
        let cols_in_all = a.cols();
        let (first, first_tau) = (a.part_mut(.., ..self.width), tau.part_mut(..self.width, ..));
        self.panels.factor(site, first, first_tau, block, self.width < cols_in_all)?;

        for cols in tephrite_blas::blocks(steps, self.width).filter(|cols| cols.end < cols_in_all) {
            let trailing = a.part_mut(cols.start.., cols.end..);
            let (v, t) = block.parts((trailing.rows(), cols.len()));
            let next_cols = cols.end..steps.min(cols.end + self.width);
            let (next_weights, rest_weights) =
                self.update.weights(site, v, t.adjoint(), trailing.view())?.split_cols(next_cols.len());

            // The next panel goes ahead, while the rest is updated.
            let (mut next, rest) = trailing.split_cols(next_cols.len());
            site.multiply(-T::ONE, v, next_weights, T::ONE, next.view_mut())?;
            let (next, has_more) = (next.part(cols.len().., ..), !rest.is_empty());
            let units = self.panels.units_used(next.rows());
            subtract_beside(site, &self.bulk, (v, rest_weights, rest), units, |site| {
                self.panels.factor(site, next, tau.part_mut(next_cols, ..), following, has_more)
            })?;
            swap(&mut block, &mut following);

            self.progress.queued(site.queue, cols.end)?;
        }
        self.bulk.finish().and(site.engine.map_or(Ok(()), |engine| engine.queue.finish()))?;
        self.progress.reached(steps)
    }
}

/// Overwrites a matrix that is at the site as LAPACK's `geqrf` does, and returns a column of `tau`.
pub(crate) fn factor_at<T: Scalar>(cx: &Context, site: Site, a: MatMut<T>) -> Result<DeviceMatrix<T>> {
    let mut tau = site.scratch(a.rows().min(a.cols()), 1)?;
    BlockedQr::new(cx, site, a.shape())?.run(site, a, &mut tau).map(|()| tau)
}

/// Wide blocks make efficient updates, and narrow ones cheap panels.
fn block_width<T: Scalar>(cx: &Context, site: Site, (rows, cols): (usize, usize)) -> usize {
    let wanted = (rows.min(cols) / 16).next_power_of_two();
    let Some(engine) = site.engine else { return wanted.clamp(32, 192) };
    let (narrow, blocks) = (NarrowQr::<T>::width(&engine), &engine.gpu.profile().blocks);
    let (fewest, most) = blocks.reflectors;
    match blocks.tall_reflectors.filter(|_| wanted < fewest) {
        None => wanted.clamp(narrow, most),
        // Joining so few narrow panels gains only where it saves passes over a matrix beyond the cache.
        Some(tall) if rows >= 256 * tall && cols.min(columns_with_room::<T>(cx, rows)) >= 4 * tall => tall,
        Some(_) => narrow,
    }
}

/// `C -= V W`, and beside it a panel that keeps `units` multiprocessors busy.
fn subtract_beside<T: Scalar>(
    site: Site,
    bulk: &Queue,
    (v, w, c): (MatRef<T>, MatRef<T>, MatMut<T>),
    units: usize,
    panel: impl FnOnce(Site) -> Result<()> + Send,
) -> Result<()> {
    let hides_panel = c.cols() >= PANELS_TO_HIDE_ONE * v.cols() && c.rows() * c.cols() >= 1 << 16;
    match site.engine {
        None if hides_panel && threads::count() > 1 => {
            let (factored, updated) = pool().join(|| panel(site), || site.multiply(-T::ONE, v, w, T::ONE, c));
            factored.and(updated)
        }
        Some(whole)
            if hides_panel
                && v.cols() >= 128
                && 2 * units < whole.units
                && whole.gpu.profile().limits.queues_share_buffers =>
        {
            let for_panel = whole.within(units.max(whole.units / 3));
            let update = whole.in_queue(bulk).within(whole.units - for_panel.units);
            let (sharing, product) =
                (Sharing { panel: for_panel, update, whole, overlap: 1.0 }, Product::subtracting(v, w, c));
            Multiplier::ordinary()
                .multiply_beside(sharing, product, |&engine| panel(Site { engine: Some(engine), ..site }))
        }
        _ => site.multiply(-T::ONE, v, w, T::ONE, c).and_then(|()| panel(site)),
    }
}

/// On the device, a panel is itself a blocked QR of narrow ones.
pub(crate) struct Panels<T>(Option<(NarrowQr<T>, Reflection<T>)>);

impl<T: Scalar> Panels<T> {
    /// For panels of up to this shape.
    pub fn new(site: Site, rows: usize, width: usize) -> Result<Self> {
        let on_device = |engine: Engine| {
            Ok((NarrowQr::new(&engine, rows)?, Reflection::new(site, NarrowQr::<T>::width(&engine), width)?))
        };
        site.engine.filter(|_| width > 0).map(on_device).transpose().map(Self)
    }

    fn units_used(&self, rows: usize) -> usize {
        self.0.as_ref().map_or(1, |(narrow, _)| narrow.units_used(rows))
    }

    /// If the panel `is_applied` later, `block` is left with its reflectors.
    pub fn factor(
        &mut self,
        site: Site,
        mut panel: MatMut<T>,
        mut tau: MatMut<T>,
        block: &mut Block<T>,
        is_applied: bool,
    ) -> Result<()> {
        let width = panel.cols();
        if width == 0 {
            return Ok(());
        }
        let (Some(engine), Some((narrow, update))) = (site.engine, &mut self.0) else {
            let (v, mut t) = block.parts_mut(panel.shape());
            let goes_on = || site.queue.settings().ensure_wanted().map_or(Break(()), Continue);
            if site
                .queue
                .traced("panel", || tephrite_host::geqrt(panel, v, t.view_mut(), &goes_on))
                .is_break()
            {
                return Err(Error::Cancelled);
            }
            return site.queue.copy(t.view().diagonal().as_column(), tau);
        };
        let narrow_width = NarrowQr::<T>::width(&engine);
        for cols in tephrite_blas::blocks(width, narrow_width) {
            let (mut here, rest) = panel.part_mut(cols.start.., cols.start..).split_cols(cols.len());
            let (_, t) = block.parts_mut(here.shape());
            narrow.factor(&engine, here.view_mut(), t, tau.part_mut(cols, ..))?;
            if !rest.is_empty() {
                block.unpack(site, here.view())?;
                let (v, t) = block.parts(here.shape());
                update.apply(site, v, t.adjoint(), rest)?;
            }
        }
        match is_applied {
            true if width > narrow_width => block.load(site, panel.view(), tau.view()),
            true => block.unpack(site, panel.view()),
            false => Ok(()),
        }
    }
}
