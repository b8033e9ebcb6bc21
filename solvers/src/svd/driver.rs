//! The steps of the SVD, in order.
//!
//! It is found as `A = U S W^T`. So `W`, the conjugate of the usual `V`, is to the transpose of `A` what `U` is to `A`.

use tephrite_blas::is_finite;
use tephrite_blas::matcopy::laset;
use tephrite_core::internal::*;
use tephrite_core::placement::Work;
use tephrite_core::{Context, DeviceMatrix, Error, MatRef, Result, Scalar, Triangle};
use tephrite_host::BandKind;

use super::SingularVectors;
use super::band::{reduce_to_band, seen_from, tops};
use crate::flushing::clear_of_flushing_on_host;
use crate::qr::{factor_at, multiply_by_q, q_times_square};
use crate::site::{Site, any_on_device};
use crate::spectral::{
    Band, back_to_band, band_width, bring_near_one, ensure_values_in_range, unscaled, widened,
};

/// The falling values, and `U` and `W` where they were computed.
#[derive(Debug)]
pub(crate) struct Triplets<T: Scalar> {
    pub values: Vec<T::Real>,
    pub sides: [Option<DeviceMatrix<T>>; 2],
    pub used_device: bool,
}

/// Of a matrix in any memory, which stays as it is.
pub(crate) fn singular_triplets<T: Scalar>(
    cx: &Context,
    a: MatRef<T>,
    [left, right]: [SingularVectors; 2],
) -> Result<Triplets<T>> {
    let (rows, cols) = a.shape();
    if rows < cols {
        let mut found = singular_triplets(cx, a.t(), [right, left])?;
        found.sides.reverse();
        return Ok(found);
    }
    let cx = &clear_of_flushing_on_host(cx, (None, a))?;
    let counts = [left.count(rows, cols), right.count(cols, cols)];
    let work = Work::svd::<T>(a.shape(), counts.map(Option::unwrap_or_default));
    Site::run::<T, _>(cx, work.on_device(any_on_device(cx, &[a])?), |site| {
        let found = decompose(&site.context(cx), site, site.copy_of(a)?, counts).map_err(Error::in_a_copy)?;
        site.engine.map_or(Ok(()), |engine| engine.queue.finish())?;
        cx.settings().report(1.0);
        Ok(found)
    })
}

/// For a matrix that is not wide, with so many vectors of each side. A tall one is first reduced to the `R` of its QR.
fn decompose<T: Scalar>(
    cx: &Context,
    site: Site,
    mut a: DeviceMatrix<T>,
    counts: [Option<usize>; 2],
) -> Result<Triplets<T>> {
    let ((rows, cols), used_device) = (a.shape(), site.engine.is_some());
    let identity = |rows, cols| {
        let mut identity = site.scratch(rows, cols)?;
        laset(site.queue, None, T::ZERO, T::ONE, &mut identity).map(|()| identity)
    };
    if cols == 0 {
        let [u, w] =
            [(counts[0], rows), (counts[1], 0)].map(|(count, rows)| count.map(|count| identity(rows, count)));
        return Ok(Triplets { values: Vec::new(), sides: [u.transpose()?, w.transpose()?], used_device });
    }
    if !is_finite(site.queue, None, a.view())? {
        return Err(Error::NotFinite);
    }
    let (exponent, wanted) = (bring_near_one(site, a.view_mut())?, counts.map(|count| count.is_some()));
    if rows == cols {
        return of_square(cx, site, a, exponent, wanted);
    }

    // The shares of the time before and after the square's own SVD.
    let (before, after) = (rows as f64, 2.0 * rows as f64 * counts[0].unwrap_or(0) as f64 / cols as f64);
    let whole = before + after + if wanted.contains(&true) { 20.0 } else { 6.0 } * cols as f64;
    let (start, end) = (before / whole, 1.0 - after / whole);
    let tau = factor_at(&cx.stage(0.0..start), site, a.view_mut())?;
    let mut r = identity(cols, cols)?;
    site.queue.copy_triangle(Triangle::Upper, a.view().part(..cols, ..), &mut r)?;
    let mut found = of_square(&cx.stage(start..end), site, r, exponent, wanted)?;
    if let Some((small, count)) = found.sides[0].take().zip(counts[0]) {
        let factors = (a.view_mut(), tau.view());
        found.sides[0] = Some(q_times_square(&cx.stage(end..1.0), site, factors, small.view(), count)?);
    }
    Ok(found)
}

/// The values of `a` are those that are wanted times two to the `exponent`.
fn of_square<T: Scalar>(
    cx: &Context,
    site: Site,
    mut a: DeviceMatrix<T>,
    exponent: i32,
    wanted: [bool; 2],
) -> Result<Triplets<T>> {
    let marks = match wanted {
        [false, false] => [0.0, 0.75, 0.95, 1.0, 1.0, 1.0, 1.0, 1.0],
        [true, false] => [0.0, 0.45, 0.55, 0.65, 0.9, 1.0, 1.0, 1.0],
        [false, true] => [0.0, 0.45, 0.55, 0.65, 0.65, 0.65, 0.9, 1.0],
        [true, true] => [0.0, 0.3, 0.35, 0.5, 0.65, 0.75, 0.9, 1.0],
    };
    let stage = |nth: usize| cx.stage(marks[nth]..marks[nth + 1]);
    let (order, width) = (a.rows(), band_width::<T>(site, a.rows()));

    let taus = reduce_to_band(&stage(0), site, a.view_mut(), width)?;
    let [one, other] = wanted.map(|is_wanted| is_wanted.then(|| site.scratch(order, order)).transpose());
    let mut kept = [one?, other?];
    let rooms = kept.each_mut().map(|kept| kept.as_mut().map(DeviceMatrix::view_mut));
    let bidiagonal = Band::of(site, BandKind::General, a.view(), width)?.reduce(&stage(1), site, rooms)?;
    let solved = bidiagonal.solve(&stage(2), site, wanted, &|values| (1..values.len()).rev().collect())?;
    let values = unscaled(solved.spectrum.values[1..].iter().rev().copied(), exponent);
    ensure_values_in_range(&values)?;

    let mut sides = [None, None];
    for (side, pair) in solved.vectors.into_iter().zip(kept).enumerate() {
        let (Some(real), Some(kept)) = pair else { continue };
        let vectors = sides[side].insert(widened(site, real.view().part(..order, ..))?);
        drop(real);
        back_to_band(&stage(3 + 2 * side), site, (kept.view(), width), vectors)?;
        let (top, tau) = (tops(order, width)[side], taus[side].view());
        let reflectors = seen_from(side, a.view_mut()).into_view().part(top.., ..tau.rows());
        multiply_by_q(&stage(4 + 2 * side), site, (reflectors, tau), vectors.view_mut().part(top.., ..))?;
    }
    Ok(Triplets { values, sides, used_device: site.engine.is_some() })
}
