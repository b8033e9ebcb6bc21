//! Launching `convolution.cl`.

use std::rc::Rc;

use rayon::prelude::*;
use tephrite::{
    Buffer, Complex32, Complex64, Context, Element, Kernel, Launch, MatMut, MatRef, Scalar, VecMut, VecRef,
    blas,
};

use super::Tiling;
use super::axis::{Axis, reciprocal};
use super::memory::Sizes;
use crate::system::System;
use crate::{Result, work};

/// The product with I - S G S, where S is the square root of the polarisability.
pub(super) struct Convolution<'a, T> {
    cx: &'a Context,
    pub tiling: &'a Tiling,
    /// In the order of their use.
    kernels: [Kernel; 5],
    tables: [Tables<T>; 3],
    folds: Buffer<u32>,
    occupants: Rc<Buffer<u32>>,
    /// The transform of G, or of its derivative along an axis.
    pub spectrum: Buffer<T>,
    pub derivative: Option<usize>,
    /// S, by domain and component.
    scales: Buffer<T>,
}

/// The arrays in which a product works.
pub(super) struct Workspace<T> {
    /// The box, transformed along z.
    pub along_z: Buffer<T>,
    /// A piece of that, transformed along y too.
    pub along_zy: Buffer<T>,
}

/// `AXIS` in `fft.cl`.
struct Tables<T> {
    stages: Buffer<u32>,
    roots: Buffer<T>,
    cells: usize,
    lanes: usize,
}

impl<T: Scalar> Workspace<T> {
    pub fn new(cx: &Context, tiling: &Tiling) -> Result<Self> {
        let Sizes { along_z, along_zy, .. } = tiling.sizes::<T>();
        Ok(Self {
            along_z: Buffer::zeros(cx, along_z as usize)?,
            along_zy: Buffer::zeros(cx, along_zy as usize)?,
        })
    }
}

impl<'a> Convolution<'a, Complex64> {
    /// The spectrum and the scales are still to be set.
    pub fn new(cx: &'a Context, system: &System, tiling: &'a Tiling) -> Result<Self> {
        let occupants = Buffer::from_slice(cx, occupants(system).as_flattened())?;
        Self::with(cx, tiling, occupants.into(), 3 * system.voxels.domains())
    }

    /// With the same spectrum.
    pub fn in_single_precision(&self) -> Result<Convolution<'a, Complex32>> {
        let mut single = Convolution::with(self.cx, self.tiling, self.occupants.clone(), self.scales.len())?;
        let row = self.tiling.axes[0].kept();
        blas::convert(self.cx.queue(), rows(&self.spectrum, row)?, rows_mut(&mut single.spectrum, row)?)?;
        Ok(single)
    }
}

impl<'a, T: Scalar> Convolution<'a, T> {
    fn with(cx: &'a Context, tiling: &'a Tiling, occupants: Rc<Buffer<u32>>, scales: usize) -> Result<Self> {
        let sizes = format!("#define THREADS {}\n#define TILE {}\n", tiling.threads, tiling.tile);
        let sources = [&sizes, include_str!("../cl/fft.cl"), include_str!("../cl/convolution.cl")];
        let first = work::build_in::<T>(cx, &sources, "forth_z")?;
        let [second, third, fourth, fifth] =
            ["forth_y", "convolve_x", "back_y", "back_z"].map(|name| first.sibling(name));
        let [x, y, z] = &tiling.axes;
        Ok(Self {
            cx,
            tiling,
            kernels: [first, second?, third?, fourth?, fifth?],
            tables: [
                Tables::new(cx, x, 3)?,
                Tables::new(cx, y, tiling.lanes(y))?,
                Tables::new(cx, z, tiling.lanes(z))?,
            ],
            folds: Buffer::from_slice(cx, &tiling.axes.each_ref().map(Axis::folds).concat())?,
            occupants,
            spectrum: Buffer::zeros(cx, tiling.sizes::<T>().spectrum as usize)?,
            derivative: None,
            scales: Buffer::zeros(cx, scales)?,
        })
    }

    pub fn set_scales(&mut self, scales: &[[Complex64; 3]]) -> Result<()> {
        Ok(self
            .cx
            .queue()
            .copy(rounded::<T>(scales.as_flattened()).as_slice(), column_mut(&mut self.scales))?)
    }

