//! The Fourier transform of Green's tensor.
//!
//! Each component is even or odd along each axis, so one octant of it gives one octant of its transform, by a cosine or
//! sine transform along each axis in turn. Those are small GEMMs.

use tephrite::{Buffer, Complex64, Context, DeviceMatrix, Launch, blas};

use super::axis::Axis;
use super::convolution::{Convolution, Workspace};
use crate::green::COMPONENTS;
use crate::{Result, work};

/// Sets the convolution's spectrum to that of a tensor, or of its derivative along an axis.
///
/// # Safety
/// `tabulate` must lack just the last arguments of the kernel of that name, and stay within the table's rows.
pub(super) unsafe fn fill(
    cx: &Context,
    matrix: &mut Convolution<Complex64>,
    workspace: &mut Workspace<Complex64>,
    tabulate: &Launch,
    derivative: Option<usize>,
) -> Result<()> {
    let (axes, Workspace { along_z: larger, along_zy: smaller }) = (&matrix.tiling.axes, workspace);
    let upload = |axis: &Axis, is_odd| -> Result<_> {
        Ok(DeviceMatrix::copy_of(cx, &axis.symmetric_transform(is_odd)?)?)
    };
    let transforms = axes
        .iter()
        .map(|axis| Ok([upload(axis, false)?, upload(axis, true)?]))
        .collect::<Result<Vec<_>>>()?;
    let ([nx, ny, nz], [fx, fy, fz]) =
        (axes.each_ref().map(|axis| axis.cells), axes.each_ref().map(Axis::kept));

    for (component, [row, col]) in COMPONENTS.into_iter().enumerate() {
        let launch =
            [nx, ny, row, col].map(|number| number as i32).into_iter().fold(tabulate.clone(), Launch::value);
        // SAFETY: the caller vouches for the launch.
        unsafe {
            work::for_each_item(
                cx,
                launch.writes(larger.matrix_mut(0, nx * ny * nz, 1, nx * ny * nz)?),
                nx * ny * nz,
            )
        }?;

        // Each product also moves its axis from first to last, so three restore the order.
        let transform = |axis: usize, lines, from: &Buffer<_>, to: &mut Buffer<_>, offset| {
            let matrix =
                &transforms[axis][usize::from((row == axis) ^ (col == axis) ^ (derivative == Some(axis)))];
            let from = from.matrix(0, matrix.rows(), lines, matrix.rows())?;
            let to = to.matrix_mut(offset, lines, matrix.cols(), lines)?;
            blas::gemm(cx.queue(), Complex64::ONE, from.t(), matrix, Complex64::ZERO, to)
        };
        transform(0, ny * nz, larger, smaller, 0)?;
        transform(1, nz * fx, smaller, larger, 0)?;
        transform(2, fx * fy, larger, &mut matrix.spectrum, component * fx * fy * fz)?;
    }
    matrix.derivative = derivative;
    Ok(())
}
