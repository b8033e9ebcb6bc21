//! The forces between dipoles, by a convolution with the derivative of Green's tensor along each axis.

use tephrite::{Buffer, Complex64, Context, Launch};

use super::convolution::{Convolution, Workspace, column, column_mut};
use super::{Tiling, spectrum};
use crate::orientation::Vector;
use crate::system::System;
use crate::{Options, Result, work};

/// The force on each dipole from all the others, for each set of moments, with lengths in cells.
pub(crate) fn mutual_forces(
    cx: &Context,
    system: &System,
    options: &Options,
    tiling: &Tiling,
    moments: [&[Complex64]; 2],
) -> Result<[Vec<Vector>; 2]> {
    assert!(moments.iter().all(|moments| moments.len() == system.order()));
    let tabulate = work::build(
        cx,
        &[include_str!("../cl/green.cl"), include_str!("../cl/forces.cl")],
        "tabulate_derivative",
    )?;
    let push = tabulate.sibling("push")?;
    let (mut matrix, mut workspace) = (Convolution::new(cx, system, tiling)?, Workspace::new(cx, tiling)?);
    matrix.set_scales(&vec![[Complex64::ONE; 3]; system.voxels.domains()])?;
    let moments = [Buffer::from_slice(cx, moments[0])?, Buffer::from_slice(cx, moments[1])?];
    let mut forces = [Buffer::<f64>::zeros(cx, system.order())?, Buffer::zeros(cx, system.order())?];
    let mut product = Buffer::zeros(cx, system.order())?;

    for axis in 0..3 {
        options.report("forces", axis as f64 / 3.0)?;
        let derivative = Launch::new(&tabulate).value(system.kd).value(axis as i32);
        // SAFETY: these are the kernel's first arguments.
        unsafe { spectrum::fill(cx, &mut matrix, &mut workspace, &derivative, Some(axis)) }?;
        for (moments, forces) in moments.iter().zip(&mut forces) {
            // SAFETY: the vectors have the system's order, and the workspace is the tiling's.
            unsafe { matrix.apply(&mut workspace, moments, &mut product) }?;
            let launch = Launch::new(&push).value(axis as i32).reads(column(moments)).reads(column(&product));
            // SAFETY: these are the kernel's arguments, each with three elements for a dipole.
            unsafe { work::for_each_item(cx, launch.writes(column_mut(forces)), system.voxels.count()) }?;
        }
    }
    let [x, y] = forces.map(|forces| forces.to_vec(cx.queue()).map(bytemuck::cast_vec));
    Ok([x?, y?])
}
