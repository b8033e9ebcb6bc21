//! The Fourier transform of Green's tensor.
//!
//! Each component is even or odd along each axis, so one octant of it gives one octant of its transform, by a cosine or
//! sine transform along each axis in turn. Those are small GEMMs.

use tephrite::{Buffer, Complex64, Context, DeviceMatrix, Kernel, Launch, blas};

use super::axis::Axis;
use crate::system::System;
use crate::{Interaction, Result, work};

/// In the order of `convolution.cl`.
const COMPONENTS: [[i32; 2]; 6] = [[0, 0], [1, 1], [2, 2], [1, 2], [0, 2], [0, 1]];

/// The components one after another. It works in the convolution's two arrays.
pub(super) fn spectrum(
    cx: &Context,
    system: &System,
    tabulate: &Kernel,
    axes: &[Axis; 3],
    [smaller, larger]: [&mut Buffer<Complex64>; 2],
) -> Result<Buffer<Complex64>> {
    let upload = |axis: &Axis, is_odd| -> Result<_> {
        Ok(DeviceMatrix::copy_of(cx, &axis.symmetric_transform(is_odd)?)?)
    };
    let transforms = axes
        .iter()
        .map(|axis| Ok([upload(axis, false)?, upload(axis, true)?]))
        .collect::<Result<Vec<_>>>()?;
    let ([nx, ny, nz], [fx, fy, fz]) = (system.lattice.grid, axes.each_ref().map(|axis| axis.half + 1));
    let mut spectrum = Buffer::zeros(cx, COMPONENTS.len() * fx * fy * fz)?;

    for (component, [row, col]) in COMPONENTS.into_iter().enumerate() {
        let launch = [nx as i32, ny as i32, row, col].into_iter().fold(Launch::new(tabulate), Launch::value);
        let launch = launch
            .value(system.kd)
            .value(i32::from(system.interaction == Interaction::Filtered))
            .writes(larger.matrix_mut(0, nx * ny * nz, 1, nx * ny * nz)?);
        // SAFETY: these are the kernel's arguments, and it stays within the table's rows.
        unsafe { work::for_each_item(cx, launch, nx * ny * nz) }?;

        // Each product also moves its axis from first to last, so three restore the order.
        let transform = |axis: usize, lines, from: &Buffer<_>, to: &mut Buffer<_>, offset| {
            let matrix = &transforms[axis][usize::from((row == axis as i32) != (col == axis as i32))];
            let from = from.matrix(0, matrix.rows(), lines, matrix.rows())?;
            let to = to.matrix_mut(offset, lines, matrix.cols(), lines)?;
            blas::gemm(cx.queue(), Complex64::ONE, from.t(), matrix, Complex64::ZERO, to)
        };
        transform(0, ny * nz, larger, smaller, 0)?;
        transform(1, nz * fx, smaller, larger, 0)?;
        transform(2, fx * fy, larger, &mut spectrum, component * fx * fy * fz)?;
    }
    Ok(spectrum)
}
