//! Launching `convolution.cl`.

use rayon::prelude::*;
use tephrite::{Buffer, Complex64, Context, Element, Kernel, Launch, MatMut, MatRef, VecMut, VecRef};

use super::Tiling;
use super::axis::{Axis, reciprocal};
use super::spectrum::spectrum;
use crate::system::System;
use crate::{Result, work};

/// The product with I - S G S, where S is the square root of the polarisability.
pub(super) struct Convolution<'a> {
    cx: &'a Context,
    tiling: &'a Tiling,
    /// In the order of their use.
    kernels: [Kernel; 5],
    tables: [Tables; 3],
    folds: Buffer<u32>,
    occupants: Buffer<u32>,
    spectrum: Buffer<Complex64>,
    /// The box, transformed along z.
    along_z: Buffer<Complex64>,
    along_zy: Buffer<Complex64>,
    /// S, by domain and component.
    scales: Buffer<Complex64>,
}

/// `AXIS` in `fft.cl`.
struct Tables {
    stages: Buffer<u32>,
    roots: Buffer<Complex64>,
    cells: usize,
    lanes: usize,
}

impl<'a> Convolution<'a> {
    pub fn new(cx: &'a Context, system: &System, tiling: &'a Tiling, tabulate: &Kernel) -> Result<Self> {
        let sizes = format!("#define THREADS {}\n#define TILE {}\n", tiling.threads, tiling.tile);
        let sources = [&sizes, include_str!("../cl/fft.cl"), include_str!("../cl/convolution.cl")];
        let first = work::build(cx, &sources, "forth_z")?;
        let [second, third, fourth, fifth] =
            ["forth_y", "convolve_x", "back_y", "back_z"].map(|name| first.sibling(name));
        let [x, y, z] = &tiling.axes;
        let mut along_z = Buffer::zeros(cx, 3 * x.cells * y.cells * z.length())?;
        let mut along_zy = Buffer::zeros(cx, 3 * x.cells * y.length() * z.length())?;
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
            spectrum: spectrum(cx, system, tabulate, &tiling.axes, [&mut along_z, &mut along_zy])?,
            occupants: Buffer::from_slice(cx, occupants(system).as_flattened())?,
            along_z,
            along_zy,
            scales: Buffer::zeros(cx, 3 * system.voxels.domains())?,
        })
    }

    pub fn set_scales(&mut self, scales: &[[Complex64; 3]]) -> Result<()> {
        Ok(self.cx.queue().copy(scales.as_flattened(), column_mut(&mut self.scales))?)
    }

    /// # Safety
    /// Both vectors must have three elements for each of the system's dipoles.
    pub unsafe fn apply(
        &mut self,
        vector: &Buffer<Complex64>,
        product: &mut Buffer<Complex64>,
    ) -> Result<()> {
        let Self { cx, tiling, folds, occupants, spectrum, along_z, along_zy, scales, .. } = self;
        let ([forth_z, forth_y, convolve_x, back_y, back_z], [on_x, on_y, on_z]) =
            (&self.kernels, &self.tables);
        let [x, y, z] = &tiling.axes;
        let (plane, row, lines) = (3 * x.cells * y.cells, 3 * x.cells, tiling.lines());
        let (z_groups, y_groups) = (plane.div_ceil(on_z.lanes), z.length() * row.div_ceil(on_y.lanes));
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

        run(in_z(forth_z).writes(rows_mut(along_z, row)?), z_groups)?;
        run(in_y(forth_y).reads(rows(along_z, row)?).writes(rows_mut(along_zy, row)?), y_groups)?;
        let in_x = (on_x
            .launch(convolve_x)
            .value(lines as i32)
            .value(reciprocal(row))
            .value(reciprocal(x.length())))
        .value(y.length() as i32)
        .value(z.length() as i32)
        .reads(column(folds))
        .reads(rows(spectrum, x.half + 1)?)
        .writes(rows_mut(along_zy, row)?);
        run(in_x, (y.length() * z.length()).div_ceil(lines))?;
        run(in_y(back_y).reads(rows(along_zy, row)?).writes(rows_mut(along_z, row)?), y_groups)?;
        Ok(run(in_z(back_z).reads(rows(along_z, row)?).writes(column_mut(product)), z_groups)?)
    }
}

impl Tables {
    fn new(cx: &Context, axis: &Axis, lanes: usize) -> Result<Self> {
        let stages = Buffer::from_slice(cx, axis.stages(lanes).as_flattened())?;
        Ok(Self { stages, roots: Buffer::from_slice(cx, &axis.roots())?, cells: axis.cells, lanes })
    }

    fn launch<'k>(&'k self, kernel: &'k Kernel) -> Launch<'k> {
        let sizes =
            [self.stages.len() / 4, self.cells, self.roots.len() / 2, self.lanes].map(|size| size as i32);
        let launch = Launch::new(kernel).reads(column(&self.stages)).reads(column(&self.roots));
        sizes.into_iter().fold(launch, Launch::value).value(reciprocal(self.lanes))
    }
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

fn column<T: Element>(buffer: &Buffer<T>) -> MatRef<'_, T> {
    VecRef::from(buffer).as_column()
}

pub(super) fn column_mut<T: Element>(buffer: &mut Buffer<T>) -> MatMut<'_, T> {
    VecMut::from(buffer).into_column()
}

/// An array as its rows along x. It may be too long for a single column.
fn rows(array: &Buffer<Complex64>, row: usize) -> Result<MatRef<'_, Complex64>> {
    Ok(array.matrix(0, row, array.len() / row, row)?)
}

fn rows_mut(array: &mut Buffer<Complex64>, row: usize) -> Result<MatMut<'_, Complex64>> {
    Ok(array.matrix_mut(0, row, array.len() / row, row)?)
}
