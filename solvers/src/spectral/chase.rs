//! The second stage: from a band to two real diagonals, and the way back for its vectors.

use tephrite_blas::blocks;
use tephrite_core::internal::*;
use tephrite_core::{Context, DeviceMatrix, MatMut, MatRef, Matrix, Result, Scalar, Triangle, threads};
use tephrite_host::BandKind;

use super::divide::Diagonals;
use crate::OwnedMatrix;
use crate::progress::Progress;
use crate::site::Site;

/// The sweeps of a device between two looks at whether the caller has cancelled. Each look lets the pipeline of sweeps run
/// empty.
const SWEEPS_ON_A_DEVICE: usize = 4096;
/// On the CPU, each thread sweeps through so many rows between two looks.
const ROWS_PER_THREAD: usize = 1 << 20;
/// The vectors that each of the CPU's threads takes back at a time.
const COLUMNS_PER_THREAD: usize = 64;

/// The diagonal of a matrix and the `width` below it, in the storage and the memory in which they are reduced.
pub(crate) struct Band<T> {
    kind: BandKind,
    width: usize,
    stored: OwnedMatrix<T>,
}

impl<T: Scalar> Band<T> {
    pub fn of(site: Site, kind: BandKind, a: MatRef<T>, width: usize) -> Result<Self> {
        let entry = |row: usize, col| match row.checked_sub(kind.diagonal_row(width)) {
            Some(below) if below <= width && col + below < a.rows() => a.get(col + below, col),
            _ => T::ZERO,
        };
        let (rows, cols) = kind.storage(a.rows(), width);
        let stored = match site.engine {
            None => Matrix::from_fn(rows, cols, entry)?.into(),
            Some(engine) if site.for_panels().is_some() => engine.take_band(kind, a)?.into(),
            Some(engine) => engine.take_band(kind, a)?.to_host(site.queue)?.into(),
        };
        Ok(Self { kind, width, stored })
    }

    /// The reflectors of the band, and then those of its transpose, are left in the upper triangles that are given.
    pub fn reduce(mut self, cx: &Context, site: Site, mut kept: [Option<MatMut<T>>; 2]) -> Result<Diagonals> {
        let (kind, width, engine) = (self.kind, self.width, site.for_panels());
        let order = self.stored.view().cols() - width;
        let mut progress = Progress::of_work(cx, order as f64).at(Site { engine, ..site });
        let mut apart = [None, None];
        for (apart, kept) in apart.iter_mut().zip(&kept) {
            if engine.is_none() && kept.as_ref().is_some_and(MatMut::is_on_device) {
                *apart = Some(Matrix::zeros(order, order)?);
            }
        }
        let on_cpu = || (ROWS_PER_THREAD * threads::count() / order).clamp(64, 1024);
        for run in blocks(order - 1, engine.map_or_else(on_cpu, |_| SWEEPS_ON_A_DEVICE)) {
            let (band, sweeps) = (self.stored.view_mut(), run.start + 1..run.end + 1);
            let mut rooms = apart.iter_mut().zip(&mut kept);
            let rooms = std::array::from_fn(|_| {
                let (apart, kept) = rooms.next()?;
                apart.as_mut().map(Matrix::view_mut).or(kept.as_mut().map(MatMut::view_mut))
            });
            match engine {
                Some(engine) => engine.chase((kind, band), rooms, sweeps)?,
                None => tephrite_host::chase((kind, width), band, rooms, sweeps),
            }
            progress.advanced(site.queue, run.len() as f64)?;
        }
        for (apart, kept) in apart.iter().zip(kept).filter_map(|(apart, kept)| apart.as_ref().zip(kept)) {
            site.queue.copy_triangle(Triangle::Upper, apart, kept)?;
        }
        let band = self.stored.into_host(cx)?;
        let row =
            |row| (0..order).map(|col| band[(kind.diagonal_row(width) + row, col)].re().into()).collect();
        Ok(Diagonals { kind, diagonal: row(0), beside: row(1) })
    }
}

/// Multiplies `x` by all the reflectors in `kept`.
///
/// They are too short for a device to apply as they are. So the rows are cut into slabs, and the sweeps into passes of as
/// many. A pass is multiplied out into dense blocks, each of which acts on two neighbouring slabs, from the top down.
pub(crate) fn back_to_band<T: Scalar>(
    cx: &Context,
    site: Site,
    (kept, width): (MatRef<T>, usize),
    x: &mut DeviceMatrix<T>,
) -> Result<()> {
    let order = kept.rows();
    let Some(engine) = site.engine else {
        let progress = Progress::of_work(cx, x.cols() as f64);
        return blocks(x.cols(), COLUMNS_PER_THREAD * threads::count()).try_for_each(|cols| {
            for run in blocks(order - 1, (4 * ROWS_PER_THREAD / order + 1).next_multiple_of(width)).rev() {
                let sweeps = run.start + 1..run.end + 1;
                tephrite_host::apply_chase(kept, width, sweeps, x.view_mut().part(.., cols.clone()));
                cx.settings().ensure_wanted()?;
            }
            progress.has_done(cols.end as f64)
        });
    };
    let (narrowest, widest) = engine.gpu.profile().blocks.reflectors;
    let slab = cx.settings().forced_width()?.unwrap_or((order / 16).max(narrowest.min(order / 4)));
    let slab = slab.clamp(1, widest / 2).next_multiple_of(width);
    let (slabs, side) = (order.div_ceil(slab), 2 * slab);
    let mut gathered = site.scratch(side, side * slabs)?;
    let mut twin = site.copy_of(x.view())?;
    let mut progress = Progress::of_work(cx, (slabs * (slabs + 1) / 2) as f64);

    // A product cannot work in place. But block i can always read from matrix i % 2 and write to the other: it leaves
    // its second slab where the next block reads it, and its first where the next pass does.
    for pass in (0..slabs).rev() {
        let mut blocks = gathered.view_mut().part(.., ..side * (slabs - pass));
        engine.gather_reflectors(kept, pass * slab, blocks.view_mut())?;
        for nth in pass..slabs {
            let rows = nth * slab..order.min(nth * slab + side);
            let block = blocks.view().part(..rows.len(), (nth - pass) * side..).part(.., ..rows.len()).t();
            let (from, to) = if nth % 2 == 0 { (&*x, &mut twin) } else { (&twin, &mut *x) };
            site.multiply(
                T::ONE,
                block,
                from.view().part(rows.clone(), ..),
                T::ZERO,
                to.view_mut().part(rows, ..),
            )?;
        }
        progress.advanced(site.queue, (slabs - pass) as f64)?;
    }
    blocks(order, slab)
        .step_by(2)
        .try_for_each(|rows| site.queue.copy(twin.view().part(rows.clone(), ..), x.view_mut().part(rows, ..)))
}
