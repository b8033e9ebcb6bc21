//! The blocked factorization of a lower triangle, and the orders that the rows of `L` can be in.
//!
//! A panel makes its swaps in its own columns and in those to the right. Solves want them in all columns, and LAPACK
//! has them in none to the left of their pivot.

use std::ops::Range;

use tephrite_blas::{DeviceLdl, Engine, swap_in_columns, swap_rows};
use tephrite_core::internal::*;
use tephrite_core::placement::{Host, Work};
use tephrite_core::{Context, DeviceMatrix, MatMut, MatRef, Matrix, Panel, Queue, Result, Scalar};
use tephrite_host::{LdlPanel, Pivot, PivotKind, Pivoting};

use crate::progress::Progress;
use crate::site::Site;

/// The columns that change the order of their rows together, when no factorization has left panels.
const REORDERED_WIDTH: usize = 128;

pub(crate) fn work<T: Scalar>(a: MatRef<T>) -> Work {
    Work::ldl::<T>(a.rows()).on_device(a.is_on_device())
}

/// A factorization that has all the memory that it needs beside the matrix.
pub(super) struct Factoring<'q, T: Scalar> {
    worker: Worker<'q, T>,
    forced_width: Option<usize>,
    progress: Progress,
}

enum Worker<'q, T: Scalar> {
    Host(LdlPanel<T>, Matrix<T>),
    Device(Engine<'q>, Box<DeviceLdl<T>>),
}

/// The pivots, and the columns of each panel.
#[derive(Clone, Debug)]
pub(super) struct Panels {
    pub pivots: Vec<Pivot>,
    ends: Vec<usize>,
}

/// The width of a panel with so many rows. Each column reads the panel so far, which only a large update repays.
fn width_at<T: Scalar>(engine: Option<Engine>, forced_width: Option<usize>, rows: usize) -> usize {
    let usual = engine.map_or(Host::LDL_WIDTH, |engine| {
        let (depth, doubles_at) = engine.gpu.profile().blocks.ldl_depth;
        // The workspace is four panels, which must not be large beside the matrix.
        let depth = if rows >= doubles_at { 2 * depth } else { depth.min(1 << (rows / 32).max(32).ilog2()) };
        depth - DeviceLdl::<T>::SPARE
    });
    forced_width.unwrap_or(usual).min(DeviceLdl::<T>::WIDEST).min(rows).max(1)
}

impl<'q, T: Scalar> Factoring<'q, T> {
    pub fn new(cx: &Context, site: Site<'q>, pivoting: Pivoting, order: usize) -> Result<Self> {
        let forced_width = cx.settings().forced_width()?;
        let width = width_at::<T>(site.engine, forced_width, order);
        let worker = match site.engine {
            None => Worker::Host(LdlPanel::new(pivoting, order, width)?, Matrix::zeros(order, width + 1)?),
            Some(engine) => {
                let on_cpu = match cx.settings().panel.unwrap_or_default() {
                    Panel::Auto => engine.gpu.is_serial(),
                    chosen => chosen == Panel::Cpu,
                };
                Worker::Device(engine, Box::new(DeviceLdl::new(&engine, pivoting, (order, width), on_cpu)?))
            }
        };
        Ok(Self { worker, forced_width, progress: Progress::new(cx, (order, order)).at(site) })
    }

    pub fn run(mut self, queue: &Queue, mut a: MatMut<T>) -> Result<Panels> {
        let (order, mut origin, mut pivots, mut ends) = (a.rows(), 0, Vec::new(), Vec::new());
        while origin < order {
            origin = match &mut self.worker {
                Worker::Device(engine, ldl) => {
                    let width = width_at::<T>(Some(*engine), self.forced_width, order - origin);
                    ldl.advance(engine, a.view_mut(), origin, width)?
                }
                Worker::Host(panel, l) => {
                    let width = width_at::<T>(None, self.forced_width, order - origin);
                    panel.advance(a.part_mut(origin.., origin..), width, l.view_mut())?;
                    pivots.extend(
                        panel.pivots().iter().map(|&pivot| Pivot { row: pivot.row + origin as u32, ..pivot }),
                    );
                    pivots.len()
                }
            };
            ends.push(origin);
            self.progress.queued(queue, origin)?;
        }
        if let Worker::Device(engine, ldl) = self.worker {
            pivots = ldl.finish(&engine)?;
        }
        self.progress.finish();
        Ok(Panels::cut(pivots, ends))
    }
}

impl Panels {
    /// A panel that would end inside a pair takes all of it.
    fn cut(pivots: Vec<Pivot>, mut ends: Vec<usize>) -> Self {
        ends.iter_mut().for_each(|end| *end += usize::from(pivots[*end - 1].kind == PivotKind::First));
        Self { pivots, ends }
    }

    /// Makes factors in LAPACK's layout into those that a factorization leaves.
    pub fn from_lapack<T: Scalar>(queue: &Queue, pivots: Vec<Pivot>, factors: MatMut<T>) -> Result<Self> {
        let ends = tephrite_blas::blocks(pivots.len(), REORDERED_WIDTH).map(|cols| cols.end).collect();
        let panels = Self::cut(pivots, ends);
        panels.swap_inside(queue, factors, false).map(|()| panels)
    }

    pub fn to_lapack<T: Scalar>(&self, queue: &Queue, factors: MatMut<T>) -> Result<()> {
        self.swap_inside(queue, factors, true)
    }

    pub fn swaps(&self) -> Vec<u32> {
        self.pivots.iter().map(|pivot| pivot.row).collect()
    }

    fn columns(&self) -> impl Iterator<Item = Range<usize>> {
        std::iter::once(&0).chain(&self.ends).zip(&self.ends).map(|(&start, &end)| start..end)
    }

    /// Makes, or undoes, the swaps that follow each column in its own panel.
    fn swap_inside<T: Scalar>(&self, queue: &Queue, factors: MatMut<T>, undoes: bool) -> Result<()> {
        let after = |col: usize| col + 1 + usize::from(self.pivots[col].kind == PivotKind::First);
        let spans: Vec<_> =
            self.columns().flat_map(|cols| cols.clone().map(move |col| after(col)..cols.end)).collect();
        swap_in_columns(queue, factors, (&self.swaps(), &spans), undoes)
    }

    /// Makes each panel's swaps in the columns to its left, and clears the pairs' entries below the diagonal. What is
    /// left there is `L`.
    pub fn complete<T: Scalar>(&self, site: Site, mut factors: MatMut<T>) -> Result<()> {
        let (queue, swaps) = (site.queue, self.swaps());
        let mut there = site.engine.map(|_| DeviceMatrix::scratch(queue, swaps.len(), 1)).transpose()?;
        there.iter_mut().try_for_each(|there| queue.copy(swaps.as_slice(), there))?;
        for cols in self.columns().filter(|cols| cols.start > 0 && !cols.is_empty()) {
            let pivots = there.as_ref().map_or(swaps.as_slice().into(), |there| there.view());
            swap_rows(queue, factors.part_mut(.., ..cols.start), pivots.part(cols.clone(), ..), cols.start)?;
        }
        let mut below = factors.part(swaps.len().min(1).., ..).diagonal().into_column();
        let mut entries = vec![T::ZERO; below.rows()];
        queue.copy(&below, entries.as_mut_slice())?;
        let pairs = entries.iter_mut().zip(&self.pivots).filter(|(_, pivot)| pivot.kind == PivotKind::First);
        pairs.for_each(|(entry, _)| *entry = T::ZERO);
        queue.copy(entries.as_slice(), &mut below)
    }
}
