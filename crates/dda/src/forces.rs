//! Radiation forces.

use std::f64::consts::PI;

use rayon::prelude::*;
use tephrite::{Complex64, Context};

use crate::fft::{self, Tiling};
use crate::green::gradient;
use crate::orientation::{Frame, Vector, combine};
use crate::system::{PIECE, System};
use crate::{Forces, Options, Result};

/// For X and Y. Without a tiling for FFTs, the CPU sums over all pairs.
pub(crate) fn find(
    cx: &Context,
    system: &System,
    options: &Options,
    tiling: Option<&Tiling>,
    frame: Frame,
    moments: [&[Complex64]; 2],
) -> Result<[Forces; 2]> {
    let mut mutual = match tiling {
        Some(tiling) => fft::mutual_forces(cx, system, options, tiling, moments)?,
        None => [by_pairs(system, options, moments[0])?, by_pairs(system, options, moments[1])?],
    };
    let area = system.lattice.spacing.powi(2);
    let total = |forces: &[Vector]| {
        let sum =
            |forces: &[Vector]| forces.iter().fold([0.0; 3], |sum, &force| combine(1.0, sum, 1.0, force));
        frame
            .components(sum(&forces.par_chunks(PIECE).map(sum).collect::<Vec<_>>()))
            .map(|sum| 8.0 * PI * area * sum)
    };
    Ok(frame.waves().map(|wave| {
        let (mut forces, moments) =
            (std::mem::take(&mut mutual[wave.index]), moments[wave.index].as_chunks().0);
        let from_wave = |dipole: usize| system.kd / 2.0 * system.work_on(&wave, dipole, &moments[dipole]);
        let (c_ext_a, c_sca_g) = (
            [0.0, 0.0, area * 8.0 * PI * system.sum(|dipole| [from_wave(dipole)])[0]],
            total(&forces).map(|sum| 0.0 - sum),
        );
        let on_dipoles = options.keeps_dipole_forces.then(|| {
            let each = forces.par_iter_mut().enumerate().with_min_len(PIECE);
            each.for_each(|(dipole, force)| {
                *force = combine(area, *force, area * from_wave(dipole), wave.direction)
            });
            forces
        });
        let c_pr = combine(1.0, c_ext_a, -1.0, c_sca_g);
        Forces { c_ext_a, c_sca_g, c_pr, q_pr: c_pr.map(|area| area / system.disc()), on_dipoles }
    }))
}

fn by_pairs(system: &System, options: &Options, moments: &[Complex64]) -> Result<Vec<Vector>> {
    let (voxels, moments) = (system.voxels.list(), moments.as_chunks::<3>().0);
    let on = |target: usize| {
        let (place, own) =
            (voxels[target].cell.map(f64::from), moments[target].map(|component| component.conj()));
        (0..voxels.len()).filter(|&source| source != target).fold([0.0; 3], |force, source| {
            let distance = combine(1.0, place, -1.0, voxels[source].cell.map(f64::from));
            combine(
                1.0,
                force,
                0.5,
                gradient(system.kd, distance, own, moments[source]).map(|slope| slope.re),
            )
        })
    };
    let mut forces = Vec::with_capacity(voxels.len());
    while forces.len() < voxels.len() {
        options.report("forces", forces.len() as f64 / voxels.len() as f64)?;
        forces.par_extend((forces.len()..voxels.len().min(forces.len() + 256)).into_par_iter().map(on));
    }
    Ok(forces)
}
