//! Green's tensor averaged over the source's voxel.

use rayon::prelude::*;
use tephrite::Complex64;

use super::COMPONENTS;
use super::point::Tensor;
use crate::orientation::{Vector, dot};
use crate::quadrature::gauss;
use crate::{Interaction, Options, Problem, Result};

const MOST_POINTS: usize = 32;
const ROWS_BETWEEN_REPORTS: usize = 1 << 16;

/// The tensor for the distances in a box, which have no negative coordinate. It is empty for other interactions.
#[derive(Default)]
pub(crate) struct Means {
    pub(super) sides: [usize; 3],
    pub(super) table: Vec<[Complex64; 6]>,
}

impl Means {
    pub fn bytes(problem: &Problem, grid: [usize; 3]) -> f64 {
        96.0 * sides(problem, grid).iter().map(|&side| side as f64).product::<f64>()
    }

    pub(super) fn new(problem: &Problem, options: &Options, grid: [usize; 3], kd: f64) -> Result<Self> {
        let sides @ [nx, ny, nz] = sides(problem, grid);
        let mut table = vec![[Complex64::ZERO; 6]; nx * ny * nz];
        if table.is_empty() {
            return Ok(Self { sides, table });
        }
        let tolerance = problem.integration_tolerance.min(options.tolerance / 100.0).max(1e-15);
        let rules: Vec<_> = (1..=MOST_POINTS).map(gauss).collect();
        for (index, rows) in table.chunks_mut(ROWS_BETWEEN_REPORTS).enumerate() {
            let first = index * ROWS_BETWEEN_REPORTS;
            options.report("integrating Green's tensor", first as f64 / (nx * ny * nz) as f64)?;
            rows.par_iter_mut().enumerate().filter(|(row, _)| first + row > 0).for_each(|(row, tensor)| {
                let cell = first + row;
                let distance = [cell % nx, cell / nx % ny, cell / nx / ny].map(|cells| cells as f64);
                let is_near = dot(distance, distance).sqrt() <= problem.integration_limit;
                *tensor =
                    mean(kd, distance, &rules[if is_near { points(kd, distance, tolerance) - 1 } else { 0 }]);
            });
        }
        Ok(Self { sides, table })
    }

    pub(super) fn column(&self, distance: Vector, col: usize) -> Option<[Complex64; 3]> {
        let ([x, y, z], [nx, ny, nz]) = (distance.map(|cells| cells.abs() as usize), self.sides);
        let tensor = (x < nx && y < ny && z < nz).then(|| &self.table[x + nx * (y + ny * z)])?;
        let sign = |row: usize| (distance[row] * distance[col]).clamp(-1.0, 1.0);
        Some([0, 1, 2].map(|row| if row == col { tensor[row] } else { sign(row) * tensor[6 - row - col] }))
    }
}

fn sides(problem: &Problem, grid: [usize; 3]) -> [usize; 3] {
    let reach = (problem.integration_limit as usize).saturating_add(1);
    grid.map(|side| if problem.interaction == Interaction::Integrated { side.min(reach) } else { 0 })
}

/// The points along each axis that Gauss's rule needs for the singularity beside the voxel, and for the wave in it.
fn points(kd: f64, distance: Vector, tolerance: f64) -> usize {
    let gap = distance.map(|cells| (cells - 0.5).max(0.0));
    let for_singularity = (1e3 / tolerance).ln() / (2.0 * (2.0 * dot(gap, gap).sqrt()).asinh());
    let error_for_wave = |n: usize| 10.0 * (std::f64::consts::E * kd / (8 * n) as f64).powi(2 * n as i32);
    (for_singularity.ceil() as usize..MOST_POINTS)
        .find(|&n| error_for_wave(n) < tolerance)
        .unwrap_or(MOST_POINTS)
}

fn mean(kd: f64, [x, y, z]: Vector, rule: &[(f64, f64)]) -> [Complex64; 6] {
    let mut sum = [Complex64::ZERO; 6];
    for (dz, wz) in rule {
        for (dy, wy) in rule {
            for (dx, wx) in rule {
                let tensor = Tensor::new(kd, [x + dx, y + dy, z + dz], false);
                sum.iter_mut()
                    .zip(COMPONENTS)
                    .for_each(|(sum, [row, col])| *sum += wx * wy * wz * tensor.entry(row, col));
            }
        }
    }
    sum
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_chosen_rules_keep_to_their_tolerance() {
        let distances =
            [[1.0, 0.0, 0.0], [1.0, 1.0, 0.0], [1.0; 3], [2.0, 0.0, 1.0], [7.0, 0.0, 0.0], [90.0, 30.0, 2.0]];
        for (kd, distance) in
            [0.01, 0.6, 3.0].into_iter().flat_map(|kd| distances.map(|distance| (kd, distance)))
        {
            let exact = mean(kd, distance, &gauss(40));
            let largest = exact.iter().map(|entry| entry.norm()).fold(0.0, f64::max);
            for tolerance in [1e-4, 1e-7, 1e-12] {
                let found = mean(kd, distance, &gauss(points(kd, distance, tolerance)));
                let is_near = found
                    .iter()
                    .zip(exact)
                    .all(|(found, exact)| (found - exact).norm() <= tolerance * largest);
                assert!(is_near, "{kd} {distance:?} {tolerance}");
            }
        }
    }
}
