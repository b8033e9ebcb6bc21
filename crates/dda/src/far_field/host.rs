//! The far field's steps on the CPU.

use tephrite::{Complex64, MatMut, MatRef};

use super::Steps;
use super::mueller::coherency;
use crate::orientation::{Frame, Vector, combine, dot};
use crate::system::System;
use crate::{Result, work};

pub(super) struct HostSteps<'a> {
    pub system: &'a System,
    pub width: Option<usize>,
    pub sites: Vec<Vector>,
}

/// The direction of scattering, with the axes parallel and perpendicular to its plane as Y and X.
fn observer(frame: Frame, direction: &[Complex64]) -> Frame {
    let (theta, Frame { x, y, direction: s }) =
        (direction[0], frame.turned((direction[1].im, direction[1].re)));
    Frame { x, y: combine(theta.re, y, -theta.im, s), direction: combine(theta.re, s, theta.im, y) }
}

impl Steps for HostSteps<'_> {
    fn arrange(&self, moments: MatRef<Complex64>, arranged: MatMut<Complex64>) -> Result<()> {
        let mut arranged = arranged.on_host()?;
        for (dipole, voxel) in self.system.voxels.list().iter().enumerate() {
            let [x, y, z] = voxel.cell.map(|index| index as usize);
            let (site, layer) = self.width.map_or((dipole, 0), |width| (x + width * y, z));
            (0..6).for_each(|i| arranged.set(site, 6 * layer + i, moments.get(3 * dipole + i % 3, i / 3)));
        }
        Ok(())
    }

    fn find_phases(
        &self,
        frame: Frame,
        directions: MatRef<Complex64>,
        phases: MatMut<Complex64>,
    ) -> Result<()> {
        let towards: Vec<_> = (0..directions.cols())
            .map(|col| observer(frame, directions.column_slice(col)).direction)
            .collect();
        work::for_each_column(phases, |site, column| {
            for (phase, &towards) in column.iter_mut().zip(&towards) {
                *phase = Complex64::cis(-self.system.kd * dot(towards, self.sites[site]));
            }
        })
    }

    fn resolve(
        &self,
        frame: Frame,
        weight: Option<f64>,
        directions: MatRef<Complex64>,
        layers: MatRef<Complex64>,
        results: MatMut<Complex64>,
    ) -> Result<()> {
        let count = layers.cols() / 6;
        work::for_each_column(results, |col, results| {
            let direction = directions.column_slice(col);
            let (observer, alpha) = (observer(frame, direction), direction[1]);
            let mut fields = [Complex64::ZERO; 6];
            for layer in 0..count {
                let height = layer as f64 - (count - 1) as f64 / 2.0;
                let phase = Complex64::cis(-self.system.kd * observer.direction[2] * height);
                (0..6).for_each(|i| fields[i] += phase * layers.get(col, 6 * layer + i));
            }
            let jones = [observer.y, observer.x].map(|axis| {
                let [x, y] =
                    [0, 3].map(|first| (0..3).map(|i| axis[i] * fields[first + i]).sum::<Complex64>());
                [alpha.im * x + alpha.re * y, alpha.re * x - alpha.im * y]
            });
            let Some(weight) = weight else { return results.copy_from_slice(jones.as_flattened()) };
            results
                .iter_mut()
                .zip(coherency(jones))
                .for_each(|(sum, product)| *sum += weight * direction[2].re * product);
        })
    }
}
