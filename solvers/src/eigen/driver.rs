//! The steps of the Hermitian eigenproblem, in order.

use tephrite_blas::is_finite;
use tephrite_core::Triangle::Lower;
use tephrite_core::internal::*;
use tephrite_core::placement::Work;
use tephrite_core::{Context, DeviceMatrix, Error, MatRef, Result, Scalar, Triangle};
use tephrite_host::BandKind;

use super::Wanted;
use super::band::reduce_to_band;
use crate::flushing::clear_of_flushing_on_host;
use crate::inverse::mirror_lower;
use crate::qr::multiply_by_q;
use crate::site::{Site, any_on_device};
use crate::spectral::{
    Band, back_to_band, band_width, bring_near_one, ensure_values_in_range, unscaled, widened,
};

/// The wanted values, and their vectors where they were computed.
pub(crate) struct Pairs<T: Scalar> {
    pub values: Vec<T::Real>,
    pub vectors: Option<DeviceMatrix<T>>,
    pub used_device: bool,
}

/// Of a matrix in any memory, which stays as it is.
pub(crate) fn eigenpairs<T: Scalar>(
    cx: &Context,
    triangle: Triangle,
    a: MatRef<T>,
    wanted: &Wanted,
) -> Result<Pairs<T>> {
    wanted.check(a)?;
    let cx = &clear_of_flushing_on_host(cx, (Some(triangle), a))?;
    let work = Work::eigen::<T>(a.rows(), wanted.most_vectors(a.rows())).on_device(any_on_device(cx, &[a])?);
    let solve = |site: Site| {
        let cx = &site.context(cx);
        diagonalise(cx, site, written_out(cx, site, triangle, a)?, 0, wanted)
    };
    Site::run::<T, _>(cx, work, |site| solve(site).map_err(Error::in_a_copy))
}

/// A copy of all of a Hermitian matrix, which must be finite.
pub(super) fn written_out<T: Scalar>(
    cx: &Context,
    site: Site,
    triangle: Triangle,
    a: MatRef<T>,
) -> Result<DeviceMatrix<T>> {
    let mut full = site.scratch(a.rows(), a.cols())?;
    site.queue.copy_triangle(Lower, if triangle == Lower { a } else { a.adjoint() }, &mut full)?;
    mirror_lower(cx, full.view_mut(), true)?;
    if is_finite(site.queue, Some(Lower), full.view())? { Ok(full) } else { Err(Error::NotFinite) }
}

/// Both triangles of `a` are given. Its values are those that are wanted times two to the `exponent`.
pub(super) fn diagonalise<T: Scalar>(
    cx: &Context,
    site: Site,
    mut a: DeviceMatrix<T>,
    mut exponent: i32,
    wanted: &Wanted,
) -> Result<Pairs<T>> {
    let (order, used_device) = (a.rows(), site.engine.is_some());
    if order == 0 {
        let vectors = wanted.vectors.then(|| site.scratch(0, 0)).transpose()?;
        return Ok(Pairs { values: Vec::new(), vectors, used_device });
    }
    exponent += bring_near_one(site, a.view_mut())?;
    let unscaled = |values: &[f64]| unscaled::<T::Real>(values.iter().copied(), exponent);
    let marks =
        if wanted.vectors { [0.0, 0.3, 0.4, 0.55, 0.85, 1.0] } else { [0.0, 0.75, 0.95, 1.0, 1.0, 1.0] };
    let stage = |nth: usize| cx.stage(marks[nth]..marks[nth + 1]);

    let width = band_width::<T>(site, order);
    let tau = reduce_to_band(&stage(0), site, a.view_mut(), width)?;
    let band = Band::of(site, BandKind::Hermitian, a.view(), width)?;
    let tridiagonal = band.reduce(&stage(1), site, [wanted.vectors.then(|| a.view_mut()), None])?;
    let choose = |values: &[f64]| wanted.among(&unscaled(values));
    let solved =
        tridiagonal.solve(&stage(2), site, [wanted.vectors, false], &|values| choose(values).collect())?;
    let values = unscaled(&solved.spectrum.values[choose(&solved.spectrum.values)]);
    ensure_values_in_range(&values)?;

    let [real, _] = solved.vectors;
    let mut vectors = real.map(|real| widened(site, real.view().part(.., ..values.len()))).transpose()?;
    if let Some(vectors) = vectors.as_mut().filter(|_| !values.is_empty()) {
        back_to_band(&stage(3), site, (a.view(), width), vectors)?;
        let (top, count) = (width.min(order), tau.rows());
        multiply_by_q(
            &stage(4),
            site,
            (a.view().part(top.., ..count), tau.view()),
            vectors.view_mut().part(top.., ..),
        )?;
        site.engine.map_or(Ok(()), |engine| engine.queue.finish())?;
    }
    cx.settings().report(1.0);
    Ok(Pairs { values, vectors, used_device })
}
