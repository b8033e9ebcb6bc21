//! The system's matrix, entry by entry.

use tephrite::{Buffer, Complex64, Context, DeviceMatrix, Kernel, MatMut, Matrix, VecRef, blas};

use crate::green::DeviceGreen;
use crate::orientation::combine;
use crate::system::{Diagonal, System};
use crate::{Result, work};

/// The dipoles whose columns a product holds at one time.
pub(crate) const PANEL_DIPOLES: usize = 512;

pub(super) struct Assembler<'a> {
    cx: &'a Context,
    system: &'a System,
    on_device: Option<(Kernel, Buffer<u32>, DeviceGreen<'a>)>,
}

impl<'a> Assembler<'a> {
    pub fn new(cx: &'a Context, system: &'a System) -> Result<Self> {
        let sources = [include_str!("../cl/green.cl"), include_str!("../cl/assemble.cl")];
        let on_device = match work::device(cx) {
            Some(_) => Some((
                work::build(cx, &sources, "assemble")?,
                system.upload_voxels(cx)?,
                system.green.upload(cx)?,
            )),
            None => None,
        };
        Ok(Self { cx, system, on_device })
    }

    pub fn matrix(&self, diagonal: &Diagonal) -> Result<DeviceMatrix<Complex64>> {
        let mut matrix = DeviceMatrix::zeros(self.cx, self.system.order(), self.system.order())?;
        self.fill(diagonal, 0, matrix.view_mut())?;
        Ok(matrix)
    }

    /// G times the moments. The factors have taken the matrix's place, so it is made again in panels.
    pub fn induced_fields(&self, moments: &Matrix<Complex64>) -> Result<Matrix<Complex64>> {
        let (cx, (order, waves)) = (self.cx, moments.shape());
        let no_diagonal = vec![[Complex64::ZERO; 3]; self.system.voxels.domains()];
        let (moments, mut fields) =
            (DeviceMatrix::copy_of(cx, moments)?, DeviceMatrix::zeros(cx, order, waves)?);
        let mut panel = DeviceMatrix::zeros(cx, order, order.min(3 * PANEL_DIPOLES))?;
        for first in (0..order).step_by(panel.cols()) {
            let width = panel.cols().min(order - first);
            let mut panel = panel.view_mut().part(.., ..width);
            self.fill(&no_diagonal, first / 3, panel.view_mut())?;
            let sources = moments.view().part(first..first + width, ..);
            blas::gemm(cx.queue(), -Complex64::ONE, &panel, sources, Complex64::ONE, &mut fields)?;
        }
        Ok(fields.to_host(cx.queue())?)
    }

    /// Writes the columns of the dipoles from `first` on.
    fn fill(&self, diagonal: &Diagonal, first: usize, columns: MatMut<Complex64>) -> Result<()> {
        let Some((kernel, voxels, green)) = &self.on_device else {
            return work::for_each_column(columns, |col, column| {
                self.fill_column(diagonal, 3 * first + col, column)
            });
        };
        let (diagonal, blocks) =
            (Buffer::from_slice(self.cx, diagonal.as_flattened())?, columns.rows() * columns.cols() / 9);
        let launch = green
            .launch(kernel)
            .reads(VecRef::from(voxels).as_column())
            .reads(VecRef::from(&diagonal).as_column())
            .value(first as i64)
            .writes(columns);
        // SAFETY: these are the kernel's arguments. The rows and columns are those of existing dipoles, and the
        // diagonal covers all their domains.
        unsafe { work::for_each_item(self.cx, launch, blocks) }
    }

    fn fill_column(&self, diagonal: &Diagonal, col: usize, column: &mut [Complex64]) {
        let System { voxels, green, .. } = self.system;
        let (source, axis) = (voxels.list()[col / 3], col % 3);
        for (target, entries) in voxels.list().iter().zip(column.chunks_mut(3)) {
            if *target == source {
                entries.fill(Complex64::ZERO);
                entries[axis] = diagonal[source.domain as usize][axis];
            } else {
                let distance = combine(1.0, target.cell.map(f64::from), -1.0, source.cell.map(f64::from));
                entries.copy_from_slice(&green.column(distance, axis).map(|entry| -entry));
            }
        }
    }
}