    /// # Safety
    /// Both vectors must have three elements for each of the system's dipoles, and the workspace must be the tiling's.
    pub unsafe fn apply(
        &self,
        workspace: &mut Workspace<T>,
        vector: &Buffer<T>,
        product: &mut Buffer<T>,
    ) -> Result<()> {
        let (Self { cx, tiling, folds, occupants, spectrum, scales, .. }, Workspace { along_z, along_zy }) =
            (self, workspace);
        let ([forth_z, forth_y, convolve_x, back_y, back_z], [on_x, on_y, on_z]) =
            (&self.kernels, &self.tables);
        let [x, y, z] = &tiling.axes;
        let (plane, row, lines) = (3 * x.cells * y.cells, 3 * x.cells, tiling.lines());
        let in_y = |kernel| on_y.launch(kernel).value(row as i32);
        let in_z = |kernel| {
            on_z.launch(kernel)
                .value(plane as i32)
                .reads(column(occupants))
                .reads(column(scales))
                .reads(column(vector))
        };
        // SAFETY: each launch below has its kernel's arguments. The arrays were sized from these axes, the tile holds a
        // work-group's lines, and the occupants name only dipoles and domains that exist.
        let run = |launch: Launch, groups| unsafe { launch.run(cx.queue(), groups, tiling.threads) };

        let (z_groups, most_slabs) = (plane.div_ceil(on_z.lanes), along_zy.len() / (row * y.length()));
        run(in_z(forth_z).writes(rows_mut(along_z, row)?), z_groups)?;
        for first in (0..z.length()).step_by(most_slabs) {
            let slabs = most_slabs.min(z.length() - first);
            let (mut piece, y_groups) = (
                along_z.matrix_mut(first * plane, row, slabs * y.cells, row)?,
                slabs * row.div_ceil(on_y.lanes),
            );
            run(in_y(forth_y).reads(piece.view()).writes(rows_mut(along_zy, row)?), y_groups)?;
            let in_x = on_x
                .launch(convolve_x)
                .value(lines as i32)
                .value(reciprocal(row))
                .value(reciprocal(x.length()));
            let in_x = ([y.length(), z.length(), first, slabs].map(|size| size as i32).into_iter())
                .fold(in_x, Launch::value)
                .value(self.derivative.map_or(0, |axis| 1u32 << axis))
                .reads(column(folds))
                .reads(rows(spectrum, x.kept())?)
                .writes(rows_mut(along_zy, row)?);
            run(in_x, (y.length() * slabs).div_ceil(lines))?;
            run(in_y(back_y).reads(rows(along_zy, row)?).writes(piece.view_mut()), y_groups)?;
        }
        Ok(run(in_z(back_z).reads(rows(along_z, row)?).writes(column_mut(product)), z_groups)?)
    }
}

impl<T: Scalar> Tables<T> {
    fn new(cx: &Context, axis: &Axis, lanes: usize) -> Result<Self> {
        let stages = Buffer::from_slice(cx, axis.stages(lanes).as_flattened())?;
        Ok(Self { stages, roots: Buffer::from_slice(cx, &rounded(&axis.roots()))?, cells: axis.cells, lanes })
    }

    fn launch<'k>(&'k self, kernel: &'k Kernel) -> Launch<'k> {
        let sizes =
            [self.stages.len() / 4, self.cells, self.roots.len() / 2, self.lanes].map(|size| size as i32);
        let launch = Launch::new(kernel).reads(column(&self.stages)).reads(column(&self.roots));
        sizes.into_iter().fold(launch, Launch::value).value(reciprocal(self.lanes))
    }
}

fn rounded<T: Scalar>(values: &[Complex64]) -> Vec<T> {
    values.iter().map(|value| T::from_f64(value.re, value.im)).collect()
}

/// Each cell's dipole and domain.
fn occupants(system: &System) -> Vec<[u32; 2]> {
    let ([nx, ny, nz], voxels) = (system.lattice.grid, system.voxels.list());
    let mut cells = vec![[0; 2]; nx * ny * nz];
    cells.par_chunks_mut(nx * ny).enumerate().for_each(|(z, layer)| {
        layer.fill([u32::MAX; 2]);
        let start_of = |z| voxels.partition_point(|voxel| (voxel.cell[2] as usize) < z);
        let dipoles = start_of(z)..start_of(z + 1);
        for (dipole, voxel) in dipoles.clone().zip(&voxels[dipoles]) {
            let [x, y, _] = voxel.cell.map(|index| index as usize);
            layer[x + nx * y] = [dipole as u32, voxel.domain];
        }
    });
    cells
}

pub(super) fn column<T: Element>(buffer: &Buffer<T>) -> MatRef<'_, T> {
    VecRef::from(buffer).as_column()
}

pub(super) fn column_mut<T: Element>(buffer: &mut Buffer<T>) -> MatMut<'_, T> {
    VecMut::from(buffer).into_column()
}

/// An array as its rows along x. It may be too long for a single column.
fn rows<T: Element>(array: &Buffer<T>, row: usize) -> Result<MatRef<'_, T>> {
    Ok(array.matrix(0, row, array.len() / row, row)?)
}

fn rows_mut<T: Element>(array: &mut Buffer<T>, row: usize) -> Result<MatMut<'_, T>> {
    Ok(array.matrix_mut(0, row, array.len() / row, row)?)
}
