//! A run of Householder reflectors as one matrix `I - V T V'`, which products can apply.

use tephrite_blas::matcopy::laset;
use tephrite_blas::trsm;
use tephrite_core::{DeviceMatrix, Diagonal, MatMut, MatRef, Result, Scalar, Side, Triangle};

use crate::site::Site;

/// Room for the `V` and `T` of a block.
pub(crate) struct Block<T> {
    v: DeviceMatrix<T>,
    t: DeviceMatrix<T>,
    overlaps: DeviceMatrix<T>,
}

impl<T: Scalar> Block<T> {
    pub fn new(site: Site, rows: usize, width: usize) -> Result<Self> {
        let square = || site.scratch(width, width);
        Ok(Self { v: site.scratch(rows, width)?, t: square()?, overlaps: square()? })
    }

    /// The `V` and `T` of a panel of this shape.
    pub fn parts(&self, (rows, width): (usize, usize)) -> (MatRef<'_, T>, MatRef<'_, T>) {
        (self.v.view().part(..rows, ..width), self.t.view().part(..width, ..width))
    }

    pub fn parts_mut(&mut self, (rows, width): (usize, usize)) -> (MatMut<'_, T>, MatMut<'_, T>) {
        (self.v.view_mut().part(..rows, ..width), self.t.view_mut().part(..width, ..width))
    }

    /// Takes `V` from a factored panel.
    pub fn unpack(&mut self, site: Site, panel: MatRef<T>) -> Result<()> {
        let (mut v, _) = self.parts_mut(panel.shape());
        if let Some(engine) = site.engine {
            return engine.unpack_reflectors(panel, v);
        }
        site.queue.copy(panel, &mut v)?;
        laset(site.queue, Some(Triangle::Upper), T::ZERO, T::ONE, v.part(..panel.cols(), ..))
    }

    /// Takes `V` from a factored panel, and forms `T`.
    pub fn load(&mut self, site: Site, panel: MatRef<T>, tau: MatRef<T>) -> Result<()> {
        self.unpack(site, panel)?;
        let (rows, width) = panel.shape();
        let v = self.v.view().part(..rows, ..width);
        let [overlaps, t] =
            [&mut self.overlaps, &mut self.t].map(|square| square.view_mut().part(..width, ..width));
        form_t(site, (v, tau), overlaps, t)
    }
}

/// With `D = diag(tau)` and `U` the part of `V'V` above the diagonal, `(I + D U) T = D`.
pub(super) fn form_t<T: Scalar>(
    site: Site,
    (v, tau): (MatRef<T>, MatRef<T>),
    mut overlaps: MatMut<T>,
    mut t: MatMut<T>,
) -> Result<()> {
    let width = v.cols();
    site.inner_products(v, v, overlaps.view_mut())?;
    match site.engine {
        Some(engine) => engine.weigh_overlaps(tau, overlaps.view_mut(), t.view_mut())?,
        None => (0..width).flat_map(|col| (0..width).map(move |row| (row, col))).for_each(|(row, col)| {
            overlaps.set(row, col, tau.get(row, 0) * overlaps.view().get(row, col));
            t.set(row, col, if row == col { tau.get(row, 0) } else { T::ZERO });
        }),
    }
    trsm(site.queue, Side::Left, Triangle::Upper, Diagonal::Unit, T::ONE, &overlaps, t)
}

/// Room to apply a block to some columns.
pub(super) struct Reflection<T> {
    products: DeviceMatrix<T>,
    weights: DeviceMatrix<T>,
}

impl<T: Scalar> Reflection<T> {
    pub fn new(site: Site, width: usize, cols: usize) -> Result<Self> {
        Ok(Self { products: site.scratch(width, cols)?, weights: site.scratch(width, cols)? })
    }

    /// `T V' C`: how much of each reflector is to be subtracted from each column.
    pub fn weights(&mut self, site: Site, v: MatRef<T>, t: MatRef<T>, c: MatRef<T>) -> Result<MatRef<'_, T>> {
        let [mut products, mut weights] =
            [&mut self.products, &mut self.weights].map(|room| room.view_mut().part(..v.cols(), ..c.cols()));
        site.inner_products(v, c, products.view_mut())?;
        site.multiply(T::ONE, t, products.view(), T::ZERO, weights.view_mut())?;
        Ok(weights.into_view())
    }

    /// `C = (I - V T V') C`.
    pub fn apply(&mut self, site: Site, v: MatRef<T>, t: MatRef<T>, c: MatMut<T>) -> Result<()> {
        let weights = self.weights(site, v, t, c.view())?;
        site.multiply(-T::ONE, v, weights, T::ONE, c)
    }
}
