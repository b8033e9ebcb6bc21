//! The second stage: from a band to a real tridiagonal, and the way back for its vectors.

use tephrite_blas::blocks;
use tephrite_core::internal::*;
use tephrite_core::{Context, DeviceMatrix, MatMut, MatRef, Matrix, Result, Scalar, Triangle, threads};

use super::divide::Tridiagonal;
use crate::progress::Progress;
use crate::site::Site;

/// The sweeps between two looks at whether the caller has cancelled, on the CPU and on a device. Each look lets the
/// pipeline of sweeps run empty.
const SWEEPS_AT_ONCE: [usize; 2] = [1024, 4096];
/// The vectors that each of the CPU's threads takes back between two such looks.
const COLUMNS_PER_THREAD: usize = 64;

/// Reduces the band of `a`. If `keeps`, the reflectors are left in its upper triangle.
pub(super) fn reduce_to_tridiagonal<T: Scalar>(
    cx: &Context,
    site: Site,
    mut a: MatMut<T>,
    width: usize,
    keeps: bool,
) -> Result<Tridiagonal> {
    let (order, engine) = (a.rows(), site.for_panels());
    let mut progress = Progress::of_work(cx, order as f64).at(Site { engine, ..site });
    let runs = blocks(order - 1, SWEEPS_AT_ONCE[usize::from(engine.is_some())])
        .map(|run| run.start + 1..run.end + 1);
    let band = if let Some(engine) = engine {
        let mut band = engine.take_band(a.view())?;
        for sweeps in runs {
            engine.chase(band.view_mut(), a.view_mut(), sweeps.clone())?;
            progress.advanced(site.queue, sweeps.len() as f64)?;
        }
        band.to_host(site.queue)?
    } else {
        let mut band = band_on_host(site, a.view(), width)?;
        let mut apart = (keeps && a.is_on_device()).then(|| Matrix::zeros(order, order)).transpose()?;
        for sweeps in runs {
            let kept = keeps.then(|| apart.as_mut().map_or(a.view_mut(), Matrix::view_mut));
            tephrite_host::chase(band.view_mut(), kept, sweeps.clone());
            progress.advanced(site.queue, sweeps.len() as f64)?;
        }
        apart.map_or(Ok(()), |kept| site.queue.copy_triangle(Triangle::Upper, &kept, a))?;
        band
    };
    let row = |row: usize| (0..order).map(|col| band[(row, col)].re().into()).collect();
    Ok(Tridiagonal { diagonal: row(0), beside: row(1) })
}

fn band_on_host<T: Scalar>(site: Site, a: MatRef<T>, width: usize) -> Result<Matrix<T>> {
    let Some(engine) = site.engine else {
        let entry = |below, col| {
            if below <= width && col + below < a.rows() { a.get(col + below, col) } else { T::ZERO }
        };
        return Matrix::from_fn(2 * width, a.cols() + width, entry);
    };
    engine.take_band(a)?.to_host(site.queue)
}

/// Multiplies `x` by all the reflectors in `kept`.
///
/// They are too short for a device to apply as they are. So the rows are cut into slabs, and the sweeps into passes of as
/// many. A pass is multiplied out into dense blocks, each of which acts on two neighbouring slabs, from the top down.
pub(super) fn back_from_tridiagonal<T: Scalar>(
    cx: &Context,
    site: Site,
    (kept, width): (MatRef<T>, usize),
    x: &mut DeviceMatrix<T>,
) -> Result<()> {
    let order = kept.rows();
    let Some(engine) = site.engine else {
        let progress = Progress::of_work(cx, x.cols() as f64);
        return blocks(x.cols(), COLUMNS_PER_THREAD * threads::count()).try_for_each(|cols| {
            tephrite_host::apply_chase(kept, width, x.view_mut().part(.., cols.clone()));
            progress.has_done(cols.end as f64)
        });
    };
    let tallest = engine.gpu.profile().blocks.reflectors.1 / 2;
    let slab = cx.settings().forced_width()?.unwrap_or(order / 16).clamp(1, tallest).next_multiple_of(width);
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
